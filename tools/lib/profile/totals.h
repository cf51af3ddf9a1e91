/* The operator that adds rows of spans up. All sums are integers, so files may come in any order.
 */
#ifndef TRACEGRAM_LIB_PROFILE_TOTALS_H
#define TRACEGRAM_LIB_PROFILE_TOTALS_H

#include "activity.h"

/* How the self time of a name is spread over lanes. */
typedef struct spread {
    tg_wide most;
    uint64_t lanes;
    uint32_t greatest; /* the first lane that has `most` */
} spread;

typedef struct lane_totals {
    uint32_t number; /* the index of its file or track */
    bool is_rank;
    const char *file;
    profile_lane lane;
} lane_totals;

/* What depends on what a lane is. */
typedef struct lane_set {
    ARRAY(lane_totals) all;
    ARRAY(spread) by_name;
    activity activity;
} lane_set;

/* By the numbers of a call tree. Those past the end are zeros. */
typedef ARRAY(span_sums) sums_list;

typedef struct measured_by {
    const char *metric; /* "" for the times of spans */
    bool is_time, has_counts;
} measured_by;

typedef struct totals {
    op op;
    bool needs_paths, needs_activity, is_finished;
    column_list formats;
    bool has_waits;

    ARRAY(measured_by) measures; /* by any of the files */
    int64_t start, end;
    call_tree tree;
    sums_list by_name, by_path;
    lane_set files, tracks; /* the second means nothing once there are two files */
} totals;

/* It ends a list. Only on the first process is it finished then. */
totals *totals_new(const record_query *wanted, bool needs_paths);

/* `other` may be NULL. The totals are used up. */
profile *profile_of(totals *own, totals *other);

static inline void add_sums(span_sums *self, const span_sums *more) {
    self->count += more->count;
    self->total += more->total;
    self->self += more->self;
    self->wait += more->wait;
}

/* Points to an item of an array, which grows by items of zeros until it has that one. */
#define ITEM_AT(array, index)                                                                      \
    __extension__({                                                                                \
        size_t item_at = (index);                                                                  \
        while (TG_UNLIKELY((array).count <= item_at))                                              \
            ARRAY_PUSH(array, (__typeof__(*(array).items)){0});                                    \
        &(array).items[item_at];                                                                   \
    })

#endif
