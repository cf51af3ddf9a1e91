/* The writer of a line format: the reader's steps, run the other way. The runtime reads each line
 * back, so nothing here needs to check that a value can be written. */
#include "emit.h"

typedef struct step_writer {
    printer *out;
    const grammar *grammar;
    const step *tail;
    unsigned loops;
} step_writer;

typedef struct write_holder {
    const char *path;
    const field *fields, *common;
    const char *index; /* within a repeat */
} write_holder;

static void write_steps(step_writer *self, write_holder within, const step *steps);

static const char *kept_member(generation *run, write_holder within, const field *kept,
                               const char *infix) {
    return arena_text(run, "%s%s%s", kept->common ? "record->" : within.path, infix, kept->c_name);
}

static const char *kept_value(generation *run, write_holder within, const step *value) {
    const char *target = kept_member(run, within, value->field, "");
    if (value->field->type->element) target = arena_text(run, "%s.items[%s]", target, within.index);
    return arena_text(run, "%s%s", target, unwrap(value->type));
}

/* A hidden field is written as the length that it counts, or else as the least that it may be. */
static const char *hidden_value(generation *run, write_holder within, const step *value) {
    const type *single = value->type;
    if (value->field->counts)
        return arena_text(run, "%s.count", kept_member(run, within, value->field->counts, ""));
    if (single->kind == TYPE_STRUCT) return arena_text(run, "((%s){0})", single->c_type);
    if (single->kind != TYPE_STRING)
        return c_integer(run, single->min > 0 ? single->min : single->max < 0 ? single->max : 0);
    const char *text = single->token ? regex_sample(run, single->token->declared->pattern) : "-";
    return arena_text(run, "(tg_string){%s, %zu}", c_string(run, text), strlen(text));
}

static void write_named(printer *out, const type *named, const char *value) {
    put_line(out, "switch ((int)%s) {", value);
    int index = 0;
    EACH(word, each, named->values) {
        put_line(out, "case %d: tg_write_literal(out, %s); break;", index++,
                 c_string(out->run, spelling_of(each)->text));
    }
    put_line(out, "}");
}

static void write_value(step_writer *self, write_holder within, const step *value) {
    printer *out = self->out;
    generation *run = out->run;
    const char *code =
        value->field->hidden ? hidden_value(run, within, value) : kept_value(run, within, value);
    const char *quote = self->grammar->quote;
    const type *single = value->type;
    if (value->body) {
        write_steps(self, (write_holder){arena_text(run, "%s.", code), single->fields, NULL, NULL},
                    value->body);
    } else if (single->notation == AS_NAMED) {
        write_named(out, single, code);
    } else if (single->kind == TYPE_FLOAT) {
        put_line(out, "tg_write_f64(out, %s, %u);", code, single->decimals);
    } else if (single->notation == AS_SIGNED) {
        put_line(out, "tg_write_i64(out, (int64_t)%s);", code);
    } else if (single->kind != TYPE_STRING) {
        put_line(out, "tg_write_%s(out, (uint64_t)%s);",
                 single->notation == AS_HEX       ? "hex"
                 : single->notation == AS_POINTER ? "pointer"
                                                  : "u64",
                 code);
    } else if (single->notation == AS_QUOTED) {
        put_line(out, "tg_write_quoted(out, %s, %s);", code, c_char(run, *(*quote ? quote : "\"")));
    } else if (single->notation == AS_STRING) {
        put_line(out, "tg_write_string(out, %s, %s, %s, %s);", code, c_string(run, value->text),
                 c_char(run, *self->grammar->escape), c_char(run, *quote));
    } else {
        put_line(out, "tg_write_text(out, %s);", code);
    }
}

static const char *and_also(generation *run, const char *condition, const char *more) {
    return *condition ? arena_text(run, "%s && %s", condition, more) : more;
}

/* A branch fits if it has the fields that are present, and they are in its ranges. */
static const char *branch_condition(generation *run, write_holder within, const step *choice,
                                    const step *branch) {
    const char *condition = "";
    const field *const groups[] = {within.fields, within.common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (each->hidden || !each->optional || !steps_mention(choice->body, each)) continue;
            const char *has = kept_member(run, within, each, "has.");
            if (steps_always_read(branch->body, each)) condition = and_also(run, condition, has);
            if (!steps_mention(branch->body, each))
                condition = and_also(run, condition, arena_text(run, "!%s", has));
        }
    }
    EACH(const step, each, branch->body) {
        if (each->kind != STEP_VALUE || each->field->hidden || each->type->kind != TYPE_INTEGER)
            continue;
        if (each->type->max - each->type->min + 1 == (tg_wide)1 << each->type->bits) continue;
        const char *value = kept_value(run, within, each);
        condition = and_also(
            run, condition,
            arena_text(run, "(tg_wide)%s >= (tg_wide)%s && (tg_wide)%s <= (tg_wide)%s", value,
                       c_integer(run, each->type->min), value, c_integer(run, each->type->max)));
    }
    return *condition ? condition : "true";
}

static void write_choice(step_writer *self, write_holder within, const step *choice) {
    EACH(const step, branch, choice->body) {
        if (branch->next) {
            put_line(self->out, "%sif (%s) {", branch == choice->body ? "" : "} else ",
                     branch_condition(self->out->run, within, choice, branch));
        } else if (branch->body) {
            put_line(self->out, "} else {");
        }
        write_steps(self, within, branch->body);
    }
    put_line(self->out, "}");
}

