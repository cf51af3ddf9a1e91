/* Runs a predicate on records. Integers are exact; a test of an absent field is false. */
#include "predicate.h"
#include "runtime/base/text.h"

/* ---- Values ---- */

TG_INLINE scalar load(const tg_type *type, const void *value) {
    if (!value) return (scalar){.kind = SCALAR_ABSENT};
    if (type->kind == TG_TYPE_FLOAT) return (scalar){SCALAR_REAL, .real = *(const double *)value};
    if (type->kind == TG_TYPE_STRING)
        return (scalar){SCALAR_STRING, .string = *(const tg_string *)value};
    return (scalar){SCALAR_INTEGER, .integer = integer_value(type, value)};
}

TG_INLINE double as_real(scalar number) {
    if (number.kind == SCALAR_REAL) return number.real;
    int64_t narrow = (int64_t)number.integer;
    return narrow == number.integer ? (double)narrow : (double)number.integer;
}

static bool calculate_exactly(where_kind operation, wide_int a, wide_int b, wide_int *result) {
    if (operation == WHERE_ADD) return !__builtin_add_overflow(a, b, result);
    if (operation == WHERE_SUBTRACT) return !__builtin_sub_overflow(a, b, result);
    return operation == WHERE_MULTIPLY && !__builtin_mul_overflow(a, b, result);
}

static scalar calculate(const term *self, const tg_record *record);

TG_INLINE scalar evaluate(const term *self, const tg_record *record) {
    if (self->kind == WHERE_NAME)
        return load(self->field.type, tg_field_value(&self->field, record));
    return self->constant.kind ? self->constant : calculate(self, record);
}

static scalar calculate(const term *self, const tg_record *record) {
    if (self->kind == WHERE_COUNT) {
        const void *list = tg_field_value(&self->field, record);
        return (scalar){SCALAR_INTEGER, .integer = list ? list_value(list).count : 0};
    }
    scalar a = evaluate(self->left, record), b = evaluate(self->right, record);
    if (a.kind == SCALAR_ABSENT || b.kind == SCALAR_ABSENT) return (scalar){.kind = SCALAR_ABSENT};
    wide_int exact = 0;
    if (a.kind == SCALAR_INTEGER && b.kind == SCALAR_INTEGER &&
        calculate_exactly(self->kind, a.integer, b.integer, &exact)) {
        return (scalar){SCALAR_INTEGER, .integer = exact};
    }
    double x = as_real(a), y = as_real(b);
    switch (self->kind) {
    case WHERE_ADD: return (scalar){SCALAR_REAL, .real = x + y};
    case WHERE_SUBTRACT: return (scalar){SCALAR_REAL, .real = x - y};
    case WHERE_MULTIPLY: return (scalar){SCALAR_REAL, .real = x * y};
    default: return (scalar){SCALAR_REAL, .real = x / y};
    }
}

/* ---- Comparing ---- */

TG_INLINE unsigned order_integers(wide_int a, wide_int b) {
    return (unsigned)IS_LESS << ((a >= b) + (a > b));
}

TG_INLINE unsigned order_reals(double a, double b) {
    return a < b ? IS_LESS : a > b ? IS_GREATER : a == b ? IS_EQUAL : IS_UNORDERED;
}

static unsigned order_strings(tg_string a, tg_string b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int difference = shared ? memcmp(a.data, b.data, shared) : 0;
    return difference ? order_integers(difference, 0) : order_integers(a.size, b.size);
}

TG_INLINE unsigned order(scalar a, scalar b) {
    if (a.kind == SCALAR_STRING) return order_strings(a.string, b.string);
    if (a.kind == SCALAR_INTEGER && b.kind == SCALAR_INTEGER)
        return order_integers(a.integer, b.integer);
    double x = as_real(a), y = as_real(b);
    if (x != y) return order_reals(x, y);
    /* A large integer may only have been rounded to the float. */
    if (a.kind == b.kind || x >= 0x1p127) return IS_EQUAL;
    return a.kind == SCALAR_INTEGER ? order_integers(a.integer, (wide_int)y)
                                    : order_integers((wide_int)x, b.integer);
}

