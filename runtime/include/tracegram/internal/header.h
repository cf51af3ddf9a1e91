/* Most headers differ from the one before only in the last digits of their time. Such a header is
 * not decoded again: one comparison, and the conversion of those digits, give all its fields. */
#ifndef TRACEGRAM_INTERNAL_HEADER_H
#define TRACEGRAM_INTERNAL_HEADER_H

#include <tracegram/internal/digits.h>
#include <tracegram/internal/scan.h>

/* Keeps a header that was just decoded, and `size` bytes of its fields. The scan's `float_start`
 * and `float_end` are those of its one float, or NULL. */
TG_API void tg_keep_header(tg_scan *scan, const char *start, const char *end, const void *fields,
                           size_t size);

/* A bit for each of the 64 bytes that are equal. It relies on TG_PADDING. */
TG_INLINE uint64_t tg_equal_bytes_portable(const char *a, const char *b) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 8) {
        uint64_t equal = tg_zero_bytes(tg_load64(a + i) ^ tg_load64(b + i));
        bits |= ((equal >> 7) * 0x0102040810204080 >> 56) << i;
    }
    return bits;
}

#if TG_VECTORS
TG_INLINE uint64_t tg_equal_16(const char *a, const char *b, unsigned start) {
    return tg_bits_of(tg_equal(tg_load128(a + start), tg_load128(b + start))) << start;
}

TG_INLINE uint64_t tg_equal_bytes(const char *a, const char *b) {
    return tg_equal_16(a, b, 0) | tg_equal_16(a, b, 16) | tg_equal_16(a, b, 32) |
           tg_equal_16(a, b, 48);
}
#else
#define tg_equal_bytes tg_equal_bytes_portable
#endif

/* Returns the header's end, having filled `fields` and `*time`; or NULL if it is not like the last.
 */
TG_INLINE const char *tg_recall_header(const tg_last_header *last, const char *at, void *fields,
                                       size_t size, double *time) {
    if (TG_UNLIKELY(~tg_equal_bytes(at, last->text) & last->fixed || !last->fixed)) return NULL;
    memcpy(fields, last->fields, size);
    if (time && last->digit_count) {
        const char *digits = at + last->digits;
        if (TG_UNLIKELY(tg_decimal_run(digits) != last->digit_count)) return NULL;
        *time = (double)(int64_t)(last->base + tg_decimal_value(digits, last->digit_count)) /
                last->scale;
    }
    return at + last->size;
}

#endif
