#include "let.h"

#include <math.h>

enum { MOST_OPERANDS = 8 };

typedef struct cali_let {
    const cali_call *call;
    const cali_name *result, *operands[MOST_OPERANDS];
    size_t count;
} cali_let;

cali_lets cali_lets_of(cali_view *view) {
    cali_lets all = {0};
    for (size_t i = 0; i < view->query->lets.count; i++) {
        const cali_call *call = &view->query->lets.items[i];
        cali_let let = {call, .result = cali_view_use(view, call->result)};
        for (; let.count < call->arguments.count && let.count + 1 != call->function->scale_place;
             let.count++)
            let.operands[let.count] = cali_view_use(view, call->arguments.items[let.count]);
        ARRAY_PUSH(all, let);
    }
    return all;
}

/* The last of a name in the first entry that has it. Without a name, the last region. */
static cali_pair find(const cali_entries *row, const cali_name *name) {
    for (const cali_entry *entry = row->items; entry < ARRAY_END(*row); entry++) {
        if (name && entry->pair.attribute->meaning == name && entry->pair.value.type)
            return entry->pair;
        for (const cali_node *node = entry->node; node; node = node->parent) {
            const cali_attribute *attribute = node->pair.attribute;
            if (name ? attribute->meaning == name : attribute->flags & CALI_NESTED) {
                if (name || node->pair.value.type == CALI_STRING) return node->pair;
                break;
            }
        }
    }
    return (cali_pair){0};
}

/* An integer keeps the type if it can, and else becomes what holds it. */
static cali_value value_of(tg_scalar number, cali_type type) {
    tg_wide whole = number.kind == TG_SCALAR_INTEGER ? number.integer : 0;
    if (number.kind == TG_SCALAR_REAL || whole < INT64_MIN || whole > UINT64_MAX)
        return cali_real_value(tg_as_real(number));
    if (whole < 0) type = CALI_INT;
    return (cali_value){.bits = (uint64_t)whole, .type = whole > INT64_MAX ? CALI_UINT : type};
}

static cali_value truncated(const cali_value *value, double step) {
    tg_scalar number = cali_as_scalar(value);
    double real = tg_as_real(number);
    if (number.kind == TG_SCALAR_REAL) return cali_real_value(real - fmod(real, step));
    bool is_whole = fabs(step) < 0x1p63 && step == trunc(step);
    number.integer = is_whole ? number.integer - number.integer % (int64_t)step
                              : (tg_wide)(real - fmod(real, step));
    return value_of(number, value->type);
}

/* With `adds_up`, numbers after the first are added to it. */
static cali_pair first_of(const cali_let *self, const cali_entries *row, bool adds_up) {
    cali_pair first = {0};
    for (size_t i = 0; i < self->count; i++) {
        cali_pair next = find(row, self->operands[i]);
        if (!first.value.type) {
            first = next;
        } else if (adds_up && cali_is_number(first.value.type) && cali_is_number(next.value.type)) {
            first.value = value_of(
                tg_calculate(cali_as_scalar(&first.value), '+', cali_as_scalar(&next.value)),
                first.value.type);
        }
    }
    return first;
}

/* The value is untyped if the row lacks an operand. The attribute is that of the first. */
static cali_pair compute(const cali_let *self, const cali_entries *row) {
    cali_operation operation = self->call->function->operation;
    if (operation == CALI_FIRST || operation == CALI_SUM)
        return first_of(self, row, operation == CALI_SUM);
    cali_pair pair = find(row, self->operands[0]);
    if (operation == CALI_LEAF || !pair.value.type) return pair;
    double real = cali_as_real(&pair.value);
    if (operation == CALI_RATIO) {
        cali_value divisor = find(row, self->operands[1]).value;
        if (!(fabs(cali_as_real(&divisor)) > 0)) return (cali_pair){0};
        real /= cali_as_real(&divisor);
    }
    pair.value = operation == CALI_TRUNCATE ? truncated(&pair.value, self->call->scale)
                                            : cali_real_value(self->call->scale * real);
    return pair;
}

/* cali-query makes it before there is a result, and like the operand. */
static void define_leaf(const cali_let *self, cali_view *view) {
    static const cali_attribute any_region = {.type = CALI_STRING};
    const cali_attribute *model = self->count ? self->operands[0]->attribute : &any_region;
    if (model)
        cali_view_define(view, self->result, model->type, model->flags & ~(unsigned)CALI_NESTED);
}

void cali_lets_define(const cali_lets *self, cali_view *view) {
    for (const cali_let *let = self->items; let < ARRAY_END(*self); let++) {
        if (let->call->function->operation == CALI_LEAF) define_leaf(let, view);
    }
}

bool cali_lets_apply(const cali_lets *self, cali_view *view, bool is_in_order, cali_entries *row) {
    for (const cali_let *let = self->items; let < ARRAY_END(*self); let++) {
        if (let->call->condition && !cali_view_passes(view, let->call->condition, row)) continue;
        cali_pair pair = compute(let, row);
        bool is_leaf = let->call->function->operation == CALI_LEAF;
        if (!let->result->attribute && (pair.value.type || is_leaf)) {
            if (!is_in_order) return false;
            if (is_leaf) define_leaf(let, view);
            if (!is_leaf) cali_view_define(view, let->result, pair.value.type, 0);
        }
        if (pair.value.type) cali_add_own(row, let->result->attribute, pair.value);
    }
    return true;
}
