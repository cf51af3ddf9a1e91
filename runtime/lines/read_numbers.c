/* The numbers that the inline decoders pass on: long, negative, padded or wrong. */
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/read_numbers.h>
#include <tracegram/internal/read_text.h>

static const char *const number_names[] = {
    [TG_NUMBER_UNSIGNED] = "an unsigned number",
    [TG_NUMBER_SIGNED] = "a number",
    [TG_NUMBER_EITHER] = "a number",
    [TG_NUMBER_WRAPPED] = "a number",
    [TG_NUMBER_HEX] = "a hex number",
    [TG_NUMBER_OCTAL] = "an octal number",
    [TG_NUMBER_PREFIXED] = "a hex number after '0x'",
    [TG_NUMBER_POINTER] = "a pointer",
};

static const char *const fitting_number_names[] = {
    [TG_NUMBER_UNSIGNED] = "a number that fits in 64 bits",
    [TG_NUMBER_SIGNED] = "a number that fits in 64 bits with its sign",
    [TG_NUMBER_EITHER] = "a number that fits in 64 bits",
    [TG_NUMBER_WRAPPED] = "a number that fits in 64 bits, or with its sign in 32",
    [TG_NUMBER_HEX] = "a hex number that fits in 64 bits",
    [TG_NUMBER_OCTAL] = "an octal number that fits in 64 bits",
    [TG_NUMBER_PREFIXED] = "a hex number that fits in 64 bits",
    [TG_NUMBER_POINTER] = "a pointer that fits in 64 bits",
};

static const char *pass_lead(tg_scan *scan, const char *at, char lead, const char *field,
                             const char *what) {
    if (lead == ' ' && tg_is_blank(*at)) return tg_skip_blanks(at);
    if (*at == lead) return at + 1;
    if (tg_ends_line(at)) return tg_miss_value(scan, at, field, what);
    /* The miss keeps the text, so it must outlive this call. */
    static const char texts[] =
        "\t\0 \0!\0\"\0#\0$\0%\0&\0'\0(\0)\0*\0+\0,\0-\0.\0/\0:\0;\0<\0=\0>\0?\0@\0"
        "[\0\\\0]\0^\0_\0`\0{\0|\0}\0~";
    const char *text = memchr(texts, lead, sizeof texts);
    return text ? tg_miss_literal(scan, at, field, text) : tg_miss_value(scan, at, field, what);
}

/* These three return NULL if the number does not fit. */
static const char *parse_decimal(const char *at, uint64_t *out) {
    uint64_t value = 0;
    for (size_t size; (size = tg_decimal_run(at)); at += size) {
        if (__builtin_mul_overflow(value, tg_power_of_ten((unsigned)size), &value) ||
            __builtin_add_overflow(value, tg_decimal_value(at, size), &value)) {
            return NULL;
        }
    }
    *out = value;
    return at;
}

static const char *parse_octal(const char *at, uint64_t *out) {
    for (*out = 0; tg_is_digit(*at); at++) {
        if (*at > '7' || *out >> 61) return NULL;
        *out = *out * 8 + tg_digit_value(*at);
    }
    return at;
}

static const char *parse_hex(const char *at, uint64_t *out) {
    while (*at == '0' && tg_hex_digit(at[1]) < 16) at++;
    size_t size = tg_hex_run(at);
    *out = tg_hex_value(at, size);
    return tg_hex_digit(at[size]) < 16 ? NULL : at + size;
}

const char *tg_read_integer_slowly(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                   const char *field, tg_number_syntax syntax) {
    if (!(at = pass_lead(scan, at, lead, field, number_names[syntax]))) return NULL;
    const char *digits = at;
    if (syntax >= TG_NUMBER_PREFIXED) {
        *out = 0;
        if (syntax == TG_NUMBER_POINTER && tg_starts_with(at, "(nil)", 5)) return at + 5;
        if (syntax == TG_NUMBER_PREFIXED && *at == '0' && !tg_is_word(at[1])) return at + 1;
        if (*at != '0' || (at[1] != 'x' && (at[1] != 'X' || syntax == TG_NUMBER_POINTER)))
            return tg_miss_value(scan, at, field, number_names[syntax]);
        digits += 2;
    }
    bool hex = syntax >= TG_NUMBER_HEX;
    bool negative = *at == '-' && syntax > TG_NUMBER_UNSIGNED && syntax < TG_NUMBER_OCTAL;
    bool wraps = negative && syntax == TG_NUMBER_WRAPPED;
    digits += negative;
    if (tg_hex_digit(*digits) >= (hex ? 16 : 10)) {
        return tg_miss_value(scan, at, field, number_names[syntax]);
    }
    uint64_t value = 0;
    const char *end = (hex                         ? parse_hex
                       : syntax == TG_NUMBER_OCTAL ? parse_octal
                                                   : parse_decimal)(digits, &value);
    uint64_t limit = negative                     ? 1ULL << (wraps ? 31 : 63)
                     : syntax == TG_NUMBER_SIGNED ? INT64_MAX
                                                  : UINT64_MAX;
    if (!end || value > limit) return tg_miss_value(scan, at, field, fitting_number_names[syntax]);
    *out = wraps ? (uint32_t)(0 - value) : negative ? 0 - value : value;
    return end;
}

const char *tg_read_f64_slowly(tg_scan *scan, const char *at, char lead, double *out,
                               const char *field) {
    if (!(at = pass_lead(scan, at, lead, field, "a number"))) return NULL;
    const char *end = tg_parse_f64(at, scan->end, out);
    if (end) return end;
    bool overflowed = tg_is_digit(at[*at == '-']);
    return tg_miss_value(scan, at, field,
                         overflowed ? "a number that fits in a double" : "a number");
}

const char *tg_read_bool_slowly(tg_scan *scan, const char *at, char lead, bool *out,
                                const char *field) {
    if (!(at = pass_lead(scan, at, lead, field, "0 or 1"))) return NULL;
    if ((*at | 1) != '1' || tg_is_digit(at[1])) return tg_miss_value(scan, at, field, "0 or 1");
    *out = *at == '1';
    return at + 1;
}

const char *tg_miss_range(tg_scan *scan, const char *end, const char *field,
                          tg_number_syntax syntax, uint64_t min, uint64_t max) {
    const char *at = end;
    while (tg_hex_digit(at[-1]) < (syntax >= TG_NUMBER_HEX ? 16 : 10)) at--;
    if (syntax == TG_NUMBER_SIGNED && at[-1] == '-') at--;
    tg_expectation range = {field, "a number", TG_EXPECT_UNSIGNED_RANGE, min, max};
    if (syntax == TG_NUMBER_SIGNED) range.kind = TG_EXPECT_SIGNED_RANGE;
    if (syntax >= TG_NUMBER_HEX) range.kind = TG_EXPECT_HEX_RANGE;
    return tg_note_miss(scan, at, range);
}
