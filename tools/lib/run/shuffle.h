/* Items that one pass over a run's files addresses to other files, for a later pass to read. They
 * wait in TMPDIR, and move to the process that has the file. Both passes take whole files. */
#ifndef TRACEGRAM_LIB_RUN_SHUFFLE_H
#define TRACEGRAM_LIB_RUN_SHUFFLE_H

#include "run.h"
#include "tools/lib/job/files.h"

typedef struct shuffle shuffle;

/* Some items from one file to another, in their order. */
typedef struct shuffle_block {
    uint32_t to, from; /* indices of files */
    const spool *spool;
    uint64_t offset, count;
} shuffle_block;

typedef struct shuffle_blocks {
    const shuffle_block *first, *end;
} shuffle_blocks;

shuffle *shuffle_new(const path_list *files, size_t item_size, unsigned workers);
void shuffle_delete(shuffle *self);

/* Returns room for an item, to be filled before the next call. */
void *shuffle_add(shuffle *self, unsigned worker, uint32_t from, uint32_t to);
/* Between the passes, on all processes. */
void shuffle_exchange(shuffle *self);
/* All that is addressed to a file, ordered by where it is from. */
shuffle_blocks shuffle_blocks_to(const shuffle *self, uint32_t to);
/* The same in memory, for the caller to release. */
void *shuffle_items_to(const shuffle *self, uint32_t to, size_t *count);

#endif
