/* Emits the reading of one value or literal of a plain binary format. */
#include "reader.h"

bool has_range(const type *number) {
    return number->kind != TYPE_FLOAT && number->max - number->min + 1 != (tg_wide)1
                                                                              << number->bits;
}

bool is_plain_array(const step *repeat) {
    const step *only = repeat->body;
    if (repeat->kind != STEP_REPEAT || only->next || only->kind != STEP_VALUE) return false;
    const type *single = only->type;
    return stored_size(single) &&
           (single->kind == TYPE_FLOAT ? single->bits == 64
                                       : single->kind == TYPE_INTEGER && !has_range(single));
}

size_t fixed_size(const step *one) {
    if (one->kind == STEP_LITERAL) return one->size;
    if (is_plain_array(one)) return one->fixed_count * stored_size(one->body->type);
    if (one->kind != STEP_VALUE || one->width) return 0;
    return one->type->notation == AS_CHARS ? one->fixed_count : stored_size(one->type);
}

const char *label_of(const step_reader *self, const holder *within, const step *one) {
    while (one &&
           (one->kind == STEP_REPEAT || one->kind == STEP_CHOICE || one->kind == STEP_BRANCH))
        one = one->body;
    return quoted_name_of(self, within, one);
}

void require_known(step_reader *self, const formula *used, const char *label) {
    if (!*used->guard) return;
    put_line(&self->body, "if (TG_UNLIKELY(!(%s))) return tg_binary_miss(scan, at, %s, %s);",
             used->guard, label, c_string(self->run, used->needs));
}

const char *read_binary_count(step_reader *self, holder *within, const step *counted,
                              size_t item_size) {
    const char *count = declare_local(self, "size_t", "count", "0"),
               *code = count_code(self, within, counted);
    const char *label = label_of(self, within, counted);
    if (counted->count) require_known(self, counted->count, label);
    if (!code)
        code = arena_text(self->run, "((size_t)(end - at) + %zu) / %zu", item_size - 1, item_size);
    if (!fixed_size(counted))
        put_line(&self->body, "if (!tg_binary_holds(scan, at, end, %s, %zu, %s)) return NULL;",
                 code, item_size, label);
    put_line(&self->body, "%s = (size_t)%s;", count, code);
    return count;
}

/* As a message shows them. */
static const char *shown_bytes(generation *run, const char *bytes, size_t size) {
    const char *text = "'";
    for (size_t i = 0; i < size && i < 40; i++) {
        unsigned byte = (unsigned char)bytes[i];
        text = byte == '\n'
                   ? arena_text(run, "%s\\n", text)
                   : arena_text(run, byte < ' ' || byte > '~' ? "%s\\x%02x" : "%s%c", text, byte);
    }
    return arena_text(run, "%s'", text);
}

void read_binary_literal(step_reader *self, const step *literal) {
    generation *run = self->run;
    put_line(&self->body,
             "if (TG_UNLIKELY(memcmp(at, %s, %zu))) return tg_binary_miss(scan, at, NULL, %s);",
             c_bytes(run, (tg_string){literal->text, literal->size}), literal->size,
             c_string(run, shown_bytes(run, literal->text, literal->size)));
    put_line(&self->body, "at += %zu;", literal->size);
}

static void read_spelled(step_reader *self, const step *value, const char *target,
                         const char *label) {
    const type *named = value->type;
    generation *run = self->run;
    const char *listed = "";
    EACH(word, each, named->values) {
        const word *text = spelling_of(each);
        put_line(&self->body, "%sif (!memcmp(at, %s, %zu)) %s = %d;", *listed ? "else " : "",
                 c_bytes(run, (tg_string){text->text, text->size}), text->size, target,
                 (int)each->number);
        if (strlen(listed) <= 100)
            listed = arena_text(run, "%s%s%s", listed,
                                !*listed     ? ""
                                : each->next ? ", "
                                             : " or ",
                                shown_bytes(run, text->text, text->size));
    }
    if (strlen(listed) > 100) listed = arena_text(run, "a %s", named->name);
    if (value->field->is_tag) {
        put_line(&self->body, "else %s = UINT16_MAX;", target);
        put_line(&self->body, "tag = %s, spelled = (tg_string){at, %zu};", target,
                 stored_size(named));
    } else {
        put_line(&self->body, "else return tg_binary_miss(scan, at, %s, %s);", label,
                 c_string(run, listed));
    }
    put_line(&self->body, "at += %zu;", stored_size(named));
}

