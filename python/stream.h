/* Arrow's C stream, over batches that are at hand or that a job makes as they are asked for. */
#ifndef TRACEGRAM_PYTHON_STREAM_H
#define TRACEGRAM_PYTHON_STREAM_H

#include "run.h"

/* These may be called on any thread. */
typedef struct stream_host {
    /* ECANCELED ends the stream quietly, for a host that raises its own exception. Any other error
     * fails it. */
    int (*interruption)(void);
    void (*warn)(const char *report);
} stream_host;

typedef struct stream_source {
    arrow_batch *const *batches; /* one at least, which gives the schema */
    size_t count;
    tg_string request; /* of a job that makes more; may be empty */
    bool forgives;     /* bad input is a warning, and does not fail the stream */
} stream_source;

/* It retains the batches and copies the request. Returns false if memory runs out. */
bool stream_open(struct ArrowArrayStream *out, const stream_source *source,
                 const stream_host *host);

#endif
