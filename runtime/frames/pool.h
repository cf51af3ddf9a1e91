/* Threads that work on the chunks of one input, for a reader that takes them in order.
 *
 * Whoever is free fetches the next block and counts its lines. Then, in an ordered section, it
 * joins the block to the rest of the one before, which gives it a frame with its first line and its
 * context. It scans that while the others go on. The caller works too, instead of waiting.
 *
 * Where a record's place or meaning depends on those before it, the frame is decoded within the
 * ordered section, unless a guess has done so already. The mapper still runs side by side.
 *
 * A format's own chunks may stand alone. Blocks then end where those do, and the ordered section
 * reads only their heads.
 */
#ifndef TRACEGRAM_RUNTIME_POOL_H
#define TRACEGRAM_RUNTIME_POOL_H

#include "chunk.h"

typedef struct tg_pool tg_pool;

/* Whether a block can have whole chunks of `lead`'s format, if each byte gives `growth` bytes of
 * results. */
TG_LOCAL bool tg_pool_suits_chunks(const tg_scan *lead, uint64_t growth);

/* The pool owns the feed and `lead`, which has the context, until tg_pool_next() returns NULL.
 * Returns NULL if memory runs out. */
TG_LOCAL tg_pool *tg_pool_new(tg_feed *feed, tg_chunk *lead, const tg_mapper *mapper,
                              uint64_t growth);
TG_LOCAL void tg_pool_delete(tg_pool *self);
/* Takes back the chunk before, and returns the next one scanned, or NULL at the end. One that is
 * full has input left for the caller to scan. */
TG_LOCAL tg_chunk *tg_pool_next(tg_pool *self);
/* After that NULL: tg_source_test() up to an offset. The feed's source gets the outcome. */
TG_LOCAL void tg_pool_test_up_to(tg_pool *self, uint64_t end);

#endif
