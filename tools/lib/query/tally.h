/* What `stats` adds up: counts, sizes and durations for each record type. */
#ifndef TRACEGRAM_TOOLS_TALLY_H
#define TRACEGRAM_TOOLS_TALLY_H

#include "query.h"
#include "timeline.h"

/* Of durations, times or an integer field. All zeros is empty. */
typedef struct integer_summary {
    uint64_t count;
    tg_wide total, min, max;
} integer_summary;

typedef struct real_summary {
    uint64_t count;
    double total, min, max;
} real_summary;

/* A field of --fields. Its type says which summary is used. */
typedef struct field_summary {
    integer_summary integers;
    real_summary reals;
    unsigned decimals; /* of the integers, which for a time are shown as seconds */
} field_summary;

/* Of one record type. */
typedef struct tally {
    uint64_t count, bytes;
    integer_summary durations; /* without their `min` */
} tally;

/* How a record type tells its time. All but the last have a shortcut. */
typedef enum timing { UNTIMED, FLOAT_INSTANT, FLOAT_INTERVAL, OTHERWISE_TIMED } timing;

/* The arrays are indexed by a record's kind. */
typedef struct format_stats {
    const tg_format *format;
    record_roles *roles;
    timing *timings;
    bool has_clock;
    field_list *fields; /* the numbers of --fields; NULL without it */
    field_summary **summaries;

    uint64_t files;
    tally *tallies;
    integer_summary times;
} format_stats;

/* It prepares a format_stats for each selection. */
sink counting_sink(query *source);
/* The fields of a type that can be added up. */
field_list numbers_of(const tg_record_type *type);

#endif
