/* Decodes a block of a binary stream speculatively, from a place that only seems to begin a
 * record.
 *
 * Nothing comes of that until the ordered section finds that the record before ends exactly there.
 * So a wrong guess costs time, but changes no result. */
#ifndef TRACEGRAM_RUNTIME_GUESS_H
#define TRACEGRAM_RUNTIME_GUESS_H

#include "chunk.h"

/* Sets the chunk's `guessed_start`, or clears it. `block` is a padded frame. */
TG_LOCAL void tg_guess_records(tg_chunk *self, tg_frame block, const tg_mapper *mapper);
/* For a chunk that has been filled since: keeps the guess if it was right, and else starts afresh.
 */
TG_LOCAL void tg_confirm_guess(tg_chunk *self);

#endif
