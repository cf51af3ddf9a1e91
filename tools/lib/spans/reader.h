/* How a format gives its spans: by its annotations, or in C where those cannot say what they are.
 */
#ifndef TRACEGRAM_LIB_SPANS_READER_H
#define TRACEGRAM_LIB_SPANS_READER_H

#include "event_types.h"
#include "nesting.h"

/* What notes at the job's end count. */
typedef struct oddities {
    uint64_t unfinished, unbegun, backwards, endless, timeless;
} oddities;

/* What it points to lasts until the file's end. */
typedef struct span_source {
    partition *file; /* a reader may make it ordered as it begins */
    const event_types *events;
    const record_query *wanted;
    nester *maker;
    oddities *found;
} span_source;

typedef struct span_reader {
    const tg_format *format; /* NULL for any */
    void *(*begin_file)(const span_source *source);
    /* Gets all records, also those that a filter has not chosen, as an operator's `push` does. */
    void (*add)(void *state, unsigned worker, const batch *records, tg_buffer *out);
    /* Gets what that has appended, in order. If the file is ordered, the records are still there.
     */
    void (*consume)(void *state, tg_string bytes);
    void (*end_file)(void *state);
} span_reader;

extern const span_reader annotated_spans, caliper_spans;

#endif
