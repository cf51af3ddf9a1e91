#include "plan.h"

#include "values.h"

/* A step's text is copied as one block of this size, whatever its length. */
enum { TEXT_BLOCK = 32 };

/* Bits, so that the compiler leaves their tests a chain. */
typedef enum plan_action {
    STEP_OPEN, /* still being built */
    STEP_TEXT = 1,
    STEP_UNSIGNED = 1 << 1,
    STEP_I64 = 1 << 2,
    STEP_HEX64 = 1 << 3,
    STEP_JSON_FLOAT = 1 << 4,
    STEP_STRING = 1 << 5,
    STEP_UNSIGNED_LIST = 1 << 6,
    STEP_STRING_LIST = 1 << 7,
    STEP_OTHER = 1 << 8
} plan_action;

typedef struct plan_step {
    char text[TEXT_BLOCK];
    uint8_t text_size, size_if_absent;
    uint8_t shift;  /* an unsigned value is the top of the 8 bytes at `offset` */
    bool is_quoted; /* a hex number */
    plan_action action;
    uint32_t offset;
    uint32_t has_offset; /* or 0 */
    uint32_t skip;       /* steps to pass over if it is absent */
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

/* The first step and the last have only text. */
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
    if (type->kind == TG_TYPE_FLOAT && self->as_json) return STEP_JSON_FLOAT;
    if (type->kind == TG_TYPE_UNSIGNED && type->size <= 8) return STEP_UNSIGNED;
    if (type->kind == TG_TYPE_SIGNED && type->size == 8) return STEP_I64;
    if (type->kind == TG_TYPE_HEX && type->size == 8) return STEP_HEX64;
    if (self->has_cells) return STEP_OTHER;
    if (type->kind == TG_TYPE_STRING) return STEP_STRING;
    plan_action item = type->element ? action_for(self, type->element) : STEP_OTHER;
    if (item == STEP_UNSIGNED) return STEP_UNSIGNED_LIST;
    return item == STEP_STRING ? STEP_STRING_LIST : STEP_OTHER;
}

void plan_value(plan *self, const tg_type *type, uint32_t offset) {
    plan_action action = action_for(self, type);
    if (action == STEP_HEX64) plan_text(self, self->as_json ? "\"0x" : "0x");
    plan_step *step = open_inner_step(self);
    step->action = action;
    uint32_t below = action == STEP_UNSIGNED ? 8 - (uint32_t)type->size : 0;
    step->offset = offset - below;
    step->shift = (uint8_t)(8 * below);
    step->type = type;
    step->is_quoted = self->as_json;
}

size_t plan_if(plan *self, uint32_t has_offset) {
    if (!has_offset) return 0;
    if (open_inner_step(self)->has_offset) close_step(self);
    plan_step *step = open_step(self);
    step->has_offset = has_offset;
    step->size_if_absent = step->text_size;
    return self->steps.count;
}

void plan_end_if(plan *self, size_t condition) {
    if (!condition) return;
    close_step(self);
    self->steps.items[condition - 1].skip = (uint32_t)(self->steps.count - condition);
}

void plan_finish(plan *self, schema *table) {
    open_inner_step(self);
    plan_step *steps = self->steps.items;
    self->steps.items = memcpy(schema_allocate(table, self->steps.count, sizeof *steps), steps,
                               self->steps.count * sizeof *steps);
    release(steps);
}

/* ---- Printing ---- */

/* These return where to go on printing, with the plan's room again; NULL if memory has run
 * out. */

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
    out->size = (size_t)(at - out->data);
    if (!(at = tg_buffer_room(out, list.count * sizeof "18446744073709551615" + self->room)))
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

TG_INLINE char *print_text(char *at, const plan_step *step, size_t size) {
    memcpy(at, step->text, TEXT_BLOCK);
    return at + size;
}

/* Its time goes into jumps. A chain of tests beats a switch, and the first and last steps need
 * none. */
TG_INLINE void print_record(const plan *self, tg_string prefix, const tg_record *record,
                            tg_buffer *out) {
    const char *bytes = (const char *)record;
    char *at = tg_buffer_room(out, prefix.size + self->room);
    if (!at) return;
    for (size_t done = 0; TG_UNLIKELY(done < prefix.size); done += TEXT_BLOCK)
        memcpy(at + done, prefix.data + done, TEXT_BLOCK);
    const plan_step *step = self->steps.items, *last = ARRAY_END(self->steps) - 1;
    at = print_text(at + prefix.size, step, step->text_size);
    while (++step != last) {
        if (TG_UNLIKELY(step->has_offset) && !bytes[step->has_offset]) {
            at = print_text(at, step, step->size_if_absent);
            step += step->skip;
            continue;
        }
        const void *value = bytes + step->offset;
        const plan_action action = step->action;
        at = print_text(at, step, step->text_size);
        if (TG_LIKELY(action & STEP_UNSIGNED)) {
            at = tg_print_u64(at, tg_load64(value) >> step->shift);
        } else if (TG_LIKELY(action & STEP_HEX64)) {
            at = tg_print_hex(at, *(const uint64_t *)value);
            *at = '"';
            at += step->is_quoted;
        } else if (action & STEP_I64) {
            at = tg_print_i64(at, *(const int64_t *)value);
        } else if (action & STEP_JSON_FLOAT) {
            at = json_print_f64(at, *(const double *)value);
        } else if (!(action & STEP_TEXT) && !(at = print_unbounded(self, step, value, at, out))) {
            return;
        }
    }
    out->size = (size_t)(print_text(at, last, last->text_size) - out->data);
}

void plan_print(const plan *self, const tg_record *record, tg_buffer *out) {
    print_record(self, (tg_string){0}, record, out);
}

void plans_print(const plan *plans, tg_string prefix, const batch *rows, tg_buffer *out) {
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *record = batch_take(rows, &left);
        print_record(&plans[record->kind], prefix, record, out);
    }
}
