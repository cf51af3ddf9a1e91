#include "newline.h"

#include <tracegram/internal/vector.h>

static const uint64_t eight_newlines = 0x0a0a0a0a0a0a0a0a;

const char *tg_find_break_portable(const char *at) {
    for (;; at += 8) {
        uint64_t word = tg_load64(at);
        uint64_t found = tg_zero_bytes(word) | tg_zero_bytes(word ^ eight_newlines);
        if (found) return at + __builtin_ctzll(found) / 8;
    }
}

size_t tg_count_newlines_portable(const char *at, size_t size) {
    size_t count = 0;
    for (; size >= 8; at += 8, size -= 8) {
        count += (tg_zero_bytes(tg_load64(at) ^ eight_newlines) >> 7) * 0x0101010101010101 >> 56;
    }
    while (size--) count += *at++ == '\n';
    return count;
}

const char *tg_find_lone_cr(const char *at, const char *end) {
    while (end > at && end[-1] == '\r') end--;
    return memchr(at, '\r', (size_t)(end - at));
}

#if TG_X86
#include <immintrin.h>

#define TG_AVX2 __attribute__((target("avx2,popcnt")))

TG_AVX2 static inline uint64_t match_32(const char *at, char byte) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(const void *)at);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

TG_AVX2 static const char *find_break_avx2(const char *at) {
    for (;; at += 32) {
        uint64_t found = match_32(at, '\n') | match_32(at, '\0');
        if (found) return at + __builtin_ctzll(found);
    }
}

TG_AVX2 static size_t count_newlines_avx2(const char *at, size_t size) {
    size_t count = 0;
    for (; size >= 64; at += 64, size -= 64) {
        count += (size_t)__builtin_popcountll(match_32(at, '\n') | match_32(at + 32, '\n') << 32);
    }
    return count + tg_count_newlines_portable(at, size);
}
#elif TG_NEON
static const char *find_break_neon(const char *at) {
    for (;; at += 16) {
        tg_vector bytes = tg_load128(at);
        size_t size =
            tg_leading_zeros(tg_equal(bytes, tg_repeat('\n')) | tg_equal(bytes, tg_repeat(0)));
        if (size < 16) return at + size;
    }
}

static size_t count_newlines_neon(const char *at, size_t size) {
    size_t count = 0;
    for (; size >= 128; at += 128, size -= 128) {
        tg_vector found = tg_repeat(0);
        for (size_t i = 0; i < 128; i += 16) found -= tg_equal(tg_load128(at + i), tg_repeat('\n'));
        count += vaddvq_u8(found);
    }
    return count + tg_count_newlines_portable(at, size);
}
#endif

const char *tg_find_break(const char *at) {
#if TG_X86
    if (__builtin_cpu_supports("avx2")) return find_break_avx2(at);
#elif TG_NEON
    return find_break_neon(at);
#endif
    return tg_find_break_portable(at);
}

size_t tg_count_newlines(const char *at, size_t size) {
#if TG_X86
    if (__builtin_cpu_supports("avx2")) return count_newlines_avx2(at, size);
#elif TG_NEON
    return count_newlines_neon(at, size);
#endif
    return tg_count_newlines_portable(at, size);
}
