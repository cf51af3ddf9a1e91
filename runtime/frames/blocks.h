/* Reads an input ahead of its framer, in numbered blocks, on any thread.
 *
 * The blocks of a plain file are read side by side, each at its own offset. Those of any other
 * source are read one by one. Either way the framer gets them in order and with no copy, so little
 * is left that only one thread at a time can do. */
#ifndef TRACEGRAM_RUNTIME_BLOCKS_H
#define TRACEGRAM_RUNTIME_BLOCKS_H

#include "framer.h"
#include "runtime/base/tickets.h"

typedef struct tg_blocks {
    tg_source source; /* the framer's, which has a stand-in */
    const tg_format *format;
    bool is_plain_file;
    size_t size, skew;        /* of a block; the first is so much shorter */
    uint64_t start, position; /* in that file: of block 0, and after the blocks handed over */
    uint64_t offset; /* in the input: of block 0 of such a file, or else of the next to be made */
    tg_tickets fetched;
} tg_blocks;

typedef struct tg_block {
    uint64_t number;
    size_t size, newlines;
    uint64_t signs; /* of a new context */
    const char *text;
    uint64_t offset; /* unless the file changes */
    uint64_t stored_total;
    bool has_failed; /* the source, right after these bytes */
} tg_block;

/* From here on the framer has only what it is handed. */
TG_LOCAL void tg_blocks_init(tg_blocks *self, tg_framer *framer, const tg_format *format,
                             size_t size, size_t skew);
/* Makes those who wait in tg_blocks_fetch() give up. */
TG_LOCAL void tg_blocks_stop(tg_blocks *self);
TG_LOCAL void tg_blocks_free(tg_blocks *self);

/* Fills `storage`. Each number is fetched once. */
TG_LOCAL tg_block tg_blocks_fetch(tg_blocks *self, uint64_t number, tg_buffer *storage);
/* Gives the framer the next block, or the end of the input. One thread at a time. */
TG_LOCAL void tg_blocks_hand_over(tg_blocks *self, tg_block *block, tg_buffer *storage,
                                  tg_framer *framer);
/* Once no thread fetches: tg_source_test() up to an offset. The framer gets the outcome. */
TG_LOCAL void tg_blocks_test_up_to(tg_blocks *self, uint64_t end, tg_framer *framer);

#endif
