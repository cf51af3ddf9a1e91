/* A query applied to the tree. Each node is marked once, from its parent's marks, with what is
 * printed and which conditions hold from it to the root. So neither a filter nor a selection makes
 * a snapshot walk a path. */
#ifndef TRACEGRAM_TOOLS_EXPAND_VIEW_H
#define TRACEGRAM_TOOLS_EXPAND_VIEW_H

#include "query.h"
#include "tree.h"

#include <stdatomic.h>

/* The name that is printed for one attribute or for several. */
typedef struct cali_label {
    tg_string text;
    char *key;             /* `text` as UTF-8, and unlike that of any other label */
    uint32_t index;        /* among the view's labels */
    atomic_bool was_shown; /* in some row, so that it has its column */
} cali_label;

typedef struct cali_view {
    const cali_query *query;
    bool has_selection;
    /* Bits of conditions: a snapshot must meet all of the first, and none of the second. */
    uint64_t required, forbidden;
    cali_value operands[CALI_MOST_CONDITIONS];
    size_t marked; /* nodes so far */
    tg_id_map name_indices;
    ARRAY(struct cali_name) names;
    ARRAY(cali_label *) labels; /* those of a selection come first, in its order */
} cali_view;

/* The query must outlive the view. */
void cali_view_init(cali_view *self, const cali_query *query);

/* Unless the query has a selection, selects the tree's global attributes. Call it before marking.
 */
void cali_view_select_globals(cali_view *self, const cali_tree *tree);
/* Marks the nodes that are new. `file` and `line` are for warnings about the conditions. */
void cali_view_mark(cali_view *self, cali_tree *tree, const char *file, uint64_t line);

/* The rest only reads, and serves any thread. */

bool cali_view_passes(const cali_view *self, const cali_entry *entries, size_t count);

typedef ARRAY(cali_pair) cali_pairs;

/* Appends the entry's printed pairs: the newest attribute first, and its values from the root on.
 */
void cali_append_printed_pairs(cali_pairs *out, const cali_entry *entry);

#endif
