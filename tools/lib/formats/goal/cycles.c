#include "cycles.h"

enum { MOST_LABELS_SHOWN = 8, LONGEST_LABEL_SHOWN = 40 };

#define FINISHED SIZE_MAX

/* Edges and depths count from 1, so that 0 is none. */
typedef struct node {
    size_t next_edge;
    size_t depth; /* on the search's path, or FINISHED */
} node;

typedef struct search {
    const dependency_graph *graph;
    const char *file;
    uint64_t block_line;
    const tg_rule *rule;
    node *nodes;
    size_t *edge_after; /* the next of the same operation */
    ARRAY(size_t) path;
    bool has_cycle;
} search;

void dependency_graph_init(dependency_graph *self) {
    *self = (dependency_graph){.names = new_id_map()};
    tg_id_pages_init(&self->numbers, &self->names.allocator);
}

void dependency_graph_free(dependency_graph *self) {
    tg_id_map_free(&self->names);
    tg_id_pages_free(&self->numbers);
    release(self->labels.items);
    release(self->deferred.items);
    release(self->operations.items);
    release(self->edges.items);
}

void dependency_graph_clear(dependency_graph *self) {
    tg_id_map_clear(&self->names);
    if (self->highest_label == UINT64_MAX) tg_id_pages_clear(&self->numbers);
    self->labels.count = self->deferred.count = self->operations.count = self->edges.count = 0;
    self->highest_label = self->finger = 0;
    self->has_duplicate = false;
}

/* ---- Labels ---- */

/* Strides away from `low`, ever wider, and then halves. Returns where `id` is, if anywhere. */
static size_t gallop(const uint64_t *ids, size_t count, uint64_t id, size_t low) {
    size_t size = 1;
    if (ids[low] > id) {
        for (; size < low && ids[low - size] > id; size *= 2) low -= size;
        size = MIN(size, low);
        low -= size;
    } else {
        for (; low + size < count && ids[low + size] <= id; size *= 2) low += size;
        size = MIN(size, count - low);
    }
    for (; size > 1; size -= size / 2) low += ids[low + size / 2] <= id ? size / 2 : 0;
    return low;
}

bool number_label(dependency_graph *self) {
    size_t last = self->labels.count - 1;
    for (size_t i = 0; self->highest_label != UINT64_MAX && i < last; i++)
        tg_id_pages_set(&self->numbers, self->labels.items[i], i + 1);
    self->highest_label = UINT64_MAX;
    if (!tg_id_pages_get(&self->numbers, self->labels.items[last]))
        return tg_id_pages_set(&self->numbers, self->labels.items[last], last + 1);
    self->has_duplicate = true;
    return false;
}

/* Returns the label's index plus 1, or 0. */
static uint32_t look_up(dependency_graph *self, uint64_t id) {
    if (self->highest_label == UINT64_MAX) return (uint32_t)tg_id_pages_get(&self->numbers, id);
    if (!self->labels.count) return 0;
    self->finger = gallop(self->labels.items, self->labels.count, id, self->finger);
    return self->labels.items[self->finger] == id ? (uint32_t)self->finger + 1 : 0;
}

uint32_t seek_label(dependency_graph *self, uint64_t id) {
    uint32_t number = look_up(self, id);
    if (number) return number - 1;
    ARRAY_PUSH(self->deferred, id);
    return DEFERRED_LABEL | (uint32_t)(self->deferred.count - 1);
}

/* An operation that only an extension knows may be part of a cycle too. */
static uint32_t resolve(dependency_graph *self, uint32_t held) {
    if (!(held & DEFERRED_LABEL)) return held;
    uint64_t id = self->deferred.items[held ^ DEFERRED_LABEL];
    uint32_t number = look_up(self, id);
    if (number) return number - 1;
    ARRAY_PUSH(self->labels, id);
    number_label(self);
    return (uint32_t)self->labels.count - 1;
}

bool dependency_graph_resolve(dependency_graph *self) {
    for (size_t i = 0; self->deferred.count && i < self->edges.count; i++) {
        dependency_edge *edge = &self->edges.items[i];
        edge->label = resolve(self, edge->label);
        edge->on = resolve(self, edge->on);
    }
    return !self->has_duplicate || !self->edges.count;
}

/* ---- Cycles ---- */

static void append_label(const search *self, tg_buffer *out, size_t index) {
    char room[8];
    tg_string name = tg_id_map_spell(&self->graph->names, self->graph->labels.items[index], room);
    tg_buffer_printf(out, "%.*s", (int)MIN(name.size, LONGEST_LABEL_SHOWN), name.data);
}

/* The edge leads from the end of the path back into it. */
static void report_cycle(const search *self, const dependency_edge *edge) {
    size_t first = self->nodes[edge->on].depth - 1, size = self->path.count - first;
    tg_buffer text = new_buffer();
    tg_buffer_printf(&text, "%s: ", self->rule->message);
    append_label(self, &text, edge->label);
    for (size_t i = 0; i < size && i < MOST_LABELS_SHOWN && job_has_room(TG_ERROR); i++) {
        tg_buffer_printf(&text, i ? ", which waits for " : " waits for ");
        append_label(self, &text, self->path.items[first + i]);
    }
    if (size > MOST_LABELS_SHOWN)
        tg_buffer_printf(&text, ", and so on through %zu operations", size);
    job_report(&(tg_diagnostic){TG_ERROR, self->file, self->block_line + edge->line,
                                .message = text.data, .rule = self->rule->name});
    tg_buffer_free(&text);
}

static void enter(search *self, size_t index) {
    ARRAY_PUSH(self->path, index);
    self->nodes[index].depth = self->path.count;
}

/* Depth first, on a stack of its own: a chain may be as long as the file. */
static void search_from(search *self, size_t root) {
    enter(self, root);
    while (self->path.count) {
        node *top = &self->nodes[self->path.items[self->path.count - 1]];
        if (!top->next_edge) {
            top->depth = FINISHED;
            self->path.count--;
            continue;
        }
        const dependency_edge *edge = &self->graph->edges.items[top->next_edge - 1];
        top->next_edge = self->edge_after[top->next_edge - 1];
        size_t depth = self->nodes[edge->on].depth;
        if (!depth) {
            enter(self, edge->on);
        } else if (depth != FINISHED) {
            self->has_cycle = true;
            if (self->rule) report_cycle(self, edge);
        }
    }
}

static bool points_backwards(const dependency_graph *self) {
    for (size_t i = 0; i < self->edges.count; i++) {
        if (self->edges.items[i].on >= self->edges.items[i].label) return false;
    }
    return true;
}

bool find_cycles(const dependency_graph *self, const char *file, uint64_t block_line,
                 const tg_rule *rule) {
    if (points_backwards(self)) return false;
    search state = {self,
                    file,
                    block_line,
                    rule,
                    allocate(self->labels.count, sizeof(node)),
                    .edge_after = allocate(self->edges.count, sizeof(size_t))};
    for (size_t i = self->edges.count; i--;) {
        node *waiter = &state.nodes[self->edges.items[i].label];
        state.edge_after[i] = waiter->next_edge;
        waiter->next_edge = i + 1;
    }
    for (size_t i = 0; i < self->labels.count; i++) {
        if (!state.nodes[i].depth) search_from(&state, i);
    }
    release(state.nodes);
    release(state.edge_after);
    release(state.path.items);
    return state.has_cycle;
}
