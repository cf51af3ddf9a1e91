#include "globals.h"

void cali_globals_init(cali_globals *self, cali_tree *tree) {
    *self = (cali_globals){.tree = tree};
    self->places = new_id_map();
    self->visited = new_id_map();
    self->values = groups_new(0);
}

void cali_globals_free(cali_globals *self) {
    tg_id_map_free(&self->places);
    tg_id_map_free(&self->visited);
    groups_free(&self->values);
    release(self->entries.items);
    release(self->key.items);
}

/* Returns false if it was there already. */
static bool add_to_set(tg_id_map *set, uint64_t member) {
    uint64_t *slot = id_map_put(set, member);
    bool is_new = !*slot;
    *slot = 1;
    return is_new;
}

/* Its `records` say how many entries have the pair. */
static group *value_of(cali_globals *self, cali_pair pair) {
    self->key.count = 0;
    cali_pack_entry(&self->key, &(cali_entry){.pair = pair});
    return groups_find(&self->values, self->key.items, self->key.count);
}

static void note_values(cali_globals *self, const cali_node *node) {
    for (; node && add_to_set(&self->visited, (uintptr_t)node); node = node->parent) {
        if (node->pair.attribute->flags & CALI_GLOBAL) value_of(self, node->pair)->records++;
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

static void add_ref(cali_globals *self, const cali_node *node) {
    bool is_new =
        node->defines ? add_to_set(&self->visited, (uintptr_t)node) : !find_entry(self, node);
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
static void add_pair(cali_globals *self, cali_pair pair) {
    unsigned flags = pair.attribute->flags;
    if (!(flags & CALI_GLOBAL)) return;

    size_t index = self->entries.count;
    if (flags & CALI_AS_VALUE) {
        const cali_entry *earlier = find_entry(self, pair.attribute);
        if (earlier) index = (size_t)(earlier - self->entries.items);
        cali_tree_keep(self->tree, &pair.value);
        set_entry(self, index, (cali_entry){.pair = pair});
    } else if (!value_of(self, pair)->records) {
        if (!(flags & CALI_NO_MERGE)) index = find_first_path(self);
        const cali_node *parent =
            index < self->entries.count ? self->entries.items[index].node : NULL;
        set_entry(self, index, cali_entry_of(cali_tree_child(self->tree, parent, pair)));
    }
}

void cali_globals_add(cali_globals *self, const cali_entries *record) {
    for (const cali_entry *entry = record->items; entry < ARRAY_END(*record); entry++) {
        if (entry->node) add_ref(self, entry->node);
        if (!entry->node) add_pair(self, entry->pair);
    }
}
