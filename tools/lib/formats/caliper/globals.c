#include "globals.h"

cali_globals cali_globals_new(cali_tree *tree) {
    return (cali_globals){tree, .values = groups_new(0)};
}

void cali_globals_free(cali_globals *self) {
    tg_id_map_free(&self->places);
    tg_id_map_free(&self->uses);
    groups_free(&self->values);
    release(self->entries.items);
    release(self->key.items);
}

/* Its `records` say how many nodes in use have the pair. */
static group *value_of(cali_globals *self, cali_pair pair) {
    self->key.count = 0;
    cali_pack_entry(&self->key, &(cali_entry){.pair = pair});
    return groups_find(&self->values, self->key.items, self->key.count);
}

/* A node is in use while an entry, or a child in use, leads to it. `change` is 1 or -1. */
static void count_uses(cali_globals *self, const cali_entry *entry, int change) {
    for (const cali_node *node = entry->node; node; node = node->parent) {
        uint64_t *uses = id_map_put(&self->uses, (uintptr_t)node);
        *uses = (*uses ? *uses : 1) + (uint64_t)change;
        if (*uses != (change > 0 ? 2 : 1)) return;
        if (node->pair.attribute->flags & CALI_GLOBAL)
            value_of(self, node->pair)->records += (uint64_t)change;
    }
}

/* The index of the first entry that is this node, or whose last pair has this attribute; or else
 * the number of entries. */
static size_t find_entry(cali_globals *self, const void *key) {
    uint64_t *place = id_map_put(&self->places, (uintptr_t)key);
    size_t index = *place ? *place - 1 : self->entries.count;
    while (index < self->entries.count && self->entries.items[index].node != key &&
           self->entries.items[index].pair.attribute != key)
        index++;
    *place = index + 1;
    return index;
}

static void note_place(cali_globals *self, const void *key, size_t index) {
    uint64_t *place = id_map_put(&self->places, (uintptr_t)key);
    if (!*place || index < *place) *place = index + 1;
}

/* An `index` past the last entry appends. */
static void set_entry(cali_globals *self, size_t index, cali_entry entry) {
    count_uses(self, &entry, 1);
    if (index < self->entries.count) {
        count_uses(self, &self->entries.items[index], -1);
        self->entries.items[index] = entry;
    } else {
        ARRAY_PUSH(self->entries, entry);
    }
    note_place(self, entry.node, index);
    note_place(self, entry.pair.attribute, index);
}

static void add_ref(cali_globals *self, const cali_entry *entry) {
    size_t index =
        find_entry(self, entry->node ? (const void *)entry->node : entry->pair.attribute);
    for (; index < self->entries.count; index++) {
        const cali_entry *other = &self->entries.items[index];
        if (other->node == entry->node && other->pair.attribute == entry->pair.attribute &&
            cali_values_equal(&other->pair.value, &entry->pair.value))
            return;
    }
    set_entry(self, index, *entry);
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
        index = find_entry(self, pair.attribute);
        cali_tree_keep(self->tree, &pair.value);
        set_entry(self, index, (cali_entry){.pair = pair});
    } else if (!value_of(self, pair)->records) {
        if (!(flags & CALI_NO_MERGE)) index = find_first_path(self);
        const cali_node *parent =
            index < self->entries.count ? self->entries.items[index].node : NULL;
        set_entry(self, index, cali_entry_of(cali_tree_child(self->tree, parent, pair)));
    }
}

void cali_globals_add(cali_globals *self, const cali_entries *record, size_t refs) {
    for (size_t i = 0; i < record->count; i++) {
        if (i < refs) {
            add_ref(self, &record->items[i]);
        } else {
            add_pair(self, record->items[i].pair);
        }
    }
}
