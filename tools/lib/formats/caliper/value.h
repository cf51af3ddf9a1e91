/* Caliper's typed values: read from a stream's text, compared, and printed as cali-query does. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_VALUE_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_VALUE_H

#include "runtime/base/numbers.h"

#include <tracegram/internal/scalar.h>

/* In Caliper's order, which decides how values of two types compare. */
typedef enum cali_type {
    CALI_UNTYPED,
    CALI_USR,
    CALI_INT,
    CALI_UINT,
    CALI_STRING,
    CALI_ADDR,
    CALI_DOUBLE,
    CALI_BOOL,
    CALI_TYPE,
    CALI_PTR
} cali_type;

/* An untyped value is empty. So is a `usr` or a `ptr`: Caliper reads neither back. */
typedef struct cali_value {
    union {
        uint64_t bits; /* also a uint, an addr, a bool and a type */
        int64_t integer;
        double real;
        const char *text;
    };
    uint32_t size; /* of `text` */
    cali_type type;
} cali_value;

/* Enough for any value but a string: the largest double has 309 digits. */
enum { CALI_VALUE_ROOM = 336 };

const char *cali_type_name(cali_type type);
/* What a value of the type looks like, for a message. */
const char *cali_type_description(cali_type type);

/* Returns false unless all of `text` is a value of the type. A string points into `text`. */
bool cali_parse_value(cali_type type, tg_string text, cali_value *out);
/* As cali-query reads a condition's value: a number may be followed by anything, and what is no
 * value at all is untyped. */
cali_value cali_parse_operand(cali_type type, const char *text);

bool cali_values_equal(const cali_value *a, const cali_value *b);
/* Below, at or above 0. NaN is neither below nor above anything. */
int cali_compare_values(const cali_value *a, const cali_value *b);
/* The same for sorting, where NaN is above all other doubles. */
int cali_order_values(const cali_value *a, const cali_value *b);

/* Exactly printf's "%f". Needs CALI_VALUE_ROOM bytes, and returns the end. */
char *cali_print_fixed(char *out, double value);
void cali_append_value(tg_buffer *out, const cali_value *value);

static inline bool cali_is_number(cali_type type) {
    return type == CALI_INT || type == CALI_UINT || type == CALI_DOUBLE;
}

static inline bool cali_prints_empty(const cali_value *value) {
    return value->type == CALI_STRING ? !value->size
                                      : value->type <= CALI_USR || value->type == CALI_PTR;
}

/* 0 for a string or an empty value. */
static inline double cali_as_real(const cali_value *value) {
    if (value->type == CALI_DOUBLE) return value->real;
    if (value->type == CALI_INT) return (double)value->integer;
    return value->type == CALI_STRING ? 0 : (double)value->bits;
}

static inline tg_scalar cali_as_scalar(const cali_value *value) {
    if (value->type == CALI_INT) return tg_integer_scalar(value->integer);
    return value->type == CALI_UINT ? tg_integer_scalar(value->bits)
                                    : tg_real_scalar(cali_as_real(value));
}

static inline cali_value cali_real_value(double real) {
    return (cali_value){.real = real, .type = CALI_DOUBLE};
}

static inline cali_value cali_uint_value(uint64_t bits) {
    return (cali_value){.bits = bits, .type = CALI_UINT};
}

static inline cali_value cali_string_value(tg_string text) {
    return (cali_value){.text = text.data, .size = (uint32_t)text.size, .type = CALI_STRING};
}

static inline tg_string cali_string_of(const cali_value *value) {
    return (tg_string){value->text, value->size};
}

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
TG_INLINE bool cali_read_value(cali_type type, tg_string text, tg_string raw, cali_value *out) {
    if ((type == CALI_INT || type == CALI_UINT) && cali_is_short_number(text, raw)) {
        *out = (cali_value){.bits = tg_decimal_value(text.data, text.size), .type = type};
        return true;
    }
    return cali_parse_value(type, text, out);
}

#endif
