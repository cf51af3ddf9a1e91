/* Cuts a source into padded chunks that a scanner can take: whole lines, or for a binary format
 * whatever there is, of which the scanner hands back the last partial message. */
#ifndef TRACEGRAM_RUNTIME_FRAMER_H
#define TRACEGRAM_RUNTIME_FRAMER_H

#include "runtime/source/source.h"

#include <tracegram/internal/scan.h>

enum {
    TG_MAX_SAMPLE = 1 << 20, /* read ahead to tell what the input is */
    /* Small enough that the scanner finds it in the cache where read() left it. */
    TG_BLOCK_SIZE = 128 << 10,
};

typedef struct tg_framer {
    tg_source source;
    tg_buffer pending; /* from `start` on, what was read and not yet framed */
    size_t start;      /* TG_PADDING or more */
    size_t searched;   /* so many of those hold no whole line or message */
    size_t held;       /* so many were too few for a record of several lines */
    uint64_t offset;   /* of the first pending byte */
    uint64_t dropped;  /* bytes so far of a line that is over the limit */
    bool ended;
} tg_framer;

typedef enum tg_frame_kind {
    TG_FRAME_NONE, /* the source's status says why */
    TG_FRAME_TEXT,
    TG_FRAME_LONG_LINE
} tg_frame_kind;

typedef struct tg_frame {
    tg_frame_kind kind;
    const char *text;
    size_t size;
    uint64_t offset;
    bool last;
    bool unterminated; /* its final newline was added here */
} tg_frame;

TG_LOCAL void tg_framer_init(tg_framer *self, const tg_allocator *allocator);
TG_LOCAL void tg_framer_free(tg_framer *self);

/* Drops what was read ahead, and calls tg_source_narrow(). */
TG_LOCAL void tg_framer_narrow(tg_framer *self, uint64_t begin, uint64_t end);

/* Reads ahead once. Returns false if nothing came. */
TG_LOCAL bool tg_framer_read(tg_framer *self);
/* Empties `storage`, and returns where a block goes in it; NULL if memory runs out. */
TG_LOCAL char *tg_block_room(tg_buffer *storage, size_t size);
/* In place of a read. It may trade buffers with `storage`. */
TG_LOCAL void tg_framer_take_block(tg_framer *self, tg_buffer *storage, size_t size);
/* What was read ahead. It is padded, and the padding after it is newlines. */
TG_LOCAL tg_string tg_framer_pending(const tg_framer *self);

/* The frame's text lives in `storage`, whose old content is dropped. It ends between two records of
 * `scan`'s format. */
TG_LOCAL tg_frame tg_framer_next_lines(tg_framer *self, tg_buffer *storage, const tg_scan *scan);
/* The frame's text lives in the framer, until the next call says how much of it was whole records.
 */
TG_LOCAL tg_frame tg_framer_next_bytes(tg_framer *self);
/* From then on those live in `storage`, whose old content is dropped. */
TG_LOCAL void tg_framer_part_with(tg_framer *self, tg_buffer *storage, size_t used);

#endif
