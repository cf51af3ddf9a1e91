/* What Caliper's streams mean: one run of `expand`, with files in and rows out. tree.h has the
 * context tree, query.h has CalQL, operators.h the way of a row through a query, and check.h the
 * rules that need the tree. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_EXPANSION_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_EXPANSION_H

#include "aggregation.h"
#include "globals.h"
#include "tools/lib/write/write.h"

/* What the rows are. The globals are one row, to which only SELECT and FORMAT apply. */
typedef enum cali_subject { CALI_SNAPSHOTS, CALI_GLOBALS, CALI_ATTRIBUTES } cali_subject;

typedef struct cali_target {
    op *writer;  /* of typed rows; NULL for the query's own format */
    output *out; /* for that */
    output_form form;
    bool names_files;
    read_settings *reading;
} cali_target;

void cali_expand(const path_list *files, cali_query *wanted, cali_subject subject,
                 cali_target target);

/* ---- For speculation.c, transfer.c and warnings.c ---- */

typedef struct cali_expansion {
    cali_query *query;
    cali_subject subject;
    cali_target target;
    cali_tree tree;
    cali_view view;
    cali_globals globals;
    bool is_first;           /* no files come before its own */
    tg_buffer later_globals; /* unless it is, the records in place of `globals` */
    size_t inherited;        /* the nodes that it began with */

    /* The list, and some of its operators or NULL. `writing` is all after the aggregation. */
    op *first, *with_globals, *lets, *writing;
    cali_aggregation *aggregation;
    cali_shortcut *shortcut;

    cali_stream stream;
    partition rows; /* of all its files */
    ARRAY(cali_worker *) workers;
    /* Room to work in. */
    cali_entries entries;
    cali_strings values[BATCH_SIZE];
} cali_expansion;

/* Whether rows are written only at the end. */
static inline bool cali_gives_summary(const cali_expansion *self) {
    return self->subject == CALI_GLOBALS || self->aggregation;
}

void cali_expansion_init(cali_expansion *self, cali_query *wanted, cali_subject subject,
                         cali_target target);
/* Before the first file, and after the last. The second may be called again. */
void cali_begin_reading(void *context, bool is_first);
void cali_end_reading(cali_expansion *self);
/* Marks nodes that come from another partition, which has warned of them. */
void cali_mark_quietly(cali_expansion *self);

/* As in a `pass`. The result is the attributes, and for a summary all nodes, globals and groups. */
extern const speculation cali_speculation;
void cali_pack_result(void *context, tg_buffer *out);
void cali_merge_result(void *context, tg_string in);
/* Adds the `entries` of a record to the run's globals. The first `refs` came from its ref. */
void cali_add_run_globals(cali_expansion *self, size_t refs);

/* In the order of their making. With `only_attributes`, those and the nodes that describe them. */
void cali_pack_nodes(const cali_tree *tree, bool only_attributes, tg_buffer *out);
/* Returns the tree's node for each of their ids, for the caller to release. None is marked. */
const cali_node **cali_merge_nodes(cali_tree *tree, tg_string packed);

/* Once the view has marked the attributes of all streams. */
void cali_warn_of_query(cali_expansion *self);

#endif
