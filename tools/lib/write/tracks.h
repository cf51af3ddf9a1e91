/* The tracks of one file's timeline, and the spans that are open on them.
 *
 * A viewer drops spans that overlap on one row unless they nest, so a track has as many rows as it
 * needs to keep its spans apart.
 */
#ifndef TRACEGRAM_LIB_WRITE_TRACKS_H
#define TRACEGRAM_LIB_WRITE_TRACKS_H

#include "tools/lib/table/times.h"

/* Past this many, a track's spans share its last row. */
enum { MOST_ROWS = 256 };

typedef struct track_row {
    uint64_t number;         /* from 1, within the file */
    picoseconds first, last; /* of its spans */
    bool has_spans, is_open;
} track_row;

typedef struct track {
    tg_string key;
    char *name;     /* as the inside of a JSON string */
    char *counter;  /* the name of its counter, once it has one */
    bool was_named; /* by a record */
    const struct track *parent;
    ARRAY(track_row) rows;
} track;

typedef struct span {
    tg_string key;
    track *track; /* NULL if the span is not to be shown */
    size_t row;
    picoseconds start;
    tg_buffer text;             /* its event's name and arguments */
    struct span *outer;         /* an open span with the same key */
    struct span *older, *newer; /* among all that are open */
} span;

typedef struct track_set {
    ARRAY(track *) tracks; /* in order of appearance */
    uint64_t row_count;
    uint64_t crowded; /* spans that found no free row */
    size_t renamed_counters;
    span *oldest, *newest;
    void **tracks_by_key, **spans_by_key, **counter_names;
} track_set;

void tracks_init(track_set *self);
/* A new track has no name. */
track *tracks_get(track_set *self, tg_string key);
/* The number of the row for instants. */
uint64_t tracks_first_row(track_set *self, track *owner);
/* The number of a row that is free from `start` to `end`. */
uint64_t tracks_place(track_set *self, track *owner, picoseconds start, picoseconds end);
/* The track's name, after its parent's unless it begins with an ancestor's. The caller frees it. */
char *track_title(const track *self);
/* The track's title, made unlike that of any other counter. */
const char *tracks_counter_name(track_set *self, track *owner);

span *tracks_open_span(track_set *self, tg_string key, track *owner, picoseconds start);
/* The latest open span with this key, or NULL. The caller deletes it. */
span *tracks_close_span(track_set *self, tg_string key, picoseconds end);
void span_free(span *self);

void tracks_drop(track_set *self);

#endif
