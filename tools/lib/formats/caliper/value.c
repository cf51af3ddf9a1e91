#include "value.h"

#include "runtime/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const struct {
    const char *name, *description;
} types[] = {
    [CALI_UNTYPED] = {"inv", "a value"},
    [CALI_USR] = {"usr", "any text"},
    [CALI_INT] = {"int", "a signed 64-bit integer"},
    [CALI_UINT] = {"uint", "an unsigned 64-bit integer"},
    [CALI_STRING] = {"string", "any text"},
    [CALI_ADDR] = {"addr", "a 64-bit address in hex"},
    [CALI_DOUBLE] = {"double", "a number that fits in a double"},
    [CALI_BOOL] = {"bool", "true or false"},
    [CALI_TYPE] = {"type", "the name of a type"},
    [CALI_PTR] = {"ptr", "any text"},
};

const char *cali_type_name(cali_type type) {
    return types[type].name;
}

const char *cali_type_description(cali_type type) {
    return types[type].description;
}

/* ---- Reading ---- */

static bool drop_prefix(tg_string *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
    *text = (tg_string){text->data + size, text->size - size};
    return true;
}

TG_INLINE bool parse_digits(tg_string text, unsigned base, uint64_t *out) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = tg_hex_digit(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value)) {
            return false;
        }
    }
    *out = value;
    return text.size != 0;
}

static bool parse_integer(tg_string text, uint64_t *out) {
    bool negative = drop_prefix(&text, "-");
    if (!negative) drop_prefix(&text, "+");
    if (!parse_digits(text, 10, out) || *out > (uint64_t)INT64_MAX + negative) return false;
    if (negative) *out = 0 - *out;
    return true;
}

static bool parse_address(tg_string text, uint64_t *out) {
    if (!drop_prefix(&text, "0x")) drop_prefix(&text, "0X");
    return parse_digits(text, 16, out);
}

static bool parse_real(tg_string text, double *out) {
    if (!text.size || (drop_prefix(&text, "+") && text.size && *text.data == '-')) return false;
    const char *end = text.data + text.size;
    const char *stop = tg_parse_f64(text.data, end, out);
    if (stop != end - 1 || *stop != '.') return stop == end;
    /* strtod() takes a point after a whole number too. */
    while (stop > text.data && tg_is_digit(stop[-1])) stop--;
    return stop == text.data + (*text.data == '-');
}

static bool is_word(tg_string text, const char *word) {
    return text.size == strlen(word) && !strncasecmp(text.data, word, text.size);
}

static bool parse_truth(tg_string text, uint64_t *out) {
    *out = is_word(text, "true") || is_word(text, "t");
    if (*out || is_word(text, "false") || is_word(text, "f")) return true;
    if (!parse_digits(text, 10, out)) return false;
    *out = *out != 0;
    return true;
}

static bool parse_type(tg_string text, uint64_t *out) {
    for (*out = CALI_USR; *out < TG_COUNT(types); ++*out) {
        tg_string rest = text;
        if (drop_prefix(&rest, types[*out].name) && !rest.size) return true;
    }
    return false;
}

bool cali_parse_value(cali_type type, tg_string text, cali_value *out) {
    /* The writer prints nothing for a variant without a value, whatever its attribute's type. */
    bool is_empty = !text.size && type > CALI_USR && type != CALI_STRING && type != CALI_PTR;
    *out = (cali_value){.type = is_empty ? CALI_UNTYPED : type};
    if (is_empty) return true;
    switch (type) {
    case CALI_INT: return parse_integer(text, &out->bits);
    case CALI_UINT: return parse_digits(text, 10, &out->bits);
    case CALI_ADDR: return parse_address(text, &out->bits);
    case CALI_DOUBLE: return parse_real(text, &out->real);
    case CALI_BOOL: return parse_truth(text, &out->bits);
    case CALI_TYPE: return parse_type(text, &out->bits);
    case CALI_STRING:
        out->text = text.size ? text.data : "";
        out->size = (uint32_t)text.size;
        return true;
    default: return type != CALI_UNTYPED;
    }
}

cali_value cali_parse_operand(cali_type type, const char *text) {
    cali_value value;
    if (type == CALI_USR || type == CALI_PTR) return (cali_value){0};
    if (cali_parse_value(type, (tg_string){text, strlen(text)}, &value)) return value;
    char *end = NULL;
    if (type == CALI_INT) value.integer = strtoll(text, &end, 10);
    if (type == CALI_UINT && tg_is_digit(*text)) value.bits = strtoull(text, &end, 10);
    if (type == CALI_ADDR) value.bits = strtoull(text, &end, 16);
    if (type == CALI_DOUBLE) value.real = strtod(text, &end);
    if (type == CALI_BOOL) value.bits = strtoull(text, &end, 10) != 0;
    return end && end != text ? value : (cali_value){0};
}

