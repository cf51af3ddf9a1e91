/* The outline of a plain binary format's scanner: its headers, and the frame that picks a record.
 */
#include "reader.h"

static step_reader new_reader(const grammar *self, const step *steps) {
    generation *run = self->run;
    step_reader made = {self, run, {run, .depth = 1}, {run, .depth = 1}, .fail = "return NULL;"};
    declare_variables(&made.variables, steps);
    return made;
}

/* Whether the byte order depends on values, but only on some that headers and chunks set. */
static bool has_steady_order(const grammar *self) {
    bool is_steady = self->byte_order && self->byte_order->condition;
    EACH(const field, each, self->common)
        is_steady &= !each->sets || !strstr(self->is_big->code, each->linked->c_name);
    EACH(const record, owner, self->records) {
        EACH(const field, each, owner->is_header ? NULL : owner->fields)
            is_steady &=
                !(each->sets || each->once) || !strstr(self->is_big->code, each->linked->c_name);
    }
    return is_steady;
}

static void print_body(printer *out, const step_reader *made, bool is_steady) {
    put_line(out, "struct context *context = scan->context.values;");
    put_line(out, "const char *start = at, *mark;");
    put_line(out, "uint64_t number, tag;");
    put_line(out, "tg_string spelled = {0};");
    put_line(out, "const size_t scratch_before = scan->scratch.total;");
    put_line(out, "bool big = %s;", is_steady ? "scan->is_big" : made->grammar->is_big->code);
    finish_reader(out, made);
    put_line(out, "}\n");
}

/* One loop with hundreds of spelled values in it would take a minute to compile. */
static bool is_outlined(const record *owner) {
    unsigned spelled = 0;
    EACH(const step, each, owner->steps)
        spelled += each->kind != STEP_VALUE ? 0 : !!each->type->result;
    return owner->is_header || spelled > 1;
}

static void print_reader(printer *out, const step_reader *made, const char *name,
                         const record *owner) {
    put_line(
        out,
        "%s const char *read_%s(tg_scan *scan, const char *at, const char *end, %s_record *record) {",
        owner && is_outlined(owner) ? "TG_OUTLINE" : "TG_INLINE", name, made->grammar->prefix);
    if (owner) put_line(out, "%s *self = &record->as.%s;", owner->c_type, owner->member);
    put_line(out, "record->kind = %s;", owner ? owner->kind : "0");
    print_body(out, made, has_steady_order(made->grammar) && !(owner && owner->is_header));
}

/* ---- Declared layouts ---- */

static void emit_layout(printer *out, const record *declared) {
    generation *run = out->run;
    put_line(out, "static const tg_layout_part layout_of_%s[] = {", declared->name);
    put_line(out, "{.name = \"%s\"},", declared->name);
    EACH(const layout_part, part, declared->layout) {
        const field *each = part->value->field;
        const type *single = part->value->type;
        size_t size = stored_size(single);
        put_line(out, "{%s, %s, %d, %s, %s, %s},",
                 c_string(run, each->declared_as ? each->declared_as->text : each->name),
                 c_string(run, single->spelling ? single->spelling->text : single->name),
                 size ? (int)size : -1, c_integer(run, part->pick), c_integer(run, part->needs),
                 c_integer(run, part->unless));
    }
    put_line(out, "{.name = NULL},");
    put_line(out, "};");
}

static void emit_layouts(printer *out, const grammar *self) {
    EACH(record, each, self->records) {
        if (!each->is_header) emit_layout(out, each);
    }
    put_line(out, "static const tg_layout_part *const layouts[%zu] = {", self->record_count + 1);
    put_line(out, "NULL,");
    EACH(record, each, self->records) {
        if (!each->is_header) put_line(out, "[%s] = layout_of_%s,", each->kind, each->name);
    }
    put_line(out, "};\n");
}

