/* Runs a predicate on records. Integers are exact; a test of an absent field is false. */
#include "predicate.h"

#include <tracegram/internal/times.h>

/* ---- Values ---- */

TG_INLINE tg_scalar load(const tg_type *type, const void *value) {
    if (!value) return (tg_scalar){.kind = TG_SCALAR_ABSENT};
    value = unwrap(&type, value);
    if (type->kind == TG_TYPE_FLOAT) return tg_real_scalar(*(const double *)value);
    if (type->kind == TG_TYPE_STRING) return tg_string_scalar(*(const tg_string *)value);
    return tg_integer_scalar(integer_value(type, value));
}

static tg_scalar calculate(const term *self, const tg_record *record);

TG_INLINE tg_scalar evaluate(const term *self, const tg_record *record) {
    if (self->kind == OP_NAME) return load(self->field.type, tg_field_value(&self->field, record));
    return self->constant.kind ? self->constant : calculate(self, record);
}

/* Exact if they are whole. Absent while the rate is not known. */
static tg_scalar ticks_in(tg_scalar nanoseconds, tg_scalar rate) {
    if (!rate.integer) return (tg_scalar){.kind = TG_SCALAR_ABSENT};
    tg_scalar product = tg_calculate(nanoseconds, '*', rate);
    bool is_whole = product.kind == TG_SCALAR_INTEGER && product.integer % TG_NANOSECONDS == 0;
    return tg_calculate(product, is_whole ? TG_WHOLE_DIVISION : '/',
                        tg_integer_scalar(TG_NANOSECONDS));
}

static tg_scalar calculate(const term *self, const tg_record *record) {
    if (self->kind == OP_COUNT) {
        const void *list = tg_field_value(&self->field, record);
        return tg_integer_scalar(list ? list_value(list).count : 0);
    }
    tg_scalar a = evaluate(self->left, record), b = evaluate(self->right, record);
    if (!a.kind || !b.kind || a.kind == TG_SCALAR_STRING || b.kind == TG_SCALAR_STRING)
        return (tg_scalar){.kind = TG_SCALAR_ABSENT};
    return self->counts_ticks ? ticks_in(a, b) : tg_calculate(a, self->sign, b);
}

tg_scalar term_value(const term *self, const tg_record *record) {
    return evaluate(self, record);
}

/* ---- Tests ---- */

/* `type` is the left side's, if that is a field. */
TG_INLINE bool relates(const row_test *self, const tg_type *type, tg_scalar left, tg_scalar right) {
    if (left.kind == TG_SCALAR_ABSENT || right.kind == TG_SCALAR_ABSENT) return false;
    /* Only a JSON value can be a text in one row and a number in the next. */
    if (self->kind != TEST_MATCH &&
        (left.kind == TG_SCALAR_STRING) != (right.kind == TG_SCALAR_STRING))
        return self->outcomes & TG_UNORDERED;
    if (self->kind != TEST_MATCH) return self->outcomes & tg_order(left, right);
    if (left.kind == TG_SCALAR_STRING) return tg_matches(left.string, right.string);
    const char *name =
        type->names && left.integer < (tg_wide)type->count ? type->names[left.integer] : NULL;
    return name && tg_matches((tg_string){name, strlen(name)}, right.string);
}

__attribute__((noinline)) bool test_passes(const row_test *self, const tg_record *record) {
    const tg_field *field = &self->left->field;
    if (self->kind == TEST_HAS) return tg_field_value(field, record);
    tg_scalar right = evaluate(self->right, record);
    if (self->left->kind != OP_NAME || field->type->kind != TG_TYPE_LIST) {
        return relates(self, field->type, evaluate(self->left, record), right);
    }
    const void *value = tg_field_value(field, record);
    tg_list list = value ? list_value(value) : (tg_list){0};
    const tg_type *element = field->type->element;
    for (size_t i = 0; i < list.count; i++) {
        tg_scalar item = load(element, (const char *)list.items + i * element->size);
        if (relates(self, element, item, right)) return true;
    }
    return false;
}

TG_INLINE bool is_in_range(const integer_range *range, const tg_record *record) {
    const char *bytes = (const char *)record;
    bool is_present = !range->has_offset | (bytes[range->has_offset] != 0);
    return is_present & (tg_load64(bytes + range->offset) - range->first <= range->span);
}

TG_INLINE bool passes_as_real(const row_test *self, const tg_record *record) {
    static const double zero = 0;
    const term *left = self->left;
    const double *a = tg_field_value(left->left ? &left->left->field : &left->field, record);
    const double *b = left->right ? tg_field_value(&left->right->field, record) : &zero;
    return a && b && self->outcomes & tg_order_reals(*a - *b, self->bound);
}

TG_OUTLINE test_label decide(const predicate *self, test_label label, const tg_record *record) {
    while (label >= FIRST_TEST) {
        const row_test *next = &self->tests.items[label - FIRST_TEST];
        bool passes = next->kind == TEST_RANGE  ? is_in_range(&next->range, record)
                      : next->kind == TEST_REAL ? passes_as_real(next, record)
                                                : test_passes(next, record);
        label = passes ? next->if_true : next->if_false;
    }
    return label;
}

bool predicate_accepts(const predicate *self, const tg_record *record) {
    return decide(self, self->start, record) == ACCEPT;
}

/* A record's kind or its first test mostly decides, so those take no branch that is hard to guess.
 */
uint64_t predicates_choose(const predicate *predicates, const batch *rows) {
    uint64_t chosen = 0;
    for (size_t i = rows->count; i--;) {
        const tg_record *record = rows->rows[i];
        const predicate *own = &predicates[record->kind];
        const row_test *first = &own->opening;
        test_label label = first->if_false +
                           is_in_range(&first->range, record) * (first->if_true - first->if_false);
        chosen = 2 * chosen + (label < FIRST_TEST ? label : decide(own, label, record));
    }
    return chosen;
}
