/* Emits the writing of one value. */
#include "writer.h"

const char *kept_member(generation *run, write_holder within, const field *kept,
                        const char *infix) {
    if (kept->variable) return own_value(run, kept, infix);
    return arena_text(run, "%s%s%s", kept->common ? "record->" : within.path, infix, kept->c_name);
}

const char *kept_value(generation *run, write_holder within, const step *value) {
    const char *target = kept_member(run, within, value->field, "");
    if (value->field->type->element) target = arena_text(run, "%s.items[%s]", target, within.index);
    return arena_text(run, "%s%s", target, unwrap(single_type(value->field)));
}

/* Of the first list that is present. */
static const char *length_of_first(generation *run, write_holder within, const counted_use *use) {
    const field *list = use->list;
    const char *length =
        arena_text(run, "((tg_wide)%s.%s - %s)", kept_member(run, within, list, ""),
                   list->type->element ? "count" : "size", c_integer(run, use->offset));
    if (!use->next || !list->optional) return length;
    return arena_text(run, "(%s ? %s : %s)", kept_member(run, within, list, "has."), length,
                      length_of_first(run, within, use->next));
}

/* The fewest bytes that hold the number. */
static const char *width_needed(generation *run, write_holder within, const field *width) {
    const field *number = width->width_of;
    const char *value =
        arena_text(run, "%s%s", kept_member(run, within, number, ""), unwrap(number->type));
    if (number->type->kind == TYPE_FLOAT)
        value = arena_text(run, "tg_float_to_bits(%s, %u)", value, number->type->bits);
    return arena_text(run, "tg_bytes_needed((uint%u_t)%s)", number->type->bits, value);
}

/* A hidden field is written as the length that it counts, or else as the least that it may be. */
static const char *hidden_value(generation *run, write_holder within, const step *value) {
    const type *single = value->type->result ? single_type(value->field) : value->type;
    if (value->field->is_tag) return "tag";
    if (value->field->width_of && !value->field->width_of->hidden)
        return width_needed(run, within, value->field);
    if (value->field->is_length)
        return arena_text(run, "((tg_wide)length - %s)",
                          c_integer(run, value->field->count_offset));
    if (value->field->counts) return length_of_first(run, within, value->field->counts);
    if (single->kind == TYPE_STRUCT) return arena_text(run, "((%s){0})", single->c_type);
    if (single->kind != TYPE_STRING)
        return c_integer(run, single->min > 0 ? single->min : single->max < 0 ? single->max : 0);
    if (single->notation >= AS_TERMINATED) return "(tg_string){0}";
    const char *text = single->token ? regex_sample(run, single->token->declared->pattern) : "-";
    return arena_text(run, "(tg_string){%s, %zu}", c_string(run, text), strlen(text));
}

static const char *written_value(generation *run, write_holder within, const step *value) {
    return (value->field->hidden ? hidden_value : kept_value)(run, within, value);
}

const char *written_count(generation *run, write_holder within, const step *counted) {
    if (counted->count) return counted->count->code;
    if (!counted->count_field) return c_integer(run, counted->fixed_count + counted->at_least_one);
    step counter = {.field = counted->count_field, .type = counted->count_field->type};
    return arena_text(run, "((tg_wide)%s + %s)", written_value(run, within, &counter),
                      c_integer(run, counted->count_offset));
}

static void write_named(printer *out, const type *named, const char *value) {
    put_line(out, "switch ((int)%s) {", value);
    EACH(word, each, named->values) {
        const word *text = spelling_of(each);
        put_line(out, "case %d: tg_write_text(out, %s); break;", (int)each->number,
                 c_literal(out->run, text->text, text->size));
    }
    put_line(out, "}");
}

