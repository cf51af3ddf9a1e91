#include "decimal.h"

#include <tracegram/internal/print.h>

#include <stdio.h>
#include <stdlib.h>

/* Each macro adds a digit to a hexadecimal constant, from its lowest byte up. */
#define TG_DIGITS_1(n)                                                                             \
    0x0##n, 0x10##n, 0x20##n, 0x30##n, 0x40##n, 0x50##n, 0x60##n, 0x70##n, 0x80##n, 0x90##n
#define TG_DIGITS_2(n)                                                                             \
    TG_DIGITS_1(00##n), TG_DIGITS_1(10##n), TG_DIGITS_1(20##n), TG_DIGITS_1(30##n),                \
        TG_DIGITS_1(40##n), TG_DIGITS_1(50##n), TG_DIGITS_1(60##n), TG_DIGITS_1(70##n),            \
        TG_DIGITS_1(80##n), TG_DIGITS_1(90##n)
#define TG_DIGITS_3(n)                                                                             \
    TG_DIGITS_2(00##n), TG_DIGITS_2(10##n), TG_DIGITS_2(20##n), TG_DIGITS_2(30##n),                \
        TG_DIGITS_2(40##n), TG_DIGITS_2(50##n), TG_DIGITS_2(60##n), TG_DIGITS_2(70##n),            \
        TG_DIGITS_2(80##n), TG_DIGITS_2(90##n)
const uint32_t tg_four_digits[10000] = {
    TG_DIGITS_3(0), TG_DIGITS_3(1), TG_DIGITS_3(2), TG_DIGITS_3(3), TG_DIGITS_3(4),
    TG_DIGITS_3(5), TG_DIGITS_3(6), TG_DIGITS_3(7), TG_DIGITS_3(8), TG_DIGITS_3(9)};

static tg_decimal without_zeros(tg_decimal decimal) {
    while (decimal.digits % 10 == 0) {
        decimal.digits /= 10;
        decimal.exponent++;
    }
    return decimal;
}

/* Only the digits of libc's text are used, so the locale has no say. */
static tg_decimal shortest_with_libc(double value) {
    for (int decimals = value < 1e-307 ? 0 : 14;; decimals++) {
        char text[TG_NUMBER_ROOM];
        snprintf(text, sizeof text, "%.*e", decimals, value);
        if (decimals < 16 && strtod(text, NULL) != value) continue;
        tg_decimal decimal = {0, -decimals};
        const char *at = text;
        for (; *at != 'e'; at++) {
            if (tg_is_digit(*at)) decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
        }
        decimal.exponent += (int)strtol(at + 1, NULL, 10);
        return without_zeros(decimal);
    }
}

/* Scales the interval that rounds to `value` to 17 or 18 digits, then drops digits while some
 * integer is left in it. */
tg_decimal tg_shortest_decimal(double value) {
    uint64_t bits = tg_load64(&value), fraction = bits & ((1ULL << 52) - 1);
    int magnitude = (int)(bits >> 52) - 1023;
    int scale = 16 - (magnitude * 1233 >> 12); /* 1233 / 4096 is log10(2) */
    int shift = 54 - magnitude - scale;
    if (scale < 0 || scale > TG_EXACT_EXPONENT || shift < 1) return shortest_with_libc(value);

    uint64_t five = tg_power_of_five((unsigned)scale);
    tg_u128 middle = (tg_u128)((fraction | 1ULL << 52) * 4) * five;
    uint64_t open = bits & 1; /* a tie rounds to the even neighbour */
    tg_u128 below = middle - (tg_u128)five * (fraction ? 2 : 1) + open;
    tg_u128 above = middle + (tg_u128)five * 2 - open;
    uint64_t low = (uint64_t)((below - 1) >> shift) + 1, high = (uint64_t)(above >> shift);

    unsigned dropped = 0;
    for (; (low + 9) / 10 <= high / 10; dropped++) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t unit = tg_power_of_ten(dropped);
    uint64_t nearest = ((uint64_t)(middle >> (shift - 1)) + unit) / (2 * unit);
    nearest = nearest < low ? low : nearest > high ? high : nearest;
    return (tg_decimal){nearest, (int)dropped - scale};
}

TG_OUTLINE char *print_shortest(char *out, double value) {
    tg_decimal decimal = tg_shortest_decimal(value);
    char digits[TG_NUMBER_ROOM];
    int size = (int)(tg_print_u64(digits, decimal.digits) - digits);
    int point = size + decimal.exponent;
    if (point < -3 || point > 16) {
        *out++ = digits[0];
        if (size > 1) *out++ = '.';
        memcpy(out, digits + 1, (size_t)size - 1);
        out += size - 1;
        *out++ = 'e';
        *out++ = point > 0 ? '+' : '-';
        if (abs(point - 1) < 10) *out++ = '0';
        return tg_print_u64(out, (uint64_t)abs(point - 1));
    }
    for (int i = point > 0 ? 0 : point - 1; i < size || i <= point; i++) {
        if (i == point) *out++ = '.';
        *out++ = (char)(i >= 0 && i < size ? digits[i] : '0');
    }
    return out;
}

static char *print_word(char *out, const char word[4]) {
    memcpy(out, word, 4);
    return out + strlen(word);
}

char *tg_print_f64(char *out, double value) {
    /* As bits, NaN and all that has a sign lie above these bounds. */
    uint64_t bits = tg_float_to_bits(value, 64);
    if (TG_LIKELY(bits < tg_float_to_bits(1e7, 64))) {
        /* Most values in a trace were written with a few decimals. Two numbers of 15 digits never
         * share a double, so one that reads back is the shortest. */
        int64_t scaled = (int64_t)(value * 1e8 + 0.5);
        if (TG_UNLIKELY((double)scaled / 1e8 != value)) return print_shortest(out, value);
        uint32_t whole = (uint32_t)value;
        out = tg_print_up_to_eight(out, whole);
        *out++ = '.';
        uint64_t decimals = tg_spread_decimal((uint32_t)scaled - whole * 100000000);
        uint64_t text = decimals | 0x3030303030303030;
        memcpy(out, &text, 8);
        return out + 1 + (63 ^ (unsigned)__builtin_clzll(decimals | 1)) / 8;
    }
    if (bits < tg_float_to_bits(0x1p53, 64) && (double)(int64_t)value == value)
        return print_word(tg_print_u64(out, (uint64_t)(int64_t)value), ".0\0");
    if (value != value) return print_word(out, "nan");
    if (__builtin_signbit(value)) {
        *out = '-';
        return tg_print_f64(out + 1, -value);
    }
    return __builtin_isinf(value) ? print_word(out, "inf") : print_shortest(out, value);
}
