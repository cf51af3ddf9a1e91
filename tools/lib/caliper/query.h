/* What to print of which snapshots, from CalQL and from cali-query's older flags. */
#ifndef TRACEGRAM_TOOLS_EXPAND_QUERY_H
#define TRACEGRAM_TOOLS_EXPAND_QUERY_H

#include "tools/lib/context/job.h"

/* Each has a bit in a word. */
enum { CALI_MOST_CONDITIONS = 64 };

typedef enum cali_comparison { CALI_EXISTS, CALI_EQUAL, CALI_LESS, CALI_GREATER } cali_comparison;

typedef struct cali_condition {
    const char *name;
    bool negated;
    cali_comparison comparison;
    const char *value; /* NULL for CALI_EXISTS */
} cali_condition;

typedef struct cali_alias {
    const char *name, *label;
} cali_alias;

/* All zeros prints everything. */
typedef struct cali_query {
    bool has_selection; /* `selected` counts; the last item of SELECT was not a `*` */
    ARRAY(const char *) selected;
    ARRAY(cali_alias) aliases;
    ARRAY(cali_condition) conditions;

    /* Set by a call that returns false. It points into the text that was given. */
    tg_diagnostic error;
    char message[256];
} cali_query;

/* Adds the clauses of a CalQL text. `name` is for the error. */
bool cali_query_parse(cali_query *self, tg_string text, const char *name);
/* Replaces the conditions with those of --select: "a,-b,c=x,-d=y". */
bool cali_query_set_filter(cali_query *self, const char *text);
/* Adds the names of --print-attributes: "a,b". */
void cali_query_add_selection(cali_query *self, const char *text);

/* ---- For the parser ---- */

/* Sets the error at the byte `at` of `text`, and returns false. `hint` may be NULL. */
TG_PRINTF(5, 6)
bool cali_query_refuse(cali_query *self, tg_string text, const char *at, const char *hint,
                       const char *format, ...);
bool cali_query_add_condition(cali_query *self, cali_condition condition, tg_string text,
                              const char *at);

#endif
