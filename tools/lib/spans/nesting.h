/* Takes the begins and ends of one file's spans, in order of time on each track, and hands on a row
 * for each span as it ends. Those that began before it and are still open then enclose it. */
#ifndef TRACEGRAM_LIB_SPANS_NESTING_H
#define TRACEGRAM_LIB_SPANS_NESTING_H

#include "columns.h"
#include "memo.h"

/* What a record says of its span. */
typedef struct span_head {
    int64_t start, end;
    uint64_t offset, line;
    const span_name *name;
    uint32_t record_kind; /* 0 if it has no record */
    bool is_chosen, is_unfinished;
} span_head;

typedef struct span {
    span_head head;
    track *track;
    tg_buffer carried; /* as columns.h packs it */
    tg_buffer waits;   /* a start and an end for each */

    /* For who pairs it with its end. */
    uint64_t key;
    struct span *next;

    struct span_stack *stack;
    struct span *outer, *inner;
    struct site *site;
    struct span *outer_namesake, *inner_namesake;
    uint64_t version;        /* of its stack, when its depth and its path were found */
    int64_t covered, waited; /* how far its children and waits have come, and its waits alone */
    ARRAY(time_part) parts;
    span_row row; /* and then its cells */
} span;

typedef struct nester {
    const span_columns *columns;
    time_window window;
    int64_t step; /* of the parts; 0 if there are none, and -1 for the activity */
    bool shows_gaps;
    tg_string *record_names; /* by kind */
    unsigned threads;        /* that the file may use */
    partition *rows;
    call_tree tree;
    track_set tracks;

    struct nester **helpers; /* by worker, after nester_share() */
    unsigned worker;
    track *own_track; /* the latest of nester_own_track() */

    memo sites;
    uint32_t span_count, stack_count;
    span *spare;
    const tg_record *ended[BATCH_SIZE];
    batch batch;
    arena memory, batch_memory;
} nester;

/* Begins a partition for the operators after `maker`, with the file and the name of `source`. */
void nester_begin(nester *self, const op *maker, const partition *source,
                  const span_columns *columns, const record_query *wanted);
/* All spans must have ended. */
void nester_end(nester *self);

/* Returns how many workers may nest spans from now on, side by side. None must have begun, and the
 * tracks must not change any more. */
unsigned nester_share(nester *self);
/* Each worker then nests on a nester of its own, and on its own copies of the tracks. */
nester *nester_of_worker(nester *self, unsigned worker);
track *nester_own_track(nester *self, track *shared);

span *span_allocate(nester *self);

/* The caller sets its head. */
TG_INLINE span *span_new(nester *self, track *owner) {
    span *made = self->spare ? self->spare : span_allocate(self);
    self->spare = made->next;
    made->track = owner;
    made->carried.size = made->waits.size = 0;
    return made;
}

/* For one that has not begun. */
TG_INLINE void span_delete(nester *self, span *unused) {
    unused->next = self->spare;
    self->spare = unused;
}

void span_begin(nester *self, span *opened);
void span_end(nester *self, span *closed, int64_t end);
/* Suspends it with all its stack, so that what begins meanwhile is not its child. */
void span_wait(nester *self, span *waiting, int64_t start, int64_t end);
void span_resume(span *waiting);

/* Hands on one that has not begun, as an instant or a sample. */
void span_put_moment(nester *self, span *moment, event_kind kind);

#endif
