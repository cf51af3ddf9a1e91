/* Caliper's typed values: read from a stream's text, compared, and printed as cali-query does. */
#ifndef TRACEGRAM_TOOLS_EXPAND_VALUE_H
#define TRACEGRAM_TOOLS_EXPAND_VALUE_H

#include "runtime/base/numbers.h"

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

/* Exactly printf's "%f". Needs CALI_VALUE_ROOM bytes, and returns the end. */
char *cali_print_fixed(char *out, double value);
void cali_append_value(tg_buffer *out, const cali_value *value);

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
