#include "digest.h"

enum { MOST_STATEMENTS = 64, HIGHEST_UNIT = 254 };

typedef struct labelled_operation {
    operation operation;
    uint64_t label; /* its id; 0 for none; or with TG_LONG_NAME an index of the names */
} labelled_operation;

/* A short name is its own id, so its text, in another core's cache, need not be read. */
typedef struct label_name {
    uint64_t id; /* 0 for a long one */
    tg_string text;
} label_name;

static labelled_operation *operations_in(const goal_digest *self) {
    return (labelled_operation *)(self + 1);
}

/* One holds the number of a label of the digest, or with DEFERRED_LABEL an index of the names. */
static dependency_edge *edges_in(const goal_digest *self) {
    return (dependency_edge *)(operations_in(self) + self->operation_count);
}

/* An even number of edges keeps them aligned. */
static label_name *names_in(const goal_digest *self) {
    return (void *)(edges_in(self) + self->edge_count + self->edge_count % 2);
}

const char *end_of_digest(const goal_digest *self) {
    return (const char *)(names_in(self) + self->name_count);
}

/* ---- Making one, on any thread ---- */

typedef struct digester {
    goal_digest head;
    labelled_operation *operation; /* the next */
    dependency_edge *edge;
    label_name *names;
    uint64_t *labels;
    uint32_t label_count;
} digester;

/* Only a short name has an id without a table. Returns 0 for others. */
TG_INLINE uint64_t short_id(tg_string name) {
    return name.size - 1 < 8 && (signed char)name.data[0] > 0 ? tg_id_map_name(NULL, name) : 0;
}

TG_INLINE uint32_t add_name(digester *self, tg_string name) {
    self->names[self->head.name_count] = (label_name){short_id(name), name};
    return self->head.name_count++;
}

TG_INLINE void add_operation(digester *self, tg_string label, operation added, uint32_t line) {
    uint64_t id = short_id(label);
    if (TG_UNLIKELY(!id) && label.size) id = TG_LONG_NAME | add_name(self, label);
    if (id) self->labels[self->label_count++] = id;
    added.line = line & LAST_BLOCK_LINE;
    *self->operation++ = (labelled_operation){added, id};
}

/* txt2bin keeps the low 32 bits of a tag. */
TG_INLINE operation message(digester *self, operation_kind kind, uint32_t peer, int64_t tag,
                            bool is_large) {
    self->head.ranks_needed = MAX(self->head.ranks_needed, peer + 1);
    self->head.has_any_source |= peer == PAIRS_WITH_ANY;
    self->head.has_any_tag |= (uint32_t)tag == PAIRS_WITH_ANY;
    return (operation){peer, (uint32_t)tag, .kind = kind & 3, is_large};
}

/* It is sure to find a label only if they count upwards. */
TG_INLINE uint32_t find_label(digester *self, tg_string name) {
    uint64_t id = short_id(name);
    uint32_t index = self->label_count;
    if (index && self->labels[0] <= id) {
        while (self->labels[--index] > id) {
        }
        if (self->labels[index] == id) return index;
    }
    return DEFERRED_LABEL | add_name(self, name);
}

TG_INLINE void add_edge(digester *self, tg_string label, tg_string on, bool needs_only_start,
                        uint32_t line) {
    uint32_t waiter = find_label(self, label);
    *self->edge++ =
        (dependency_edge){waiter, find_label(self, on), needs_only_start, line & LAST_BLOCK_LINE};
}

TG_INLINE void add_statement(digester *self, const goal_record *record, uint64_t eager_limit) {
    uint32_t line = (uint32_t)(record->base.line - self->head.place.line);
    const goal_Send *send = &record->as.Send;
    const goal_Recv *recv = &record->as.Recv;
    switch (record->kind) {
    case goal_kind_Calc:
        self->head.has_high_unit |= record->as.Calc.cpu > HIGHEST_UNIT;
        add_operation(self, record->as.Calc.label, (operation){.kind = OPERATION_CALC}, line);
        break;
    case goal_kind_Send:
        self->head.has_high_unit |= MAX(send->cpu, send->nic) > HIGHEST_UNIT;
        add_operation(
            self, send->label,
            message(self, OPERATION_SEND, send->to.value, send->tag, send->size > eager_limit),
            line);
        break;
    case goal_kind_Recv:
        self->head.has_high_unit |= MAX(recv->cpu, recv->nic) > HIGHEST_UNIT;
        add_operation(self, recv->label,
                      message(self, OPERATION_RECEIVE, (uint32_t)recv->from, recv->tag,
                              recv->size > eager_limit),
                      line);
        break;
    case goal_kind_Requires:
        add_edge(self, record->as.Requires.label, record->as.Requires.on, false, line);
        break;
    default: add_edge(self, record->as.Irequires.label, record->as.Irequires.on, true, line);
    }
}

