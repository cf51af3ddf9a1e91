#include "tree.h"

static uint64_t hash_node(const cali_node *parent, const cali_pair *pair, uint64_t seed) {
    const any_value *value = &pair->value;
    uint64_t hash = tg_id_mix((uintptr_t)parent, seed) ^ (uintptr_t)pair->attribute;
    uint64_t bits =
        value->type == CALI_STRING ? tg_hash_text(value->as.string, seed) : value->as.bits;
    return tg_id_mix(tg_id_mix(hash, seed) ^ bits, seed);
}

/* Returns the equal node's index plus 1, or a 0 to be replaced by that. */
static uint64_t *find_slot(cali_tree *self, const cali_node *parent, const cali_pair *pair) {
    /* Of two nodes with one hash, the later takes the next hash up. */
    for (uint64_t hash = hash_node(parent, pair, self->by_content.seed);; hash++) {
        uint64_t *slot = id_map_put(&self->by_content, hash);
        if (!*slot) return slot;
        const cali_node *known = self->nodes.items[*slot - 1];
        if (known->parent == parent && known->pair.attribute == pair->attribute &&
            cali_values_equal(&known->pair.value, &pair->value)) {
            return slot;
        }
    }
}

void cali_tree_keep(cali_tree *self, any_value *value) {
    if (value->type != CALI_STRING) return;
    tg_string *text = &value->as.string;
    text->data = memcpy(arena_allocate(&self->memory, text->size), text->data, text->size);
}

static cali_node *add_node(cali_tree *self, const cali_node *parent, cali_pair pair) {
    cali_tree_keep(self, &pair.value);
    cali_node *node = arena_allocate(&self->memory, sizeof *node);
    *node = (cali_node){.parent = parent, .pair = pair, .id = self->nodes.count};
    if (parent) {
        node->type = parent->type;
        node->flags = parent->flags;
    }
    ARRAY_PUSH(self->nodes, node);
    return node;
}

static void define_attribute(cali_tree *self, cali_node *node, uint64_t age) {
    node->defines = arena_allocate(&self->memory, sizeof *node->defines);
    *node->defines =
        (cali_attribute){node->pair.value.as.string, node->type, node->flags, .age = age, node};
}

static const cali_attribute *built_in(const cali_tree *self, size_t id) {
    return self->nodes.items[id]->defines;
}

const cali_node *cali_tree_merge(cali_tree *self, const cali_node *parent, cali_pair pair,
                                 uint64_t age) {
    uint64_t *slot = find_slot(self, parent, &pair);
    if (*slot) return self->nodes.items[*slot - 1];
    cali_node *node = add_node(self, parent, pair);
    if (pair.attribute == built_in(self, CALI_NAME_ID)) define_attribute(self, node, age);
    if (pair.attribute == built_in(self, CALI_TYPE_ID))
        node->type = cali_types[pair.value.as.bits].type;
    if (pair.attribute == built_in(self, CALI_FLAGS_ID)) node->flags = (unsigned)pair.value.as.bits;
    *slot = self->nodes.count;
    return node;
}

const cali_node *cali_tree_child(cali_tree *self, const cali_node *parent, cali_pair pair) {
    return cali_tree_merge(self, parent, pair, self->clock++);
}

static const cali_node *type_node(const cali_tree *self, const tg_type *type) {
    return self->nodes.items[type == CALI_PTR ? CALI_BUILT_IN_IDS - 1 : cali_type_number(type) - 1];
}

static void add_type_node(cali_tree *self, const tg_type *type) {
    add_node(self, NULL, (cali_pair){.value = {CALI_TYPE, {cali_type_number(type)}}})->type = type;
}

static void add_built_in_attribute(cali_tree *self, const char *name, const tg_type *type) {
    cali_pair pair = {.value = cali_string_value(string_of(name))};
    define_attribute(self, add_node(self, type_node(self, type), pair), self->clock++);
}

/* The built-in nodes describe each other, so they get their attributes once all of them exist. */
static void add_built_in_nodes(cali_tree *self) {
    for (size_t id = 0; id < CALI_NAME_ID; id++) add_type_node(self, cali_types[id + 1].type);
    add_built_in_attribute(self, "cali.attribute.name", CALI_STRING);
    add_built_in_attribute(self, "cali.attribute.type", CALI_TYPE);
    add_built_in_attribute(self, "cali.attribute.prop", CALI_INT);
    add_type_node(self, CALI_PTR);
    for (size_t id = 0; id < CALI_BUILT_IN_IDS; id++) {
        cali_node *node = self->nodes.items[id];
        node->pair.attribute = built_in(self, node->defines ? CALI_NAME_ID : CALI_TYPE_ID);
        *find_slot(self, node->parent, &node->pair) = id + 1;
    }
}

static const cali_node *describe(cali_tree *self, const cali_node *parent, size_t id,
                                 const char *text) {
    if (!text) return parent;
    return cali_tree_child(self, parent,
                           (cali_pair){built_in(self, id), cali_string_value(string_of(text))});
}

const cali_attribute *cali_tree_add_attribute(cali_tree *self, const char *name,
                                              const tg_type *type, unsigned flags,
                                              const char *alias, const char *unit) {
    const cali_node *node = type_node(self, type ? type : CALI_USR);
    node = describe(self, describe(self, node, CALI_UNIT_ID, unit), CALI_ALIAS_ID, alias);
    any_value bits = {CALI_INT, {flags}};
    node = cali_tree_child(self, node, (cali_pair){built_in(self, CALI_FLAGS_ID), bits});
    return describe(self, node, CALI_NAME_ID, name)->defines;
}

void cali_tree_init(cali_tree *self) {
    *self = (cali_tree){.by_content = new_id_map()};
    add_built_in_nodes(self);
    /* cali-query makes these two before it reads, so a file's equal ones count as old. */
    cali_tree_add_attribute(self, "attribute.alias", CALI_STRING, CALI_SKIP_EVENTS, NULL, NULL);
    cali_tree_add_attribute(self, "attribute.unit", CALI_STRING, CALI_SKIP_EVENTS, NULL, NULL);
}

void cali_tree_free(cali_tree *self) {
    arena_free(&self->memory);
    release(self->nodes.items);
    tg_id_map_free(&self->by_content);
}
