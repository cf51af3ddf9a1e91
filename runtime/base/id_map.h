/* A hash table from 64-bit ids, or from names, to values that are not 0.
 *
 * Ids that differ only in their low four bits lie side by side, so a trace that counts upwards
 * stays in the cache. The hash has a random seed, so no file can make its ids collide.
 */
#ifndef TRACEGRAM_RUNTIME_ID_MAP_H
#define TRACEGRAM_RUNTIME_ID_MAP_H

#include "memory.h"

typedef struct tg_id_entry {
    uint64_t id;
    uint64_t value; /* 0 in an empty slot */
} tg_id_entry;

typedef struct tg_id_map {
    tg_id_entry *entries;
    size_t mask, count;
    uint64_t seed;
    tg_allocator allocator;
    tg_buffer names;                /* the long names, each after its size */
    struct tg_id_map *name_indices; /* from a long name's hash to its place in `names` */
} tg_id_map;

/* `allocator` may be NULL. */
TG_LOCAL void tg_id_map_init(tg_id_map *self, const tg_allocator *allocator);
TG_LOCAL void tg_id_map_free(tg_id_map *self);
/* Takes time in proportion to the entries, whatever the map held before. */
TG_LOCAL void tg_id_map_clear(tg_id_map *self);
TG_LOCAL bool tg_id_map_grow(tg_id_map *self);
TG_LOCAL uint64_t tg_hash_text(tg_string name, uint64_t seed);
TG_LOCAL uint64_t tg_id_map_long_name(tg_id_map *self, tg_string name);

TG_INLINE uint64_t tg_id_mix(uint64_t value, uint64_t seed) {
    tg_u128 product = (tg_u128)(value ^ seed) * 0x9e3779b97f4a7c15;
    product = (tg_u128)((uint64_t)product ^ (uint64_t)(product >> 64)) * (seed | 1);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

TG_INLINE size_t tg_id_map_home(const tg_id_map *self, uint64_t id) {
    return tg_id_mix(id >> 4, self->seed) + (id & 15);
}

/* The id's entry, or the empty one where it belongs. Neighbours that collide move on together. */
TG_INLINE tg_id_entry *tg_id_map_probe(const tg_id_map *self, uint64_t id) {
    for (size_t slot = tg_id_map_home(self, id);; slot += 17) {
        tg_id_entry *entry = &self->entries[slot & self->mask];
        if (entry->id == id || !entry->value) return entry;
    }
}

/* Returns 0 if the id is not there. */
TG_INLINE uint64_t tg_id_map_get(const tg_id_map *self, uint64_t id) {
    return self->entries ? tg_id_map_probe(self, id)->value : 0;
}

/* Returns the id's value. If that is 0 the id is new, and the caller must set it. NULL if memory
 * runs out. */
TG_INLINE uint64_t *tg_id_map_put(tg_id_map *self, uint64_t id) {
    if (TG_UNLIKELY(2 * self->count >= self->mask) && !tg_id_map_grow(self)) return NULL;
    tg_id_entry *entry = tg_id_map_probe(self, id);
    entry->id = id;
    self->count += !entry->value;
    return &entry->value;
}

#define TG_LONG_NAME (1ULL << 63)

/* The id of a name, until the map is cleared; UINT64_MAX if memory runs out. A short name is its
 * own id, with its last byte lowest, so that "l17" and "l18" are neighbours too. */
TG_INLINE uint64_t tg_id_map_name(tg_id_map *self, tg_string name) {
    if (name.size - 1 >= 8 || (signed char)name.data[0] <= 0)
        return tg_id_map_long_name(self, name);
    const unsigned char *bytes = (const unsigned char *)name.data;
    size_t size = name.size;
    if (size < 4) {
        return (uint64_t)bytes[0] << 8 * (size - 1) |
               (uint64_t)bytes[size / 2] << 8 * (size - 1 - size / 2) | bytes[size - 1];
    }
    uint32_t head, tail;
    memcpy(&head, bytes, 4);
    memcpy(&tail, bytes + size - 4, 4);
    return (uint64_t)__builtin_bswap32(head) << 8 * (size - 4) | __builtin_bswap32(tail);
}

/* The name of such an id. A short one is spelled into `room`. */
TG_LOCAL tg_string tg_id_map_spell(const tg_id_map *self, uint64_t id, char room[8]);

#endif
