/* Threads that scan the chunks of one line-format input, for a reader that takes them in order.
 *
 * Whoever is free reads the next frame, one at a time, and then scans it while the others read and
 * scan theirs. So decompression overlaps with scanning, and the caller works instead of waiting.
 */
#ifndef TRACEGRAM_RUNTIME_POOL_H
#define TRACEGRAM_RUNTIME_POOL_H

#include "chunk.h"

typedef struct tg_pool tg_pool;

/* The pool owns the feed and the context of `lead` until tg_pool_next() returns NULL. Returns NULL
 * if memory runs out. */
TG_LOCAL tg_pool *tg_pool_new(tg_feed *feed, tg_scan *lead, const tg_mapper *mapper);
TG_LOCAL void tg_pool_delete(tg_pool *self);
/* Takes back the chunk before, and returns the next one scanned, or NULL at the end. */
TG_LOCAL tg_chunk *tg_pool_next(tg_pool *self);

#endif
