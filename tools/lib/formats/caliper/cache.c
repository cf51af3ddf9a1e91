#include "cache.h"

enum { SMALLEST_ARENA = 64 << 10, LARGEST_ARENA = 6 << 20, MOST_KEYS = 1 << 15 };

void cali_cache_forget_id(cali_cache *self, uint64_t id) {
    size_t index = cali_slot_index(id);
    self->slots[index] = (cali_slot){.id = index == cali_slot_index(0)};
}

static void empty_slots(cali_cache *self) {
    memset(self->slots, 0, sizeof self->slots);
    cali_cache_forget_id(self, 0);
}

void cali_cache_init(cali_cache *self, cali_stream *stream, bool is_in_order) {
    *self = (cali_cache){.stream = stream, .is_in_order = is_in_order};
    self->nodes = new_id_map();
    self->places = new_id_map();
    empty_slots(self);
}

static void forget_nodes(cali_cache *self) {
    tg_id_map_clear(&self->nodes);
    self->known.count = 0;
}

static void forget_bytes(cali_cache *self) {
    tg_id_map_clear(&self->places);
    self->used = 0;
}

/* Starts afresh, in a larger arena while there may be one. */
static void make_room(cali_cache *self, size_t needed) {
    size_t capacity = 4 * self->capacity + needed + SMALLEST_ARENA;
    if (capacity > LARGEST_ARENA) capacity = LARGEST_ARENA;
    if (capacity > self->capacity) {
        release(self->arena);
        self->arena = allocate_raw(capacity + CALI_CACHE_PADDING);
        self->capacity = capacity;
    }
    forget_bytes(self);
    for (size_t i = 0; i < CALI_SLOTS; i++) {
        self->slots[i] = (cali_slot){.id = self->slots[i].id, .node = self->slots[i].node};
    }
}

void cali_cache_clear(cali_cache *self) {
    forget_nodes(self);
    forget_bytes(self);
    empty_slots(self);
}

static const cali_node *find_node(cali_cache *self, uint64_t id) {
    if (self->is_in_order) return cali_stream_node(self->stream, id);
    uint64_t place = tg_id_map_get(&self->nodes, id);
    if (place) return self->known.items[place - 1];

    job_lock();
    const cali_node *node = cali_stream_own_node(self->stream, id);
    job_unlock();
    if (!node) return NULL;
    if (self->known.count == MOST_KEYS) forget_nodes(self);
    ARRAY_PUSH(self->known, node);
    uint64_t *slot = id_map_put(&self->nodes, id);
    *slot = self->known.count;
    return node;
}

cali_slot *cali_cache_fill_slot(cali_cache *self, uint64_t id) {
    const cali_node *node = find_node(self, id);
    if (!node) return NULL;
    cali_slot *slot = &self->slots[cali_slot_index(id)];
    *slot = (cali_slot){.id = id, .node = node};
    return slot;
}

/* In the arena, bytes follow their size. */
tg_string cali_cache_get(const cali_cache *self, const void *key) {
    uint64_t place = tg_id_map_get(&self->places, (uintptr_t)key);
    if (!place) return (tg_string){0};
    return (tg_string){self->arena + place, tg_load64(self->arena + place - sizeof(uint64_t))};
}

const char *cali_cache_put(cali_cache *self, const void *key, const void *data, size_t size) {
    uint64_t header = size;
    size_t needed = sizeof header + ((size + 7) & ~(size_t)7);
    if (needed > LARGEST_ARENA) return NULL;
    if (needed > self->capacity - self->used || self->places.count == MOST_KEYS)
        make_room(self, needed);
    char *copy = mempcpy(self->arena + self->used, &header, sizeof header);
    if (size) memcpy(copy, data, size);
    self->used += needed;
    uint64_t *place = id_map_put(&self->places, (uintptr_t)key);
    *place = (uint64_t)(copy - self->arena);
    return copy;
}
