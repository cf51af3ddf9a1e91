/* Bytes that are appended and later read back in parts. The older ones may wait in TMPDIR. */
#ifndef TRACEGRAM_LIB_SPANS_TAPE_H
#define TRACEGRAM_LIB_SPANS_TAPE_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/job/files.h"

/* Append to `latest`, which must come from new_buffer(). */
typedef struct tape {
    spool earlier;
    tg_buffer latest;
} tape;

TG_INLINE uint64_t tape_size(const tape *self) {
    return self->earlier.size + self->latest.size;
}

/* Moves the latest bytes to TMPDIR if they are at least that many. */
TG_INLINE void tape_spill(tape *self, size_t least) {
    if (self->latest.size < least) return;
    spool_append(&self->earlier, self->latest.data, self->latest.size);
    self->latest.size = 0;
}

void tape_free(tape *self);

/* Set the first two members, and leave the rest zero. Several may be read side by side. */
typedef struct tape_part {
    uint64_t offset, end;  /* of what is not loaded yet */
    const char *at, *stop; /* of what is */
    tg_buffer block;
} tape_part;

bool tape_load(const tape *self, tape_part *part, size_t size);

/* Has that many bytes lie from `at` on, or all that are left. At the part's end it frees the block
 * and returns false. */
TG_INLINE bool tape_read(const tape *self, tape_part *part, size_t size) {
    return TG_LIKELY((size_t)(part->stop - part->at) >= size) || tape_load(self, part, size);
}

#endif
