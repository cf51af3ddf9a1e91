#include "aggregation.h"

/* ---- Which summaries a group needs ---- */

static void want(cali_aggregation *self, cali_name *name, cali_reading reading) {
    name->is_aggregated = true;
    if (!name->summaries[reading]) name->summaries[reading] = (uint32_t)++self->width;
}

static cali_aggregate plan(cali_aggregation *self, const cali_call *call) {
    const cali_function *function = call->function;
    cali_operation operation = function->operation;
    bool counts = operation == CALI_COUNT || operation == CALI_SCALED_COUNT;
    cali_reading reading = counts || operation == CALI_AVERAGE || operation == CALI_VARIANCE
                               ? CALI_OWN_OR_LEAF
                               : CALI_OWN;
    cali_aggregate made = {call, .result = cali_view_use(self->base.view, call->result)};
    for (size_t i = 0; i < CALI_MOST_STATES && function->states[i].prefix; i++) {
        const cali_state *state = &function->states[i];
        const char *argument = call->arguments.count ? call->arguments.items[state->argument] : "";
        made.states[i] =
            cali_view_use(self->base.view, format_text("%s%s", state->prefix, argument));
        want(self, made.states[i], reading);
        if (counts) continue;
        cali_name *operand = made.operands[state->argument] =
            cali_view_use(self->base.view, argument);
        want(self, operand, reading);
        if (operation == CALI_VARIANCE) want(self, operand, CALI_SQUARES);
        if (operation == CALI_ANY) operand->is_sampled = made.states[i]->is_sampled = true;
    }
    return made;
}

/* ---- The groups themselves ---- */

static int by_attribute(const void *left, const void *right) {
    const cali_entry *a = *(const cali_entry *const *)left, *b = *(const cali_entry *const *)right;
    size_t id_a = a->pair.attribute->node->id, id_b = b->pair.attribute->node->id;
    return (id_a == id_b ? a < b : id_a < id_b) ? -1 : 1;
}

static void add_own_keys(cali_aggregation *self, const cali_entries *row) {
    ARRAY(const cali_entry *) own = {0};
    ARRAY_EACH(const cali_entry, entry, *row) {
        if (!entry->node && entry->pair.attribute->is_key) ARRAY_PUSH(own, entry);
    }
    ARRAY_SORT(own, by_attribute);
    for (size_t i = 0; i < own.count; i++) cali_pack_entry(&self->key, own.items[i]);
    release(own.items);
}

/* Puts the keys on the path to `leaf` under `base`. At a root, each node's result is kept, so that
 * a deep path is not walked again for each step. */
static const cali_node *graft(cali_aggregation *self, const cali_node *base, const cali_node *leaf,
                              bool is_nested) {
    cali_tree *tree = self->base.view->tree;
    const cali_node *path = base;
    for (const cali_node *node = leaf->key; node; node = node->parent ? node->parent->key : NULL) {
        uint64_t known = base ? 0 : tg_id_map_get(&self->paths[is_nested], node->id);
        if (known > 1) path = tree->nodes.items[known - 2];
        if (known) break;
        ARRAY_PUSH(self->steps, node);
    }
    while (self->steps.count) {
        const cali_node *node = self->steps.items[--self->steps.count];
        if (!!(node->pair.attribute->flags & CALI_NESTED) == is_nested)
            path = cali_tree_child(tree, path, node->pair);
        if (!base) *id_map_put(&self->paths[is_nested], node->id) = path ? path->id + 2 : 1;
    }
    return path;
}

/* Joins the keys on all paths into one path, which it adds to the key and returns; or NULL. */
static const cali_node *add_path_keys(cali_aggregation *self, const cali_entries *row,
                                      bool is_nested) {
    const cali_node *path = NULL;
    for (size_t i = row->count; i--;) {
        if (row->items[i].node) path = graft(self, path, row->items[i].node, is_nested);
    }
    if (path) cali_pack_entry(&self->key, &(cali_entry){.node = path});
    return path;
}