/* After a bad count, selector or tag, the rest of the record is in doubt too. */
static void check_range(step_reader *self, const step *value, const char *number,
                        const char *label) {
    const type *single = value->type;
    bool is_final =
        value->field->counted_repeats || value->field->is_in_formula || value->field->is_tag;
    const char *min = c_integer(self->run, single->min), *max = c_integer(self->run, single->max);
    put_line(
        &self->body,
        "if (TG_UNLIKELY((tg_wide)%s < %s || (tg_wide)%s > %s)) %stg_binary_miss_range(scan, mark, %s, %s, %s, %s);",
        number, min, number, max, is_final ? "return " : "", label, number, min, max);
    self->may_be_spoiled |= !is_final;
}

static void load_narrow(step_reader *self, holder *within, const step *value, const char *label) {
    size_t most = stored_size(value->type);
    const char *size = arena_text(self->run, "%s%s", place_of(self, within, value->width),
                                  unwrap(value->width->type));
    put_line(&self->body, "if (TG_UNLIKELY((uint64_t)%s > %zu || at + %s > end))", size, most,
             size);
    put_line(&self->body, "    return tg_binary_miss_width(scan, at, %s, %s, %zu);", label, size,
             most);
    put_line(&self->body, "number = tg_load_narrow(at, (size_t)%s, %s), at += %s;", size,
             order_of(value), size);
}

static void read_binary_number(step_reader *self, holder *within, const step *value,
                               const char *target, const char *label) {
    const type *single = value->type;
    size_t size = stored_size(single);
    /* A tag that is no value of its enum is an unknown tag. */
    bool is_checked = has_range(single) && !(value->field->is_tag && single->kind == TYPE_ENUM);
    if (is_checked) put_line(&self->body, "mark = at;");
    if (value->width) {
        load_narrow(self, within, value, label);
    } else if (size) {
        put_line(&self->body, "number = tg_load_number(at, %zu, %s), at += %zu;", size,
                 order_of(value), size);
    } else if (single->notation == AS_LEB) {
        attempt_read(self, "tg_binary_leb(scan, at, end, %d, &number, %s)", single->is_signed,
                     label);
    } else {
        attempt_read(self, "tg_binary_decimal(scan, at, end, &number, %s)", label);
    }
    const char *number = single->kind == TYPE_FLOAT
                             ? arena_text(self->run, "tg_float_from_bits(number, %u)", single->bits)
                             : arena_text(self->run, "(%sint%u_t)number",
                                          single->is_signed ? "" : "u", single->bits);
    if (is_checked) check_range(self, value, number, label);
    put_line(&self->body, "%s%s = %s%s;", target, unwrap(single),
             single->kind == TYPE_ENUM ? "(uint16_t)" : "", number);
    if (value->field->is_tag) put_line(&self->body, "tag = (uint64_t)%s;", number);
}

static void read_binary_string(step_reader *self, holder *within, const step *value,
                               const char *target, const char *label) {
    notation written = value->type->notation;
    if (written == AS_CHARS) {
        const char *size = read_binary_count(self, within, value, 1);
        /* In a field of a fixed size, zero bytes fill up the room. */
        put_line(&self->body, "%s = (tg_string){at, %s}, at += %s;", target,
                 value->fixed_count ? arena_text(self->run, "strnlen(at, %s)", size) : size, size);
        return;
    }
    const step *until = written == AS_TEXT ? value->next : &(step){.text = "", .size = 1};
    attempt_read(self, "tg_binary_text(scan, at, end, %s, &%s, %s)",
                 c_literal(self->run, until->text, until->size), target, label);
    if (written == AS_TERMINATED) put_line(&self->body, "at++;");
}

void read_binary_value(step_reader *self, holder *within, const step *value) {
    const char *target = place_of(self, within, value->field),
               *label = label_of(self, within, value);
    if (value->type->kind == TYPE_STRING) {
        read_binary_string(self, within, value, target, label);
    } else if (value->type->notation == AS_NAMED) {
        read_spelled(self, value, target, label);
    } else if (value->width) {
        put_line(&self->body, "if (TG_LIKELY(%s)) {", presence_of(self, within, value->width));
        read_binary_number(self, within, value, target, label);
        mark_present(self, within, value->field);
        put_line(&self->body, "} else {");
        mark_absent(self, within, value->field);
        put_line(&self->body, "}");
    } else {
        read_binary_number(self, within, value, target, label);
    }
}
