/* A query applied to the tree. Each node is marked once, from its parent's marks, with what is
 * printed, what is in a key and which conditions hold from it to the root. So none of these makes a
 * snapshot walk a path. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_VIEW_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_VIEW_H

#include "entries.h"
#include "query.h"
#include "tools/lib/table/table.h"

#include <stdatomic.h>

/* The name that is printed for one attribute or for several. */
typedef struct cali_label {
    tg_string text;
    char *key;             /* `text` as UTF-8, and unlike that of any other label */
    uint32_t index;        /* among the view's labels */
    atomic_bool was_shown; /* in some row, so that it has its column */
} cali_label;

/* Which values of an attribute a summary takes: a row's own, also those at a path's leaf, or the
 * squares of the latter. */
typedef enum cali_reading { CALI_OWN, CALI_OWN_OR_LEAF, CALI_SQUARES, CALI_READINGS } cali_reading;

/* All that is known of one name, be it an attribute's or a label's. It never moves. */
typedef struct cali_name {
    tg_string text;
    /* As in cali-query, a name in a query means the first attribute that has it. */
    _Atomic(const cali_attribute *) attribute;
    bool is_used; /* in that sense */
    bool was_missed;
    uint64_t conditions;
    bool is_key, is_aggregated, is_sampled;
    uint32_t summaries[CALI_READINGS]; /* their places in a group, from 1 */

    bool is_selected;
    const char *alias, *unit;
    cali_label *label;
    size_t keys; /* how many labels have wanted it as their key */
} cali_name;

typedef struct cali_view {
    const cali_query *query;
    cali_tree *tree;
    schema *table; /* that its rows belong to. It has no types, as each row is a cali_row */
    bool is_typed, has_selection;
    bool is_quiet;     /* about new attributes, of which their own partition has warned */
    uint64_t required; /* the conditions that a value must meet; none may meet the others */
    any_value operands[CALI_MOST_CONDITIONS];
    size_t marked; /* nodes so far */
    KEYED_ARRAY(cali_name *) names;
    ARRAY(cali_label *) labels; /* those of a selection come first, in its order */
    cali_attribute path;        /* stands for the nested ones, if it has a label */
} cali_view;

/* The query must outlive the view. Only typed rows have a column for `SELECT path`. */
void cali_view_init(cali_view *self, const cali_query *query, cali_tree *tree, bool is_typed);

/* These are for worker 0. Say what is wanted of a name before marking. */

/* `text` must outlive the view. */
cali_name *cali_view_use(cali_view *self, const char *text);
/* At the end: the name's attribute, or else NULL and a warning. */
const cali_attribute *cali_view_require(cali_view *self, const char *text);
/* Marks the nodes that are new. `file` and `line` are for warnings. */
void cali_view_mark(cali_view *self, const char *file, uint64_t line);
/* The name's attribute, which is made if there is none. */
const cali_attribute *cali_view_define(cali_view *self, const cali_name *name, const tg_type *type,
                                       unsigned flags);

typedef ARRAY(const cali_attribute *) cali_attributes;

/* The first attribute of each name, in the order of the names. */
cali_attributes cali_attributes_by_name(const cali_tree *tree);
/* The one that a query means by this one's name. */
const cali_attribute *cali_view_first(cali_view *self, const cali_attribute *attribute);
/* What AS calls the name, or else the name. */
tg_string cali_view_title(cali_view *self, tg_string name);

/* The rest only reads, and serves any thread. */

/* Whether the row meets the conditions with these bits. */
bool cali_view_passes(const cali_view *self, uint64_t conditions, const cali_entries *row);

typedef ARRAY(cali_pair) cali_pairs;

/* Appends the entry's printed pairs: the newest attribute first, and its values from the root on.
 */
void cali_append_printed_pairs(cali_pairs *out, const cali_entry *entry);

#endif
