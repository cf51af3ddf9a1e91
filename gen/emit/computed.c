/* Emits the values that take no input, and the variables that they are worked out from. */
#include "reader.h"

const char *own_value(generation *run, const field *kept, const char *infix) {
    if (kept->variable) return arena_text(run, "%s%s", *infix ? "has_" : "", kept->variable);
    return arena_text(run, "%s%s%s", kept->common ? "record->" : "self->", infix, kept->c_name);
}

static void declare_variable(printer *out, const field *kept) {
    const char *line = arena_text(out->run, "%s %s = {0}; bool has_%s = false;", kept->type->c_type,
                                  kept->variable, kept->variable);
    if (!out->size || !strstr(out->text, line)) put_line(out, "%s", line);
}

void declare_variables(printer *out, const step *steps) {
    EACH(const step, each, steps) {
        if (each->field && each->field->variable) declare_variable(out, each->field);
        declare_variables(out, each->body);
    }
}

static const char *number_in(step_reader *self, holder *within, const field *kept) {
    return arena_text(self->run, "%s%s", place_of(self, within, kept), unwrap(kept->type));
}

const char *presence_of(const step_reader *self, const holder *within, const field *kept) {
    return kept->optional ? member_of(self, within, kept, "has.") : "true";
}

void refuse_value(step_reader *self, const char *label, const char *what) {
    if (has_lines(self->grammar))
        put_line(&self->body, "{ tg_miss_value(scan, at, %s, \"%s\"); %s }", label, what,
                 self->fail);
    else
        put_line(&self->body, "    return tg_binary_miss(scan, at, %s, \"%s\");", label, what);
}

static void assign(step_reader *self, holder *within, const field *result, const formula *source) {
    generation *run = self->run;
    const type *held = result->type;
    const char *target = number_in(self, within, result);
    const char *label =
        quoted_name_of(self, within, &(step){.kind = STEP_VALUE, .field = (field *)result});
    const char *what = arena_text(run, "values that give a %s", held->name);
    if (held->kind == TYPE_FLOAT) {
        put_line(&self->body, "%s = tg_as_real(%s);", target, source->code);
    } else if (source->operation && held->kind == TYPE_INTEGER && !has_range(held)) {
        put_line(&self->body, "if (TG_UNLIKELY(__builtin_%s_overflow(%s, &%s)))", source->operation,
                 source->operands, target);
        refuse_value(self, label, what);
    } else {
        put_line(&self->body, "const tg_scalar computed = %s;", source->code);
        put_line(&self->body, "if (TG_UNLIKELY(!tg_fits(computed, %s, %s)))",
                 c_integer(run, held->min),
                 c_integer(run, held->kind == TYPE_BOOL ? 1 : held->max));
        refuse_value(self, label, what);
        put_line(&self->body, "%s = (__typeof__(%s))computed.integer;", target, target);
    }
    mark_present(self, within, result);
}

static void assign_integer(step_reader *self, holder *within, const field *result,
                           const char *code) {
    assign(self, within, result,
           &(formula){arena_text(self->run, "tg_integer_scalar(%s)", code), .operation = "add",
                      arena_text(self->run, "%s, 0", code)});
}

static const char *table_index(generation *run, const point_use *use, const char *group) {
    if (!use->group) return arena_text(run, "%u", use->table->index + use->fixed_group);
    return arena_text(run, "%u + (unsigned)%s%s", use->table->index, group,
                      unwrap(use->group->type));
}

/* Leaves an `if` open. */
static void look_up(step_reader *self, holder *within, const field *result) {
    generation *run = self->run;
    const point_use *use = result->point;
    const char *has_key = presence_of(self, within, use->key);
    const char *where =
        arena_text(run, "scan, %s, (uint64_t)%s",
                   table_index(run, use, use->group ? place_of(self, within, use->group) : ""),
                   number_in(self, within, use->key));
    if (use->interpolates) {
        put_line(&self->body, "if (%s) {", has_key);
        assign_integer(self, within, result, arena_text(run, "tg_interpolate(%s)", where));
        return;
    }
    const char *point = declare_local(self, "const tg_point *", "point", "NULL");
    put_line(&self->body, "if (TG_LIKELY(%s && (%s = tg_find_point(%s)))) {", has_key, point,
             where);
    assign_integer(
        self, within, result,
        arena_text(run, "(%s)%s->value", result->type->is_signed ? "int64_t" : "uint64_t", point));
    if (!use->otherwise) return;
    put_line(&self->body, "} else if (%s) {", presence_of(self, within, use->otherwise));
    assign_integer(self, within, result, number_in(self, within, use->otherwise));
}

void read_computed(step_reader *self, holder *within, const step *computed) {
    const formula *source = computed->source;
    if (source) {
        put_line(&self->body, "if (TG_LIKELY(%s)) {", *source->guard ? source->guard : "true");
        assign(self, within, computed->field, source);
    } else {
        look_up(self, within, computed->field);
    }
    put_line(&self->body, "} else {");
    mark_absent(self, within, computed->field);
    put_line(&self->body, "}");
}

void take_result(step_reader *self, holder *within, const step *value) {
    const field *result = value->type->result, *target = value->field;
    put_line(&self->body, "%s%s = %s%s;", place_of(self, within, target),
             unwrap(single_type(target)), result->variable, unwrap(result->type));
    if (!target->type->element) {
        if (is_flagged(target))
            put_line(&self->body, "%s = has_%s;", member_of(self, within, target, "has."),
                     result->variable);
    } else if (result->optional) {
        put_line(&self->body, "if (TG_UNLIKELY(!has_%s))", result->variable);
        refuse_value(self, quoted_name_of(self, within, value), "a value that is not absent");
    }
}

/* A list whose keys are absent is kept under 0, 1, 2 and so on. */
void emit_keeping(printer *out, const grammar *self, const field *kept) {
    generation *run = out->run;
    const point_use *use = kept->point;
    const char *value = own_value(run, kept, ""), *key = own_value(run, use->key, "");
    const char *has_key = use->key->optional ? own_value(run, use->key, "has.") : "true";
    if (kept->type->element) {
        put_line(out, "for (size_t i = 0; i < %s.count && (!%s || i < %s.count); i++) {", value,
                 has_key, key);
        value = arena_text(run, "%s.items[i]", value);
        key = arena_text(run, "(%s ? (uint64_t)%s.items[i]%s : i)", has_key, key,
                         unwrap(single_type(use->key)));
    } else {
        put_line(out, "if (%s && %s) {", has_key,
                 kept->optional ? own_value(run, kept, "has.") : "true");
        key = arena_text(run, "(uint64_t)%s%s", key, unwrap(use->key->type));
    }
    const char *where =
        arena_text(run, "scan, %s, %s",
                   table_index(run, use, use->group ? own_value(run, use->group, "") : ""), key);
    if (use->table->is_interpolated) {
        put_line(out, "if (!tg_extend_line(%s, (int64_t)%s%s))", where, value,
                 unwrap(single_type(kept)));
        emit_late_miss(out, self, use->key->name, "a greater number than in the record before");
    } else {
        put_line(out, "tg_keep_point(%s, (uint64_t)%s%s);", where, value,
                 unwrap(single_type(kept)));
    }
    put_line(out, "}");
}
