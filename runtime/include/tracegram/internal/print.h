/* Numbers to text, without a locale. Each function returns the end of what it printed, and may
 * scribble past it: give it TG_NUMBER_ROOM bytes. */
#ifndef TRACEGRAM_INTERNAL_PRINT_H
#define TRACEGRAM_INTERNAL_PRINT_H

#include <tracegram/internal/base.h>

enum { TG_NUMBER_ROOM = 48 };

/* The 4 digits of each value below 10^4, as bytes from 0 to 9 with the first in the lowest. */
TG_API extern const uint32_t tg_four_digits[10000];

/* The same for the 8 digits of a value below 10^8. */
TG_INLINE uint64_t tg_spread_decimal(uint32_t value) {
    return tg_four_digits[value / 10000] | (uint64_t)tg_four_digits[value % 10000] << 32;
}

TG_INLINE char *tg_print_eight(char *out, uint32_t value) {
    uint64_t text = tg_spread_decimal(value) | 0x3030303030303030;
    memcpy(out, &text, 8);
    return out + 8;
}

/* Of `count` digits, which are not all zeros. */
TG_INLINE char *tg_print_without_zeros(char *out, uint64_t digits, unsigned count) {
    unsigned zeros = (unsigned)__builtin_ctzll(digits) & 56;
    uint64_t text = digits >> zeros | 0x3030303030303030;
    memcpy(out, &text, 8);
    return out + count - zeros / 8;
}

TG_INLINE char *tg_print_up_to_eight(char *out, uint32_t value) {
    if (TG_LIKELY(value < 10)) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value < 10000) return tg_print_without_zeros(out, tg_four_digits[value], 4);
    return tg_print_without_zeros(out, tg_spread_decimal(value), 8);
}

TG_INLINE char *tg_print_u64(char *out, uint64_t value) {
    const uint64_t eight = 100000000;
    /* The commonest case gets by with one test. */
    if (TG_LIKELY(value < 10)) return tg_print_up_to_eight(out, (uint32_t)value);
    if (value < eight) return tg_print_up_to_eight(out, (uint32_t)value);
    uint64_t high = value / eight;
    uint32_t low = (uint32_t)(value - high * eight);
    if (TG_LIKELY(high < eight))
        return tg_print_eight(tg_print_up_to_eight(out, (uint32_t)high), low);
    out = tg_print_up_to_eight(out, (uint32_t)(high / eight));
    return tg_print_eight(tg_print_eight(out, (uint32_t)(high % eight)), low);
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
    unsigned top = 63 ^ (unsigned)__builtin_clzll(value | 1);
    __m128i bytes = _mm_cvtsi64_si128((long long)__builtin_bswap64(value << (~top & 60)));
    __m128i digits =
        _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes), _mm_set1_epi8(15));
    __m128i letters =
        _mm_and_si128(_mm_cmpgt_epi8(digits, _mm_set1_epi8(9)), _mm_set1_epi8('a' - '0' - 10));
    digits = _mm_add_epi8(_mm_add_epi8(digits, _mm_set1_epi8('0')), letters);
    _mm_storeu_si128((__m128i *)(void *)out, digits);
    return out + top / 4 + 1;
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
