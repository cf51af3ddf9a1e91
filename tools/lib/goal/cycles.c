#include "cycles.h"

#include "tools/lib/context/job.h"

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
    const tg_rule *rule;
    node *nodes;
    size_t *edge_after; /* the next of the same operation */
    ARRAY(size_t) path;
} search;

void dependency_graph_init(dependency_graph *self) {
    *self = (dependency_graph){0};
    self->names = new_id_map();
}

void dependency_graph_free(dependency_graph *self) {
    tg_id_map_free(&self->names);
    release(self->labels.items);
    release(self->edges.items);
}

static void append_label(const search *self, tg_buffer *out, size_t index) {
    char room[8];
    tg_string name = tg_id_map_spell(&self->graph->names, self->graph->labels.items[index], room);
    tg_buffer_printf(out, "%.*s",
                     name.size < LONGEST_LABEL_SHOWN ? (int)name.size : LONGEST_LABEL_SHOWN,
                     name.data);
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
    job_report(&(tg_diagnostic){TG_ERROR, self->file, edge->line, .message = text.data,
                                .rule = self->rule->name});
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
        if (!depth) enter(self, edge->on);
        if (depth && depth != FINISHED) report_cycle(self, edge);
    }
}

/* Returns false if a label is defined twice: the grammar reports that, and the edges are moot. */
static bool number_labels(dependency_graph *self) {
    for (size_t i = 0; i < self->labels.count; i++) {
        uint64_t *number = id_map_put(&self->names, self->labels.items[i]);
        if (*number) return false;
        *number = i + 1;
    }
    /* An operation that only an extension knows may be part of a cycle too. */
    for (size_t i = 0; i < 2 * self->edges.count; i++) {
        uint64_t name = i % 2 ? self->edges.items[i / 2].on : self->edges.items[i / 2].label;
        uint64_t *number = id_map_put(&self->names, name);
        if (*number) continue;
        ARRAY_PUSH(self->labels, name);
        *number = self->labels.count;
    }
    return true;
}

static void find_cycles(dependency_graph *self, const char *file, const tg_rule *rule) {
    search state = {self, file, rule, allocate(self->labels.count, sizeof(node)),
                    .edge_after = allocate(self->edges.count, sizeof(size_t))};
    for (size_t i = self->edges.count; i--;) {
        dependency_edge *edge = &self->edges.items[i];
        edge->label = tg_id_map_get(&self->names, edge->label) - 1;
        edge->on = tg_id_map_get(&self->names, edge->on) - 1;
        state.edge_after[i] = state.nodes[edge->label].next_edge;
        state.nodes[edge->label].next_edge = i + 1;
    }
    for (size_t i = 0; i < self->labels.count; i++) {
        if (!state.nodes[i].depth) search_from(&state, i);
    }
    release(state.nodes);
    release(state.edge_after);
    release(state.path.items);
}

void dependency_graph_end_block(dependency_graph *self, const char *file, const tg_rule *rule) {
    if (rule && self->may_have_cycle && number_labels(self)) find_cycles(self, file, rule);
    tg_id_map_clear(&self->names);
    self->labels.count = self->edges.count = 0;
    self->last_label = 0;
    self->may_have_cycle = false;
}
