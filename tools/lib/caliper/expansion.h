/* What Caliper's streams mean: one run of `expand`, with files in and rows out. tree.h has the
 * context tree, query.h has CalQL, and check.h the rules that need the tree. */
#ifndef TRACEGRAM_TOOLS_EXPAND_EXPANSION_H
#define TRACEGRAM_TOOLS_EXPAND_EXPANSION_H

#include "render.h"
#include "tools/lib/export/arrow_batch.h"
#include "tools/lib/export/output.h"
#include "tools/lib/input/input.h"

typedef enum cali_layout { CALI_AS_TEXT, CALI_AS_JSONL, CALI_AS_CSV } cali_layout;

typedef struct cali_expansion cali_expansion;

/* With `lists_globals` the one row is that of the `Globals` records, and the query must have no
 * conditions. The query and the output must outlive the expansion. Without an output, the rows go
 * to `receiver`. */
cali_expansion *cali_expansion_new(const cali_query *wanted, cali_layout layout, bool lists_globals,
                                   output *out, arrow_receiver receiver);
/* `threads` is what the input was opened with. The rows are the same for any number. */
void cali_expansion_read(cali_expansion *self, input *in, unsigned threads);
/* Writes what is left. */
void cali_expansion_finish(cali_expansion *self);

#endif