/* Lists that are read together are written as far as the shortest goes. */
static void write_repeat(step_writer *self, write_holder within, const step *repeat) {
    generation *run = self->out->run;
    const char *index = arena_text(run, "i_%u", ++self->loops), *condition = "";
    const field *const groups[] = {within.fields, within.common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (each->hidden || !steps_mention(repeat->body, each)) continue;
            condition = and_also(
                run, condition,
                arena_text(run, "%s < %s.count", index, kept_member(run, within, each, "")));
        }
    }
    if (!*condition) {
        const char *count = c_integer(run, repeat->fixed_count ? repeat->fixed_count->number
                                                               : repeat->at_least_one);
        if (repeat->count_field) {
            step counter = {.field = (field *)repeat->count_field,
                            .type = repeat->count_field->type};
            count = counter.field->hidden ? hidden_value(run, within, &counter)
                                          : kept_value(run, within, &counter);
        }
        if (!strcmp(count, "0")) return;
        condition = arena_text(run, "%s < (size_t)%s", index, count);
    }
    within.index = index;
    put_line(self->out, "for (size_t %s = 0; %s; %s++) {", index, condition, index);
    if (repeat->between) {
        put_line(self->out, "if (%s) tg_write_literal(out, %s);", index,
                 c_string(run, repeat->between->text ? repeat->between->text : " "));
    }
    write_steps(self, within, repeat->body);
    put_line(self->out, "}");
}

static void write_pairs(step_writer *self, write_holder within, const step *pairs) {
    printer *out = self->out;
    generation *run = out->run;
    const char *separator = c_string(run, pairs->text);
    put_line(out, "const char *separator = %s;", pairs->at_least_one ? "\"\"" : separator);
    const char *separate =
        arena_text(run, "tg_write_literal(out, separator), separator = %s;", separator);
    EACH(const step, key, pairs->body) {
        put_line(out, "if (%s) {",
                 key->field->optional ? kept_member(run, within, key->field, "has.") : "true");
        put_line(out, "%s", separate);
        put_line(out, "tg_write_literal(out, %s);", c_string(run, key->text));
        write_steps(self, within, key->body);
        put_line(out, "}");
    }
    if (!pairs->field) return;
    const char *others = kept_member(run, within, pairs->field, "");
    put_line(out, "for (size_t i = 0; i < %s.count; i++) {", others);
    put_line(out, "%s", separate);
    put_line(out, "tg_write_text(out, %s.items[i].key);", others);
    put_line(out, "tg_write_literal(out, %s);", c_string(run, self->grammar->assign));
    put_line(out, "tg_write_string(out, %s.items[i].value, %s, %s, %s);", others, separator,
             c_char(run, *self->grammar->escape), c_char(run, *self->grammar->quote));
    put_line(out, "}");
}

static void write_steps(step_writer *self, write_holder within, const step *steps) {
    EACH(const step, each, steps) {
        if (each == self->tail) {
            put_line(self->out, "write_trailer(out, record);");
            return;
        }
        switch (each->kind) {
        case STEP_LITERAL:
            put_line(self->out, "tg_write_literal(out, %s);", c_string(self->out->run, each->text));
            break;
        case STEP_BLANKS: put_line(self->out, "tg_write_literal(out, \" \");"); break;
        case STEP_VALUE: write_value(self, within, each); break;
        case STEP_CHOICE: write_choice(self, within, each); break;
        case STEP_REPEAT: write_repeat(self, within, each); break;
        case STEP_PAIRS: write_pairs(self, within, each); break;
        default: break;
        }
    }
}

void emit_line_writer(printer *out, const grammar *self) {
    step_writer state = {out, self, NULL, 0};
    if (self->trailer) {
        put_line(out, "TG_WRITER void write_trailer(tg_buffer *out, const %s_record *record) {",
                 self->prefix);
        write_steps(&state, (write_holder){"", NULL, self->common, NULL}, self->trailer);
        put_line(out, "}\n");
    }
    EACH(record, each, self->records) {
        state.tail = each->tail;
        put_line(out, "TG_WRITER void write_record_%s(tg_buffer *out, const %s_record *record) {",
                 each->name, self->prefix);
        if (each->fields)
            put_line(out, "const %s *self = &record->as.%s;", each->c_type, each->member);
        write_steps(&state, (write_holder){"self->", each->fields, self->common, NULL},
                    each->steps);
        put_line(out, "}\n");
    }
    put_line(out, "static void write_any(tg_buffer *out, const tg_record *base) {");
    put_line(out, "const %s_record *record = (const %s_record *)base;", self->prefix, self->prefix);
    write_steps(&state, (write_holder){"", NULL, self->common, NULL}, self->header);
    put_line(out, "switch (record->kind) {");
    put_line(out, "case %s_kind_Unknown: tg_write_text(out, record->as.Unknown.text); break;",
             self->prefix);
    EACH(record, each, self->records)
        put_line(out, "case %s: write_record_%s(out, record); break;", each->kind, each->name);
    put_line(out, "}");
    put_line(out, "}\n");
}
