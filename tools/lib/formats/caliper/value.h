/* Caliper's types, and values read, compared and printed as cali-query does it. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_VALUE_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_VALUE_H

#include "runtime/base/numbers.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/table/value.h"

/* A value with no type is empty. So is a `usr` or a `ptr`: Caliper reads neither back. */
#define CALI_USR (&basic_types[TYPE_NULL])
#define CALI_INT (&basic_types[TYPE_I64])
#define CALI_UINT (&basic_types[TYPE_U64])
#define CALI_STRING (&basic_types[TYPE_STRING])
#define CALI_ADDR (&basic_types[TYPE_HEX])
#define CALI_DOUBLE (&basic_types[TYPE_F64])
#define CALI_BOOL (&basic_types[TYPE_BOOL])
#define CALI_TYPE (&cali_own_types[0]) /* its value is a type's number */
#define CALI_PTR (&cali_own_types[1])

extern const tg_type cali_own_types[2];

/* By Caliper's numbers, which decide how values of two types compare. The first is NULL. */
extern const struct cali_type {
    const tg_type *type;
    const char *name, *description; /* the second says what a value looks like, for a message */
} cali_types[];

static inline size_t cali_type_number(const tg_type *type) {
    size_t number = 0;
    while (cali_types[number].type != type) number++;
    return number;
}

/* Enough for any value but a string: the largest double has 309 digits. */
enum { CALI_VALUE_ROOM = 336 };

/* Returns false unless all of `text` is a value of the type. A string points into `text`. */
bool cali_parse_value(const tg_type *type, tg_string text, any_value *out);
/* As cali-query reads a condition's value: a number may be followed by anything, and what is no
 * value at all is untyped. */
any_value cali_parse_operand(const tg_type *type, const char *text);

bool cali_values_equal(const any_value *a, const any_value *b);
/* compare_values(), but by their types first. */
int cali_order_values(const any_value *a, const any_value *b);

/* Exactly printf's "%f". Needs CALI_VALUE_ROOM bytes, and returns the end. */
char *cali_print_fixed(char *out, double value);
void cali_append_value(tg_buffer *out, const any_value *value);

static inline bool cali_is_number(const tg_type *type) {
    return type == CALI_INT || type == CALI_UINT || type == CALI_DOUBLE;
}

static inline bool cali_is_empty(const any_value *value) {
    return !value->type || value->type->kind == TG_TYPE_STRUCT;
}

/* 0 for a string or an empty value. */
static inline double cali_as_real(const any_value *value) {
    if (value->type == CALI_DOUBLE) return value->as.real;
    if (value->type == CALI_INT) return (double)value->as.integer;
    return value->type == CALI_STRING ? 0 : (double)value->as.bits;
}

static inline any_value cali_real_value(double real) {
    return (any_value){CALI_DOUBLE, .as.real = real};
}

static inline any_value cali_uint_value(uint64_t bits) {
    return (any_value){CALI_UINT, {bits}};
}

static inline any_value cali_string_value(tg_string text) {
    return (any_value){CALI_STRING, .as.string = text};
}

/* Writers know only the basic types. */
TG_INLINE any_value cali_basic_value(const any_value *value) {
    if (TG_UNLIKELY(value->type == CALI_TYPE))
        return cali_string_value(string_of(cali_types[value->as.bits].name));
    return value->type && value->type != CALI_PTR ? *value : (any_value){.type = CALI_USR};
}

/* Whether it is no string, or one of valid UTF-8. A writer counts the others each time. */
bool cali_is_well_formed(const any_value *value);

/* An integer keeps its type if it can, and else gets one that holds it, which may be a double. */
any_value cali_number_value(tg_scalar number, const tg_type *type);

/* The line `raw` has padding around it for the vector kernels. A string whose escapes were undone
 * lies elsewhere, and has none. */
TG_INLINE bool cali_is_in_line(tg_string text, tg_string raw) {
    return TG_LIKELY((uintptr_t)text.data - (uintptr_t)raw.data < raw.size);
}

/* Whether `text` is 1 to 16 digits in the line. */
TG_INLINE bool cali_is_short_number(tg_string text, tg_string raw) {
    return cali_is_in_line(text, raw) && TG_LIKELY(text.size - 1 < tg_decimal_run(text.data));
}

/* cali_parse_value() for a value of the line `raw`, with the usual case inline. */
TG_INLINE bool cali_read_value(const tg_type *type, tg_string text, tg_string raw, any_value *out) {
    if ((type == CALI_INT || type == CALI_UINT) && cali_is_short_number(text, raw)) {
        out->type = type;
        out->as.bits = tg_decimal_value(text.data, text.size);
        return true;
    }
    return cali_parse_value(type, text, out);
}

#endif
