/* How a format gives its spans, where annotations cannot say what they are. */
#ifndef TRACEGRAM_LIB_SPANS_READER_H
#define TRACEGRAM_LIB_SPANS_READER_H

#include "nesting.h"

/* What notes at the job's end count. */
typedef struct oddities {
    uint64_t unfinished, unbegun, backwards, timeless;
} oddities;

/* It gets all records of each file, in order, and hands spans to `maker`. */
typedef struct span_reader {
    const tg_format *format;
    void *(*begin_file)(nester *maker, const record_query *wanted, oddities *found);
    void (*add)(void *state, const batch *records);
    void (*end_file)(void *state);
} span_reader;

extern const span_reader caliper_spans;

#endif
