/* The `Globals` records of all files, merged into one snapshot by cali-query's rules. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_GLOBALS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_GLOBALS_H

#include "entries.h"

typedef struct cali_globals {
    cali_tree *tree;
    cali_entries entries;
    size_t first_path;  /* no entry before this one is a path */
    tg_id_map places;   /* from a node or an attribute to where a search for it starts, plus 1 */
    tg_id_map uses;     /* from a node to their number, plus 1 */
    group_table values; /* the pairs on the entries' paths */
    group_key key;
} cali_globals;

cali_globals cali_globals_new(cali_tree *tree);
void cali_globals_free(cali_globals *self);

/* Adds the entries of a record, of which the first are `refs`. The tree may grow. */
void cali_globals_add(cali_globals *self, const cali_entries *record, size_t refs);

#endif
