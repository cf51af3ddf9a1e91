/* A partition's result as bytes, and its merging into that of the partitions before it. */
#include "expansion.h"
#include "tools/lib/job/packing.h"

/* Another tree's nodes on their way into this one, where they are newer than all that it has. */
typedef struct intake {
    cali_tree *tree;
    const uint64_t *nodes; /* still to come */
    uint64_t first_age;
    const cali_node **by_id; /* theirs */
} intake;

/* ---- Nodes. An attribute goes by the id of its node. ---- */

static void pack_node(const cali_node *node, group_key *out) {
    ARRAY_PUSH(*out, node->id);
    ARRAY_PUSH(*out, node->parent ? node->parent->id + 1 : 0);
    ARRAY_PUSH(*out, node->pair.attribute->node->id);
    ARRAY_PUSH(*out, node->defines ? node->defines->age : 0);
    cali_pack_value(out, &node->pair.value);
}

void cali_pack_nodes(const cali_tree *tree, bool only_attributes, tg_buffer *out) {
    bool *is_wanted = allocate(tree->nodes.count, sizeof *is_wanted);
    for (size_t id = tree->nodes.count; id-- > CALI_BUILT_IN_IDS;) {
        const cali_node *node = tree->nodes.items[id];
        if (!(is_wanted[id] |= !only_attributes || node->defines)) continue;
        is_wanted[node->pair.attribute->node->id] = true;
        if (node->parent) is_wanted[node->parent->id] = true;
    }
    group_key words = {0};
    for (size_t id = CALI_BUILT_IN_IDS; id < tree->nodes.count; id++) {
        if (is_wanted[id]) pack_node(tree->nodes.items[id], &words);
    }
    ARRAY_PUSH(words, UINT64_MAX); /* in place of an id */
    pack_word(out, tree->nodes.count);
    pack_word(out, tree->clock);
    PACK_ARRAY(out, words);
    release(words.items);
    release(is_wanted);
}

static intake begin_intake(cali_tree *tree, tg_string *in) {
    intake self = {tree, .first_age = tree->clock,
                   .by_id = allocate(unpack_word(in), sizeof(cali_node *))};
    tree->clock += unpack_word(in);
    self.nodes = (const void *)unpack_bytes(in).data;
    for (size_t id = 0; id < CALI_BUILT_IN_IDS; id++) self.by_id[id] = tree->nodes.items[id];
    return self;
}

/* Adds those whose ids are below `end`. */
static void take_nodes(intake *self, size_t end) {
    while (*self->nodes < end) {
        const uint64_t *node = self->nodes;
        self->nodes += 4;
        cali_pair pair = {self->by_id[node[2]]->defines, cali_take_value(&self->nodes)};
        self->by_id[node[0]] = cali_tree_merge(
            self->tree, node[1] ? self->by_id[node[1] - 1] : NULL, pair, self->first_age + node[3]);
    }
}

const cali_node **cali_merge_nodes(cali_tree *tree, tg_string packed) {
    intake theirs = begin_intake(tree, &packed);
    take_nodes(&theirs, SIZE_MAX);
    return theirs.by_id;
}

/* ---- Packed entries, with ids for their addresses ---- */

/* Of the entry that begins at `word`. */
static size_t words_of_entry(const uint64_t *word) {
    if (*word % CALI_PACKED_KINDS == CALI_PACKED_PATH) return 1;
    const uint64_t *end = word + 1;
    cali_take_value(&end);
    return (size_t)(end - word);
}

static void pack_words(const uint64_t *words, size_t count, tg_buffer *out) {
    pack_word(out, count);
    for (size_t at = 0; at < count; at += words_of_entry(words + at)) {
        uint64_t kind = words[at] % CALI_PACKED_KINDS;
        const void *address = (const void *)(uintptr_t)(words[at] - kind);
        const cali_node *node =
            kind == CALI_PACKED_PATH ? address : ((const cali_attribute *)address)->node;
        pack_word(out, node->id * CALI_PACKED_KINDS + kind);
        pack(out, words + at + 1, (words_of_entry(words + at) - 1) * sizeof *words);
    }
}

