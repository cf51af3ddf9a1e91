#include "decimal.h"

#include <tracegram/internal/print.h>
#include <tracegram/internal/read_numbers.h>

#include <stdlib.h>

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double convert_exactly(uint64_t digits, int exponent) {
    if (exponent >= 0) {
        tg_u128 product = (tg_u128)digits * tg_power_of_five((unsigned)exponent);
        return (double)product * power_of_two(exponent);
    }
    /* The quotient has 63 or 64 bits, so a remainder in its lowest bit only breaks a tie. */
    uint64_t divisor = tg_power_of_five((unsigned)-exponent);
    int shift = 63 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    tg_u128 dividend = (tg_u128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (tg_u128)quotient * divisor != dividend;
    return (double)quotient * power_of_two(exponent - shift);
}

/* strtod() gets digits and an exponent but no point, so the locale has no say. */
static double convert_with_libc(const char *at, const char *end, int64_t exponent) {
    enum { DIGITS_THAT_MATTER = 770 };
    char text[DIGITS_THAT_MATTER + 2 + TG_NUMBER_ROOM], *out = text;
    bool more = false;
    for (; at < end; at++) {
        if (*at == '.' || (*at == '0' && out == text)) continue;
        if (out < text + DIGITS_THAT_MATTER) {
            *out++ = *at;
        } else {
            more |= *at != '0';
            exponent++;
        }
    }
    *out++ = more ? '1' : '0';
    *out++ = 'e';
    *tg_print_i64(out, exponent - 1) = '\0';
    return strtod(text, NULL);
}

static const char *parse_special(const char *at, const char *end, double *out) {
    static const char *const words[] = {"infinity", "inf", "nan"};
    for (size_t i = 0; i < TG_COUNT(words); i++) {
        size_t size = 0;
        while (words[i][size] && at + size < end && (at[size] | 0x20) == words[i][size]) size++;
        if (words[i][size]) continue;
        *out = *words[i] == 'i' ? __builtin_inf() : __builtin_nan("");
        return at + size;
    }
    return NULL;
}

/* An "e" with no digits after it is not part of the number. */
static const char *parse_exponent(const char *at, const char *end, int64_t *exponent) {
    if (end - at < 2 || (*at | 0x20) != 'e') return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (digit == end || !tg_is_digit(*digit)) return at;
    int64_t value = 0;
    for (; digit < end && tg_is_digit(*digit); digit++) {
        if (value < INT32_MAX) value = value * 10 + (*digit - '0');
    }
    *exponent += at[1] == '-' ? -value : value;
    return digit;
}

static const char *parse_magnitude(const char *at, const char *end, double *out) {
    const char *start = at;
    uint64_t digits = 0;
    int64_t exponent = 0, significant = 0;
    bool point = false;
    for (; at < end; at++) {
        if (tg_is_digit(*at)) {
            digits = digits * 10 + (uint64_t)(*at - '0');
            significant += significant || digits;
            exponent -= point;
        } else if (*at == '.' && !point && at + 1 < end && tg_is_digit(at[1])) {
            point = true;
        } else {
            break;
        }
    }
    if (at == start) return parse_special(at, end, out);
    const char *stop = parse_exponent(at, end, &exponent);
    if (!significant) {
        *out = 0;
    } else if (significant <= 19 && llabs(exponent) <= TG_EXACT_EXPONENT) {
        *out = convert_exactly(digits, (int)exponent);
    } else {
        *out = convert_with_libc(start, at, exponent);
    }
    return __builtin_isinf(*out) ? NULL : stop;
}

const char *tg_parse_f64(const char *at, const char *end, double *out) {
    bool negative = at < end && *at == '-';
    const char *stop = parse_magnitude(at + negative, end, out);
    if (stop && negative) *out = -*out;
    return stop;
}
