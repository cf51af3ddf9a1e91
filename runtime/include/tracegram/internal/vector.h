/* Tests of 16 bytes at once, in SSE2 and in NEON, which every x86-64 and AArch64 has. A test gives
 * all ones in each byte that passes, and `|` joins tests. Kernels that need no more are written
 * once.
 */
#ifndef TRACEGRAM_INTERNAL_VECTOR_H
#define TRACEGRAM_INTERNAL_VECTOR_H

#include <tracegram/internal/base.h>

#if TG_X86

typedef __m128i tg_vector;

TG_INLINE tg_vector tg_load128(const void *at) {
    return _mm_loadu_si128((const __m128i *)at);
}

TG_INLINE tg_vector tg_repeat(int byte) {
    return _mm_set1_epi8((char)byte);
}

TG_INLINE tg_vector tg_equal(tg_vector a, tg_vector b) {
    return _mm_cmpeq_epi8(a, b);
}

TG_INLINE tg_vector tg_inside(tg_vector bytes, int first, int last) {
    if (first == last) return tg_equal(bytes, tg_repeat(first));
    if (!first) return tg_equal(_mm_min_epu8(bytes, tg_repeat(last)), bytes);
    tg_vector shifted = _mm_add_epi8(bytes, tg_repeat(127 - last));
    /* In assembly, since GCC turns a comparison with a constant into three instructions. */
    __asm__("pcmpgtb %1, %0" : "+x"(shifted) : "xm"(tg_repeat(126 - last + first)));
    return shifted;
}

/* A bit for each byte that passed. */
TG_INLINE uint64_t tg_bits_of(tg_vector test) {
    return (unsigned)_mm_movemask_epi8(test);
}

/* How many of the first bytes passed, and how many did not. */
TG_INLINE size_t tg_leading_ones(tg_vector test) {
    return (size_t)__builtin_ctzll(~tg_bits_of(test));
}

TG_INLINE size_t tg_leading_zeros(tg_vector test) {
    return (size_t)__builtin_ctzll(tg_bits_of(test) | 0x10000);
}

#elif TG_NEON

typedef uint8x16_t tg_vector;

TG_INLINE tg_vector tg_load128(const void *at) {
    return vld1q_u8((const uint8_t *)at);
}

TG_INLINE tg_vector tg_repeat(int byte) {
    return vdupq_n_u8((uint8_t)byte);
}

TG_INLINE tg_vector tg_equal(tg_vector a, tg_vector b) {
    return vceqq_u8(a, b);
}

TG_INLINE tg_vector tg_inside(tg_vector bytes, int first, int last) {
    return vcleq_u8(vsubq_u8(bytes, tg_repeat(first)), tg_repeat(last - first));
}

TG_INLINE uint64_t tg_bits_of(tg_vector test) {
    tg_vector bits = test & vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

/* Narrowing leaves four bits of each byte. */
TG_INLINE size_t tg_leading_zeros(tg_vector test) {
    uint64_t nibbles =
        vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(test), 4)), 0);
    return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : 16;
}

TG_INLINE size_t tg_leading_ones(tg_vector test) {
    return tg_leading_zeros(~test);
}

#endif

#endif
