/* What generated code and the runtime share. Nothing under internal/ is a public interface. */
#ifndef TRACEGRAM_INTERNAL_BASE_H
#define TRACEGRAM_INTERNAL_BASE_H

#include <tracegram/reflect.h>

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || !defined(__SIZEOF_INT128__)
#error "tracegram needs a 64-bit little-endian target"
#endif

#if defined(__x86_64__) && !defined(TG_PORTABLE)
#define TG_X86 1
#include <emmintrin.h>
#else
#define TG_X86 0
#endif
#if defined(__ARM_NEON) && !defined(TG_PORTABLE)
#define TG_NEON 1
#include <arm_neon.h>
#else
#define TG_NEON 0
#endif
#define TG_VECTORS (TG_X86 || TG_NEON)

/* A standalone parser defines this as `static`. */
#ifndef TG_LOCAL
#define TG_LOCAL
#endif

#define TG_INLINE static inline __attribute__((always_inline, unused))
#define TG_OUTLINE static __attribute__((noinline, unused))
#define TG_COLD __attribute__((cold))
#define TG_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TG_COUNT(array) (sizeof(array) / sizeof *(array))

/* Scanners may read, but never use, this many bytes before and after their text. */
enum { TG_PADDING = 64 };

__extension__ typedef unsigned __int128 tg_u128;

TG_INLINE uint64_t tg_load64(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* The top bit of each byte that is zero, and of no other. */
TG_INLINE uint64_t tg_zero_bytes(uint64_t word) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    return ~(((word & low) + low) | word | low);
}

TG_INLINE bool tg_is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

TG_INLINE bool tg_is_digit(char byte) {
    return (unsigned char)(byte - '0') < 10;
}

TG_INLINE bool tg_is_letter(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

TG_INLINE bool tg_same_string(tg_string a, tg_string b) {
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

/* In ASCII, whatever the locale. */
TG_INLINE bool tg_same_but_for_case(const char *a, const char *b, size_t size) {
    while (size && (*a == *b || (tg_is_letter(*a) && (*a ^ *b) == 0x20))) a++, b++, size--;
    return !size;
}

TG_INLINE bool tg_is_word(char byte) {
    return tg_is_letter(byte) || tg_is_digit(byte) || byte == '_';
}

TG_INLINE uint64_t tg_power_of_ten(unsigned exponent) {
    static const uint64_t powers[] = {1ULL,
                                      10ULL,
                                      100ULL,
                                      1000ULL,
                                      10000ULL,
                                      100000ULL,
                                      1000000ULL,
                                      10000000ULL,
                                      100000000ULL,
                                      1000000000ULL,
                                      10000000000ULL,
                                      100000000000ULL,
                                      1000000000000ULL,
                                      10000000000000ULL,
                                      100000000000000ULL,
                                      1000000000000000ULL,
                                      10000000000000000ULL,
                                      100000000000000000ULL,
                                      1000000000000000000ULL,
                                      10000000000000000000ULL};
    return powers[exponent];
}

TG_INLINE double tg_float_from_bits(uint64_t bits, unsigned size) {
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return size == 32 ? narrow : wide;
}

TG_INLINE uint64_t tg_float_to_bits(double value, unsigned size) {
    uint64_t bits = 0;
    float narrow = (float)value;
    memcpy(&bits, size == 32 ? (void *)&narrow : (void *)&value, size / 8);
    return bits;
}

/* tg_buffer_reserve() without a call while there is room. */
TG_INLINE char *tg_buffer_room(tg_buffer *self, size_t size) {
    return TG_LIKELY(self->capacity - self->size > size) ? self->data + self->size
                                                         : tg_buffer_reserve(self, size);
}

#endif