static void write_as_text(const step_writer *self, const step *value, const char *code) {
    printer *out = self->out;
    generation *run = out->run;
    const char *quote = self->grammar->quote;
    const type *single = value->type;
    if (single->time && !is_verbatim(single)) {
        put_line(out, "tg_write_time(out, %s, %s, %s);", code, c_meaning(single->time->meaning),
                 c_string(run, single->time->spelling));
    } else if (single->kind == TYPE_FLOAT) {
        put_line(out, "tg_write_f64(out, %s, %u);", code, single->decimals);
    } else if (single->may_be_decimal) {
        put_line(out, "tg_write_hex_or_decimal(out, (uint64_t)%s);", code);
    } else if (single->notation == AS_SIGNED) {
        put_line(out, "tg_write_i64(out, (int64_t)%s);", code);
    } else if (single->kind != TYPE_STRING) {
        static const char *const names[] = {"u64", "i64",      "u64",     "u64", "octal",
                                            "hex", "prefixed", "pointer", "u64"};
        put_line(out, "tg_write_%s(out, (uint64_t)%s);", names[single->notation], code);
    } else if (single->notation == AS_QUOTED) {
        put_line(out, "tg_write_quoted(out, %s, %s);", code, c_char(run, *(*quote ? quote : "\"")));
    } else if (single->notation == AS_STRING) {
        put_line(out, "tg_write_%sstring(out, %s, %s, %s, %s);", value->or_end ? "last_" : "", code,
                 c_string(run, value->text), c_char(run, *self->grammar->escape),
                 c_char(run, *quote));
    } else {
        put_line(out, "tg_write_text(out, %s);", code);
    }
}

static void write_as_binary(printer *out, write_holder within, const step *value,
                            const char *code) {
    const type *single = value->type;
    if (single->kind == TYPE_STRING && is_counted(value)) {
        put_line(out, "tg_put_padded(out, %s, %s);", code, written_count(out->run, within, value));
    } else if (single->kind == TYPE_STRING) {
        put_line(out, "tg_write_text(out, %s);", code);
        if (single->notation == AS_TERMINATED) put_line(out, "tg_put_number(out, 0, 1, false);");
    } else if (single->notation == AS_LEB) {
        put_line(out, "tg_put_leb(out, (uint64_t)%s, %d);", code, single->is_signed);
    } else if (single->notation == AS_DECIMAL) {
        put_line(out, "tg_write_i64(out, (int64_t)%s);", code);
    } else {
        if (single->kind == TYPE_FLOAT)
            code = arena_text(out->run, "tg_float_to_bits(%s, %u)", code, single->bits);
        const char *size = arena_text(out->run, "%zu", stored_size(single));
        if (value->width) {
            const char *width = arena_text(out->run, "(size_t)%s%s",
                                           kept_member(out->run, within, value->width, ""),
                                           unwrap(value->width->type));
            size = arena_text(out->run, "%s <= %s ? %s : 0", width, size, width);
        }
        put_line(out, "tg_put_number(out, (uint64_t)%s, %s, %s);", code, size, order_of(value));
    }
}

static const char *presence_in(generation *run, write_holder within, const field *kept) {
    bool is_known = kept->optional && !kept->hidden && !kept->type->element;
    return is_known ? kept_member(run, within, kept, "has.") : "true";
}

static void write_struct(step_writer *self, write_holder within, const step *value,
                         const char *code) {
    printer *out = self->out;
    const field *result = value->type->result;
    put_line(out, "{");
    if (result)
        put_line(out, "%s%s = %s, has_%s = %s;", result->variable, unwrap(result->type), code,
                 result->variable,
                 value->field->absent_as ? "true" : presence_in(out->run, within, value->field));
    else
        put_line(out, "const %s *inner = &%s, *self = inner;", value->type->c_type, code);
    if (value->field->is_big) put_line(out, "const bool big = %s;", value->field->is_big);
    write_steps(self, (write_holder){"self->", value->type->fields, NULL, NULL}, value->body);
    put_line(out, "}");
}

void write_value(step_writer *self, write_holder within, const step *value) {
    generation *run = self->out->run;
    const field *kept = value->field;
    const char *code = written_value(run, within, value);
    if (kept->hidden && kept->variable) {
        put_line(self->out, "%s%s = %s, has_%s = %s;", kept->variable, unwrap(kept->type), code,
                 kept->variable,
                 kept->width_of ? presence_in(run, within, kept->width_of) : "true");
    }
    if (kept->absent_as)
        code = arena_text(run, "(%s ? (tg_wide)%s : %s)", kept_member(run, within, kept, "has."),
                          code, c_integer(run, kept->absent_as->number));
    if (value->body) {
        write_struct(self, within, value, code);
    } else if (value->type->notation == AS_NAMED) {
        write_named(self->out, value->type, code);
    } else if (has_lines(self->grammar)) {
        write_as_text(self, value, code);
    } else {
        write_as_binary(self->out, within, value, code);
    }
    if (value->is_big) put_line(self->out, "big = %s;", value->is_big->code);
}
