/* A frame of input and all that comes of it. One thread at a time works on a chunk. */
#ifndef TRACEGRAM_RUNTIME_CHUNK_H
#define TRACEGRAM_RUNTIME_CHUNK_H

#include "framer.h"
#include "runtime/scan/scan_state.h"

/* What each frame hands on to the next. */
typedef struct tg_feed {
    tg_framer framer;
    uint64_t line;
} tg_feed;

typedef struct tg_chunk {
    tg_buffer text, records, output;
    tg_frame frame;
    tg_scan scan;
    size_t first_record, record_count; /* those before the first are only room */
    bool ends_whole;                   /* its last line lacks a newline, but nothing else */
    bool stalled;                      /* what is left belongs to the next frame */
    uint64_t first_line, stored_bytes;
    const char *guessed_start; /* see guess.h */
} tg_chunk;

TG_LOCAL void tg_chunk_init(tg_chunk *self, const tg_format *format, const tg_options *options);
TG_LOCAL void tg_chunk_free(tg_chunk *self);

/* Takes the feed's next frame. Returns false if there is none. The feed's line is the
 * caller's to move on. */
TG_LOCAL bool tg_chunk_fill(tg_chunk *self, tg_feed *feed);
/* Points the scan at the frame, with no results. */
TG_LOCAL void tg_chunk_start(tg_chunk *self);
/* Leaves the feed the part of a binary frame that `scan` has not read. Call it once for a frame. */
TG_LOCAL void tg_chunk_leave_rest(tg_chunk *self, tg_feed *feed, const tg_scan *scan);
TG_LOCAL bool tg_chunk_has_input(const tg_chunk *self);

/* Drops the last results, and scans the `whole` frame or a little of it. With a mapper, the records
 * become `output` and are not kept. */
TG_LOCAL void tg_chunk_scan(tg_chunk *self, const tg_mapper *mapper, unsigned worker, bool whole);

/* The same in two steps. The first adds a batch to the results, and keeps its records if `mapper`
 * will want them. */
TG_LOCAL void tg_chunk_decode(tg_chunk *self, const tg_mapper *mapper);
TG_LOCAL void tg_chunk_map(tg_chunk *self, const tg_mapper *mapper, unsigned worker);
/* Whether the results take so much memory that no more should be added. */
TG_LOCAL bool tg_chunk_is_full(const tg_chunk *self);

#endif
