#include "value.h"

#include "runtime/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const tg_type cali_own_types[] = {{TG_TYPE_ENUM, 8, .name = "type"},
                                  {TG_TYPE_STRUCT, .name = "ptr"}};

const struct cali_type cali_types[] = {
    {NULL, "inv", "a value"},
    {CALI_USR, "usr", "any text"},
    {CALI_INT, "int", "a signed 64-bit integer"},
    {CALI_UINT, "uint", "an unsigned 64-bit integer"},
    {CALI_STRING, "string", "any text"},
    {CALI_ADDR, "addr", "a 64-bit address in hex"},
    {CALI_DOUBLE, "double", "a number that fits in a double"},
    {CALI_BOOL, "bool", "true or false"},
    {CALI_TYPE, "type", "the name of a type"},
    {CALI_PTR, "ptr", "any text"},
};

any_value cali_number_value(tg_scalar number, const tg_type *type) {
    tg_wide whole = number.kind == TG_SCALAR_INTEGER ? number.integer : 0;
    if (number.kind == TG_SCALAR_REAL || whole < INT64_MIN || whole > UINT64_MAX)
        return cali_real_value(tg_as_real(number));
    return (any_value){whole < 0           ? CALI_INT
                       : whole > INT64_MAX ? CALI_UINT
                                           : type,
                       {(uint64_t)whole}};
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
    for (*out = 1; *out < TG_COUNT(cali_types); ++*out) {
        if (tg_string_is(text, cali_types[*out].name)) return true;
    }
    return false;
}

bool cali_parse_value(const tg_type *type, tg_string text, any_value *out) {
    *out = (any_value){.type = type};
    if (cali_is_empty(out)) return type;
    if (type == CALI_STRING) {
        out->as.string = text.size ? text : string_of("");
        return true;
    }
    /* The writer prints nothing for a variant without a value, whatever its attribute's type. */
    if (!text.size) {
        out->type = NULL;
        return true;
    }
    switch (type->kind) {
    case TG_TYPE_SIGNED: return parse_integer(text, &out->as.bits);
    case TG_TYPE_UNSIGNED: return parse_digits(text, 10, &out->as.bits);
    case TG_TYPE_HEX: return parse_address(text, &out->as.bits);
    case TG_TYPE_FLOAT: return parse_real(text, &out->as.real);
    case TG_TYPE_BOOL: return parse_truth(text, &out->as.bits);
    default: return parse_type(text, &out->as.bits);
    }
}

any_value cali_parse_operand(const tg_type *type, const char *text) {
    any_value value;
    if (type == CALI_USR || type == CALI_PTR) return (any_value){0};
    if (cali_parse_value(type, string_of(text), &value)) return value;
    char *end = NULL;
    if (type == CALI_INT) value.as.integer = strtoll(text, &end, 10);
    if (type == CALI_UINT && tg_is_digit(*text)) value.as.bits = strtoull(text, &end, 10);
    if (type == CALI_ADDR) value.as.bits = strtoull(text, &end, 16);
    if (type == CALI_DOUBLE) value.as.real = strtod(text, &end);
    if (type == CALI_BOOL) value.as.bits = strtoull(text, &end, 10) != 0;
    return end && end != text ? value : (any_value){0};
}

/* ---- Comparing ---- */

bool cali_values_equal(const any_value *a, const any_value *b) {
    if (a->type != b->type) return false;
    if (a->type != CALI_STRING) return a->as.bits == b->as.bits;
    return tg_order_strings(a->as.string, b->as.string) == TG_EQUAL;
}

int cali_order_values(const any_value *a, const any_value *b) {
    if (a->type != b->type) return (int)cali_type_number(a->type) - (int)cali_type_number(b->type);
    return cali_is_empty(a) ? 0 : compare_values(a, b);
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

static char *print_scalar(char *out, const any_value *value) {
    switch (value->type->kind) {
    case TG_TYPE_SIGNED: return tg_print_i64(out, value->as.integer);
    case TG_TYPE_UNSIGNED: return tg_print_u64(out, value->as.bits);
    case TG_TYPE_HEX: return tg_print_hex(out, value->as.bits);
    case TG_TYPE_FLOAT: return cali_print_fixed(out, value->as.real);
    case TG_TYPE_BOOL: return stpcpy(out, value->as.bits ? "true" : "false");
    default: return stpcpy(out, cali_types[value->as.bits].name);
    }
}

void cali_append_value(tg_buffer *out, const any_value *value) {
    if (value->type == CALI_STRING) {
        tg_buffer_append(out, value->as.string.data, value->as.string.size);
    } else if (!cali_is_empty(value)) {
        char *room = tg_buffer_room(out, CALI_VALUE_ROOM);
        if (room) out->size += (size_t)(print_scalar(room, value) - room);
    }
}

bool cali_is_well_formed(const any_value *value) {
    if (value->type != CALI_STRING) return true;
    tg_string text = value->as.string;
    for (size_t at = 0, size; at < text.size; at += size) {
        if (!(size = tg_utf8_size(text.data + at, text.data + text.size))) return false;
    }
    return true;
}