static void take_words(const intake *self, tg_string *in, group_key *out) {
    ARRAY_RESIZE(*out, unpack_word(in));
    ARRAY_EACH(uint64_t, word, *out) *word = unpack_word(in);
    for (uint64_t *word = out->items; word < ARRAY_END(*out); word += words_of_entry(word)) {
        uint64_t kind = *word % CALI_PACKED_KINDS;
        const cali_node *node = self->by_id[*word / CALI_PACKED_KINDS];
        *word = (kind == CALI_PACKED_PATH ? (uintptr_t)node : (uintptr_t)node->defines) + kind;
    }
}

/* ---- Groups ---- */

static void pack_groups(const cali_aggregation *from, tg_buffer *out) {
    const group_table *table = &from->groups;
    group_key samples = {0};
    pack_word(out, table->groups.count);
    for (size_t i = 0; i < table->groups.count; i++) {
        const group *member = table->groups.items[i];
        pack_words(key_of(table, member), member->key_size, out);
        group_pack(member, from->width, out);
        samples.count = 0;
        for (size_t place = 1; place <= from->width; place++) {
            any_value sample = cali_sample(from, member, place);
            if (!sample.type) continue;
            ARRAY_PUSH(samples, place);
            cali_pack_value(&samples, &sample);
        }
        ARRAY_PUSH(samples, 0);
        PACK_ARRAY(out, samples);
    }
    pack_word(out, from->links.count);
    ARRAY_EACH(const cali_link, link, from->links) {
        uint64_t ids[] = {link->child->index, link->parent->index, link->node};
        PACK(out, ids);
    }
}

static void take_groups(intake *self, cali_aggregation *into, tg_string *in) {
    size_t count = unpack_word(in);
    group **members = allocate(count, sizeof(group *));
    for (size_t i = 0; i < count; i++) {
        take_words(self, in, &into->key);
        members[i] = groups_find(&into->groups, into->key.items, into->key.count);
        group_merge_packed(members[i], into->width, in);
        const uint64_t *at = (const void *)unpack_bytes(in).data;
        for (size_t place; (place = *at++);)
            cali_keep_sample(into, members[i], place, cali_take_value(&at));
    }
    for (size_t links = unpack_word(in); links; links--) {
        const uint64_t *link = unpack(in, 3 * sizeof *link);
        cali_link own = {members[link[0]], members[link[1]], self->by_id[link[2]]->id};
        (void)KEYED_ITEM(into->links, own.child->index, own);
    }
    release(members);
}

/* ---- The whole result ---- */

/* Merging them makes nodes, which depend on all globals before. So later partitions keep them. */
void cali_add_run_globals(cali_expansion *self, size_t refs) {
    if (self->is_first) {
        cali_globals_add(&self->globals, &self->entries, refs);
    } else if (cali_gives_summary(self)) {
        group_key words = {0};
        cali_pack_entries(&words, &self->entries);
        pack_word(&self->later_globals, self->tree.nodes.count);
        pack_word(&self->later_globals, refs);
        pack_words(words.items, words.count, &self->later_globals);
        release(words.items);
    }
}

void cali_pack_result(void *context, tg_buffer *out) {
    cali_expansion *self = context;
    cali_end_reading(self);
    /* Even where the rows are written, the end warns of the names that no stream defines. */
    cali_pack_nodes(&self->tree, !cali_gives_summary(self), out);
    pack_bytes(out, self->later_globals.data, self->later_globals.size);
    if (self->aggregation) pack_groups(self->aggregation, out);
}

/* Nodes are made in the order of the input, since FORMAT cali shows their ids. */
void cali_merge_result(void *context, tg_string in) {
    cali_expansion *self = context;
    cali_end_reading(self);
    group_key words = {0};
    intake theirs = begin_intake(&self->tree, &in);
    for (tg_string globals = unpack_bytes(&in); globals.size;) {
        take_nodes(&theirs, unpack_word(&globals));
        size_t refs = unpack_word(&globals);
        take_words(&theirs, &globals, &words);
        cali_unpack(words.items, words.count, &self->entries);
        cali_add_run_globals(self, refs);
    }
    take_nodes(&theirs, SIZE_MAX);
    cali_mark_quietly(self);
    if (self->aggregation) take_groups(&theirs, self->aggregation, &in);
    release(theirs.by_id);
    release(words.items);
}
