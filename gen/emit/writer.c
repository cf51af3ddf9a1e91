/* The writer of lines or plain binary: the reader's steps, run the other way. The runtime reads
 * each record back, so nothing here needs to check that a value can be written. */
#include "writer.h"

static const char *and_also(generation *run, const char *condition, const char *more) {
    return *condition ? arena_text(run, "%s && %s", condition, more) : more;
}

/* A branch fits if it has the fields that are present, and they are in its ranges. */
static const char *branch_condition(generation *run, write_holder within, const step *choice,
                                    const step *branch) {
    if (branch->when) return branch->when->code;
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
        const char *count = written_count(run, within, repeat);
        if (!strcmp(count, "0")) return;
        condition = arena_text(run, "%s < %s && out->size <= TG_MAX_RECORD", index, count);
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

/* It has no bytes, but a later count or condition may need it. */
static void write_computed(step_writer *self, const step *computed) {
    const field *result = computed->field;
    if (!result->hidden || !computed->source) return;
    put_line(self->out, "if ((has_%s = %s)) %s%s = %s(%s);", result->variable,
             *computed->source->guard ? computed->source->guard : "true", result->variable,
             unwrap(result->type), result->type->kind == TYPE_FLOAT ? "tg_as_real" : "tg_as_count",
             computed->source->code);
}

void write_steps(step_writer *self, write_holder within, const step *steps) {
    EACH(const step, each, steps) {
        if (each == self->tail) {
            put_line(self->out, "write_trailer(out, record, context);");
            return;
        }
        switch (each->kind) {
        case STEP_LITERAL:
            put_line(self->out, "tg_write_text(out, %s);",
                     c_literal(self->out->run, each->text,
                               each->size ? each->size : strlen(each->text)));
            break;
        case STEP_FIELDS:
            put_line(self->out, "write_fields(out, record, context);");
            if (is_counted(each))
                put_line(self->out, "tg_put_padded(out, (tg_string){0}, %s - (tg_wide)length);",
                         written_count(self->out->run, within, each));
            break;
        case STEP_INDENT: put_line(self->out, "tg_write_literal(out, \"\\n\\t\");"); break;
        case STEP_BLANKS: put_line(self->out, "tg_write_literal(out, \" \");"); break;
        case STEP_VALUE: write_value(self, within, each); break;
        case STEP_COMPUTED: write_computed(self, each); break;
        case STEP_CHOICE: write_choice(self, within, each); break;
        case STEP_REPEAT: write_repeat(self, within, each); break;
        case STEP_PAIRS: write_pairs(self, within, each); break;
        default: break;
        }
    }
}

static void put_variables(printer *out, const step *steps) {
    printer declared = {out->run, .depth = out->depth};
    declare_variables(&declared, steps);
    if (declared.size) put_text(out, declared.text);
}

static void open_part(printer *out, const grammar *self, const char *name) {
    put_line(
        out,
        "TG_WRITER void write_%s(tg_buffer *out, const %s_record *record, const struct context *context) {",
        name, self->prefix);
    if (self->is_big) put_line(out, "bool big = %s;", self->is_big->code);
}

static void emit_record_writers(step_writer *self) {
    printer *out = self->out;
    const grammar *owner = self->grammar;
    if (owner->trailer) {
        open_part(out, owner, "trailer");
        put_variables(out, owner->trailer);
        write_steps(self, (write_holder){"", NULL, owner->common, NULL}, owner->trailer);
        put_line(out, "}\n");
    }
    EACH(record, each, owner->records) {
        self->tail = each->tail;
        open_part(out, owner, arena_text(out->run, "record_%s", each->name));
        put_variables(out, each->steps);
        if (each->fields)
            put_line(out, "const %s *self = &record->as.%s;", each->c_type, each->member);
        write_steps(self, (write_holder){"self->", each->fields, owner->common, NULL}, each->steps);
        put_line(out, "}\n");
    }
    open_part(out, owner, "fields");
    put_line(out, "switch (record->kind) {");
    put_line(out, "case %s_kind_Unknown: tg_write_text(out, record->as.Unknown.text); break;",
             owner->prefix);
    EACH(record, each, owner->records)
        put_line(out, "case %s: write_record_%s(out, record, context); break;", each->kind,
                 each->name);
    put_line(out, "}");
    put_line(out, "}\n");
}

/* The frame may begin with the size of the fields, so those are written once to learn it. */
static void prepare_frame(printer *out, const grammar *self) {
    put_line(out, "bool big = %s;", self->is_big->code);
    put_line(out, "write_fields(out, record, context);");
    put_line(out, "if (record->kind <= %u) return;", self->header_count);
    put_line(out, "const size_t length = out->size;");
    put_line(out, "out->size = 0;");
    if (self->declarer) {
        put_line(out, "const uint64_t tag = context->tg_records[record->kind].tag;");
    } else if (self->files->tag) {
        put_line(out, "static const uint64_t tags[] = {");
        EACH(record, each, self->records)
            put_line(out, "[%s] = (uint64_t)%s,", each->kind, c_integer(out->run, each->tag));
        put_line(out, "};");
        put_line(out, "const uint64_t tag = tags[record->kind];");
    }
}

void emit_step_writer(printer *out, const grammar *self) {
    step_writer state = {out, self, NULL, 0};
    emit_record_writers(&state);
    open_writer(out, self);
    write_holder common = {"", NULL, self->common, NULL};
    put_variables(out, self->files->frame ? self->files->frame : self->header);
    if (self->files->frame) {
        prepare_frame(out, self);
        write_steps(&state, common, self->files->frame);
    } else {
        write_steps(&state, common, self->header);
        put_line(out, "write_fields(out, record, context);");
    }
    put_line(out, "}\n");
}
