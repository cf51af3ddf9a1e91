/* What `stats` adds up: stats.c counts, and table.c prints. */
#ifndef TRACEGRAM_TOOLS_TALLY_H
#define TRACEGRAM_TOOLS_TALLY_H

#include "tools/filter/selection.h"
#include "tools/filter/timeline.h"

/* Of durations, times or an integer field. All zeros is empty. */
typedef struct integer_summary {
    uint64_t count;
    wide_int total, min, max;
} integer_summary;

typedef struct real_summary {
    uint64_t count;
    double total, min, max;
} real_summary;

/* A field of --fields. Its type says which summary is used. */
typedef struct field_summary {
    integer_summary integers;
    real_summary reals;
} field_summary;

/* Of one record type. */
typedef struct tally {
    uint64_t count, bytes;
    integer_summary durations;
} tally;

/* The arrays are indexed by a record's kind. */
typedef struct format_stats {
    const tg_format *format;
    record_roles *roles;
    bool has_clock;
    field_list *fields; /* the numbers of --fields; NULL without it */
    field_summary **summaries;

    uint64_t files;
    tally *tallies;
    integer_summary times;
} format_stats;

void print_table(const format_stats *self, tg_buffer *out);
void print_jsonl(const format_stats *self, tg_buffer *out);

#endif
