/* Decodes a block speculatively: from a place that only seems to begin a record, and in the context
 * that an earlier block has left.
 *
 * Nothing comes of that until the ordered section arrives exactly there, with that context. So a
 * wrong guess costs time, but changes no result. */
#ifndef TRACEGRAM_RUNTIME_GUESS_H
#define TRACEGRAM_RUNTIME_GUESS_H

#include "chunk.h"

/* What one chunk has learned from its earlier blocks. */
typedef struct tg_guesser {
    tg_scan assumed;            /* has the context */
    tg_options quiet;           /* for trials */
    size_t stride;              /* the size of some record */
    unsigned pause, next_pause; /* in blocks, after wrong guesses */
} tg_guesser;

/* Whether the input that `lead` reads allows guesses. */
TG_LOCAL bool tg_may_guess(const tg_scan *lead);

TG_LOCAL void tg_guesser_init(tg_guesser *self, const tg_scan *lead);
TG_LOCAL void tg_guesser_free(tg_guesser *self);

/* Sets the chunk's `guessed_start`, or clears it. `block` is a padded frame. */
TG_LOCAL void tg_guess_records(tg_guesser *self, tg_chunk *chunk, tg_frame block,
                               const tg_mapper *mapper);
/* For a chunk that has been filled since, and has left the guess's context to `ahead`. Decodes up
 * to the guess, and keeps that if it was right. Either way the scan can go on. */
TG_LOCAL void tg_confirm_guess(tg_guesser *self, tg_chunk *chunk, tg_scan *ahead);
/* The next guess assumes the context of `lead`. */
TG_LOCAL void tg_guesser_learn(tg_guesser *self, const tg_scan *lead);

#endif
