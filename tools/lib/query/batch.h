/* A few records in input order, with a bit for each one that the filters chose. */
#ifndef TRACEGRAM_TOOLS_BATCH_H
#define TRACEGRAM_TOOLS_BATCH_H

#include "runtime/base/numbers.h"

enum { BATCH_SIZE = 64 };

typedef struct batch {
    const tg_record *records;
    size_t record_size, count;
    uint64_t chosen;
} batch;

TG_INLINE const tg_record *batch_at(const batch *self, size_t index) {
    return (const void *)((const char *)self->records + index * self->record_size);
}

/* Clears the lowest bit that is set, and returns its index. */
TG_INLINE size_t batch_take_index(uint64_t *bits) {
    size_t index = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

/* The next chosen record. `*left` starts as `chosen`, and must not be 0. */
TG_INLINE const tg_record *batch_take(const batch *self, uint64_t *left) {
    return batch_at(self, batch_take_index(left));
}

#endif