/* ---- Comparing ---- */

#define SIGN_OF_DIFFERENCE(a, b) (((a) > (b)) - ((a) < (b)))

bool cali_values_equal(const cali_value *a, const cali_value *b) {
    if (a->type != b->type || a->size != b->size) return false;
    return a->type == CALI_STRING ? !memcmp(a->text, b->text, a->size) : a->bits == b->bits;
}

static int compare_strings(const cali_value *a, const cali_value *b) {
    int order = memcmp(a->text, b->text, a->size < b->size ? a->size : b->size);
    return order ? order : SIGN_OF_DIFFERENCE(a->size, b->size);
}

int cali_compare_values(const cali_value *a, const cali_value *b) {
    if (a->type != b->type) return SIGN_OF_DIFFERENCE(a->type, b->type);
    switch (a->type) {
    case CALI_STRING: return compare_strings(a, b);
    case CALI_INT: return SIGN_OF_DIFFERENCE(a->integer, b->integer);
    case CALI_DOUBLE: return SIGN_OF_DIFFERENCE(a->real, b->real);
    default: return SIGN_OF_DIFFERENCE(a->bits, b->bits);
    }
}

int cali_order_values(const cali_value *a, const cali_value *b) {
    int order = cali_compare_values(a, b);
    if (order || a->type != CALI_DOUBLE) return order;
    return SIGN_OF_DIFFERENCE(!!__builtin_isnan(a->real), !!__builtin_isnan(b->real));
}

/* ---- Printing ---- */

enum { MILLION = 1000000, MANTISSA_BITS = 52, EXPONENT_OF_INTEGERS = 1023 + MANTISSA_BITS };

/* `fraction` / 2^`shift` in millionths, with a tie rounded to even. */
static uint32_t round_to_millionths(uint64_t fraction, unsigned shift) {
    if (shift >= 128) return 0;
    tg_u128 scaled = (tg_u128)fraction * MILLION, half = (tg_u128)1 << (shift - 1);
    return (uint32_t)((scaled + half - 1 + ((scaled >> shift) & 1)) >> shift);
}

char *cali_print_fixed(char *out, double value) {
    if (TG_UNLIKELY(!(__builtin_fabs(value) < 0x1p64))) {
        return out + snprintf(out, CALI_VALUE_ROOM, "%f", value);
    }
    uint64_t bits = tg_load64(&value), whole = (uint64_t)__builtin_fabs(value);
    unsigned exponent = (bits >> MANTISSA_BITS) & 0x7ff;
    uint32_t millionths = 0;
    if (exponent < EXPONENT_OF_INTEGERS) {
        /* Zero and the subnormals lack the leading 1, but round to 0 with it too. */
        uint64_t mantissa = (bits & ((1ULL << MANTISSA_BITS) - 1)) | 1ULL << MANTISSA_BITS;
        unsigned shift = EXPONENT_OF_INTEGERS - exponent;
        millionths =
            round_to_millionths(shift < 64 ? mantissa - (whole << shift) : mantissa, shift);
    }
    *out = '-';
    out = tg_print_u64(out + (bits >> 63), whole + millionths / MILLION);
    tg_print_eight(out, millionths % MILLION * 10);
    *out = '.';
    return out + 7;
}

static char *print_scalar(char *out, const cali_value *value) {
    switch (value->type) {
    case CALI_INT: return tg_print_i64(out, value->integer);
    case CALI_UINT: return tg_print_u64(out, value->bits);
    case CALI_ADDR: return tg_print_hex(out, value->bits);
    case CALI_DOUBLE: return cali_print_fixed(out, value->real);
    case CALI_BOOL: return stpcpy(out, value->bits ? "true" : "false");
    case CALI_TYPE: return stpcpy(out, types[value->bits].name);
    default: return out;
    }
}

void cali_append_value(tg_buffer *out, const cali_value *value) {
    if (value->type == CALI_STRING) {
        tg_buffer_append(out, value->text, value->size);
        return;
    }
    char *room = tg_buffer_room(out, CALI_VALUE_ROOM);
    if (room) out->size += (size_t)(print_scalar(room, value) - room);
}
