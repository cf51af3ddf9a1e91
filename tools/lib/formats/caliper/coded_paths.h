/* A path's values by label, in the types that writers know. They are coded once for its node, and
 * typed rows point at them. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_CODED_PATHS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_CODED_PATHS_H

#include "operators.h"

/* Values of one label that lie side by side. */
typedef struct cali_value_run {
    cali_label *label;
    const any_value *values;
    size_t count, text_size;
    size_t joined; /* further values that the one stands for. They count towards the limit */
    const cali_entry *own; /* NULL if they are a path's */
    size_t next;           /* in a row, the index of the label's next run, or 0 */
} cali_value_run;

typedef struct cali_coded_path {
    size_t count;
    cali_value_run runs[]; /* and then their values */
} cali_coded_path;

/* The start of a worker's state for typed rows. */
typedef struct cali_coder {
    op_state state;
    cali_view *view;
    bool joins_paths;
    tg_id_map paths; /* from a node's address, plus 1 for its regions, to that of a coded path */
    arena memory;
    size_t used;
    /* Room to work in. */
    cali_pairs pairs;
    cali_entries regions;
    tg_buffer text;
} cali_coder;

/* The printed values from `node` to the root, or its regions as those of the label `path`. `node`
 * may be NULL. */
const cali_coded_path *cali_code_path(cali_coder *self, const cali_node *node, bool is_regions);

/* Memory that lasts as long as the paths. */
static inline void *cali_coder_allocate(cali_coder *self, size_t size) {
    self->used += size;
    return arena_allocate(&self->memory, size);
}

/* Paths can add up to the square of the tree, so they are then forgotten between two batches. */
static inline bool cali_coder_is_full(const cali_coder *self) {
    return self->used > 6 << 20;
}

TG_INLINE size_t cali_text_size(const any_value *value) {
    return value->type == CALI_STRING ? value->as.string.size : 0;
}

#endif
