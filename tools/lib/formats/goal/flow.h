/* A maximum flow along unlimited arcs, from nodes with a surplus to nodes with a lack. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_FLOW_H
#define TRACEGRAM_LIB_FORMATS_GOAL_FLOW_H

#include "tools/lib/job/arrays.h"

typedef struct flow_arc {
    uint32_t from, to;
} flow_arc;

/* `balances` has each node's surplus, or less than 0 its lack, and receives what is left of it. */
void maximise_flow(int64_t *balances, size_t node_count, const flow_arc *arcs, size_t arc_count);

#endif
