/* A map for ids that mostly count upwards, as those of a trace do.
 *
 * The 16 ids that differ in their low four bits share a page, and pages lie in the order in which
 * they were needed, so the ids that a trace uses together stay in the cache. An id with no
 * neighbour is kept in the directory itself, and costs no page.
 */
#ifndef TRACEGRAM_RUNTIME_ID_PAGES_H
#define TRACEGRAM_RUNTIME_ID_PAGES_H

#include "id_map.h"

/* Values lie from 1 to 2^59 - 1. */
enum { TG_ID_VALUE_BITS = 59 };

typedef struct tg_id_pages {
    /* By id / 16. An odd entry is value << 5 | id % 16 << 1 | 1; an even one is the byte offset of
     * the end of a page. */
    tg_id_map directory;
    tg_buffer pages;
    uint64_t latest_group;
    uint64_t *latest_page; /* of that group, or NULL */
} tg_id_pages;

TG_LOCAL void tg_id_pages_init(tg_id_pages *self, const tg_allocator *allocator);
TG_LOCAL void tg_id_pages_free(tg_id_pages *self);
TG_LOCAL void tg_id_pages_clear(tg_id_pages *self);
TG_LOCAL bool tg_id_pages_set_slowly(tg_id_pages *self, uint64_t id, uint64_t value);

typedef struct tg_id_cursor {
    size_t next;
    uint64_t id, value;
} tg_id_cursor;

/* Visits the ids in no particular order, from a cursor of zeros. Returns false after the last. */
TG_LOCAL bool tg_id_pages_next(const tg_id_pages *self, tg_id_cursor *cursor);

TG_INLINE uint64_t *tg_id_page_at(const tg_id_pages *self, uint64_t entry) {
    return (uint64_t *)(void *)(self->pages.data + entry) - 16;
}

/* The id's place if that is in the page that was written last, or NULL. */
TG_INLINE uint64_t *tg_id_pages_at_hand(const tg_id_pages *self, uint64_t id) {
    return id >> 4 == self->latest_group && self->latest_page ? &self->latest_page[id & 15] : NULL;
}

/* Returns 0 if the id is not there. */
TG_INLINE uint64_t tg_id_pages_get(const tg_id_pages *self, uint64_t id) {
    const uint64_t *place = tg_id_pages_at_hand(self, id);
    if (place) return *place;
    uint64_t entry = tg_id_map_get(&self->directory, id >> 4);
    if (entry & 1) return (entry >> 1 & 15) == (id & 15) ? entry >> 5 : 0;
    return entry ? tg_id_page_at(self, entry)[id & 15] : 0;
}

/* Returns false if memory runs out. */
TG_INLINE bool tg_id_pages_set(tg_id_pages *self, uint64_t id, uint64_t value) {
    uint64_t *place = tg_id_pages_at_hand(self, id);
    if (!place) return tg_id_pages_set_slowly(self, id, value);
    *place = value;
    return true;
}

#endif
