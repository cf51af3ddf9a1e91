/* CalQL's three kinds of functions. Each table ends with a row that has no name. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_FUNCTIONS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_FUNCTIONS_H

#include "tree.h"

typedef enum cali_operation {
    CALI_FIRST,
    CALI_LEAF,
    CALI_TRUNCATE,
    /* These three are both operators and aggregates. */
    CALI_SUM,
    CALI_SCALE,
    CALI_RATIO,

    CALI_COUNT,
    CALI_SCALED_COUNT,
    CALI_MIN,
    CALI_MAX,
    CALI_ANY,
    CALI_AVERAGE,
    CALI_VARIANCE,
    CALI_PERCENT,

    CALI_EXPAND,
    CALI_STREAM,
    CALI_JSON,
    CALI_JSON_SPLIT,
    CALI_PATTERN,
    CALI_TABLE,
    CALI_TREE
} cali_operation;

/* An aggregate writes its state beside its result, and reads it too. So a query can go on from the
 * output of another. The attribute's name is the prefix and an argument. */
typedef struct cali_state {
    const char *prefix;
    unsigned flags;
    const tg_type *type; /* if NULL, the argument's */
    unsigned argument;
} cali_state;

enum { CALI_MOST_STATES = 4 };

typedef struct cali_function {
    const char *name;
    cali_operation operation;
    unsigned fewest, most; /* arguments */
    unsigned scale_place;  /* of the one that is a number, from 1; or 0 */
    const char *prefix;    /* of an aggregate's result */
    cali_state states[CALI_MOST_STATES];
    bool is_inclusive;
    const char *const *options; /* of a format, in the order of its arguments */
} cali_function;

extern const cali_function cali_operators[], cali_aggregates[], cali_formats[];

/* In any case. NULL if there is none. */
const cali_function *cali_function_named(const cali_function *table, const char *name);

#endif
