/* Numbers in seven bits a byte, the lowest first. */
#ifndef TRACEGRAM_LIB_JOB_VARINT_H
#define TRACEGRAM_LIB_JOB_VARINT_H

#include <tracegram/internal/base.h>

enum { LONGEST_VARINT = 10 };

/* Returns its size. */
TG_INLINE size_t print_varint(char *out, uint64_t value) {
    size_t size = 0;
    for (; value > 127; value >>= 7) out[size++] = (char)(value | 128);
    out[size] = (char)value;
    return size + 1;
}

/* Of one that print_varint() wrote. It moves `*at` past it. */
TG_INLINE uint64_t take_varint(const char **at) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = (unsigned char)*(*at)++;
        value |= (byte & 127) << shift;
        if (byte < 128) return value;
    }
}

#endif
