/* The `Globals` records of all files, merged into one snapshot by cali-query's rules. */
#ifndef TRACEGRAM_TOOLS_EXPAND_GLOBALS_H
#define TRACEGRAM_TOOLS_EXPAND_GLOBALS_H

#include "tree.h"

typedef struct cali_globals {
    cali_tree *tree;
    cali_entries entries;
    size_t first_path; /* no entry before this one is a path */
    tg_id_map places;  /* from a node, or an attribute, to the first entry for it, plus 1 */
    tg_id_map visited; /* the nodes whose pairs are in `values` */
    tg_id_map values;  /* the pairs on the entries' paths, each as a root node */
} cali_globals;

void cali_globals_init(cali_globals *self, cali_tree *tree);

void cali_globals_add_ref(cali_globals *self, const cali_node *node);
/* A string is copied. */
void cali_globals_add_pair(cali_globals *self, cali_pair pair);

#endif
