#include "id_map.h"

#include <time.h>

enum { FEWEST_ID_SLOTS = 64 };

void tg_id_map_init(tg_id_map *self, const tg_allocator *allocator) {
    *self = (tg_id_map){0};
    if (allocator) self->allocator = self->names.allocator = *allocator;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    self->seed = tg_id_mix((uint64_t)now.tv_nsec << 24 ^ (uintptr_t)self, 0xd6e8feb86659fd93);
}

void tg_id_map_free(tg_id_map *self) {
    if (self->name_indices) tg_id_map_free(self->name_indices);
    tg_release(&self->allocator, self->name_indices);
    tg_release(&self->allocator, self->entries);
    tg_buffer_free(&self->names);
    self->name_indices = NULL;
    self->entries = NULL;
    self->mask = self->count = 0;
}

void tg_id_map_clear(tg_id_map *self) {
    if (!self->entries || self->count < self->mask / 16) {
        tg_id_map_free(self);
        return;
    }
    memset(self->entries, 0, (self->mask + 1) * sizeof *self->entries);
    self->count = self->names.size = 0;
    if (self->name_indices) tg_id_map_clear(self->name_indices);
}

bool tg_id_map_grow(tg_id_map *self) {
    tg_id_entry *old = self->entries;
    size_t old_slots = old ? self->mask + 1 : 0, slots = old ? 2 * old_slots : FEWEST_ID_SLOTS;
    tg_id_entry *entries = tg_allocate(&self->allocator, slots * sizeof *entries);
    if (!entries) return false;
    self->entries = entries;
    self->mask = slots - 1;
    for (size_t i = 0; i < old_slots; i++) {
        if (old[i].value) *tg_id_map_probe(self, old[i].id) = old[i];
    }
    tg_release(&self->allocator, old);
    return true;
}

uint64_t tg_hash_text(tg_string name, uint64_t seed) {
    uint64_t hash = name.size;
    uint64_t last = 0;
    for (size_t i = 0; i + 8 < name.size; i += 8)
        hash = tg_id_mix(hash, seed) ^ tg_load64(name.data + i);
    if (name.size >= 8) last = tg_load64(name.data + name.size - 8);
    for (size_t i = 0; name.size < 8 && i < name.size; i++)
        last = last << 8 | (unsigned char)name.data[i];
    hash = tg_id_mix(hash, seed) ^ last;
    return tg_id_mix(hash, seed);
}

tg_string tg_id_map_spell(const tg_id_map *self, uint64_t id, char room[8]) {
    if (id & TG_LONG_NAME) {
        const char *stored = self->names.data + (id ^ TG_LONG_NAME);
        return (tg_string){stored + 8, tg_load64(stored)};
    }
    uint64_t bytes = __builtin_bswap64(id);
    size_t unused = (size_t)__builtin_clzll(id | 1) / 8;
    memcpy(room, &bytes, 8);
    return (tg_string){room + unused, 8 - unused};
}

uint64_t tg_id_map_long_name(tg_id_map *self, tg_string name) {
    if (!self->name_indices) {
        self->name_indices = tg_allocate(&self->allocator, sizeof *self);
        if (!self->name_indices) return UINT64_MAX;
        tg_id_map_init(self->name_indices, &self->allocator);
    }
    /* Of two names with one hash, the later takes the next hash up. */
    for (uint64_t hash = tg_hash_text(name, self->seed);; hash++) {
        uint64_t *id = tg_id_map_put(self->name_indices, hash);
        if (!id) return UINT64_MAX;
        if (*id) {
            char unused[8];
            if (tg_same_string(tg_id_map_spell(self, *id, unused), name)) return *id;
            continue;
        }
        uint64_t size = name.size, place = self->names.size;
        tg_buffer_append(&self->names, &size, sizeof size);
        tg_buffer_append(&self->names, name.data, name.size);
        if (self->names.failed) return UINT64_MAX;
        return *id = TG_LONG_NAME | place;
    }
}
