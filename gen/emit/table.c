/* A table's scanner, which takes the cells in the order that the header row has given; and its
 * writer. */
#include "reader.h"
#include "writer.h"

static const step *columns_of(const grammar *self) {
    return self->records->steps->body;
}

/* A number or a time, which may be decoded in its row if it cannot run on over a separator. */
static bool is_scalar_cell(const step *key) {
    return key->body->kind == STEP_VALUE && (is_number(key->body) || key->body->type->time);
}

static bool is_read_in_place(const grammar *self, const step *key) {
    if (!is_scalar_cell(key)) return false;
    const time_format *time = key->body->type->time;
    EACH(const word, each, time ? self->separators : NULL) {
        if (strchr(time->spelling, *each->text) || strchr(":(", *each->text)) return false;
    }
    return true;
}

static const char *describe_cell(generation *run, const step *key) {
    const type *held = key->field->type;
    if (is_whole_cell(key)) return NULL;
    if (held->time) return held->time->what;
    return held->kind == TYPE_FLOAT ? "a number"
           : held->kind == TYPE_INTEGER && held->notation <= AS_WRAPPED
               ? "a whole number"
               : arena_text(run, "a %s", held->name);
}

static void emit_cell_readers(printer *out, const grammar *self) {
    generation *run = out->run;
    const record *row = self->records;
    size_t index = 0;
    EACH(const step, key, columns_of(self)) {
        if (!is_whole_cell(key))
            emit_step_reader(out, self, row, arena_text(run, "cell_%s", key->field->name),
                             key->body);
    }
    put_line(
        out,
        "static bool read_cell(tg_scan *scan, size_t column, tg_string text, tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    put_line(out, "%s *self = &record->as.%s;", row->c_type, row->member);
    put_line(out, "switch (column) {");
    EACH(const step, key, columns_of(self)) {
        const char *name = key->field->c_name;
        put_line(out, "case %zu:", index++);
        if (key->field->optional)
            put_line(out, "if (!(self->has.%s = text.data)) return TG_CLEAR(self->%s), true;", name,
                     name);
        if (is_whole_cell(key))
            put_line(out, "return self->%s = text, true;", name);
        else
            put_line(out, "return read_cell_%s(scan, text.data, record);", key->field->name);
    }
    put_line(out, "default: return false;");
    put_line(out, "}");
    put_line(out, "}\n");
}

static void emit_texts(printer *out, const char *name, const word *texts) {
    put_line(out, "static const char *const %s[] = {", name);
    EACH(const word, each, texts) put_line(out, "%s,", c_string(out->run, each->text));
    put_line(out, "NULL,");
    put_line(out, "};");
}

/* A spreadsheet may have put quotes round the cells after all, and then the header has them too. */
static void emit_dialects(printer *out, const grammar *self) {
    put_line(out, "static const tg_dialect dialects[] = {");
    EACH(const word, each, self->separators) {
        const char *text = c_string(out->run, each->text);
        if (is_listed(self->unquoted, each->text)) put_line(out, "{%s, %zu, 0},", text, each->size);
        put_line(out, "{%s, %zu, %s},", text, each->size, c_char(out->run, *self->quote));
    }
    put_line(out, "};");
}

static void emit_description(printer *out, const grammar *self) {
    generation *run = out->run;
    const field *others = self->records->steps->field;
    put_line(out, "static const tg_column columns[] = {");
    EACH(const step, key, columns_of(self)) {
        const type *held = key->field->type;
        put_line(out, "{%s, \"%s\", %s, %d, %d, %d, %d},", c_string(run, key->text),
                 key->field->name, c_string_or_null(run, describe_cell(run, key)),
                 key->field->optional,
                 !key->field->optional || is_listed(self->required, key->text),
                 is_scalar_cell(key) && !is_verbatim(held), held->kind == TYPE_FLOAT || held->time);
    }
    put_line(out, "};");
    emit_dialects(out, self);
    emit_texts(out, "absent", self->absent);
    emit_texts(out, "free_text", self->free_text);
    put_line(out, "static const tg_table table = {");
    put_line(
        out,
        "columns, TG_COUNT(columns), dialects, TG_COUNT(dialects), absent, free_text, %s, read_cell,",
        others ? arena_text(run, "offsetof(%s_record, as.%s.%s)", self->prefix,
                            self->records->member, others->c_name)
               : "0");
    put_line(out, "};\n");
}

static void read_in_place(step_reader *self, holder *within, const step *key) {
    const field *target = key->field;
    const type *held = target->type;
    if (is_whole_cell(key)) {
        attempt_read(self, "tg_plain_cell(at, separator, %s)",
                     c_char(self->run, *self->grammar->quote));
        put_line(&self->body, "if (TG_UNLIKELY(at == cell)) %s", self->fail);
        put_line(&self->body, "self->%s = (tg_string){cell, (size_t)(at - cell)};", target->c_name);
        mark_present(self, within, target);
    } else if (held->kind == TYPE_INTEGER && held->notation <= AS_SIGNED) {
        attempt_read(self, "tg_decimal_cell(at, %d, &number)", held->notation == AS_SIGNED);
        put_line(
            &self->body,
            "if (TG_UNLIKELY((tg_wide)(int64_t)number < %s || (tg_wide)(int64_t)number > %s)) %s",
            c_integer(self->run, held->min), c_integer(self->run, held->max), self->fail);
        put_line(&self->body, "self->%s%s = (%sint%u_t)number;", target->c_name, unwrap(held),
                 held->is_signed ? "" : "u", held->bits);
        mark_present(self, within, target);
    } else {
        read_value(self, within, key->body, 0);
    }
}

/* The usual order needs no switch. The first cell that is not plain leaves the rest to the loop. */
static void read_in_order(printer *out, const grammar *self, holder *within) {
    step_reader state = {self,
                         out->run,
                         {out->run, .depth = 2},
                         {out->run, .depth = 2},
                         .fail = "goto in_any_order;",
                         .inlines = true};
    for (const step *key = columns_of(self);
         key && (is_whole_cell(key) || is_read_in_place(self, key)); key = key->next) {
        read_in_place(&state, within, key);
        if (key->next)
            put_line(&state.body, "if (TG_UNLIKELY(*at != separator)) goto in_any_order;");
        put_line(&state.body,
                 key->next ? "cell = ++at, column++;" : "if (TG_LIKELY(*at == '\\n')) return at;");
    }
    put_line(out, "if (header->is_in_order) {");
    finish_reader(out, &state);
    put_line(out, "}");
}

static bool has_long_separator(const grammar *self) {
    const word *each = self->separators;
    while (each && each->size == 1) each = each->next;
    return each;
}

/* `at` is the row's newline, or the last byte of a separator. */
static void mark_cell(printer *out, const field *others) {
    put_line(
        out,
        "tg_mark(scan, *column ? columns[*column - 1].field : %s, cell, *at == '\\n' ? at : at + 1 - header->layout.dialect->size);",
        c_string_or_null(out->run, others ? others->name : NULL));
}

static void emit_row_reader(printer *out, const grammar *self) {
    generation *run = out->run;
    const record *row = self->records;
    step_reader state = {self,
                         run,
                         {run, .depth = 1},
                         {run, .depth = 3},
                         .fail = "goto slowly;",
                         .inlines = self->number_count <= MOST_INLINED_NUMBERS};
    holder within = {"self->", "", row->fields, .locals = NULL};
    size_t index = 0;
    EACH(const step, key, columns_of(self)) {
        index++;
        if (!is_whole_cell(key) && !is_read_in_place(self, key)) continue;
        put_line(&state.body, "case %zu:", index);
        if (key->field->optional) put_line(&state.body, "if (*at == ends) break;");
        read_in_place(&state, &within, key);
        put_line(&state.body, "break;");
    }
    if (!row->steps->field)
        put_line(&state.body,
                 "case 0: if ((at = tg_plain_cell(at, separator, %s))) break; goto slowly;",
                 c_char(run, *self->quote));
    put_line(out,
             "TG_INLINE const char *read_row(tg_scan *scan, const char *at, tg_record *base) {");
    put_line(out, "%s *self = &((%s_record *)base)->as.%s;", row->c_type, self->prefix,
             row->member);
    put_line(out, "const tg_header_row *header = scan->context.values;");
    put_line(out, "const uint16_t *column = header->order, *last = column + header->count - 1;");
    put_line(out, "const char separator = *header->layout.dialect->separator;");
    put_line(out, "uint64_t number;");
    emit_comment_guards(out, self);
    put_line(out, "if (TG_UNLIKELY(*at == '\\xef' && tg_is_filler(at))) return NULL;");
    put_line(out, "TG_CLEAR(*self);");
    put_line(out, "const char *cell = at;");
    if (state.inlines && !self->has_marks) read_in_order(out, self, &within);
    put_line(out, "in_any_order:");
    put_line(out, "for (at = cell;; column++, at++) {");
    put_line(out, "const char ends = column == last ? '\\n' : separator;");
    put_line(out, "while (TG_UNLIKELY(*at == ' ')) at++;");
    put_line(out, "cell = at;");
    if (has_long_separator(self))
        put_line(out, "if (header->layout.dialect->size > 1) goto slowly;");
    put_line(out, "switch (*column) {");
    finish_reader(out, &state);
    put_line(out, "default: goto slowly;");
    put_line(out, "}");
    put_line(out, "if (TG_UNLIKELY(*at != ends)) {");
    if (!self->has_marks) put_line(out, "if (column == last && tg_ends_line(at)) return at + 1;");
    put_line(out, "slowly:");
    put_line(
        out,
        "if (!(at = tg_read_cell(scan, cell, (size_t)(column - header->order), base))) return NULL;");
    put_line(out, "}");
    if (self->has_marks) mark_cell(out, row->steps->field);
    put_line(out, "if (column == last) return at;");
    put_line(out, "}");
    put_line(out, "}\n");
}

void emit_table_scanner(printer *out, const grammar *self) {
    emit_value_readers(out, self);
    emit_cell_readers(out, self);
    emit_description(out, self);
    emit_row_reader(out, self);
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out, "return tg_scan_rows(scan, records, capacity, sizeof(%s_record), read_row);",
             self->prefix);
    put_line(out, "}\n");
}

