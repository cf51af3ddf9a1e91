/* Groups in a hash table. A group is found by its key, a row of words whose meaning is its user's,
 * and has a fixed number of summaries.
 *
 * Each thread fills a small table of its own, with keys that are quick to make. Its groups are
 * merged into the job's one table when it is full, so memory follows the groups and not the
 * threads.
 */
#ifndef TRACEGRAM_LIB_TABLE_GROUPS_H
#define TRACEGRAM_LIB_TABLE_GROUPS_H

#include "summary.h"
#include "value.h"

enum { MOST_GROUPS = 10000000, MOST_GROUPS_OF_A_THREAD = 1 << 14 };

typedef struct group {
    uint64_t hash, records, bytes;
    uint32_t index, key_size;
    number_summary summaries[]; /* and then the key */
} group;

typedef struct group_table {
    size_t width; /* the summaries of a group */
    uint64_t seed;
    group **slots;
    size_t mask;
    ARRAY(group *) groups; /* in the order of their making */
    arena memory;
} group_table;

group_table groups_new(size_t width);
void groups_free(group_table *self);

TG_INLINE const uint64_t *key_of(const group_table *self, const group *member) {
    return (const uint64_t *)(member->summaries + self->width);
}

/* For a new key. A group never moves. Fails the job past MOST_GROUPS. */
group *groups_add(group_table *self, const uint64_t *key, size_t size);

TG_INLINE uint64_t groups_hash(const group_table *self, const uint64_t *key, size_t size) {
    uint64_t hash = self->seed;
    for (size_t i = 0; i < size; i++) {
        tg_u128 product = (tg_u128)(hash ^ key[i]) * 0x9e3779b97f4a7c15;
        hash = ((uint64_t)product ^ (uint64_t)(product >> 64)) + self->seed;
    }
    return hash;
}

/* NULL if the key is new. */
TG_INLINE group *groups_get(const group_table *self, const uint64_t *key, size_t size) {
    uint64_t hash = groups_hash(self, key, size);
    for (size_t slot = hash;; slot++) {
        group *known = self->slots[slot & self->mask];
        if (TG_UNLIKELY(!known)) return NULL;
        if (TG_UNLIKELY(known->hash != hash || known->key_size != size)) continue;
        size_t same = 0;
        while (same < size && TG_LIKELY(key_of(self, known)[same] == key[same])) same++;
        if (TG_LIKELY(same == size)) return known;
    }
}

/* Adds an empty group if the key is new. */
TG_INLINE group *groups_find(group_table *self, const uint64_t *key, size_t size) {
    group *known = groups_get(self, key, size);
    return TG_LIKELY(known) ? known : groups_add(self, key, size);
}

/* Adds the counts and the first `width` summaries of `other`. */
void group_merge(group *self, const group *other, size_t width);
/* The same by way of bytes. */
void group_pack(const group *self, size_t width, tg_buffer *out);
void group_merge_packed(group *self, size_t width, tg_string *in);

#endif
