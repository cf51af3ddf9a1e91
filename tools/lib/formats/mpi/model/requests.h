/* Requests are known by address. Each address that a rank ever writes a request to is a *slot*,
 * and slots are sorted so that the entries of any array are consecutive. A call on an array then
 * costs as much as the requests that it affects, whatever count it logs.
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_REQUESTS_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_REQUESTS_H

#include "calls.h"

typedef struct slot_table {
    uint64_t *keys;
    size_t count;
    unsigned shift; /* an array's entries are 1 << shift bytes apart */
    bool has_gaps;  /* unlike numbered requests, or those of one array */
} slot_table;

typedef struct slot_range {
    size_t first, end;
} slot_range;

/* `entry_size` is a power of two. Free the `keys`. */
slot_table slot_table_of(const tg_id_map *addresses, unsigned entry_size);

/* The address with its low bits on top, so that those of an array count up by one. */
static inline uint64_t slot_key(const slot_table *self, uint64_t address) {
    return address >> self->shift | address << (-self->shift & 63);
}

size_t count_keys_below(const slot_table *self, uint64_t key);

/* The slot of the address, if it has one. */
static inline size_t first_slot_from(const slot_table *self, uint64_t address) {
    uint64_t key = slot_key(self, address);
    if (self->has_gaps) return count_keys_below(self, key);
    return key < self->keys[0] ? 0 : MIN(key - self->keys[0], self->count);
}

/* The slots among `count` entries from `address` on. */
slot_range slots_at(const slot_table *self, uint64_t address, uint64_t count);

enum { SLOT_SET_LEVELS = 6 };

/* A bit for each slot, and above each level a bit for each of its words that is not 0. */
typedef struct slot_set {
    uint64_t *levels[SLOT_SET_LEVELS];
    unsigned depth;
} slot_set;

void slot_set_init(slot_set *self, size_t slots);
void slot_set_free(slot_set *self);

/* The first member that is not below `slot`, or SIZE_MAX. `slot` may be one past the last. */
static inline size_t slot_set_next(const slot_set *self, size_t slot) {
    for (unsigned level = 0; level < self->depth; level++, slot = slot / 64 + 1) {
        uint64_t later = self->levels[level][slot / 64] >> slot % 64;
        if (!later) continue;
        slot += (size_t)__builtin_ctzll(later);
        while (level--) slot = slot * 64 + (size_t)__builtin_ctzll(self->levels[level][slot]);
        return slot;
    }
    return SIZE_MAX;
}

static inline bool slot_set_has(const slot_set *self, size_t slot) {
    return self->levels[0][slot / 64] >> slot % 64 & 1;
}

static inline void slot_set_add(slot_set *self, size_t slot) {
    for (unsigned level = 0; level < self->depth; level++, slot /= 64) {
        self->levels[level][slot / 64] |= 1ULL << slot % 64;
    }
}

static inline void slot_set_remove(slot_set *self, size_t slot) {
    for (unsigned level = 0; level < self->depth; level++, slot /= 64) {
        if (self->levels[level][slot / 64] &= ~(1ULL << slot % 64)) return;
    }
}

/* Reads a rank's blocks backwards, and stores with each the requests that end at its polls.
 * `block` is scratch space. */
void find_request_endings(const slot_table *slots, spool *calls, stored_block *blocks, size_t count,
                          call_block *block);

#endif
