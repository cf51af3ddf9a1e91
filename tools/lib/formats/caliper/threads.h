/* The snapshots of an event trace, as spans on threads. Caliper writes a thread's buffers with the
 * newest first, and need not say whose they are. So snapshots are held, in TMPDIR if they are many,
 * and a run of them continues the thread that has come as far as its start. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_THREADS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_THREADS_H

#include "tools/lib/spans/nesting.h"
#include "tools/lib/spans/tape.h"

/* Each is 1 more than the attribute's value, or 0 if that is absent. */
typedef struct cali_ids {
    uint64_t rank, thread;
} cali_ids;

typedef struct cali_moment {
    int64_t time;
    const call_path *regions; /* that were open up to then; or NULL */
    uint64_t offset, line;
    bool is_chosen, ends_region;
} cali_moment;

typedef struct cali_snapshot {
    cali_moment moment; /* its time is -1 if absent */
    int64_t duration;   /* likewise */
    cali_ids ids;
    bool is_event;
} cali_snapshot;

/* Empty when all zeros. */
typedef struct cali_threads {
    int64_t slack; /* how far times may disagree, through rounding */
    ARRAY(struct cali_run) runs;
    KEYED_ARRAY(int64_t) clocks; /* by ids, for snapshots that have only a duration */
    tape moments;
    cali_moment previous;
} cali_threads;

/* It must have a time or a duration. */
void cali_threads_add(cali_threads *self, const cali_snapshot *snapshot);
/* Frees them too. Returns how many spans have no end. */
uint64_t cali_threads_nest(cali_threads *self, nester *maker);

/* `number` counts from 1 among the tracks with these ids. */
void cali_name_track(nester *maker, track *named, cali_ids ids, unsigned number);

static inline uint64_t cali_key_of(cali_ids ids) {
    return ids.rank * UINT64_C(0x9e3779b97f4a7c15) + ids.thread;
}

#endif