static void emit_declaring(printer *out, const grammar *self) {
    const char *parts[5];
    const word *name = self->declared_by->words;
    for (size_t i = 0; i < TG_COUNT(parts); i++)
        parts[i] = find_field(self->declarer->fields, (name = name->next)->text)->c_name;
    put_line(out, "if (self->%s.count != self->%s.count || self->%s.count != self->%s.count)",
             parts[2], parts[3], parts[2], parts[4]);
    put_line(out,
             "    return tg_binary_miss(scan, start, NULL, \"a type and a size for each field\");");
    put_line(
        out,
        "const tg_declaration declared = {self->%s, (uint64_t)self->%s, self->%s.count, self->%s.items, self->%s.items, self->%s.items};",
        parts[0], parts[1], parts[2], parts[2], parts[3], parts[4]);
    put_line(
        out,
        "tg_declare_layout(scan, &declared, layouts, TG_COUNT(layouts), context->tg_records, context->tg_kinds, &context->tg_objections.view);");
}

/* ---- Records ---- */

static void emit_record_reader(printer *out, const grammar *self, const record *owner,
                               bool is_frame_spoiled) {
    step_reader state = new_reader(self, owner->steps);
    holder within = {"self->", "", owner->fields, .locals = NULL};
    emit_carrying(&state.body, owner->fields);
    read_binary_steps(&state, &within, owner->steps, NULL);
    if (state.may_be_spoiled || is_frame_spoiled)
        put_line(&state.body, "if (!tg_unless_spoiled(scan, at)) return NULL;");
    if (owner == self->declarer) emit_declaring(&state.body, self);
    emit_setting(&state.body, self, owner->fields);
    EACH(const field, each, owner->is_header ? self->common : NULL) {
        if (!each->hidden) mark_absent(&state, &within, each);
    }
    put_line(&state.body, "return at;");
    print_reader(out, &state, arena_text(out->run, "record_%s", owner->name), owner);
}

/* A size that is absent lets the fields end by themselves. */
static const field *optional_size(const file_kind *kind) {
    const field *size = kind->own_fields->count_field;
    return size && size->optional && is_flagged(size) && !kind->own_fields->next ? size : NULL;
}

/* Tries the records from `first` on that have its tag. Returns whether one is always taken. */
static bool call_readers(printer *out, const grammar *self, const record *first) {
    EACH(const record, each, first) {
        if (each != first && (self->declarer || !has_same_tag(each, first))) continue;
        const char *call =
            arena_text(out->run, "stop = read_record_%s(scan, at, %s, record); break;", each->name,
                       each->runs_to_end ? "fields_end" : "limit");
        if (!each->guard) {
            put_line(out, "%s", call);
            return true;
        }
        put_line(out, "if (%s) { %s }", holds_code(out->run, each->guard), call);
    }
    return false;
}

static bool is_first_with_tag(const grammar *self, const record *tagged) {
    const record *first = self->records;
    while (!has_same_tag(first, tagged)) first = first->next;
    return first == tagged;
}

/* Leaves in `stop` where the record's own fields end, or NULL. */
static void pick_record(printer *out, const grammar *self, const file_kind *kind) {
    if (self->declarer) {
        put_line(out, "switch (tag < TG_DECLARED_TAGS ? context->tg_kinds[tag] : 0) {");
    } else {
        put_line(out, "switch (%s) {", kind->tag ? "tag" : "0");
    }
    const record *other = NULL;
    EACH(record, each, self->records) {
        if (each->is_header || each->file != kind) continue;
        if (!self->declarer && !is_first_with_tag(self, each)) continue;
        if (each->takes_other_tags) {
            other = each;
            continue;
        }
        put_line(out, "case %s:",
                 self->declarer ? each->kind : c_integer(out->run, (uint64_t)each->tag));
        if (!call_readers(out, self, each)) put_line(out, "goto other_tag;");
    }
    put_line(out, "default: other_tag:");
    if (!other || !call_readers(out, self, other)) {
        put_line(out, "stop = tg_binary_unknown_tag(scan, start, %s, spelled, %s, resume);",
                 !kind->tag                   ? "0"
                 : kind->tag->type->is_signed ? "(int64_t)tag"
                                              : "tag",
                 self->declarer ? "tg_objection_to(context->tg_objections.view, tag)" : "\"\"");
    }
    put_line(out, "}");
}

