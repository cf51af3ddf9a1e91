/* The table of spans, which the spans operator makes of a format's records. Profiles and timelines
 * are made of it. A file is a partition, and its rows come in the order of their ends on each
 * track.
 *
 *   spans.c      the operator, which gives each file a reader (reader.h) and a nester
 *   events.h     what the annotations (event_types.h, phrases.h) make of one record, on any thread
 *   annotated.c  takes those events in order, and pairs begins with ends (open_spans.h)
 *   held.h       sorts spans that may come in any order, and keeps them as bytes (tape.h)
 *   sweep.h      puts their begins, waits and ends in order of time
 *   nesting.h    finds each span's depth, path and self time, and makes its row
 *   columns.h    the table's columns, with the record's fields that a query names
 *   steps.c      divides spans among the steps of --bucket */
#ifndef TRACEGRAM_LIB_SPANS_SPANS_H
#define TRACEGRAM_LIB_SPANS_SPANS_H

#include "call_tree.h"
#include "tools/lib/ops/ops.h"
#include "tracks.h"

/* Only a timeline of records gets the last two. */
typedef enum event_kind { EVENT_SPAN, EVENT_INSTANT, EVENT_SAMPLE } event_kind;

/* Some of a span's self time or waiting. Either the amount fills the interval, or the interval lies
 * within one step of time. */
typedef struct time_part {
    int64_t start, end, amount;
    bool is_wait;
} time_part;

/* With `takes_sums`: all spans of one path on a track, as a format's own profile gives them. */
typedef struct summed_spans {
    tg_wide total, self; /* nanoseconds if it `is_time`, and otherwise billionths */
    uint64_t count;      /* 1 unless it `has_count` */
    const char *metric;
    bool is_time, has_count;
} summed_spans;

/* Times are nanoseconds. Its texts, its path and its track last until the partition ends. */
typedef struct span_row {
    tg_record base;
    tg_string name, track_name, record, file;
    int64_t start, duration, self, wait;
    uint64_t depth;
    tg_list path_names; /* only if the query wants the column */
    bool has_record;

    /* The rest are no columns. */
    event_kind kind;
    bool is_unfinished, begins_with_parent;
    /* Spans of one track and one stack nest. Only one that `is_crossed` may not: a span that began
     * within it has outlasted it. A track has a further stack for each that waits. */
    bool is_crossed;
    uint32_t stack;
    const span_name *label;
    const call_path *path; /* with `needs_paths` */
    const track *track;
    const summed_spans *summed; /* NULL for one span */

    /* With `needs_sites`. A site is a name on one stack. A span's `number` is free again when it
     * has ended. `namesake` is that of the nearest span of its site that encloses it, or 0. */
    uint32_t site, number, namesake;

    /* With --bucket or `needs_activity`, in order. These two last only as long as the batch. */
    const time_part *parts;
    size_t part_count;
    tg_string arguments; /* for a timeline: the record's shown fields, as a JSON object */
    tg_scalar sample;    /* its `name` is that of its field */
} span_row;

/* With `needs_activity`, the steps of `parts` are a power of two of nanoseconds, and a track's time
 * so far has at least this many. */
enum { ACTIVITY_STEPS = 1024 };

/* The `details` of the table. */
typedef struct span_table {
    bool has_waits;
    /* An operator may set these as it is prepared. With the last, rows may come on any worker. Each
     * worker then numbers its sites and spans by itself, and has its own copies of the tracks. */
    bool needs_paths, needs_sites, takes_any_order;
} span_table;

/* The first worker's state of the same operator. It begins before the others and ends after them.
 */
static inline op_state *first_worker_of(const op_state *own) {
    op_state *first = *own->partition->states;
    while (first->op != own->op) first = first->next;
    return first;
}

#endif