/* Leaves the group's key in `key`, and in `*regions` the nested path that ends it, or NULL. */
static group *group_of(cali_aggregation *self, const cali_entries *row, const cali_node **regions) {
    self->key.count = 0;
    add_own_keys(self, row);
    job_lock();
    add_path_keys(self, row, false);
    *regions = add_path_keys(self, row, true);
    cali_view_mark(self->base.view, NULL, 0);
    job_unlock();
    return groups_find(&self->groups, self->key.items, self->key.count);
}

static void link_ancestors(cali_aggregation *self, group *child, const cali_node *path) {
    for (; path && path->parent; path = path->parent) {
        if (tg_id_map_get(&self->links.numbers, child->index)) return;
        self->key.count--;
        cali_pack_entry(&self->key, &(cali_entry){.node = path->parent});
        group *parent = groups_find(&self->groups, self->key.items, self->key.count);
        child = KEYED_ITEM(self->links, child->index, (cali_link){child, parent, path->id})->parent;
    }
}

static bool feeds(const cali_entries *row, const cali_aggregate *aggregate) {
    ARRAY_EACH(const cali_entry, entry, *row) {
        const cali_name *name = entry->pair.attribute->meaning;
        if (entry->node || !entry->pair.value.type) continue;
        for (size_t i = 0; i < TG_COUNT(aggregate->operands); i++) {
            const cali_name *operand = aggregate->operands[i];
            if (operand && operand->attribute && (name == operand || name == aggregate->states[i]))
                return true;
        }
    }
    return false;
}

static void define_states(cali_view *view, const cali_aggregate *aggregate) {
    for (size_t i = 0; i < CALI_MOST_STATES && aggregate->states[i]; i++) {
        const cali_state *state = &aggregate->call->function->states[i];
        const cali_name *operand = aggregate->operands[state->argument];
        const cali_attribute *source = operand ? operand->attribute : NULL;
        if (operand && !source) continue;
        cali_view_define(view, aggregate->states[i],
                         source && !state->type ? source->type : state->type, state->flags);
    }
}

void cali_define_states(cali_aggregation *self) {
    for (size_t i = 0; i < self->aggregates.count; i++)
        define_states(self->base.view, &self->aggregates.items[i]);
}

any_value cali_sample(const cali_aggregation *self, const group *member, size_t place) {
    uint64_t index = tg_id_map_get(&self->samples.numbers, member->index * self->width + place);
    return index ? self->samples.items[index - 1] : (any_value){0};
}

void cali_keep_sample(cali_aggregation *self, const group *member, size_t place, any_value value) {
    any_value *sample =
        KEYED_ITEM(self->samples, member->index * self->width + place, (any_value){0});
    if (sample->type) return;
    *sample = value;
    cali_tree_keep(self->base.view->tree, sample);
}

static void take_sample(cali_aggregation *self, const group *member, cali_pair pair) {
    const cali_name *name = pair.attribute->meaning;
    if (!name->summaries[CALI_OWN] || !pair.value.type) return;
    if (name->is_sampled || !cali_is_number(pair.value.type))
        cali_keep_sample(self, member, name->summaries[CALI_OWN], pair.value);
}

/* Makes what cali-query makes for a row, in its order, which shows in the order of columns. A row
 * like an earlier one makes nothing, so it does not matter how many of those come here. */
static TG_COLD void introduce(cali_aggregation *self, const cali_entries *row) {
    const cali_node *regions;
    group *member = group_of(self, row, &regions);
    ARRAY_EACH(const cali_aggregate, aggregate, self->aggregates) {
        define_states(self->base.view, aggregate);
        if (aggregate->call->function->is_inclusive && feeds(row, aggregate))
            link_ancestors(self, member, regions);
    }
    for (size_t i = 0; i < row->count; i++) {
        if (!row->items[i].node) take_sample(self, member, row->items[i].pair);
    }
}

/* ---- The operator ---- */

