/* Caliper's context tree, merged over any number of files: nodes with the same parent, attribute
 * and value are one. Nodes and attributes never move, so other threads may follow pointers to them
 * while the tree grows. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_TREE_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_TREE_H

#include "value.h"

enum {
    CALI_AS_VALUE = 1,
    CALI_NO_MERGE = 2,
    CALI_SKIP_EVENTS = 64,
    CALI_HIDDEN = 128,
    CALI_NESTED = 256,
    CALI_GLOBAL = 512,
    CALI_AGGREGATABLE = 2048
};
/* The built-in nodes are the tree's first, and their indices are their ids. */
enum { CALI_NAME_ID = 8, CALI_TYPE_ID, CALI_FLAGS_ID, CALI_BUILT_IN_IDS = 12 };
/* Two attributes that every tree has, though no file may rely on their ids. */
enum { CALI_ALIAS_ID = 13, CALI_UNIT_ID };

typedef struct cali_attribute {
    tg_string name;
    const tg_type *type;
    unsigned flags;
    uint64_t age; /* larger is newer */
    const struct cali_node *node;
    /* The rest is the view's. */
    struct cali_label *label;        /* NULL if it is not printed */
    const struct cali_name *meaning; /* what the query wants of it */
    bool is_key;                     /* wherever it stands, and not only on a path */
    bool has_warning;
} cali_attribute;

typedef struct cali_pair {
    const cali_attribute *attribute;
    any_value value;
} cali_pair;

typedef struct cali_node {
    const struct cali_node *parent; /* NULL at a root */
    cali_pair pair;
    cali_attribute *defines; /* NULL unless the node is an attribute */
    /* What an attribute at or below this node has. */
    const tg_type *type;
    unsigned flags;
    size_t id; /* its index in the tree */
    /* The rest is the view's. */
    const struct cali_node *printed; /* the nearest printed node from here to the root */
    const struct cali_node *key;     /* likewise, that belongs in a group's key */
    uint64_t met;                    /* the conditions that a node from here to the root meets */
} cali_node;

typedef struct cali_tree {
    ARRAY(cali_node *) nodes; /* each after its parent and its attribute */
    tg_id_map by_content;     /* from a hash to an index, plus 1 */
    uint64_t clock;           /* the next age */
    arena memory;
} cali_tree;

void cali_tree_init(cali_tree *self);
void cali_tree_free(cali_tree *self);

/* Returns the node, which is added if it is new. A string is copied. */
const cali_node *cali_tree_merge(cali_tree *self, const cali_node *parent, cali_pair pair,
                                 uint64_t age);
/* The same for a node that no file defines. */
const cali_node *cali_tree_child(cali_tree *self, const cali_node *parent, cali_pair pair);
/* `alias` and `unit` may be NULL. */
const cali_attribute *cali_tree_add_attribute(cali_tree *self, const char *name,
                                              const tg_type *type, unsigned flags,
                                              const char *alias, const char *unit);
/* Makes a string last as long as the tree. */
void cali_tree_keep(cali_tree *self, any_value *value);

/* Caliper takes a reference to an attribute's own node for one value of that attribute, its name,
 * and not for a path. */
static inline cali_pair cali_leaf_pair(const cali_node *node) {
    return (cali_pair){node->defines ? node->defines : node->pair.attribute, node->pair.value};
}

#endif
