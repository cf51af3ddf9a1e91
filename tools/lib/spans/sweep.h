/* Takes whole spans of one track in the order of their starts, and gives a nester their begins,
 * waits and ends in order of time. */
#ifndef TRACEGRAM_LIB_SPANS_SWEEP_H
#define TRACEGRAM_LIB_SPANS_SWEEP_H

#include "nesting.h"

/* Set the first two members, and leave the rest zero. */
typedef struct sweep {
    nester *maker;
    track *track;
    /* What is due. While spans nest, each step is due before all others, and needs no heap. */
    ARRAY(struct due_step) stack, heap;
    uint64_t count;
} sweep;

/* `carried` and `waits` are as a span has them. */
void sweep_add(sweep *self, const span_head *head, tg_string carried, tg_string waits);
/* Ends all spans, and frees the sweep. */
void sweep_end(sweep *self);

#endif
