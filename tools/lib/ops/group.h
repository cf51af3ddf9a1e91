/* The table that the group operator makes of each format's records.
 *
 * Its columns are the keys, `count`, `bytes`, `share`, `total_s`, `mean_s` and `max_s`, and five
 * for each measure. Any writer takes it. The two that print a summary as well find that here. */
#ifndef TRACEGRAM_LIB_OPS_GROUP_H
#define TRACEGRAM_LIB_OPS_GROUP_H

#include "ops.h"
#include "tools/lib/table/groups.h"
#include "tools/lib/table/times.h"

/* The key that --bucket adds after those of --by. */
#define BUCKET_KEY "time"

/* A number of --fields, in whichever record types have it. */
typedef struct measure {
    const char *name;
    bool is_time;
} measure;

/* A group's first summary is of its durations, in picoseconds. The measures' come next. */
enum { FIRST_MEASURE = 1 };

/* What is known of one format. It is the `details` of its table. */
typedef struct grouping {
    schema *table;
    const char *row_name; /* what it counts: "record", or in a view a word such as "span" */
    bool is_view;         /* whose rows have no bytes */
    column_list keys;
    bool is_by_type; /* since no key was asked for; the one key is then `record` */
    bool has_fields;
    ARRAY(measure) measures;
    const tg_type *time_type; /* of a bucket, or of the time span if it has a date */

    group_table groups;
    number_summary times; /* whose least and greatest are the time span */
    uint64_t files;       /* of spans: only those that have some */
    uint64_t left_out;
    uint64_t records, bytes; /* once there are rows */
    bool has_durations;
} grouping;

typedef struct group_row {
    tg_record base;
    uint64_t count, bytes;
    double share, total_s, mean_s, max_s;
    bool has_durations;
    any_value keys[]; /* and then the figures of each measure */
} group_row;

typedef struct figures {
    any_value count, total, mean, min, max;
    bool is_present;
} figures;

/* Of the structs above, so that a writer can lay their fields out in another way. */
enum { COUNT_FIELDS = 6, FIGURE_FIELDS = 5 };
extern const tg_field count_fields[COUNT_FIELDS], figure_fields[FIGURE_FIELDS];

static inline uint32_t offset_of_figures(const grouping *self, size_t index) {
    return (uint32_t)(sizeof(group_row) + self->keys.count * sizeof(any_value) +
                      index * sizeof(figures));
}

double seconds_of(picoseconds time, uint64_t divisor);

/* ---- group_rows.c ---- */

/* Sets its `table`, once the keys and the measures are known. */
void describe_groups(grouping *self, const char *format_name);
/* Turns its groups into rows, and hands those to the operators after `maker`. */
void emit_groups(grouping *self, const op *maker);

#endif
