/* Self time by lane, step of time and name, in bounded memory. Steps and blocks of lanes double as
 * needed, so sums that are added in any order end up the same. */
#ifndef TRACEGRAM_LIB_PROFILE_ACTIVITY_H
#define TRACEGRAM_LIB_PROFILE_ACTIVITY_H

#include "profile.h"
#include "tools/lib/spans/spans.h"

enum { OTHER_NAMES = INT32_MAX };

typedef struct activity_cell {
    tg_wide self;
    int64_t time; /* the start of its step */
    uint32_t lane /* the first of its block */, name;
} activity_cell;

/* Empty when all zeros. */
typedef struct activity {
    unsigned time_shift, lane_shift;
    int64_t first, last; /* times that have cells */
    tg_id_map blocks;    /* numbers them */
    KEYED_ARRAY(activity_cell) cells;
} activity;

/* These two take the rows of one file. Past a limit, the first does the second itself. */
void activity_add_row(activity *self, const span_row *row);
/* Leaves each step of a block its few greatest names, and adds the rest up as OTHER_NAMES. */
void activity_trim(activity *self);

/* Makes the steps and the blocks at least this large, for cells that come from such. */
void activity_coarsen(activity *self, unsigned time_shift, unsigned lane_shift);
void activity_add(activity *self, activity_cell added);
/* By block, step, the greatest first, and name. No more can be added then. */
void activity_sort(activity *self);
void activity_free(activity *self);

#endif
