/* A profile: where the time of a run's spans went. It is plain data, in an order that does not
 * depend on threads or processes. Times are nanoseconds.
 *
 *   totals.h    the operator, which adds rows of spans up
 *   activity.h  self time by lane, step of time and name
 *   model.c     puts the totals in order, as this header has them
 *   text.c, folded.c, table.c, page.c   the outputs */
#ifndef TRACEGRAM_LIB_PROFILE_PROFILE_H
#define TRACEGRAM_LIB_PROFILE_PROFILE_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/ops/ops.h"

/* Of the spans that the filters have chosen. */
typedef struct span_sums {
    uint64_t count;
    tg_wide total, self, wait;
} span_sums;

/* What imbalance is measured over: a file if several have spans, and otherwise a track. */
typedef struct profile_lane {
    tg_string name;
    tg_wide self;
    uint64_t tracks; /* that have spans */
} profile_lane;

typedef struct profile_name {
    tg_string text;
    span_sums sums, other; /* in `total`, a span within one of its own name counts once */
    uint64_t lanes;        /* that have it */
    tg_wide most;          /* the greatest self time on one of them */
    const profile_lane *greatest;
} profile_name;

/* One path of the call tree. One that only leads to chosen spans has a count of 0. */
typedef struct profile_node {
    const profile_name *name;
    const struct profile_node *parent; /* NULL at depth 0 */
    uint32_t depth;
    span_sums sums, other;
    tg_wide within,
        other_within; /* the self time of it and all below: its width in a flame graph */
} profile_node;

/* Some neighbouring lanes; just one unless there are more than MOST_BLOCKS. */
typedef struct lane_block {
    size_t first, count;
} lane_block;

typedef struct profile_cell {
    uint32_t block, step;
    const profile_name *name; /* NULL for all names but the step's greatest few */
    tg_wide self;
} profile_cell;

enum { MOST_BLOCKS = 256, MOST_STEPS = 400 };

typedef struct profile_activity {
    int64_t start, step; /* a power of two, of which `start` is a multiple */
    size_t steps;
    ARRAY(lane_block) blocks;
    ARRAY(profile_cell) cells; /* by block, then step, then the greatest first. None is 0 */
} profile_activity;

typedef struct profile {
    const char *format_name; /* those of several formats are joined */
    const char *lane_kind;   /* "rank", "file" or "track" */
    const char *metric;      /* if the sums are no time, but billionths of this; or NULL */
    const char *source;      /* the metric that its times are of, unless they are those of spans */
    bool has_waits;
    bool lacks_counts; /* a count then only tells whether there is a span */
    bool has_other;    /* a run to compare with. Only the members named `other` are of that */

    span_sums sums, other;     /* of all names */
    int64_t start, end;        /* equal if the spans have no place in time */
    ARRAY(profile_name) names; /* by self time, or else by its change; the greatest first */
    /* With `needs_paths`: each before those below it, and siblings likewise by `within`. */
    ARRAY(profile_node) nodes;
    ARRAY(profile_lane) lanes; /* in the order of the input */
    profile_activity activity; /* empty unless the query `needs_activity` */
} profile;

/* The greatest self time of a lane, over the mean of the lanes that have the name. */
static inline double imbalance_of(const profile_name *self) {
    return self->sums.self ? (double)self->most * (double)self->lanes / (double)self->sums.self : 1;
}

/* Says for each node whether it is shown in a tree of at most `top` rows. Those are the nodes with
 * the most time, or change of it, in and below them. */
bool *choose_nodes(const profile *self, uint64_t top);

/* ---- Outputs. The caller finishes `out`. ---- */

typedef struct profile_layout {
    bool is_tree;
    uint64_t top; /* the most rows; 0 is all, but for text, where it is a screenful */
} profile_layout;

void write_profile_text(const profile *self, profile_layout layout, output *out);
void write_folded(const profile *self, output *out);
/* Hands a table to the writer, and finishes that. */
void write_profile_table(const profile *self, profile_layout layout, op *writer);

#endif
