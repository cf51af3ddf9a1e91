/* Expanding files before the earlier ones are known.
 *
 * What a query makes of a file depends on the attributes that earlier files have defined: a name
 * means the first that has it, and a path is printed by their ages. So later partitions are read as
 * if there were none, and again if that has made a difference. */
#include "expansion.h"

/* ---- The attributes of earlier partitions ---- */

typedef struct ranked {
    uint64_t key, value;
} ranked;

static int by_key(const void *left, const void *right) {
    return COMPARE(((const ranked *)left)->key, ((const ranked *)right)->key);
}

/* Clocks add up as trees are joined, and would run out. */
static void renumber_ages(cali_tree *tree) {
    ARRAY(ranked) ages = {0};
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const cali_attribute *attribute = tree->nodes.items[id]->defines;
        if (attribute) ARRAY_PUSH(ages, (ranked){attribute->age, id});
    }
    ARRAY_SORT(ages, by_key);
    for (tree->clock = 0; tree->clock < ages.count; tree->clock++)
        tree->nodes.items[ages.items[tree->clock].value]->defines->age = tree->clock;
    release(ages.items);
}

/* As cali_merge_nodes(), but `packed` may be empty. */
static const cali_node **take_attributes(cali_tree *tree, tg_string packed) {
    if (!packed.size) return NULL;
    const cali_node **by_id = cali_merge_nodes(tree, packed);
    renumber_ages(tree);
    return by_id;
}

static void append_attributes(tg_buffer *earlier, tg_string later) {
    cali_tree both;
    cali_tree_init(&both);
    release(take_attributes(&both, bytes_in(earlier)));
    release(take_attributes(&both, later));
    earlier->size = 0;
    cali_pack_nodes(&both, true, earlier);
    cali_tree_free(&both);
}

static void start_with(cali_expansion *self, const cali_expansion *model, tg_string attributes) {
    cali_expansion_init(self, model->query, model->subject, model->target);
    release(take_attributes(&self->tree, attributes));
    cali_mark_quietly(self);
    self->inherited = self->tree.nodes.count;
}

/* ---- Whether they make a difference ---- */

/* A group's own keys are sorted by their attributes' ids, and a path's pairs by their ages. */
static bool keeps_order(const cali_expansion *self, const cali_node *const *in_whole) {
    const cali_tree *tree = &self->tree;
    bool *is_on_path = allocate(tree->nodes.count, sizeof *is_on_path), keeps = true;
    for (size_t id = 0; id < tree->nodes.count; id++)
        is_on_path[tree->nodes.items[id]->pair.attribute->node->id] = true;
    ARRAY(ranked) order = {0};
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const cali_attribute *own = tree->nodes.items[id]->defines;
        if (own && self->aggregation && own->is_key)
            ARRAY_PUSH(order, (ranked){id, in_whole[id]->id});
        if (own && !self->aggregation && own->label && is_on_path[id])
            ARRAY_PUSH(order, (ranked){own->age, in_whole[id]->defines->age});
    }
    ARRAY_SORT(order, by_key);
    for (size_t i = 1; i < order.count; i++)
        keeps &= order.items[i - 1].value < order.items[i].value;
    release(order.items);
    release(is_on_path);
    return keeps;
}

static bool means_the_same(cali_expansion *self, const cali_attribute *own, cali_expansion *whole,
                           const cali_node *const *in_whole) {
    const cali_attribute *real = in_whole[own->node->id]->defines;
    bool was_inherited = own->node->id < self->inherited,
         is_earlier = real->node->id < whole->inherited;
    if (was_inherited ? !is_earlier : is_earlier && own->has_warning) return false;
    const cali_attribute *first = cali_view_first(&self->view, own);
    return in_whole[first->node->id]->defines == cali_view_first(&whole->view, real) &&
           (!own->label || !strcmp(own->label->key, real->label->key));
}

/* Whether a first row would make attributes, because of what came after the last row before. */
static bool has_attributes_due(cali_expansion *self) {
    if (self->lets) cali_define_leaves(self->lets);
    if (self->aggregation) cali_define_states(self->aggregation);
    return self->tree.nodes.count > self->inherited;
}

/* `whole` has the earlier attributes, and gets those of `self`. */
static bool is_unaffected(cali_expansion *self, tg_string own, cali_expansion *whole) {
    if (self->inherited != whole->inherited && has_attributes_due(whole)) return false;
    const cali_node **in_whole = take_attributes(&whole->tree, own);
    cali_mark_quietly(whole);
    bool holds = keeps_order(self, in_whole);
    for (size_t id = 0; holds && id < self->tree.nodes.count; id++) {
        const cali_attribute *attribute = self->tree.nodes.items[id]->defines;
        holds = !attribute || means_the_same(self, attribute, whole, in_whole);
    }
    release(in_whole);
    return holds;
}

static void pack_attributes(void *context, tg_buffer *out) {
    cali_pack_nodes(&((cali_expansion *)context)->tree, true, out);
}

static bool holds(void *context, tg_string earlier) {
    cali_expansion *self = context, *whole = allocate(1, sizeof *whole);
    if (self->subject == CALI_GLOBALS) return true;
    tg_buffer own = new_buffer();
    pack_attributes(self, &own);
    start_with(whole, self, earlier);
    bool is_same = is_unaffected(self, bytes_in(&own), whole);
    tg_buffer_free(&own);
    if (is_same) return true;
    cali_tree_free(&self->tree);
    start_with(self, whole, earlier);
    cali_begin_reading(self, false);
    return false;
}

const speculation cali_speculation = {cali_begin_reading, pack_attributes, append_attributes,
                                      holds};