/* ---- Writing. Each cell gets a separator, and the row's last is dropped. ---- */

static void end_cell(printer *out) {
    put_line(out, "tg_end_cell(out, start, dialects);");
    put_line(out, "tg_write_text(out, separator), start = out->size;");
}

static void write_further_cells(printer *out, const grammar *self, const char *part) {
    const field *others = self->records->steps->field;
    if (others) {
        put_line(out, "for (size_t i = 0; i < self->%s.count; i++) {", others->c_name);
        put_line(out, "tg_write_text(out, self->%s.items[i].%s);", others->c_name, part);
        end_cell(out);
        put_line(out, "}");
    }
    put_line(out, "if (!out->failed) out->size -= separator.size;");
}

void emit_table_writer(printer *out, const grammar *self) {
    const record *row = self->records;
    step_writer state = {out, self, NULL, 0};
    open_writer(out, self);
    put_line(out, "const %s *self = &record->as.%s;", row->c_type, row->member);
    put_line(out, "const tg_string separator = {dialects->separator, dialects->size};");
    put_line(out, "size_t start = 0;");
    put_line(out, "if (record->kind != %s) return;", row->kind);
    put_line(out, "if (!state->headers_read) {");
    EACH(const step, key, columns_of(self)) {
        put_line(out, "tg_write_literal(out, %s);", c_string(out->run, key->text));
        end_cell(out);
    }
    write_further_cells(out, self, "key");
    put_line(out, "tg_write_literal(out, \"\\n\"), start = out->size;");
    put_line(out, "}");
    EACH(const step, key, columns_of(self)) {
        const char *name = key->field->c_name;
        put_line(out, "if (%s) {",
                 key->field->optional ? arena_text(out->run, "self->has.%s", name) : "true");
        if (is_whole_cell(key))
            put_line(out, "tg_write_text(out, self->%s);", name);
        else
            write_steps(&state, (write_holder){"self->", row->fields, NULL, NULL}, key->body);
        put_line(out, "}");
        if (is_whole_cell(key) && !key->field->optional) {
            put_line(
                out,
                "if (!self->%s.size && dialects->quote) tg_write_literal(out, %s), start = out->size;",
                name, c_string(out->run, arena_text(out->run, "%s%s", self->quote, self->quote)));
        }
        end_cell(out);
    }
    write_further_cells(out, self, "value");
    put_line(out, "}\n");
}
