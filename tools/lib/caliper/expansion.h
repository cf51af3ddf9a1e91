/* What Caliper's streams mean: one run of `expand`, with files in and rows out. tree.h has the
 * context tree, query.h has CalQL, render.h the way of a row through a query, and check.h the rules
 * that need the tree. */
#ifndef TRACEGRAM_TOOLS_EXPAND_EXPANSION_H
#define TRACEGRAM_TOOLS_EXPAND_EXPANSION_H

#include "render.h"
#include "tools/lib/export/arrow_batch.h"
#include "tools/lib/export/output.h"
#include "tools/lib/input/input.h"

/* Text is in the query's format. The others are typed rows. */
typedef enum cali_layout { CALI_AS_TEXT, CALI_AS_JSONL, CALI_AS_CSV, CALI_AS_ARROW } cali_layout;

/* What the rows are. The globals are one row, to which only SELECT and FORMAT apply. */
typedef enum cali_subject { CALI_SNAPSHOTS, CALI_GLOBALS, CALI_ATTRIBUTES } cali_subject;

typedef struct cali_target {
    cali_layout layout;
    output *out;
    arrow_receiver receiver; /* in place of that, for Arrow */
} cali_target;

typedef struct cali_expansion cali_expansion;

/* The query and the output must outlive the expansion. */
cali_expansion *cali_expansion_new(cali_query *wanted, cali_subject subject, cali_target target);
/* `threads` is what the input was opened with. The rows are the same for any number. */
void cali_expansion_read(cali_expansion *self, input *in, unsigned threads);
/* Writes what is left. */
void cali_expansion_finish(cali_expansion *self);

#endif
