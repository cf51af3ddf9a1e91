#include "cache.h"

enum { MOST_BYTES = 6 << 20, MOST_KEYS = 1 << 15 };

void cali_cache_forget_id(cali_cache *self, uint64_t id) {
    size_t index = cali_slot_index(id);
    self->slots[index] = (cali_slot){.id = index == cali_slot_index(0)};
}

void cali_cache_forget_texts(cali_cache *self) {
    KEYED_CLEAR(self->texts);
    arena_free(&self->memory);
    self->used = 0;
    for (size_t i = 0; i < CALI_SLOTS; i++)
        self->slots[i] = (cali_slot){.id = self->slots[i].id, .node = self->slots[i].node};
}

void cali_cache_clear(cali_cache *self) {
    self->first_unknown = UINT64_MAX;
    KEYED_CLEAR(self->nodes);
    cali_cache_forget_texts(self);
    memset(self->slots, 0, sizeof self->slots);
    cali_cache_forget_id(self, 0);
}

static const cali_node *find_node(cali_cache *self, uint64_t id) {
    if (self->is_in_order) return cali_stream_node(self->stream, id);
    uint64_t place = tg_id_map_get(&self->nodes.numbers, id);
    if (place) return self->nodes.items[place - 1];
    if (id >= self->first_unknown) return NULL;

    job_lock();
    const cali_node *node = cali_stream_own_node(self->stream, id);
    job_unlock();
    if (!node && id >= CALI_BUILT_IN_IDS) self->first_unknown = id;
    if (!node) return NULL;
    if (self->nodes.count == MOST_KEYS) KEYED_CLEAR(self->nodes);
    return *KEYED_ITEM(self->nodes, id, node);
}

cali_slot *cali_cache_fill_slot(cali_cache *self, uint64_t id) {
    const cali_node *node = find_node(self, id);
    if (!node) return NULL;
    cali_slot *slot = &self->slots[cali_slot_index(id)];
    *slot = (cali_slot){.id = id, .node = node};
    return slot;
}

tg_string cali_cache_get(const cali_cache *self, const void *key) {
    uint64_t place = tg_id_map_get(&self->texts.numbers, (uintptr_t)key);
    return place ? self->texts.items[place - 1] : (tg_string){0};
}

const char *cali_cache_put(cali_cache *self, const void *key, const void *data, size_t size) {
    size_t needed = size + CALI_CACHE_PADDING;
    if (needed > MOST_BYTES) return NULL;
    if (self->used + needed > MOST_BYTES || self->texts.count == MOST_KEYS)
        cali_cache_forget_texts(self);
    self->used += needed;
    char *copy = arena_allocate(&self->memory, needed);
    if (size) memcpy(copy, data, size);
    return KEYED_ITEM(self->texts, (uintptr_t)key, (tg_string){copy, size})->data;
}
