#include "plan.h"

#include "values.h"

/* A step's text is copied as one block of this size, whatever its length. */
enum { TEXT_BLOCK = 32 };

/* Bits, so that the compiler leaves their tests a chain. */
typedef enum plan_action {
    STEP_OPEN, /* still being built */
    STEP_TEXT = 1,
    STEP_INTEGER = 1 << 1,
    STEP_HEX = 1 << 2,
    STEP_FLOAT = 1 << 3,
    STEP_STRING = 1 << 4,
    STEP_UNSIGNED_LIST = 1 << 5,
    STEP_STRING_LIST = 1 << 6,
    STEP_OTHER = 1 << 7,
    STEP_END = 1 << 8,
    STEP_OPTIONAL = 1 << 9 /* added to another, if it has a `has_offset` */
} plan_action;

typedef struct plan_step {
    char text[TEXT_BLOCK];
    size_t text_size;
    plan_action action;
    uint32_t offset;
    uint32_t has_offset; /* or 0 */
    uint32_t skip;       /* steps to pass over if it is absent */
    uint8_t size_if_absent;
    uint8_t shift;     /* an integer is the top of the 8 bytes at `offset` */
    bool quotes_words; /* a hex number */
    uint64_t sign_bit;
    const tg_type *type;
} plan_step;

/* ---- Building ---- */

static plan_step *open_step(plan *self) {
    if (!self->steps.count || self->steps.items[self->steps.count - 1].action != STEP_OPEN) {
        ARRAY_PUSH(self->steps, (plan_step){.action = STEP_OPEN});
        self->room += TEXT_BLOCK + TG_NUMBER_ROOM;
    }
    return &self->steps.items[self->steps.count - 1];
}

static void close_step(plan *self) {
    plan_step *last = self->steps.count ? ARRAY_END(self->steps) - 1 : NULL;
    if (last && last->action == STEP_OPEN) last->action = STEP_TEXT;
}

/* The first step has only text, which is printed without a test. */
static plan_step *open_inner_step(plan *self) {
    if (open_step(self) == self->steps.items) close_step(self);
    return open_step(self);
}

void plan_text(plan *self, const char *text) {
    for (; *text; text++) {
        if (open_step(self)->text_size == TEXT_BLOCK) close_step(self);
        plan_step *step = open_step(self);
        step->text[step->text_size++] = *text;
    }
}

static plan_action action_for(const plan *self, const tg_type *type) {
    if (type->meaning) return STEP_OTHER;
    if (type->kind == TG_TYPE_FLOAT) return STEP_FLOAT;
    if ((type->kind == TG_TYPE_UNSIGNED || type->kind == TG_TYPE_SIGNED) && type->size <= 8)
        return STEP_INTEGER;
    if (type->kind == TG_TYPE_HEX && type->size <= 8) return STEP_HEX;
    if (self->has_cells) return STEP_OTHER;
    if (type->kind == TG_TYPE_STRING) return STEP_STRING;
    plan_action item = type->element ? action_for(self, type->element) : STEP_OTHER;
    if (item == STEP_INTEGER && type->element->kind == TG_TYPE_UNSIGNED) return STEP_UNSIGNED_LIST;
    return item == STEP_STRING ? STEP_STRING_LIST : STEP_OTHER;
}

void plan_value(plan *self, const tg_type *type, uint32_t offset) {
    plan_action action = action_for(self, type);
    if (action == STEP_HEX) plan_text(self, self->quotes_words ? "\"0x" : "0x");
    plan_step *step = open_inner_step(self);
    step->action = action;
    uint32_t below = action & (STEP_INTEGER | STEP_HEX) ? 8 - (uint32_t)type->size : 0;
    step->offset = offset - below;
    step->shift = (uint8_t)(8 * below);
    step->quotes_words = self->quotes_words;
    step->sign_bit = (uint64_t)(type->kind == TG_TYPE_SIGNED) << 63;
    step->type = type;
}

size_t plan_if(plan *self, uint32_t has_offset) {
    if (!has_offset) return 0;
    if (open_inner_step(self)->has_offset) close_step(self);
    plan_step *step = open_step(self);
    step->has_offset = has_offset;
    step->size_if_absent = (uint8_t)step->text_size;
    return self->steps.count;
}

void plan_end_if(plan *self, size_t condition) {
    if (!condition) return;
    close_step(self);
    self->steps.items[condition - 1].action |= STEP_OPTIONAL;
    self->steps.items[condition - 1].skip = (uint32_t)(self->steps.count - condition);
}

void plan_finish(plan *self, schema *table) {
    open_inner_step(self)->action = STEP_END;
    plan_step *steps = self->steps.items;
    self->steps.items = memcpy(schema_allocate(table, self->steps.count, sizeof *steps), steps,
                               self->steps.count * sizeof *steps);
    release(steps);
}

/* ---- Printing ---- */

/* These return where to go on printing, with the plan's room again; NULL if memory has run
 * out. */

TG_INLINE char *with_room(size_t size, char *at, tg_buffer *out) {
    if (TG_LIKELY(size < (size_t)(out->data + out->capacity - at))) return at;
    out->size = (size_t)(at - out->data);
    return tg_buffer_reserve(out, size);
}