/* `*` is any text, and `?` any one character. Only the last `*` is ever retried. */
static bool matches(tg_string text, tg_string pattern) {
    size_t at = 0, next = 0, after_star = 0, retry_at = 0;
    while (at < text.size) {
        bool has_pattern = next < pattern.size;
        if (has_pattern && pattern.data[next] == '*') {
            after_star = ++next;
            retry_at = at;
        } else if (has_pattern && pattern.data[next] == '?') {
            size_t size = tg_utf8_size(text.data + at, text.data + text.size);
            at += size ? size : 1;
            next++;
        } else if (has_pattern && pattern.data[next] == text.data[at]) {
            at++;
            next++;
        } else if (after_star) {
            if (after_star == pattern.size) return true;
            size_t size = tg_utf8_size(text.data + retry_at, text.data + text.size);
            at = retry_at += size ? size : 1;
            next = after_star;
        } else {
            return false;
        }
    }
    while (next < pattern.size && pattern.data[next] == '*') next++;
    return next == pattern.size;
}

/* `type` is the left side's, if that is a field. */
TG_INLINE bool relates(const test *self, const tg_type *type, scalar left, scalar right) {
    if (left.kind == SCALAR_ABSENT || right.kind == SCALAR_ABSENT) return false;
    if (self->kind != TEST_MATCH) return self->outcomes & order(left, right);
    if (left.kind == SCALAR_STRING) return matches(left.string, right.string);
    const char *name = left.integer < (wide_int)type->count ? type->names[left.integer] : NULL;
    return name && matches((tg_string){name, strlen(name)}, right.string);
}

__attribute__((noinline)) bool test_passes(const test *self, const tg_record *record) {
    const tg_field *field = &self->left->field;
    if (self->kind == TEST_HAS) return tg_field_value(field, record);
    scalar right = evaluate(self->right, record);
    if (self->left->kind != WHERE_NAME || field->type->kind != TG_TYPE_LIST) {
        return relates(self, field->type, evaluate(self->left, record), right);
    }
    const void *value = tg_field_value(field, record);
    tg_list list = value ? list_value(value) : (tg_list){0};
    const tg_type *element = field->type->element;
    for (size_t i = 0; i < list.count; i++) {
        scalar item = load(element, (const char *)list.items + i * element->size);
        if (relates(self, element, item, right)) return true;
    }
    return false;
}

TG_INLINE bool is_in_range(const integer_range *range, const tg_record *record) {
    const char *bytes = (const char *)record;
    bool is_present = !range->has_offset | (bytes[range->has_offset] != 0);
    return is_present & (tg_load64(bytes + range->offset) - range->first <= range->span);
}

TG_INLINE bool passes_as_real(const test *self, const tg_record *record) {
    static const double zero = 0;
    const term *left = self->left;
    const double *a = tg_field_value(left->left ? &left->left->field : &left->field, record);
    const double *b = left->right ? tg_field_value(&left->right->field, record) : &zero;
    return a && b && self->outcomes & order_reals(*a - *b, self->bound);
}

TG_OUTLINE test_label decide(const predicate *self, test_label label, const tg_record *record) {
    while (label >= FIRST_TEST) {
        const test *next = &self->tests.items[label - FIRST_TEST];
        bool passes = next->kind == TEST_RANGE  ? is_in_range(&next->range, record)
                      : next->kind == TEST_REAL ? passes_as_real(next, record)
                                                : test_passes(next, record);
        label = passes ? next->if_true : next->if_false;
    }
    return label;
}

/* A record's kind or its first test mostly decides, so those take no branch that is hard to guess.
 */
void predicates_choose(const predicate *predicates, batch *records) {
    uint64_t chosen = 0;
    for (size_t i = records->count; i--;) {
        const tg_record *record = batch_at(records, i);
        const predicate *own = &predicates[record->kind];
        const test *first = &own->opening;
        test_label label = first->if_false +
                           is_in_range(&first->range, record) * (first->if_true - first->if_false);
        chosen = 2 * chosen + (label < FIRST_TEST ? label : decide(own, label, record));
    }
    records->chosen = chosen;
}
