#include "plan.h"

#include "values.h"

/* A step's text is copied as one block of this size, whatever its length. */
enum { TEXT_BLOCK = 32 };

typedef enum plan_action {
    STEP_OPEN, /* still being built */
    STEP_TEXT,
    STEP_IF,
    STEP_U8,
    STEP_U32,
    STEP_U64,
    STEP_I64,
    STEP_HEX64,
    STEP_JSON_FLOAT,
    STEP_OTHER,
    STEP_END
} plan_action;

typedef struct plan_step {
    char text[TEXT_BLOCK];
    uint32_t text_size;
    plan_action action;
    uint32_t offset;
    uint32_t skip; /* steps to pass over if a condition fails */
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

void plan_text(plan *self, const char *text) {
    for (; *text; text++) {
        plan_step *step = open_step(self);
        if (step->text_size == TEXT_BLOCK) {
            step->action = STEP_TEXT;
            step = open_step(self);
        }
        step->text[step->text_size++] = *text;
    }
}

static plan_action action_for(const plan *self, const tg_type *type) {
    if (type->meaning) return STEP_OTHER;
    if (type->kind == TG_TYPE_FLOAT && self->as_json) return STEP_JSON_FLOAT;
    if (type->kind == TG_TYPE_UNSIGNED && type->size == 1) return STEP_U8;
    if (type->kind == TG_TYPE_UNSIGNED && type->size == 4) return STEP_U32;
    if (type->kind == TG_TYPE_UNSIGNED && type->size == 8) return STEP_U64;
    if (type->kind == TG_TYPE_SIGNED && type->size == 8) return STEP_I64;
    if (type->kind == TG_TYPE_HEX && type->size == 8) return STEP_HEX64;
    return STEP_OTHER;
}

void plan_value(plan *self, const tg_type *type, uint32_t offset) {
    plan_action action = action_for(self, type);
    if (action == STEP_HEX64) plan_text(self, self->as_json ? "\"0x" : "0x");
    plan_step *step = open_step(self);
    step->action = action;
    step->offset = offset;
    step->type = type;
    if (action == STEP_HEX64 && self->as_json) plan_text(self, "\"");
}

size_t plan_if(plan *self, uint32_t has_offset) {
    if (!has_offset) return 0;
    plan_step *step = open_step(self);
    step->action = STEP_IF;
    step->offset = has_offset;
    return self->steps.count;
}

void plan_end_if(plan *self, size_t condition) {
    if (!condition) return;
    plan_step *last = &self->steps.items[self->steps.count - 1];
    if (last->action == STEP_OPEN) last->action = STEP_TEXT;
    self->steps.items[condition - 1].skip = (uint32_t)(self->steps.count - condition);
}

void plan_finish(plan *self, schema *table) {
    open_step(self)->action = STEP_END;
    plan_step *steps = self->steps.items;
    self->steps.items = memcpy(schema_allocate(table, self->steps.count, sizeof *steps), steps,
                               self->steps.count * sizeof *steps);
    release(steps);
}

/* ---- Printing ---- */

/* Returns where to go on printing, with the plan's room again; NULL if memory has run out. */
static char *print_other(const plan *self, const plan_step *step, const void *value, const char *at,
                         tg_buffer *out) {
    out->size = (size_t)(at - out->data);
    self->print_other(out, step->type, value);
    return tg_buffer_room(out, self->room);
}

TG_INLINE void print_record(const plan *self, const tg_record *record, tg_buffer *out) {
    char *at = tg_buffer_room(out, self->room);
    if (!at) return;
    for (const plan_step *step = self->steps.items;; step++) {
        const void *value = (const char *)record + step->offset;
        memcpy(at, step->text, TEXT_BLOCK);
        at += step->text_size;
        switch (step->action) {
        case STEP_OPEN:
        case STEP_TEXT: break;
        case STEP_IF: step += *(const bool *)value ? 0 : step->skip; break;
        case STEP_U8: at = tg_print_up_to_eight(at, *(const uint8_t *)value); break;
        case STEP_U32: at = tg_print_u64(at, *(const uint32_t *)value); break;
        case STEP_U64: at = tg_print_u64(at, *(const uint64_t *)value); break;
        case STEP_I64: at = tg_print_i64(at, *(const int64_t *)value); break;
        case STEP_HEX64: at = tg_print_hex(at, *(const uint64_t *)value); break;
        case STEP_JSON_FLOAT: at = json_print_f64(at, *(const double *)value); break;
        case STEP_OTHER:
            at = print_other(self, step, value, at, out);
            if (!at) return;
            break;
        case STEP_END: out->size = (size_t)(at - out->data); return;
        }
    }
}

void plan_print(const plan *self, const tg_record *record, tg_buffer *out) {
    print_record(self, record, out);
}

void plans_print(const plan *plans, const batch *rows, tg_buffer *out) {
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *record = batch_take(rows, &left);
        print_record(&plans[record->kind], record, out);
    }
}
