/* The dependencies of one block, and their cycles.
 *
 * Labels that count upwards, as generators write them, are found by their order and need no table.
 * Others are only noted down, and looked up at the block's end if anyone asks. While every
 * dependency is of the operation defined last on another one, there can be no cycle. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_CYCLES_H
#define TRACEGRAM_LIB_FORMATS_GOAL_CYCLES_H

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
    tg_id_map names;                  /* from new_id_map(); all else begins as zeros */
    ARRAY(uint64_t) labels, deferred; /* ids of names */
    ARRAY(dependency_edge) edges;
    uint64_t last_label;
    size_t finger; /* where the last search of `labels` ended */
    bool is_unordered, may_have_cycle;
} dependency_graph;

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

/* `label` is empty if the operation has none. */
TG_INLINE void add_label(dependency_graph *self, tg_string label) {
    if (!label.size) return;
    uint64_t id = tg_id_map_name(&self->names, label);
    self->is_unordered |= id <= self->last_label;
    self->finger = self->labels.count;
    ARRAY_PUSH(self->labels, self->last_label = id);
}

TG_INLINE uint32_t find_label(dependency_graph *self, uint64_t id) {
    size_t count = self->labels.count;
    if (id == self->last_label) return (uint32_t)count - 1;
    return count > 1 && id == self->labels.items[count - 2] ? (uint32_t)count - 2
                                                            : seek_label(self, id);
}

TG_INLINE void add_edge(dependency_graph *self, tg_string label, tg_string on,
                        bool needs_only_start, uint32_t line) {
    uint64_t label_id = tg_id_map_name(&self->names, label);
    uint64_t on_id = tg_id_map_name(&self->names, on);
    self->may_have_cycle |= label_id != self->last_label || on_id == label_id;
    uint32_t label_index = find_label(self, label_id), on_index = find_label(self, on_id);
    ARRAY_PUSH(self->edges,
               (dependency_edge){label_index, on_index, needs_only_start, line & LAST_BLOCK_LINE});
}

#endif
