/* Decoders for the numbers of a line format.
 *
 * Every decoder takes the position to read at and returns the one after its text. If the text is
 * not there, it tells the scan what it expected for `field` and returns NULL. A number's decoder
 * also matches `lead`, the separator before it; a blank there stands for any run of blanks. The
 * inline part takes the usual case, and leaves the rest to a `_slowly` function.
 */
#ifndef TRACEGRAM_INTERNAL_READ_NUMBERS_H
#define TRACEGRAM_INTERNAL_READ_NUMBERS_H

#include <tracegram/internal/digits.h>
#include <tracegram/internal/scan.h>

typedef enum tg_number_syntax {
    TG_NUMBER_UNSIGNED,
    TG_NUMBER_SIGNED,
    TG_NUMBER_EITHER,  /* -2^63 to 2^64-1 */
    TG_NUMBER_WRAPPED, /* unsigned, or what %d makes of an unsigned int */
    TG_NUMBER_OCTAL,
    TG_NUMBER_HEX,
    TG_NUMBER_PREFIXED, /* as printf's %#x */
    TG_NUMBER_POINTER   /* as printf's %p */
} tg_number_syntax;

TG_API const char *tg_read_integer_slowly(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                          const char *field, tg_number_syntax syntax);
TG_API const char *tg_read_hex_or_decimal_slowly(tg_scan *scan, const char *at, char lead,
                                                 uint64_t *out, const char *field);
TG_API const char *tg_read_f64_slowly(tg_scan *scan, const char *at, char lead, double *out,
                                      const char *field);
TG_API const char *tg_read_bool_slowly(tg_scan *scan, const char *at, char lead, bool *out,
                                       const char *field);
/* For the number that ends at `end` and lies outside `min` to `max`. Returns NULL. */
TG_API const char *tg_miss_range(tg_scan *scan, const char *end, const char *field,
                                 tg_number_syntax syntax, uint64_t min, uint64_t max);

TG_INLINE const char *tg_inline_decimal(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                        const char *field, tg_number_syntax syntax) {
    const char *digits = at + 1;
    uint64_t first = tg_digit_value(digits[0]);
    if (TG_LIKELY(*at == lead && first < 10)) {
        /* A branch that is predicted lets the next field start before this one is measured. */
        uint64_t second = tg_digit_value(digits[1]);
        if (second >= 10) {
            *out = first;
            return digits + 1;
        }
        uint64_t third = tg_digit_value(digits[2]);
        if (third >= 10) {
            *out = first * 10 + second;
            return digits + 2;
        }
        if (tg_digit_value(digits[3]) >= 10) {
            *out = (first * 10 + second) * 10 + third;
            return digits + 3;
        }
        size_t size = tg_predict_size(tg_decimal_run(digits));
        if (TG_LIKELY(size < 16 || !tg_is_digit(digits[16]))) {
            *out = tg_decimal_value(digits, size);
            return digits + size;
        }
    }
    return tg_read_integer_slowly(scan, at, lead, out, field, syntax);
}

TG_INLINE const char *tg_inline_u64(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                    const char *field) {
    return tg_inline_decimal(scan, at, lead, out, field, TG_NUMBER_UNSIGNED);
}

TG_INLINE const char *tg_inline_i64(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                    const char *field) {
    return tg_inline_decimal(scan, at, lead, out, field, TG_NUMBER_SIGNED);
}

TG_INLINE const char *tg_inline_bits64(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                       const char *field) {
    return tg_inline_decimal(scan, at, lead, out, field, TG_NUMBER_EITHER);
}

TG_INLINE const char *tg_inline_wrap32(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                       const char *field) {
    return tg_inline_decimal(scan, at, lead, out, field, TG_NUMBER_WRAPPED);
}

TG_INLINE const char *tg_inline_hex(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                    const char *field) {
    const char *digits = at + 1;
    size_t size = tg_predict_size(tg_hex_run(digits));
    /* Whatever follows 16 digits must not be a 17th; a separator is usually below '0'. */
    if (TG_LIKELY(*at == lead && size && (digits[16] < '0') | (size < 16))) {
        *out = tg_hex_value(digits, size);
        return digits + size;
    }
    return tg_read_integer_slowly(scan, at, lead, out, field, TG_NUMBER_HEX);
}

TG_API void tg_warn_of_hex_sign(tg_scan *scan, const char *at);

/* `at` is the end of a number with `shows_hex` or `shows_decimal`. */
TG_INLINE void tg_note_radix_sign(tg_scan *scan, const char *at, unsigned sign) {
    scan->radix_signs |= sign;
    if (sign == TG_SHOWS_HEX && TG_UNLIKELY(scan->context.radix == TG_RADIX_DECIMAL))
        tg_warn_of_hex_sign(scan, at);
}

