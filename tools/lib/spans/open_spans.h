/* The spans that wait for their end records: a hash table, with the latest of a key first. */
#ifndef TRACEGRAM_LIB_SPANS_OPEN_SPANS_H
#define TRACEGRAM_LIB_SPANS_OPEN_SPANS_H

#include "nesting.h"

typedef struct open_spans {
    span **buckets;
    size_t count, mask;
    uint64_t seed; /* odd */
} open_spans;

typedef ARRAY(span *) span_list;

open_spans open_spans_new(uint64_t seed);
/* Returns the spans that are left, the latest first. The caller releases the list. */
span_list open_spans_free(open_spans *self);
void open_spans_grow(open_spans *self);

TG_INLINE span **open_spans_bucket(const open_spans *self, uint64_t key) {
    return &self->buckets[__builtin_bswap64(key * self->seed) & self->mask];
}

TG_INLINE void open_spans_add(open_spans *self, span *opened, uint64_t key) {
    if (++self->count > self->mask) open_spans_grow(self);
    span **bucket = open_spans_bucket(self, key);
    opened->key = key;
    opened->next = *bucket;
    *bucket = opened;
}

/* NULL if none has the key. */
TG_INLINE span *open_spans_take(open_spans *self, uint64_t key) {
    span **link = open_spans_bucket(self, key);
    while (*link && (*link)->key != key) link = &(*link)->next;
    span *taken = *link;
    if (!taken) return NULL;
    *link = taken->next;
    self->count--;
    return taken;
}

#endif
