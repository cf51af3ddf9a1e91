#include "decimal.h"

#include <tracegram/internal/print.h>

#include <stdio.h>
#include <stdlib.h>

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

static char *print_decimal(char *out, tg_decimal decimal) {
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
    if (value != value) return print_word(out, "nan");
    if (__builtin_signbit(value)) {
        *out++ = '-';
        value = -value;
    }
    if (value < 1e7) {
        /* Most values in a trace were written with a few decimals. Two numbers of 15 digits never
         * share a double, so one that reads back is the shortest. */
        uint64_t scaled = (uint64_t)(int64_t)(value * 1e8 + 0.5);
        if ((double)(int64_t)scaled / 1e8 == value) {
            out = tg_print_up_to_eight(out, (uint32_t)(scaled / 100000000));
            *out++ = '.';
            uint64_t decimals = tg_spread_decimal((uint32_t)(scaled % 100000000));
            uint64_t text = decimals | 0x3030303030303030;
            memcpy(out, &text, 8);
            return out + 8 - __builtin_clzll(decimals | 1) / 8;
        }
    } else if (value < 0x1p53 && (double)(int64_t)value == value) {
        return print_word(tg_print_u64(out, (uint64_t)(int64_t)value), ".0\0");
    }
    if (__builtin_isinf(value)) return print_word(out, "inf");
    return print_decimal(out, tg_shortest_decimal(value));
}