TG_INLINE const char *tg_inline_hex_or_decimal(tg_scan *scan, const char *at, char lead,
                                               uint64_t *out, const char *field) {
    if (scan->context.radix == TG_RADIX_HEX) return tg_inline_hex(scan, at, lead, out, field);
    if (TG_LIKELY(scan->context.radix == TG_RADIX_DECIMAL && tg_is_digit(at[1]) &&
                  (at[1] != '0' || !tg_is_word(at[2])))) {
        const char *end = tg_inline_u64(scan, at, lead, out, field);
        if (TG_LIKELY(!end || tg_hex_digit(*end) > 15)) return end;
    }
    return tg_read_hex_or_decimal_slowly(scan, at, lead, out, field);
}

TG_INLINE const char *tg_inline_pointer(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                        const char *field) {
    if (TG_LIKELY(*at == lead && at[1] == '0' && at[2] == 'x')) {
        return tg_inline_hex(scan, at + 2, 'x', out, field);
    }
    return tg_read_integer_slowly(scan, at, lead, out, field, TG_NUMBER_POINTER);
}

TG_INLINE const char *tg_inline_prefixed(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                         const char *field) {
    if (TG_LIKELY(*at == lead && at[1] == '0' && at[2] == 'x'))
        return tg_inline_hex(scan, at + 2, 'x', out, field);
    return tg_read_integer_slowly(scan, at, lead, out, field, TG_NUMBER_PREFIXED);
}

TG_INLINE const char *tg_inline_octal(tg_scan *scan, const char *at, char lead, uint64_t *out,
                                      const char *field) {
    return tg_read_integer_slowly(scan, at, lead, out, field, TG_NUMBER_OCTAL);
}

TG_INLINE const char *tg_inline_f64(tg_scan *scan, const char *at, char lead, double *out,
                                    const char *field) {
    const char *digits = at + 1;
    if (TG_LIKELY(*at == lead && tg_is_digit(digits[0]))) {
        size_t whole = 1;
        uint64_t value = (uint64_t)(digits[0] - '0');
        if (digits[1] != '.') {
            whole = tg_predict_size(tg_decimal_run(digits));
            value = tg_decimal_value(digits, whole);
        }
        const char *end = digits + whole;
        if (*end != '.') {
            if (TG_LIKELY(!tg_is_digit(*end) && (*end | 0x20) != 'e')) {
                *out = (double)(int64_t)value;
                return end;
            }
        } else {
            /* Up to 15 digits and a power of ten are exact, so one division rounds correctly. */
            size_t fraction = tg_decimal_run(++end);
            if (TG_LIKELY(fraction && whole + fraction <= 15 && (end[fraction] | 0x20) != 'e')) {
                uint64_t scale = tg_power_of_ten((unsigned)fraction);
                value = value * scale + tg_decimal_value(end, fraction);
                *out = (double)(int64_t)value / (double)(int64_t)scale;
                return end + fraction;
            }
        }
    }
    return tg_read_f64_slowly(scan, at, lead, out, field);
}

TG_INLINE const char *tg_inline_bool(tg_scan *scan, const char *at, char lead, bool *out,
                                     const char *field) {
    if (TG_LIKELY(*at == lead && (at[1] | 1) == '1' && !tg_is_digit(at[2]))) {
        *out = at[1] == '1';
        return at + 2;
    }
    return tg_read_bool_slowly(scan, at, lead, out, field);
}

/* `end` is the end of the number. The bounds are two's complement, so one test serves both kinds.
 */
TG_INLINE const char *tg_check_range(tg_scan *scan, const char *end, uint64_t number,
                                     tg_number_syntax syntax, uint64_t min, uint64_t max,
                                     const char *field) {
    return TG_LIKELY(number - min <= max - min) ? end
                                                : tg_miss_range(scan, end, field, syntax, min, max);
}

/* One shared copy of each, for grammars so large that inlining would take minutes to compile. */
#define TG_SHARED_DECODER(name, inlined, type)                                                     \
    TG_OUTLINE const char *name(tg_scan *scan, const char *at, char lead, type out[],              \
                                const char *field) {                                               \
        return inlined(scan, at, lead, out, field);                                                \
    }
TG_SHARED_DECODER(tg_read_u64, tg_inline_u64, uint64_t)
TG_SHARED_DECODER(tg_read_i64, tg_inline_i64, uint64_t)
TG_SHARED_DECODER(tg_read_bits64, tg_inline_bits64, uint64_t)
TG_SHARED_DECODER(tg_read_wrap32, tg_inline_wrap32, uint64_t)
TG_SHARED_DECODER(tg_read_hex, tg_inline_hex, uint64_t)
TG_SHARED_DECODER(tg_read_hex_or_decimal, tg_inline_hex_or_decimal, uint64_t)
TG_SHARED_DECODER(tg_read_pointer, tg_inline_pointer, uint64_t)
TG_SHARED_DECODER(tg_read_prefixed, tg_inline_prefixed, uint64_t)
TG_SHARED_DECODER(tg_read_octal, tg_inline_octal, uint64_t)
TG_SHARED_DECODER(tg_read_f64, tg_inline_f64, double)
TG_SHARED_DECODER(tg_read_bool, tg_inline_bool, bool)

#endif