/* With a length, the whole frame is read first, so that any record in it can be skipped. */
static void find_own_fields(step_reader *state, holder *within, const file_kind *kind) {
    printer *out = &state->body;
    const step *own = kind->own_fields;
    put_line(out, "const char *limit = end, *fields_end = at, *resume = NULL;");
    if (!is_counted(own)) return;
    const field *size = optional_size(kind);
    put_line(out, "if (%s) {", size ? presence_of(state, within, size) : "true");
    const char *count = read_binary_count(state, within, own, 1);
    put_line(out, "const char *fields = at;");
    put_line(out, "limit = fields_end = at += %s;", count);
    read_binary_steps(state, within, own->next, NULL);
    put_line(out, "resume = at, at = fields;");
    put_line(out, "}");
}

/* A check passes where damage has taken its values, since that has been reported. */
static void look_for_mark(printer *out, const end_mark *mark) {
    generation *run = out->run;
    const word *bytes = mark->bytes;
    if (!bytes) return;
    put_line(out, "if (TG_UNLIKELY(tg_may_begin(at, end, %s))) {",
             c_literal(run, bytes->text, bytes->size));
    if (mark->check) {
        const char *what = arena_text(run, "%s where the records end", mark->check_text);
        put_line(out, "if (end - at >= %zu && %s && !(%s))", bytes->size,
                 *mark->check->guard ? mark->check->guard : "true", mark->check->code);
        put_line(out, "    return tg_binary_miss(scan, at, NULL, %s);", c_string(run, what));
    }
    put_line(out, "return tg_binary_mark(scan, at, end);");
    put_line(out, "}");
}

/* What a frame sets holds even if its record is skipped. */
static step_reader read_frame(const grammar *self, const file_kind *kind) {
    step_reader state = new_reader(self, kind->frame);
    printer *out = &state.body;
    holder within = {"", "", NULL, self->common, .locals = NULL};
    look_for_mark(out, &kind->end);
    look_for_mark(out, &kind->padding);
    bool sets = false;
    EACH(const field, each, self->common) {
        if (!is_shared_in(kind, each) && !each->hidden) mark_absent(&state, &within, each);
        if (is_shared_in(kind, each) && each->rate) emit_rate(out, each);
        sets |= is_shared_in(kind, each) && each->sets;
    }
    put_line(&state.variables, "const char *stop;");
    read_binary_steps(&state, &within, kind->frame, kind->own_fields);
    find_own_fields(&state, &within, kind);
    pick_record(out, self, kind);
    /* What a fixed size leaves over is padding. */
    put_line(
        out,
        "if (resume) stop = TG_LIKELY(%s) ? resume : tg_binary_misfit(scan, &record->base, stop, fields_end, resume);",
        kind->own_fields->fixed_count ? "stop" : "stop == fields_end");
    if (sets) put_line(out, "if (TG_UNLIKELY(!stop) && !tg_binary_will_skip(scan)) return NULL;");
    EACH(const field, each, self->common) {
        if (is_shared_in(kind, each) && each->sets) emit_setter(out, each);
    }
    put_line(out, "return stop;");
    return state;
}

