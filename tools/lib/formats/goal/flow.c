/* Dinic's algorithm, without recursion. A phase takes paths to every lack that it reaches, not only
 * to the nearest, so that independent parts of the graph do not each need a phase. */
#include "flow.h"

/* Edge 2i runs along arc i, and edge 2i + 1 against it. */
typedef struct network {
    int64_t *balances;
    size_t node_count;
    const flow_arc *arcs;
    int64_t *carried;   /* by arc */
    size_t *first_edge; /* by node, and one more: into `edges` */
    size_t *edges;
    size_t *next_edge; /* by node: the first that this phase has not ruled out */
    uint32_t *levels;  /* by node; 0 if this phase does not reach it */
    ARRAY(uint32_t) sources, reached;
    ARRAY(size_t) path;
} network;

static uint32_t head_of(const network *self, size_t edge) {
    return edge % 2 ? self->arcs[edge / 2].from : self->arcs[edge / 2].to;
}

static int64_t room_on(const network *self, size_t edge) {
    return edge % 2 ? self->carried[edge / 2] : INT64_MAX;
}

static void index_edges(network *self, size_t edge_count) {
    for (size_t edge = 0; edge < edge_count; edge++) self->first_edge[head_of(self, edge ^ 1)]++;
    for (size_t i = 0; i < self->node_count; i++) self->first_edge[i + 1] += self->first_edge[i];
    for (size_t edge = edge_count; edge--;)
        self->edges[--self->first_edge[head_of(self, edge ^ 1)]] = edge;
}

static void reach(network *self, uint32_t node, uint32_t level) {
    self->levels[node] = level;
    self->next_edge[node] = self->first_edge[node];
    ARRAY_PUSH(self->reached, node);
}

/* Returns whether some lack can be reached. */
static bool assign_levels(network *self) {
    while (self->reached.count) self->levels[self->reached.items[--self->reached.count]] = 0;
    size_t kept = 0;
    ARRAY_EACH(const uint32_t, source, self->sources) {
        if (self->balances[*source] <= 0) continue;
        self->sources.items[kept++] = *source;
        reach(self, *source, 1);
    }
    self->sources.count = kept;
    bool finds_lack = false;
    for (size_t i = 0; i < self->reached.count; i++) {
        uint32_t node = self->reached.items[i];
        finds_lack |= self->balances[node] < 0;
        for (size_t at = self->first_edge[node]; at < self->first_edge[node + 1]; at++) {
            uint32_t head = head_of(self, self->edges[at]);
            if (!self->levels[head] && room_on(self, self->edges[at]))
                reach(self, head, self->levels[node] + 1);
        }
    }
    return finds_lack;
}

/* Sends what the path can take, and cuts it back to before its first full edge. */
static void augment(network *self, uint32_t source, uint32_t sink) {
    int64_t amount = MIN(self->balances[source], -self->balances[sink]);
    ARRAY_EACH(const size_t, edge, self->path) amount = MIN(amount, room_on(self, *edge));
    self->balances[source] -= amount;
    self->balances[sink] += amount;
    for (size_t i = self->path.count; i--;) {
        size_t edge = self->path.items[i];
        self->carried[edge / 2] += edge % 2 ? -amount : amount;
        if (!room_on(self, edge)) self->path.count = i;
    }
}

static void drain(network *self, uint32_t source) {
    self->path.count = 0;
    while (self->balances[source]) {
        uint32_t node =
            self->path.count ? head_of(self, self->path.items[self->path.count - 1]) : source;
        if (self->balances[node] < 0) {
            augment(self, source, node);
        } else if (self->next_edge[node] < self->first_edge[node + 1]) {
            size_t edge = self->edges[self->next_edge[node]];
            if (room_on(self, edge) &&
                self->levels[head_of(self, edge)] == self->levels[node] + 1) {
                ARRAY_PUSH(self->path, edge);
            } else {
                self->next_edge[node]++;
            }
        } else if (self->path.count) {
            self->levels[node] = 0; /* a dead end */
            self->path.count--;
        } else {
            return;
        }
    }
}

void maximise_flow(int64_t *balances, size_t node_count, const flow_arc *arcs, size_t arc_count) {
    network self = {balances,
                    node_count,
                    arcs,
                    .carried = allocate(arc_count, sizeof *self.carried),
                    .first_edge = allocate(node_count + 1, sizeof *self.first_edge),
                    .edges = allocate(2 * arc_count, sizeof *self.edges),
                    .next_edge = allocate(node_count, sizeof *self.next_edge),
                    .levels = allocate(node_count, sizeof *self.levels)};
    index_edges(&self, 2 * arc_count);
    for (uint32_t node = 0; node < node_count; node++) {
        if (balances[node] > 0 && self.first_edge[node] < self.first_edge[node + 1])
            ARRAY_PUSH(self.sources, node);
    }
    while (assign_levels(&self)) {
        for (size_t i = 0; i < self.sources.count; i++) drain(&self, self.sources.items[i]);
    }
    release(self.carried);
    release(self.first_edge);
    release(self.edges);
    release(self.next_edge);
    release(self.levels);
    release(self.sources.items);
    release(self.reached.items);
    release(self.path.items);
}
