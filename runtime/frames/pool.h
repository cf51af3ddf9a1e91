/* Threads that work on the chunks of one input, for a reader that takes them in order.
 *
 * Whoever is free fetches the next block and counts its lines. Then, in turn, it joins the block to
 * the rest of the one before, which gives it a frame with its first line and its context. It scans
 * that while the others go on. The caller works too, instead of waiting.
 *
 * Where each record depends on those before it, the threads only fetch.
 */
#ifndef TRACEGRAM_RUNTIME_POOL_H
#define TRACEGRAM_RUNTIME_POOL_H

#include "chunk.h"

typedef struct tg_pool tg_pool;

TG_INLINE bool tg_scans_side_by_side(const tg_format *format) {
    return format->engine->encoding->may_change_context && !format->engine->is_serial;
}

/* The pool takes over the feed's source. If it scans, it also owns the feed and the context of
 * `lead` until tg_pool_next() returns NULL. Returns NULL if memory runs out. */
TG_LOCAL tg_pool *tg_pool_new(tg_feed *feed, tg_scan *lead, const tg_mapper *mapper);
TG_LOCAL void tg_pool_delete(tg_pool *self);
/* Takes back the chunk before, and returns the next one scanned, or NULL at the end. */
TG_LOCAL tg_chunk *tg_pool_next(tg_pool *self);
/* For a pool that does not scan: gives the feed's framer its next block. */
TG_LOCAL void tg_pool_feed(tg_pool *self);

#endif
