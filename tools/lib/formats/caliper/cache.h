/* What one thread remembers of one file: which node an id names, and what was rendered for a node.
 * Rendered paths can add up to the square of the tree's size, so the cache forgets when it is full.
 * Only a miss touches what the threads share. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_CACHE_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_CACHE_H

#include "stream.h"

enum {
    CALI_SLOTS = 2048,
    CALI_CACHE_PADDING = 64 /* readable bytes after whatever the cache keeps */
};

/* What a slot's text is for: a path, an attribute that is a number, or one's column. */
typedef enum cali_slot_role {
    CALI_SLOT_OTHER,
    CALI_SLOT_PATH,
    CALI_SLOT_INTEGER,
    CALI_SLOT_DOUBLE,
    CALI_SLOT_COLUMN
} cali_slot_role;

/* A place in a direct-mapped table. An empty one holds an id that belongs elsewhere. */
typedef struct cali_slot {
    uint64_t id;
    const cali_node *node;
    /* The rest is a shortcut's, and zero until it sets it. */
    const char *text;
    uint32_t size;
    cali_slot_role role;
} cali_slot;

typedef struct cali_cache {
    cali_slot slots[CALI_SLOTS];
    cali_stream *stream; /* the thread that reads in order adds to it, with the job's lock held */
    /* Only the thread that reads in order can know that the file has not replaced a built-in id. */
    bool is_in_order;
    /* Unless it is, the least id that named nothing in this chunk. Ids mostly count upwards, so it
     * does not take the lock for larger ones. */
    uint64_t first_unknown;
    KEYED_ARRAY(const cali_node *) nodes; /* by id */
    KEYED_ARRAY(tg_string) texts;
    arena memory; /* of the texts */
    size_t used;
} cali_cache;

/* Forgets everything. Call it before each file, also the first. */
void cali_cache_clear(cali_cache *self);
/* Also all that a shortcut has set in the slots. */
void cali_cache_forget_texts(cali_cache *self);
/* For when the file replaces a built-in node. */
void cali_cache_forget_id(cali_cache *self, uint64_t id);

cali_slot *cali_cache_fill_slot(cali_cache *self, uint64_t id);

TG_INLINE size_t cali_slot_index(uint64_t id) {
    return (id * 0x9e3779b97f4a7c15) >> (64 - __builtin_ctz(CALI_SLOTS));
}

/* NULL if the id names no node, or none that this thread can be sure of yet. The slot is valid
 * until the next call. */
TG_INLINE cali_slot *cali_cache_slot(cali_cache *self, uint64_t id) {
    cali_slot *slot = &self->slots[cali_slot_index(id)];
    return TG_LIKELY(slot->id == id) ? slot : cali_cache_fill_slot(self, id);
}

/* The bytes kept for `key`; their `data` is NULL if there are none. */
tg_string cali_cache_get(const cali_cache *self, const void *key);
/* Returns a copy, or NULL if the bytes are too many to keep. It may drop what was kept
 * before, and the slots' texts with it. */
const char *cali_cache_put(cali_cache *self, const void *key, const void *data, size_t size);

#endif
