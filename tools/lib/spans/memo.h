/* Remembers a pointer for each key. Most lookups are of a few keys, and need no hash. */
#ifndef TRACEGRAM_LIB_SPANS_MEMO_H
#define TRACEGRAM_LIB_SPANS_MEMO_H

#include "tools/lib/job/arrays.h"

enum { RECENT_BITS = 8 };

/* Empty when all zeros. */
typedef struct memo {
    struct memo_entry {
        uint64_t key;
        void *value;
    } * recent;
    KEYED_ARRAY(void *) all;
} memo;

TG_INLINE struct memo_entry *memo_recent(const memo *self, uint64_t key) {
    return &self->recent[key * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
}

void *memo_search(memo *self, uint64_t key);

/* NULL if the key has none. */
TG_INLINE void *memo_find(memo *self, uint64_t key) {
    const struct memo_entry *entry = self->recent ? memo_recent(self, key) : NULL;
    return TG_LIKELY(entry && entry->key == key && entry->value) ? entry->value
                                                                 : memo_search(self, key);
}

/* Returns the value, which may be NULL. */
void *memo_add(memo *self, uint64_t key, void *value);
void memo_free(memo *self);

#endif
