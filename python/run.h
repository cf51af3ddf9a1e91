/* A job on a thread of its own, whose batches another thread takes. So a job, which pushes, can be
 * pulled from; and whoever waits can give up at any time. Nothing here calls Python. */
#ifndef TRACEGRAM_PYTHON_RUN_H
#define TRACEGRAM_PYTHON_RUN_H

#include "tools/lib/jobs.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct run {
    /* These are the caller's to read once it has ended. */
    job_status status;
    bool has_failed; /* the last diagnostic says why it did not come to its end */
    validate_summary summary;
    tg_buffer diagnostics; /* for each, its JSON and its text, both ended by a zero byte */
    tg_buffer report;      /* the texts that are worth a warning */

    tg_string request; /* after the struct */
    atomic_int owners;
    atomic_bool is_abandoned;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    arrow_batch *offered;
    bool has_ended;
} run;

/* A request is settings as "name=value", each ended by a zero byte. It is copied. Returns NULL if
 * there is no memory or no thread for it. */
run *run_start(tg_string request);
/* Cancels it unless it has ended. `self` may be NULL. */
void run_abandon(run *self);

typedef enum run_news { RUN_GOES_ON, RUN_HAS_BATCH, RUN_HAS_ENDED } run_news;

/* Waits for a twentieth of a second at most. The caller releases the batch. */
run_news run_await(run *self, arrow_batch **rows);

#endif