static void emit_chunk_reader(printer *out, const grammar *self, const file_kind *kind) {
    const formula *size = kind->chunk_size;
    put_line(out, "static int64_t chunk_size_%u(const void *values) {", kind->index);
    put_line(out, "const struct context *context = values;");
    put_line(out, "const tg_wide size = %s ? %s : 0;", *size->guard ? size->guard : "true",
             size->code);
    put_line(out, "return size == (int64_t)size ? (int64_t)size : 0;");
    put_line(out, "}\n");
    step_reader state = new_reader(self, kind->chunk_head);
    holder within = {"", "", kind->chunk_fields, .locals = NULL};
    emit_carrying(&state.body, kind->chunk_fields);
    read_binary_steps(&state, &within, kind->chunk_head, NULL);
    put_line(&state.body, "if (!tg_unless_spoiled(scan, at)) return NULL;");
    emit_setting(&state.body, self, kind->chunk_fields);
    put_line(&state.body, "return at;");
    put_line(
        out,
        "static const char *read_chunk_head_%u(tg_scan *scan, const char *at, const char *end) {",
        kind->index);
    print_body(out, &state, false);
}

static void emit_header_reader(printer *out, const grammar *self) {
    put_line(
        out,
        "TG_OUTLINE const char *read_header(tg_scan *scan, const char *at, const char *end, %s_record *record) {",
        self->prefix);
    put_line(out, "unsigned *done = &scan->context.headers_read;");
    unsigned index = 0;
    for (const record *each = self->records; index < self->header_count;
         each = each->next, index++) {
        if (each->declared->repeats) {
            const step *next = each->next->steps;
            put_line(
                out,
                "if (*done <= %u && !tg_may_begin(at, end, %s)) return read_record_%s(scan, at, end, record);",
                index, c_literal(out->run, next->text, next->size), each->name);
        } else {
            put_line(
                out,
                "if (*done <= %u) return (at = read_record_%s(scan, at, end, record)) ? *done = %u, at : NULL;",
                index, each->name, index + 1);
        }
    }
    put_line(out, "return NULL;");
    put_line(out, "}\n");
}

/* Each kind of file has a loop of its own. */
static void emit_file_scanner(printer *out, const grammar *self, const file_kind *kind) {
    bool has_headers = self->header_count && !kind->index;
    step_reader frame = read_frame(self, kind);
    EACH(record, each, self->records) {
        if (each->file == kind) emit_record_reader(out, self, each, frame.may_be_spoiled);
    }
    print_reader(out, &frame, arena_text(out->run, "frame_%u", kind->index), NULL);
    if (has_headers) emit_header_reader(out, self);
    if (kind->chunking) emit_chunk_reader(out, self, kind);
    put_line(
        out,
        "TG_INLINE const char *read_any_%u(tg_scan *scan, const char *at, const char *end, tg_record *base) {",
        kind->index);
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    if (has_headers)
        put_line(
            out,
            "if (TG_UNLIKELY(scan->context.headers_read < %u)) return read_header(scan, at, end, record);",
            self->header_count);
    put_line(out, "return read_frame_%u(scan, at, end, record);", kind->index);
    put_line(out, "}\n");
    put_line(out,
             "TG_OUTLINE size_t scan_file_%u(tg_scan *scan, tg_record *records, size_t capacity) {",
             kind->index);
    /* Chunks and a steady byte order begin after the headers, so the loop must end there. */
    if (has_headers && (kind->chunking || has_steady_order(self)))
        put_line(out, "if (scan->context.headers_read < %u) capacity = 1;", self->header_count);
    put_line(out, "const char *end = tg_binary_find_records(scan);");
    put_line(out, "const struct context *context = scan->context.values;");
    if (has_steady_order(self)) put_line(out, "scan->is_big = %s;", self->is_big->code);
    put_line(out,
             "return tg_scan_binary(scan, end, records, capacity, sizeof(%s_record), read_any_%u);",
             self->prefix, kind->index);
    put_line(out, "}\n");
}

void emit_binary_scanner(printer *out, const grammar *self) {
    if (self->declarer) emit_layouts(out, self);
    EACH(const file_kind, each, self->files) emit_file_scanner(out, self, each);
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    EACH(const file_kind, each, self->files->next)
        put_line(out, "if (scan->context.file == %u) return scan_file_%u(scan, records, capacity);",
                 each->index, each->index);
    put_line(out, "return scan_file_0(scan, records, capacity);");
    put_line(out, "}\n");
}
