/* What `stats` adds up: counts, sizes and durations, by record type or by keys. */
#ifndef TRACEGRAM_LIB_OPS_TALLY_H
#define TRACEGRAM_LIB_OPS_TALLY_H

#include "query.h"
#include "tools/lib/table/clock.h"
#include "tools/lib/table/groups.h"

/* The key that --bucket adds after those of --by. */
#define BUCKET_KEY "time"

/* A number of --fields, in whichever record types have it. */
typedef struct measure {
    const char *name;
    unsigned decimals; /* a time is in nanoseconds, and is shown in seconds */
} measure;

/* A group's first summary is of its durations, in picoseconds. The measures' come next. */
enum { FIRST_MEASURE = 1 };

typedef struct format_stats {
    const tg_format *format;
    const struct counter *counter;
    const selection *chosen;
    struct record_plan *plans; /* by kind */
    bool needs_clock;
    const tg_type *time_type; /* of a bucket, or of the time span if it has a date */
    ARRAY(measure) measures;

    uint64_t files, left_out;
    group_table groups;
    number_summary times;
} format_stats;

typedef struct counter {
    query *source;
    picoseconds bucket; /* or 0 */
    /* Without any, the one key is the record's type. */
    ARRAY(const char *) key_names;
} counter;

/* It prepares a format_stats for each selection. */
sink counting_sink(counter *self);
/* Brings a team's counts to its first process. */
void merge_counts(query *source);
/* The fields of a type that can be added up. */
field_list numbers_of(const tg_record_type *type);

/* ---- keys.c ---- */

/* A value is two words: a type, and its bits or else the size of a text that follows. Equal values
 * have equal words whatever their fields' types, once the key is settled. */

/* `value` is not NULL. */
void key_add_value(group_key *self, const tg_type *type, const void *value);
/* A quick way to add a text that lasts until the key is settled. */
void key_add_name(group_key *self, const char *name);
/* Sets `self` to the key, with any names spelled out. */
void key_normalise(group_key *self, const uint64_t *words, size_t size);
/* Returns the value at `*at` of a settled key, and moves past it. */
any_value key_take_value(const uint64_t **at);
/* Numbers come before texts. */
int compare_key_values(const any_value *a, const any_value *b);

/* ---- ranking.c ---- */

typedef enum figure {
    FIGURE_COUNT,
    FIGURE_TOTAL,
    FIGURE_MEAN,
    FIGURE_MIN,
    FIGURE_MAX,
    FIGURES
} figure;

extern const char *const figure_names[FIGURES];

/* Absent if there is no value. Only a mean has been divided by 10 to the `decimals`. */
tg_scalar figure_of(const number_summary *self, figure which, unsigned decimals);

enum { DURATION_FIGURES = 3 };

double seconds_of(picoseconds time, uint64_t divisor);
/* The total, the mean or the longest, in seconds. */
double duration_figure(const number_summary *durations, size_t index);

/* What --sort names. */
typedef struct sort_order {
    enum { BY_COUNT, BY_BYTES, BY_DURATION, BY_MEASURE, BY_KEY } subject;
    const char *measure;
    figure figure;
    size_t key;
    bool descends;
} sort_order;

/* `text` may be NULL. Fails the job if it names nothing. */
sort_order sort_order_of(const counter *counted, const char *text);

typedef struct ranking {
    const format_stats *stats;
    const group **rows;
    size_t count;            /* of those that are shown */
    uint64_t records, bytes; /* of all groups */
    bool has_durations;
} ranking;

ranking rank_groups(const format_stats *stats, sort_order order, uint64_t top);

#endif