const goal_digest *digest_statements(const goal_record *records, size_t count, uint64_t eager_limit,
                                     tg_buffer *out) {
    size_t taken = 0, edges = 0;
    for (count = MIN(count, MOST_STATEMENTS); taken < count && is_statement(records[taken].kind);
         taken++)
        edges += records[taken].kind >= goal_kind_Requires;
    const tg_record *first = &records->base, *last = &records[taken - 1].base;
    goal_digest head = {*first, (uint32_t)(last->line - first->line), .count = (uint16_t)taken,
                        (uint16_t)(taken - edges), (uint16_t)edges};
    head.place.raw.size = (size_t)(last->raw.data + last->raw.size - first->raw.data);

    size_t most_per_statement = sizeof(labelled_operation) + 2 * sizeof(label_name);
    goal_digest *result = must(tg_buffer_room(out, sizeof head + taken * most_per_statement));
    *result = head;
    uint64_t labels[MOST_STATEMENTS];
    digester self = {head, operations_in(result), edges_in(result), names_in(result),
                     .labels = labels};
    for (size_t i = 0; i < taken; i++) add_statement(&self, &records[i], eager_limit);
    *result = self.head;
    out->size = (size_t)(end_of_digest(result) - out->data);
    return result;
}

/* ---- Adding it to its block, in order ---- */

static uint64_t id_of(dependency_graph *graph, const label_name *name) {
    return name->id ? name->id : tg_id_map_name(&graph->names, name->text);
}

/* Returns whether their labels are all new. */
static bool add_operations(schedule *plan, dependency_graph *graph, const goal_digest *digest,
                           uint32_t first_line) {
    plan->has_any_source |= digest->has_any_source;
    plan->has_any_tag |= digest->has_any_tag;
    size_t index = plan->operations.count;
    ARRAY_RESIZE(plan->operations, index + digest->operation_count);
    const labelled_operation *each = operations_in(digest), *end = each + digest->operation_count;
    bool are_new = true;
    for (operation *operations = plan->operations.items; each < end; each++, index++) {
        operation added = each->operation;
        added.line = (added.line + first_line) & LAST_BLOCK_LINE;
        operations[index] = added;
        uint64_t id = each->label;
        if (TG_UNLIKELY(id & TG_LONG_NAME)) id = id_of(graph, &names_in(digest)[id ^ TG_LONG_NAME]);
        if (id) are_new &= add_label(graph, id, (uint32_t)index);
    }
    return are_new;
}

/* Returns what an edge holds for the label, and clears `is_above` unless that is defined above. */
static uint32_t seek_name(const schedule *plan, dependency_graph *graph, const label_name *name,
                          uint32_t line, bool *is_above) {
    uint32_t held = seek_label(graph, id_of(graph, name));
    *is_above &= !(held & DEFERRED_LABEL) && line_of_label(plan, graph, held) < line;
    return held;
}

/* Returns whether their labels are all defined above them. */
static bool add_edges(const schedule *plan, dependency_graph *graph, const goal_digest *digest,
                      uint32_t first_line, uint32_t first_label) {
    size_t index = graph->edges.count;
    ARRAY_RESIZE(graph->edges, index + digest->edge_count);
    const dependency_edge *each = edges_in(digest), *end = each + digest->edge_count;
    const label_name *names = names_in(digest);
    bool are_above = true;
    for (dependency_edge *edges = graph->edges.items; each < end; each++) {
        uint32_t line = each->line + first_line;
        uint32_t label = each->label + first_label, on = each->on + first_label;
        if (TG_UNLIKELY(each->label & DEFERRED_LABEL))
            label = seek_name(plan, graph, &names[each->label ^ DEFERRED_LABEL], line, &are_above);
        if (TG_UNLIKELY(each->on & DEFERRED_LABEL))
            on = seek_name(plan, graph, &names[each->on ^ DEFERRED_LABEL], line, &are_above);
        edges[index++] =
            (dependency_edge){label, on, each->needs_only_start, line & LAST_BLOCK_LINE};
    }
    return are_above;
}

bool add_digest(const goal_digest *digest, uint64_t block_line, schedule *plan,
                dependency_graph *graph) {
    uint32_t first_line = (uint32_t)(digest->place.line - block_line);
    uint32_t first_label = (uint32_t)graph->labels.count;
    bool are_new = add_operations(plan, graph, digest, first_line);
    if (first_label) graph->finger = first_label - 1;
    return add_edges(plan, graph, digest, first_line, first_label) && are_new;
}
