/* Emits the reading of one value or literal. */
#include "reader.h"

bool is_number(const step *value) {
    return value && value->kind == STEP_VALUE && value->type->kind <= TYPE_BOOL &&
           value->type->notation != AS_NAMED && !value->type->time;
}

/* `lead` is the separator that the decoder is to match too, or 0. */
static void read_number(step_reader *self, const type *number, const char *target, const char *name,
                        char lead) {
    static const char *const decoders[] = {"u64",   "i64", "bits64",   "wrap32",
                                           "octal", "hex", "prefixed", "pointer"};
    static const char *const syntaxes[] = {"UNSIGNED", "SIGNED", "EITHER",   "WRAPPED",
                                           "OCTAL",    "HEX",    "PREFIXED", "POINTER"};
    const char *how = self->inlines ? "inline" : "read";
    const char *from =
        lead ? arena_text(self->run, "at, %s", c_char(self->run, lead)) : "at - 1, at[-1]";
    if (number->kind != TYPE_INTEGER) {
        attempt_read(self, "tg_%s_%s(scan, %s, &%s, %s)", how,
                     number->kind == TYPE_BOOL ? "bool" : "f64", from, target, name);
        return;
    }
    target = arena_text(self->run, "%s%s", target, unwrap(number));
    const char *decoder = number->may_be_decimal ? "hex_or_decimal" : decoders[number->notation];
    if (number->max - number->min == UINT64_MAX) {
        attempt_read(self, "tg_%s_%s(scan, %s, %s&%s, %s)", how, decoder, from,
                     number->is_signed ? "(uint64_t *)" : "", target, name);
        return;
    }
    attempt_read(self, "tg_%s_%s(scan, %s, &number, %s)", how, decoder, from, name);
    attempt_read(self,
                 "tg_check_range(scan, at, number, TG_NUMBER_%s, (uint64_t)%s, (uint64_t)%s, %s)",
                 syntaxes[number->notation], c_integer(self->run, number->min),
                 c_integer(self->run, number->max), name);
    put_line(&self->body, "%s = (%sint%u_t)number;", target, number->is_signed ? "" : "u",
             number->bits);
}

static void note_radix_sign(step_reader *self, const step *value, const char *target) {
    const word *shows = value->field->shows, *range = shows->range;
    const char *number = arena_text(self->run, "(tg_wide)%s%s", target, unwrap(value->type));
    put_line(&self->body, "%stg_note_radix_sign(scan, at, TG_SHOWS_%s);",
             range ? arena_text(self->run, "if (%s >= %s && %s <= %s) ", number,
                                c_integer(self->run, range->number), number,
                                c_integer(self->run, range->last))
                   : "",
             strcmp(shows->text, "shows_hex") ? "DECIMAL" : "HEX");
}

static void read_named(step_reader *self, const type *named, const char *target, const char *name) {
    const char *spellings = "", *listed = "";
    EACH(word, each, named->values) {
        const char *text = spelling_of(each)->text;
        spellings = arena_text(self->run, "%s%s, ", spellings, c_string(self->run, text));
        listed = arena_text(self->run, "%s%s'%s'", listed,
                            !*listed     ? ""
                            : each->next ? ", "
                                         : " or ",
                            text);
    }
    if (strlen(listed) > 100) listed = arena_text(self->run, "a %s", named->name);
    put_line(&self->variables, "static const char *const spellings_%u[] = {%sNULL};", ++self->count,
             spellings);
    attempt_read(self, "tg_read_enum(scan, at, spellings_%u, &number, %s, %s)", self->count, name,
                 c_string(self->run, listed));
    put_line(&self->body, "%s = (%s)number;", target, named->c_type);
}

/* If the rest of the line then fails, the text runs on to the next place where it could end. */
static void read_text(step_reader *self, const step *value, const char *target, const char *name) {
    if (!value->text || !*value->text) {
        attempt_read(self, "tg_read_text(scan, at, at, \"\", &%s, %s)", target, name);
        return;
    }
    const char *mark = declare_local(self, "const char *", "mark", "NULL"),
               *from = declare_local(self, "const char *", "from", "NULL");
    const char *outer = declare_local(self, "int", "outer", "0");
    unsigned again = new_retry(self);
    put_line(&self->body, "%s = %s = at, %s = retry;", mark, from, outer);
    put_line(&self->body, "retry_%u:", again);
    drop_marks_from(self, mark);
    put_line(&self->body, "retry = %s;", outer);
    put_line(&self->body, "if (%s > %s) patience -= TG_TEXT_RETRY_COST;", from, mark);
    attempt_read(self, "tg_read_text(scan, %s, %s, %s, &%s, %s)", mark, from,
                 c_string(self->run, value->text), target, name);
    put_line(&self->body, "%s = at + 1, retry = %u;", from, again);
    self->fail = "goto backtrack;";
}

