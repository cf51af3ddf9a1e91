/* What Caliper's streams mean: one run of `expand`, with files in and rows out. tree.h has the
 * context tree, query.h has CalQL, render.h the way of a row through a query, and check.h the rules
 * that need the tree. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_EXPANSION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_EXPANSION_H

#include "globals.h"
#include "handoff.h"
#include "origin.h"
#include "render.h"
#include "tools/lib/run/input.h"
#include "tools/lib/run/output.h"

/* What the rows are. The globals are one row, to which only SELECT and FORMAT apply. */
typedef enum cali_subject { CALI_SNAPSHOTS, CALI_GLOBALS, CALI_ATTRIBUTES } cali_subject;

typedef struct cali_target {
    op *writer;  /* of typed rows; NULL for the query's own format */
    output *out; /* for that, or else the writer's */
    bool is_csv;
    bool names_files;
    read_settings *reading;
} cali_target;

typedef struct cali_expansion {
    cali_query *query;
    cali_subject subject;
    cali_target target;
    cali_tree tree;
    cali_globals globals;
    tg_buffer later_globals; /* unless it `is_first`, the records in place of that */
    cali_pipeline pipeline;

    cali_stream stream;
    cali_origin origin;
    cali_renderer *renderer;
    ARRAY(cali_renderer *) workers;
    cali_strings handed_values;
    tg_buffer rows;

    /* See speculation.h. */
    bool is_first;
    size_t inherited; /* the nodes that it began with */
} cali_expansion;

void cali_expand(const path_list *files, cali_query *wanted, cali_subject subject,
                 cali_target target);

/* ---- For speculation.c ---- */

/* Whether rows are written only at the end. */
static inline bool cali_gives_summary(const cali_expansion *self) {
    return self->subject == CALI_GLOBALS || self->pipeline.aggregation;
}

void cali_expansion_init(cali_expansion *self, cali_query *wanted, cali_subject subject,
                         cali_target target);
/* Adds a record's entries to the run's globals. The first `refs` came from its ref. */
void cali_expansion_add_globals(cali_expansion *self, const cali_entries *record, size_t refs);
/* Before the first row, if that may come before the end. It may be called again. */
void cali_expansion_begin_rows(cali_expansion *self);
/* Moves what each thread has added up into the aggregation. */
void cali_expansion_collect(cali_expansion *self);

#endif
