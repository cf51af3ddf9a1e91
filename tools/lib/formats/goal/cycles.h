/* The dependencies of one block, and their cycles.
 *
 * Labels that count upwards, as generators write them, are found by their order and need no table.
 * One that is not defined yet is noted down, and looked up again at the block's end. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_CYCLES_H
#define TRACEGRAM_LIB_FORMATS_GOAL_CYCLES_H

#include "runtime/base/id_pages.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/job/job.h"

/* Lines are counted from the start of their block. Each has at most one label or edge. */
enum { BLOCK_LINE_BITS = 29, LAST_BLOCK_LINE = (1 << BLOCK_LINE_BITS) - 1 };

#define DEFERRED_LABEL (1U << 31)

typedef struct dependency_edge {
    uint32_t label, on; /* indices of `labels`, or with DEFERRED_LABEL of `deferred` */
    unsigned needs_only_start : 1;
    unsigned line : BLOCK_LINE_BITS;
} dependency_edge;

typedef struct dependency_graph {
    tg_id_map names;
    ARRAY(uint64_t) labels, deferred; /* ids of names */
    ARRAY(uint32_t) operations; /* for each label that is defined, its index in the schedule */
    ARRAY(dependency_edge) edges;
    uint64_t highest_label; /* UINT64_MAX once they need `numbers` */
    tg_id_pages numbers;    /* from an id to its index, plus 1 */
    size_t finger;          /* where the last search of `labels` ended */
    bool has_duplicate;
} dependency_graph;

void dependency_graph_init(dependency_graph *self);
void dependency_graph_free(dependency_graph *self);
void dependency_graph_clear(dependency_graph *self);
/* Looks up the deferred labels, and adds to `labels` those that are not defined. Returns false if
 * one is defined twice: the grammar reports that, and the edges are moot. */
bool dependency_graph_resolve(dependency_graph *self);
/* Returns whether the resolved graph has cycles, and reports them unless `rule` is NULL. */
bool find_cycles(const dependency_graph *self, const char *file, uint64_t block_line,
                 const tg_rule *rule);

/* Returns what an edge holds for the label. */
uint32_t seek_label(dependency_graph *self, uint64_t id);

/* Enters the last label in `numbers`. Returns false if it is there already. */
bool number_label(dependency_graph *self);

/* Returns false if it was defined before. */
TG_INLINE bool add_label(dependency_graph *self, uint64_t id, uint32_t operation) {
    ARRAY_PUSH(self->labels, id);
    ARRAY_PUSH(self->operations, operation);
    if (TG_UNLIKELY(id <= self->highest_label)) return number_label(self);
    self->highest_label = id;
    return true;
}

#endif
