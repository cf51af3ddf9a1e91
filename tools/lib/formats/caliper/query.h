/* What is wanted of the snapshots: a CalQL query, or the flags that stand for parts of one. Its
 * stages are, in this order, LET, WHERE, the aggregates with GROUP BY, ORDER BY, and FORMAT. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_QUERY_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_QUERY_H

#include "functions.h"

/* Each has a bit in a word. */
enum { CALI_MOST_CONDITIONS = 64 };

typedef ARRAY(const char *) cali_words;

typedef enum cali_comparison { CALI_EXISTS, CALI_EQUAL, CALI_LESS, CALI_GREATER } cali_comparison;

typedef struct cali_condition {
    const char *name;
    bool negated;
    cali_comparison comparison;
    const char *value; /* NULL for CALI_EXISTS */
} cali_condition;

typedef struct cali_call {
    const cali_function *function;
    cali_words arguments;
    double scale;       /* its last argument, if that is a number; or 1 */
    const char *result; /* the attribute's name */
    uint64_t condition; /* the bit of a LET's IF, or 0 */
} cali_call;

/* The arguments that name attributes. */
static inline size_t cali_operand_count(const cali_call *call) {
    return call->function->scale_place ? call->function->scale_place - 1 : call->arguments.count;
}

/* What AS and UNIT say. Either may be NULL. */
typedef struct cali_alias {
    const char *name, *label, *unit;
} cali_alias;

typedef struct cali_order {
    const char *name;
    bool descends;
} cali_order;

typedef struct cali_option {
    const char *name, *value;
} cali_option;

/* All zeros prints everything. */
typedef struct cali_query {
    ARRAY(cali_call) lets;

    ARRAY(cali_condition) conditions;
    uint64_t filter;    /* the bits of those that choose rows */
    bool ignores_where; /* set it before parsing, if a flag replaces that clause */

    ARRAY(cali_call) aggregates;
    bool has_keys; /* without, the key is all of a row's paths */
    cali_words keys;
    bool groups_by_path;

    bool has_selection; /* `selected` counts; the last item of SELECT was not a `*` */
    bool selects_all;   /* it was */
    bool has_star;      /* any item was */
    cali_words selected;
    size_t path_place; /* where `path` stood among those, from 1; or 0 */
    ARRAY(cali_alias) aliases;

    ARRAY(cali_order) orders;
    const cali_function *format; /* NULL if none is named */
    ARRAY(cali_option) options;
    bool adds_globals;
} cali_query;

/* The texts of cali-query's flags, or NULL. */
typedef struct cali_flags {
    const char *query, *query_file, *filter, *attributes, *aggregates, *keys, *order;
    const char *format; /* the name of one, which replaces the query's */
    const char *pattern, *title, *path_attributes;
} cali_flags;

/* These fail the job, with a caret, if a text is wrong. */
void cali_query_read(cali_query *self, const cali_flags *given);
/* Adds the clauses of a text, or with `is_list` the aggregates. `name` is for messages. */
void cali_query_parse(cali_query *self, tg_string text, const char *name, bool is_list);

/* Whether a name stands for all nested attributes. */
bool cali_means_path(const char *name);
/* The items of "a,b". NULL has none. */
cali_words cali_split(const char *list);
/* The value of a format's option, or NULL. */
const char *cali_query_option(const cali_query *self, const char *name);

#endif
