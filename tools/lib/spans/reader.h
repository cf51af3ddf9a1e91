/* How a format gives its spans: by its annotations, or in C where those cannot say what they are.
 */
#ifndef TRACEGRAM_LIB_SPANS_READER_H
#define TRACEGRAM_LIB_SPANS_READER_H

#include "events.h"
#include "nesting.h"

/* What notes at the job's end count. */
typedef struct oddities {
    uint64_t unfinished, unbegun, backwards, endless, timeless;
} oddities;

/* What it points to lasts until the file's end. */
typedef struct span_source {
    const partition *file;
    const event_types *events;
    const record_query *wanted;
    nester *maker;
    oddities *found;
} span_source;

/* It gets all records of each file in order, also those that a filter has not chosen. */
typedef struct span_reader {
    const tg_format *format; /* NULL for any */
    void *(*begin_file)(const span_source *source);
    void (*add)(void *state, const batch *records);
    void (*end_file)(void *state);
} span_reader;

extern const span_reader annotated_spans, caliper_spans;

#endif
