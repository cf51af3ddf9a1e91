#include "globals.h"

void cali_globals_init(cali_globals *self, cali_tree *tree) {
    *self = (cali_globals){.tree = tree};
    self->places = new_id_map();
    self->visited = new_id_map();
    self->values = new_id_map();
}

/* Returns false if it was there already. */
static bool add_to_set(tg_id_map *set, uint64_t member) {
    uint64_t *slot = id_map_put(set, member);
    bool is_new = !*slot;
    *slot = 1;
    return is_new;
}

static const cali_node *merge(cali_globals *self, const cali_node *parent, cali_pair pair) {
    size_t index = cali_tree_merge(self->tree, parent, pair, self->tree->clock++);
    return self->tree->nodes.items[index];
}

static void note_values(cali_globals *self, const cali_node *node) {
    for (; node && add_to_set(&self->visited, (uintptr_t)node); node = node->parent) {
        if (!(node->pair.attribute->flags & CALI_GLOBAL)) continue;
        add_to_set(&self->values, (uintptr_t)merge(self, NULL, node->pair));
    }
}

/* The first entry that is this node, or whose own pair has this attribute. NULL if there is none,
 * also where that entry has been replaced since. */
static cali_entry *find_entry(const cali_globals *self, const void *key) {
    uint64_t place = tg_id_map_get(&self->places, (uintptr_t)key);
    cali_entry *entry = place ? &self->entries.items[place - 1] : NULL;
    return entry && (entry->node == key || entry->pair.attribute == key) ? entry : NULL;
}

static void note_place(cali_globals *self, const void *key, size_t index) {
    if (!key || find_entry(self, key)) return;
    uint64_t *place = id_map_put(&self->places, (uintptr_t)key);
    *place = index + 1;
}

/* An `index` past the last entry appends. */
static void set_entry(cali_globals *self, size_t index, cali_entry entry) {
    if (index == self->entries.count) ARRAY_PUSH(self->entries, entry);
    self->entries.items[index] = entry;
    note_place(self, entry.node, index);
    note_place(self, entry.pair.attribute, index);
    note_values(self, entry.node);
}

void cali_globals_add_ref(cali_globals *self, const cali_node *node) {
    bool is_new =
        node->defines ? add_to_set(&self->values, (uintptr_t)node) : !find_entry(self, node);
    if (is_new) set_entry(self, self->entries.count, cali_entry_of(node));
}

static size_t find_first_path(cali_globals *self) {
    while (self->first_path < self->entries.count && !self->entries.items[self->first_path].node) {
        self->first_path++;
    }
    return self->first_path;
}

/* An attribute that is stored as a value has one, the last. Any other gathers its distinct values,
 * at the end of the first path if it may share one. */
void cali_globals_add_pair(cali_globals *self, cali_pair pair) {
    unsigned flags = pair.attribute->flags;
    if (!(flags & CALI_GLOBAL)) return;
    const cali_node *alone = merge(self, NULL, pair);
    size_t index = self->entries.count;
    if (flags & CALI_AS_VALUE) {
        const cali_entry *earlier = find_entry(self, pair.attribute);
        if (earlier) index = (size_t)(earlier - self->entries.items);
        set_entry(self, index, (cali_entry){.pair = alone->pair});
    } else if (!tg_id_map_get(&self->values, (uintptr_t)alone)) {
        if (!(flags & CALI_NO_MERGE)) index = find_first_path(self);
        const cali_node *parent =
            index < self->entries.count ? self->entries.items[index].node : NULL;
        set_entry(self, index, cali_entry_of(merge(self, parent, pair)));
    }
}
