/* The numbers that the inline decoders pass on: long, negative, padded or wrong. */
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/read_numbers.h>
#include <tracegram/internal/read_text.h>

#include <stdio.h>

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

static void warn_of_radix(tg_scan *scan, const char *digits, size_t size) {
    tg_fault *fault = tg_scan_fault(scan, TG_WARNING, digits);
    if (!fault) return;
    tg_fault_say(fault, "'%.*s' is read as hex, but nothing shows whether it is hex or decimal",
                 (int)size, digits);
    snprintf(fault->hint, sizeof fault->hint,
             "say which in a file for --grammar: format mine extends %s; radix decimal;",
             scan->format->name);
}

void tg_warn_of_hex_sign(tg_scan *scan, const char *at) {
    if (scan->format->engine->syntax.radix == TG_RADIX_UNKNOWN)
        tg_scan_report(
            scan, TG_WARNING, at - 1,
            "only a version that writes hex has this number, but the file is read as decimal; if it joins two runs, read each by itself");
}

/* Only hex has letters or a leading zero, and only decimal has more than 16 digits. */
const char *tg_read_hex_or_decimal_slowly(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                          const char *field) {
    const char *digits = pass_lead(scan, at, lead, field, "a number");
    if (!digits) return NULL;
    size_t size = strspn(digits, "0123456789");
    bool has_letter = tg_hex_digit(digits[size]) < 16,
         has_zero = *digits == '0' && size + has_letter > 1, is_decimal = !has_letter && !has_zero;
    if (!size && !has_letter) return tg_miss_value(scan, digits, field, "a number");
    if (scan->context.radix == TG_RADIX_DECIMAL) {
        if (has_letter && !has_zero)
            return tg_miss_value(scan, digits, field, "a decimal number, as this file has them,");
    } else if (!is_decimal) {
        scan->radix_signs |= TG_SHOWS_HEX;
    } else if (size > 16) {
        scan->radix_signs |= TG_NEEDS_RADIX | TG_SHOWS_DECIMAL;
    } else if (size > 1) {
        scan->radix_signs |= TG_NEEDS_RADIX;
        is_decimal = false;
        warn_of_radix(scan, digits, size);
    }
    return tg_read_integer_slowly(scan, at, lead, out, field,
                                  is_decimal ? TG_NUMBER_UNSIGNED : TG_NUMBER_HEX);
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
