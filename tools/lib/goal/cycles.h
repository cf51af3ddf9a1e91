/* The dependencies of one block, and their cycles.
 *
 * While every dependency is of the operation defined last on another one, they all point backwards
 * and there can be no cycle. Such a block is only noted down, and its labels need not be looked
 * up. */
#ifndef TRACEGRAM_TOOLS_GOAL_CHECK_CYCLES_H
#define TRACEGRAM_TOOLS_GOAL_CHECK_CYCLES_H

#include "runtime/base/id_map.h"
#include "tools/lib/context/job.h"

typedef struct dependency_edge {
    uint64_t label, on; /* ids of names, until numbering makes them indices of `labels` */
    uint64_t needs_only_start : 1;
    uint64_t line : 63;
} dependency_edge;

typedef struct dependency_graph {
    tg_id_map names;
    ARRAY(uint64_t) labels;
    ARRAY(dependency_edge) edges;
    uint64_t last_label;
    bool may_have_cycle;
} dependency_graph;

void dependency_graph_init(dependency_graph *self);
void dependency_graph_free(dependency_graph *self);
void dependency_graph_clear(dependency_graph *self);
/* A label that is only referred to is added to `labels`. Returns false if one is defined twice: the
 * grammar reports that, and the edges are moot. */
bool dependency_graph_number(dependency_graph *self);
/* Returns whether the numbered graph has cycles, and reports them unless `rule` is NULL. */
bool find_cycles(const dependency_graph *self, const char *file, const tg_rule *rule);

TG_INLINE uint64_t label_id(dependency_graph *self, tg_string label) {
    return tg_id_map_name(&self->names, label);
}

/* `label` is empty if the operation has none. */
TG_INLINE void add_label(dependency_graph *self, tg_string label) {
    if (!label.size) return;
    self->last_label = label_id(self, label);
    ARRAY_PUSH(self->labels, self->last_label);
}

TG_INLINE void add_edge(dependency_graph *self, tg_string label, tg_string on,
                        bool needs_only_start, uint64_t line) {
    dependency_edge edge = {label_id(self, label), label_id(self, on), needs_only_start,
                            line & INT64_MAX};
    self->may_have_cycle |= edge.label != self->last_label || edge.on == edge.label;
    ARRAY_PUSH(self->edges, edge);
}

#endif
