/* The names of spans, and the paths on which they occur. Each is kept once, and has a number. */
#ifndef TRACEGRAM_LIB_SPANS_CALL_TREE_H
#define TRACEGRAM_LIB_SPANS_CALL_TREE_H

#include "tools/lib/job/arrays.h"

enum { MOST_PATHS = 10000000 };

typedef struct span_name {
    tg_string text;
    uint32_t index;
} span_name;

typedef struct call_path {
    const span_name *name;
    const struct call_path *parent; /* NULL at depth 0 */
    uint32_t index, depth;          /* a parent has a lower index than its children */
} call_path;

/* Empty when all zeros. Names and paths never move. */
typedef struct call_tree {
    ARRAY(span_name *) names;
    ARRAY(call_path *) paths;
    tg_id_map by_text, by_parent;
    arena memory;
} call_tree;

const span_name *call_tree_name(call_tree *self, tg_string text);
/* Fails the job past MOST_PATHS. */
call_path *call_tree_add(call_tree *self, const call_path *parent, const span_name *name);
void call_tree_free(call_tree *self);

/* `parent` may be NULL. */
TG_INLINE const call_path *call_tree_path(call_tree *self, const call_path *parent,
                                          const span_name *name) {
    uint64_t *known =
        id_map_put(&self->by_parent, pair_key(parent ? parent->index + 1 : 0, name->index));
    if (TG_UNLIKELY(!*known)) *known = call_tree_add(self, parent, name)->index + 1;
    return self->paths.items[*known - 1];
}

#endif
