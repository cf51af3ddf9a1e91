/* Holds the spans of a file in which they may come in any order. At its end they go to the nester,
 * a track at a time. If they are many they wait in TMPDIR, in sorted runs.
 *
 * A track may be cut where none of its spans is open. If the order of the rows does not matter,
 * such pieces are nested side by side. */
#ifndef TRACEGRAM_LIB_SPANS_HELD_H
#define TRACEGRAM_LIB_SPANS_HELD_H

#include "nesting.h"
#include "tape.h"

/* Empty when all zeros. */
typedef struct held_spans {
    ARRAY(struct held_track) tracks; /* by index */
    tg_buffer bytes;                 /* that the spans carry, and their waits */
    size_t count;
    ARRAY(struct sorted_run) runs;
    tape tape; /* has the runs */
} held_spans;

/* Takes a span that has its end, but has not begun. */
void held_add(held_spans *self, nester *maker, span *whole);
/* Frees them too. */
void held_nest(held_spans *self, nester *maker);

#endif
