/* Numbers to text, without a locale. Each function returns the end of what it printed, and may
 * scribble past it: give it TG_NUMBER_ROOM bytes. */
#ifndef TRACEGRAM_INTERNAL_PRINT_H
#define TRACEGRAM_INTERNAL_PRINT_H

#include <tracegram/internal/base.h>

enum { TG_NUMBER_ROOM = 48 };

/* Each quotient, and `bits` above it its remainder. One product does for both. */
TG_INLINE uint64_t tg_split_decimal(uint64_t values, uint64_t quotients, uint64_t divisor,
                                    unsigned bits) {
    return (values << bits) - quotients * ((divisor << bits) - 1);
}

/* The digits of up to four values below 100, each in 16 bits. */
TG_INLINE uint64_t tg_spread_pairs(uint64_t twos) {
    return tg_split_decimal(twos, (twos * 103 >> 10) & 0x000f000f000f000f, 10, 8);
}

/* The 8 digits of a value below 10^8, as bytes from 0 to 9 with the first in the lowest. */
TG_INLINE uint64_t tg_spread_decimal(uint32_t value) {
    uint64_t fours = tg_split_decimal(value, value / 10000, 10000, 32);
    return tg_spread_pairs(
        tg_split_decimal(fours, (fours * 10486 >> 20) & 0x0000007f0000007f, 100, 16));
}

TG_INLINE char *tg_print_eight(char *out, uint32_t value) {
    uint64_t text = tg_spread_decimal(value) | 0x3030303030303030;
    memcpy(out, &text, 8);
    return out + 8;
}

TG_INLINE char *tg_print_up_to_eight(char *out, uint32_t value) {
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value < 100) {
        memcpy(out, &(uint64_t){tg_spread_pairs(value) | 0x3030}, 2);
        return out + 2;
    }
    uint64_t digits = tg_spread_decimal(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    uint64_t text = (digits | 0x3030303030303030) >> 8 * zeros;
    memcpy(out, &text, 8);
    return out + 8 - zeros;
}

TG_INLINE char *tg_print_u64(char *out, uint64_t value) {
    const uint64_t eight = 100000000;
    if (value < eight) return tg_print_up_to_eight(out, (uint32_t)value);
    uint64_t high = value / eight;
    if (high < eight) {
        out = tg_print_up_to_eight(out, (uint32_t)high);
    } else {
        out = tg_print_up_to_eight(out, (uint32_t)(high / eight));
        out = tg_print_eight(out, (uint32_t)(high % eight));
    }
    return tg_print_eight(out, (uint32_t)(value % eight));
}

TG_INLINE char *tg_print_i64(char *out, int64_t value) {
    *out = '-';
    return tg_print_u64(out + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Lower case, with no prefix and no padding. */
TG_INLINE char *tg_print_hex_portable(char *out, uint64_t value) {
    unsigned size = 16 - (unsigned)__builtin_clzll(value | 1) / 4;
    for (unsigned i = size; i--; value >>= 4) out[i] = "0123456789abcdef"[value & 15];
    return out + size;
}

#if TG_X86
TG_INLINE char *tg_print_hex(char *out, uint64_t value) {
    unsigned zeros = (unsigned)__builtin_clzll(value | 1) / 4;
    __m128i bytes = _mm_cvtsi64_si128((long long)__builtin_bswap64(value << 4 * zeros));
    __m128i digits =
        _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes), _mm_set1_epi8(15));
    __m128i letters =
        _mm_and_si128(_mm_cmpgt_epi8(digits, _mm_set1_epi8(9)), _mm_set1_epi8('a' - '0' - 10));
    digits = _mm_add_epi8(_mm_add_epi8(digits, _mm_set1_epi8('0')), letters);
    _mm_storeu_si128((__m128i *)(void *)out, digits);
    return out + 16 - zeros;
}
#elif TG_NEON
TG_INLINE char *tg_print_hex(char *out, uint64_t value) {
    unsigned zeros = (unsigned)__builtin_clzll(value | 1) / 4;
    uint8x16_t bytes = vreinterpretq_u8_u64(vdupq_n_u64(__builtin_bswap64(value << 4 * zeros)));
    uint8x16_t digits = vzip1q_u8(bytes >> 4, bytes & 15);
    vst1q_u8((uint8_t *)out, vqtbl1q_u8(vld1q_u8((const uint8_t *)"0123456789abcdef"), digits));
    return out + 16 - zeros;
}
#else
#define tg_print_hex tg_print_hex_portable
#endif

/* The shortest text that reads back as the same double: "1.5", "100.0", "1e-07", "nan", "-inf". */
TG_API char *tg_print_f64(char *out, double value);

#endif
