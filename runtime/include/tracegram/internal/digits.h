/* Kernels that measure and convert a run of up to 16 digits with no branch on its length.
 *
 * Each vector kernel stands beside its portable twin. They load 16 bytes from the start of the
 * run and 16 bytes up to its end, so they rely on TG_PADDING.
 */
#ifndef TRACEGRAM_INTERNAL_DIGITS_H
#define TRACEGRAM_INTERNAL_DIGITS_H

#include <tracegram/internal/vector.h>

/* The value of a decimal digit, or 10 or more. */
TG_INLINE uint64_t tg_digit_value(char byte) {
    return (uint64_t)(unsigned char)byte - '0';
}

/* The value of a hex digit, or 16. */
TG_INLINE unsigned tg_hex_digit(char byte) {
    if (tg_is_digit(byte)) return (unsigned)(byte - '0');
    unsigned letter = (unsigned char)((byte | 0x20) - 'a');
    return letter < 6 ? letter + 10 : 16;
}

TG_INLINE size_t tg_decimal_run_portable(const char *at) {
    for (size_t size = 0; size < 16; size += 8) {
        uint64_t bytes = tg_load64(at + size) ^ 0x3030303030303030;
        uint64_t others = ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
        if (others) return size + (size_t)__builtin_ctzll(others) / 8;
    }
    return 16;
}

/* 1 to 8 digits. */
TG_INLINE uint64_t tg_decimal_word(const char *at, size_t size) {
    uint64_t bytes = (tg_load64(at) << (64 - 8 * size)) & 0x0f0f0f0f0f0f0f0f;
    bytes = (bytes * 2561 >> 8) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 6553601 >> 16) & 0x0000ffff0000ffff;
    return bytes * 42949672960001 >> 32;
}

TG_INLINE uint64_t tg_decimal_value_portable(const char *at, size_t size) {
    if (size <= 8) return tg_decimal_word(at, size);
    return tg_decimal_word(at, size - 8) * 100000000 + tg_decimal_word(at + size - 8, 8);
}

TG_INLINE size_t tg_hex_run_portable(const char *at) {
    size_t size = 0;
    while (size < 16 && tg_hex_digit(at[size]) < 16) size++;
    return size;
}

TG_INLINE uint64_t tg_hex_value_portable(const char *at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) value = value << 4 | tg_hex_digit(at[i]);
    return value;
}

#if TG_VECTORS

TG_INLINE size_t tg_decimal_run(const char *at) {
    return tg_leading_ones(tg_inside(tg_load128(at), '0', '9'));
}

TG_INLINE size_t tg_hex_run(const char *at) {
    tg_vector bytes = tg_load128(at);
    return tg_leading_ones(tg_inside(bytes, '0', '9') |
                           tg_inside(bytes | tg_repeat(0x20), 'a', 'f'));
}

/* The low nibbles of the last `size` bytes, with zeros before them. */
TG_INLINE tg_vector tg_last_nibbles(tg_vector bytes, size_t size) {
    static const uint64_t window[]
        __attribute__((aligned(32))) = {0, 0, 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f};
    return bytes & tg_load128((const char *)window + size);
}

#else
#define tg_decimal_run tg_decimal_run_portable
#define tg_hex_run tg_hex_run_portable
#endif

#if TG_X86

/* Hides a constant, which the compiler would turn from one multiplication into five shifts. */
TG_INLINE __m128i tg_multiply16(__m128i lanes, short factor) {
    __asm__("pmullw %1, %0" : "+x"(lanes) : "xm"(_mm_set1_epi16(factor)));
    return lanes;
}

TG_INLINE uint64_t tg_decimal_value(const char *at, size_t size) {
    __m128i digits = tg_last_nibbles(tg_load128(at + size - 16), size);
    __m128i twos = _mm_srli_epi16(tg_multiply16(digits, 0x0a01), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(0x00010064));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(0x00012710));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    return (halves & 0xffffffff) * 100000000 + (halves >> 32);
}

TG_INLINE uint64_t tg_hex_value(const char *at, size_t size) {
    __m128i bytes = tg_load128(at + size - 16);
    __m128i nines = _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('9')), _mm_set1_epi8(9));
    __m128i digits = tg_last_nibbles(_mm_add_epi8(bytes, nines), size);
    __m128i twos = _mm_srli_epi16(tg_multiply16(digits, 0x1001), 8);
    return __builtin_bswap64((uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(twos, twos)));
}

#elif TG_NEON

/* NEON has no multiplication that adds neighbours, so words do as well. */
#define tg_decimal_value tg_decimal_value_portable

TG_INLINE uint64_t tg_hex_value(const char *at, size_t size) {
    tg_vector bytes = tg_load128(at + size - 16);
    tg_vector nines = vcgtq_u8(bytes, tg_repeat('9')) & tg_repeat(9);
    uint16x8_t twos = vreinterpretq_u16_u8(tg_last_nibbles(bytes + nines, size));
    uint8x8_t joined = vmovn_u16(twos << 4 | twos >> 8);
    return __builtin_bswap64(vget_lane_u64(vreinterpret_u64_u8(joined), 0));
}

#else
#define tg_decimal_value tg_decimal_value_portable
#define tg_hex_value tg_hex_value_portable
#endif

/* A constant that the compiler cannot trade for a variable of the same value. */
TG_INLINE size_t tg_opaque(size_t constant) {
    __asm__ volatile("" : "+r"(constant));
    return constant;
}

/* Gives a run's size back, by a branch if it is that of an address or a clock. Those keep their
 * length, so the processor predicts it, and begins the next field before this one is measured. */
TG_INLINE size_t tg_predict_size(size_t size) {
    if (size < 14) return size;
    return size == 14 ? tg_opaque(14) : size == 15 ? tg_opaque(15) : tg_opaque(16);
}

/* Reads a decimal float, "inf" or "nan", rounded correctly and whatever the locale. Returns its
 * end, or NULL if there is none or it is too large for a double. It looks at no byte past `end`. */
TG_API const char *tg_parse_f64(const char *at, const char *end, double *out);

#endif