/* Adds a worker's groups, and frees them. The rows that it cut off must have come since. */
static void add_groups(cali_aggregation *self, group_table *part) {
    for (size_t i = 0; i < part->groups.count; i++) {
        const group *quick = part->groups.items[i];
        const cali_node *regions;
        if (!quick->records) continue;
        cali_unpack(key_of(part, quick), quick->key_size, &self->row);
        group_merge(group_of(self, &self->row, &regions), quick, self->width);
    }
    groups_free(part);
}

void cali_add_square(number_summary *sums, const any_value *value) {
    if (cali_is_number(value->type))
        summary_add_square(sums, scalar_value(value->type, &value->as));
}

/* Returns false to cut the row off. */
static bool collect(cali_collector *self, cali_worker *worker, const cali_entries *row) {
    group_key *key = &self->key;
    key->count = 0;
    const cali_entry *end = ARRAY_END(*row);
    for (const cali_entry *entry = row->items; entry < end; entry++) {
        const cali_attribute *attribute = entry->pair.attribute;
        if (entry->node) {
            if (entry->node->key) ARRAY_PUSH(*key, (uintptr_t)entry->node->key + CALI_PACKED_PATH);
            continue;
        }
        if (attribute->is_key) cali_pack_entry(key, entry);
        if (attribute->meaning->is_aggregated && entry->pair.value.type)
            ARRAY_PUSH(*key, (uintptr_t)attribute + CALI_PACKED_MARK);
    }
    size_t known = self->groups.groups.count;
    group *member = groups_find(&self->groups, key->items, key->count);
    if (TG_UNLIKELY(member->index == known || worker->follows_node)) {
        worker->follows_node = false;
        if (worker->index) return false;
        introduce((cali_aggregation *)self->state.op, row);
    }
    member->records++;
    for (const cali_entry *entry = row->items; entry < end; entry++) {
        if (entry->pair.attribute->meaning->is_aggregated)
            cali_add_operand(member, &entry->pair, !entry->node);
    }
    return true;
}

static void begin(op_state *state) {
    ((cali_collector *)state)->groups = groups_new(((cali_aggregation *)state->op)->width);
}

static void merge(op_state *state) {
    add_groups((cali_aggregation *)state->op, &((cali_collector *)state)->groups);
}

/* A worker's bytes are tables that have become large. */
static void consume(op_state *state, tg_string bytes) {
    group_table full;
    for (size_t at = 0; at < bytes.size; at += sizeof full)
        add_groups((cali_aggregation *)state->op, memcpy(&full, bytes.data + at, sizeof full));
}

static void push(op_state *state, batch *rows) {
    cali_collector *self = (cali_collector *)state;
    if (self->groups.groups.count >= MOST_GROUPS_OF_A_THREAD) {
        if (state->worker) {
            tg_buffer_append(state->out, &self->groups, sizeof self->groups);
        } else {
            merge(state);
        }
        begin(state);
    }
    for (uint64_t left = rows->chosen; left; left &= rows->chosen) {
        const cali_row *row = cali_take_row(rows, &left);
        if (!collect(self, cali_worker_of(rows), &row->entries)) cali_cut(rows, row);
    }
}

op *cali_aggregate_op(cali_view *view) {
    op model = {.begin = begin,
                merge,
                push,
                consume,
                .finish = cali_push_groups,
                .state_size = sizeof(cali_collector),
                .holds_rows = true};
    cali_aggregation *self = (cali_aggregation *)cali_op_new(sizeof *self, view, model);
    const cali_query *query = view->query;
    bool is_inclusive = false;
    ARRAY_EACH(const cali_call, call, query->aggregates) {
        ARRAY_PUSH(self->aggregates, plan(self, call));
        is_inclusive |= call->function->is_inclusive;
    }
    for (size_t i = 0; i < query->keys.count; i++)
        cali_view_use(view, query->keys.items[i])->is_key = true;
    self->groups = groups_new(self->width << is_inclusive);
    return &self->base.op;
}