static void read_string(step_reader *self, const step *value, const char *target,
                        const char *name) {
    const char *escape = self->grammar->escape, *quote = self->grammar->quote;
    const char *stops = value->text ? c_string(self->run, value->text) : "";
    switch (value->type->notation) {
    case AS_WORD:
        attempt_read(self, "tg_read_word(scan, at, %s, &%s, %s)", stops, target, name);
        break;
    case AS_REST: attempt_read(self, "tg_read_rest(scan, at, &%s, %s)", target, name); break;
    case AS_TEXT: read_text(self, value, target, name); break;
    case AS_TOKEN:
        attempt_read(self, "read_token_%s(scan, at, &%s, %s)", value->type->token->name, target,
                     name);
        break;
    case AS_QUOTED:
        attempt_read(self, "tg_read_quoted(scan, at, %s, &%s, %s)",
                     c_char(self->run, *(*quote ? quote : "\"")), target, name);
        break;
    default:
        if (*escape && *quote) {
            attempt_read(self, "tg_read_string_slowly(scan, at, %s, &%s, %s)", stops, target, name);
        } else if (value->field->type->element) {
            attempt_read(self, "tg_read_item(scan, at, %s, %s, &%s, &%s, %s)", stops,
                         c_char(self->run, *(*escape ? escape : quote)),
                         declare_local(self, "tg_stops_ahead", "ahead", "{0}"), target, name);
        } else {
            attempt_read(self, "tg_read_string(scan, at, %s, %s, &%s, %s)", stops,
                         c_char(self->run, *(*escape ? escape : quote)), target, name);
        }
    }
}

/* Blanks at the end of a line are no part of a string, and make no empty one where none is needed.
 * But tabs that separate are not such blanks. */
static void read_last_string(step_reader *self, const step *value, const char *target,
                             const char *name) {
    bool has_tabs = strchr(self->grammar->separator, '\t') || strchr(value->text, '\t');
    if (!has_tabs && (value->field->optional || value->field->type->element))
        attempt_read(self, "tg_expect_text(scan, at, %s)", name);
    read_string(self, value, target, name);
    if (strchr(value->text, ' ')) return;
    put_line(&self->body, "tg_trim_at_line_end(at, %s, &%s);",
             c_char(self->run, *(value->type->notation == AS_STRING ? self->grammar->escape : "")),
             target);
}

static void read_time(step_reader *self, const type *held, const char *target, const char *name) {
    if (is_verbatim(held)) put_line(&self->body, "%s.data = at;", target);
    attempt_read(self, "read_time_%u(scan, at, &%s%s, %s)", held->time->index, target,
                 is_verbatim(held) ? "_ns" : "", name);
    if (is_verbatim(held))
        put_line(&self->body, "%s.size = (size_t)(at - %s.data);", target, target);
}

/* A spelled value is final, as a list's item is: the next of its type has the same variables. */
static void read_struct(step_reader *self, holder *within, const step *value, char lead) {
    holder inner = {arena_text(self->run, "%s.", place_of(self, within, value->field)),
                    arena_text(self->run, "%s%s.", within->name_path, value->field->name),
                    value->type->fields, .locals = NULL};
    const char *outer = NULL, *outer_fail = self->fail;
    if (value->type->result) {
        inner.label = quoted_name_of(self, within, value);
        put_line(&self->body, "%s = retry;", outer = declare_local(self, "int", "outer", "0"));
    }
    if (lead) read_value(self, &inner, value->body, lead);
    read_steps(self, &inner, lead ? value->body->next : value->body);
    if (!outer) return;
    put_line(&self->body, "retry = %s;", outer);
    self->fail = outer_fail;
    take_result(self, within, value);
}

void read_value(step_reader *self, holder *within, const step *value, char lead) {
    const char *target = place_of(self, within, value->field),
               *name = quoted_name_of(self, within, value);
    const char *start = open_mark(self, lead);
    if (value->body) {
        read_struct(self, within, value, lead);
    } else if (is_number(value)) {
        bool is_marked = self->grammar->recalls_header && value == self->grammar->header_float;
        if (is_marked) put_line(&self->body, "scan->float_start = at;");
        read_number(self, value->type, target, name, lead);
        if (is_marked) put_line(&self->body, "scan->float_end = at;");
        if (value->field->shows) note_radix_sign(self, value, target);
    } else if (value->type->time) {
        read_time(self, value->type, target, name);
    } else if (value->type->notation == AS_NAMED) {
        read_named(self, value->type, target, name);
    } else if (value->or_end) {
        read_last_string(self, value, target, name);
    } else {
        read_string(self, value, target, name);
    }
    close_mark(self, within, value, start);
    if (value->body && value->type->result) return;
    self->open_repeats += value->field->counted_repeats;
    if (!value->field->type->element) mark_present(self, within, value->field);
}

void read_literal(step_reader *self, const holder *within, const step *literal) {
    const char *name = quoted_name_of(self, within, literal->next);
    if (literal->kind == STEP_BLANKS) {
        put_line(&self->body, "if (%s!(at = tg_read_blanks(scan, at, %s))) %s",
                 literal->or_end ? "!tg_ends_line(at) && " : "", name, self->fail);
        return;
    }
    if (literal->opens_word) {
        put_line(&self->body, "if (at == start && tg_runs_on(scan, at, %zu)) %s",
                 strcspn(literal->text, " "), self->fail);
    }
    size_t size = strlen(literal->text);
    const char *text = c_string(self->run, literal->text);
    put_line(&self->body, "if (TG_LIKELY(%s%s)) at += %zu;",
             match_test(self->run, "at", literal->text),
             literal->loose ? arena_text(self->run, " && at[%zu] > ' '", size) : "", size);
    if (literal->loose) {
        put_line(&self->body, "else if (!(at = tg_read_loose(scan, at, %s, %s))) %s", text, name,
                 self->fail);
    } else {
        put_line(&self->body, "else { tg_miss_literal(scan, at, %s, %s); %s }", name, text,
                 self->fail);
    }
}
