/* Doubles as decimal digits. */
#ifndef TRACEGRAM_RUNTIME_DECIMAL_H
#define TRACEGRAM_RUNTIME_DECIMAL_H

#include <tracegram/internal/base.h>

/* 5^27 is the largest power of five below 2^63. Within that reach, 128-bit integers convert
 * exactly in both directions, with no table. Magnitudes beyond it are rare, and go through libc. */
enum { TG_EXACT_EXPONENT = 27 };

TG_INLINE uint64_t tg_power_of_five(unsigned exponent) {
    unsigned half = exponent / 2, rest = exponent - half;
    return (tg_power_of_ten(half) >> half) * (tg_power_of_ten(rest) >> rest);
}

/* digits * 10^exponent */
typedef struct tg_decimal {
    uint64_t digits;
    int exponent;
} tg_decimal;

/* The fewest digits that read back as `value`, which is finite and above 0. */
TG_LOCAL tg_decimal tg_shortest_decimal(double value);

#endif