static char *print_other(const plan *self, const tg_type *type, const void *value, const char *at,
                         tg_buffer *out) {
    out->size = (size_t)(at - out->data);
    self->print_other(out, type, value);
    return tg_buffer_room(out, self->room);
}

TG_INLINE char *print_string(const plan *self, const tg_string *text, char *at, tg_buffer *out) {
    const tg_string own = *text;
    if (TG_LIKELY(own.size + self->room < (size_t)(out->data + out->capacity - at)) &&
        TG_LIKELY(json_print_plain(at, own)))
        return at + own.size + 2;
    return print_other(self, &basic_types[TYPE_STRING], text, at, out);
}

/* The last comma becomes the bracket. */
TG_INLINE char *end_list(char *at, size_t count) {
    at -= count > 0;
    *at = ']';
    return at + 1;
}

TG_INLINE char *print_strings(const plan *self, tg_list list, char *at, tg_buffer *out) {
    *at++ = '[';
    for (size_t i = 0; i < list.count; i++) {
        if (!(at = print_string(self, (const tg_string *)list.items + i, at, out))) return NULL;
        *at++ = ',';
    }
    return end_list(at, list.count);
}

TG_INLINE char *print_numbers(const plan *self, const tg_type *type, tg_list list, char *at,
                              tg_buffer *out) {
    const tg_type own = {.size = type->size};
    if (!(at = with_room(list.count * sizeof "18446744073709551615" + self->room, at, out)))
        return NULL;
    *at++ = '[';
    for (size_t i = 0; i < list.count; i++) {
        at = tg_print_u64(at, tg_unsigned_value(&own, (const char *)list.items + i * own.size));
        *at++ = ',';
    }
    return end_list(at, list.count);
}

TG_INLINE char *print_unbounded(const plan *self, const plan_step *step, const void *value,
                                char *at, tg_buffer *out) {
    if (step->action & STEP_STRING) return print_string(self, value, at, out);
    if (step->action & STEP_UNSIGNED_LIST)
        return print_numbers(self, step->type->element, list_value(value), at, out);
    if (step->action & STEP_STRING_LIST) return print_strings(self, list_value(value), at, out);
    return print_other(self, step->type, value, at, out);
}

TG_INLINE char *print_text(char *at, const plan_step *step) {
    memcpy(at, step->text, TEXT_BLOCK);
    return at + step->text_size;
}

TG_INLINE char *print_integer(char *at, const plan_step *step, uint64_t word) {
    uint64_t magnitude = word >> step->shift;
    if (TG_UNLIKELY(word & step->sign_bit)) {
        *at++ = '-';
        magnitude = 0 - (uint64_t)((int64_t)word >> step->shift);
    }
    return tg_print_u64(at, magnitude);
}

/* A processor guesses a chain of tests far better than the one jump of a switch. */
TG_OUTLINE char *print_record(const plan *self, const tg_record *record, char *at, tg_buffer *out) {
    const char *bytes = (const char *)record;
    const plan_step *step = self->steps.items;
    at = print_text(at, step);
    for (step++;; step++) {
        const plan_action action = step->action;
        at = print_text(at, step);
        if (TG_UNLIKELY(action >= STEP_END)) {
            if (action == STEP_END) return at;
            if (!bytes[step->has_offset]) {
                at -= step->text_size - step->size_if_absent;
                step += step->skip;
                continue;
            }
        }
        if (TG_LIKELY(action & STEP_INTEGER)) {
            at = print_integer(at, step, tg_load64(bytes + step->offset));
        } else if (TG_LIKELY(action & STEP_HEX)) {
            at = tg_print_hex(at, tg_load64(bytes + step->offset) >> step->shift);
            *at = '"';
            at += step->quotes_words;
        } else if (action & STEP_FLOAT) {
            at = print_float(at, *(const double *)(bytes + step->offset), step->quotes_words);
        } else if (!(action & STEP_TEXT)) {
            if (!(at = print_unbounded(self, step, bytes + step->offset, at, out))) return NULL;
        }
    }
}

void plan_print(const plan *self, const tg_record *record, tg_buffer *out) {
    char *at = tg_buffer_room(out, self->room);
    if (at && (at = print_record(self, record, at, out))) out->size = (size_t)(at - out->data);
}

void plans_print(const plan *plans, tg_string prefix, const batch *rows, tg_buffer *out) {
    char *at = tg_buffer_room(out, 1);
    for (uint64_t left = rows->chosen; at && left;) {
        const tg_record *record = batch_take(rows, &left);
        const plan *own = &plans[record->kind];
        if (!(at = with_room(prefix.size + own->room, at, out))) return;
        if (TG_UNLIKELY(prefix.size)) {
            for (size_t done = 0; done < prefix.size; done += TEXT_BLOCK)
                memcpy(at + done, prefix.data + done, TEXT_BLOCK);
            at += prefix.size;
        }
        at = print_record(own, record, at, out);
    }
    if (at) out->size = (size_t)(at - out->data);
}
