/* A row as cali-query has it: a list of entries. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_ENTRIES_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_ENTRIES_H

#include "tools/lib/table/groups.h"
#include "tree.h"

/* The path from `node` to its root, whose last pair is `pair`. If `node` is NULL, the pair is the
 * row's own. */
typedef struct cali_entry {
    const cali_node *node;
    cali_pair pair;
} cali_entry;

typedef ARRAY(cali_entry) cali_entries;

static inline cali_entry cali_entry_of(const cali_node *node) {
    return (cali_entry){node->defines ? NULL : node, cali_leaf_pair(node)};
}

void cali_add_own(cali_entries *self, const cali_attribute *attribute, any_value value);

/* Sets `out` to an entry for each pair of the row, those of a path from its leaf up. */
void cali_flatten(const cali_entries *row, cali_entries *out);
/* Sets `out` to the pairs of an attribute in the first entry that has any, from the leaf up. */
void cali_values_of(const cali_entries *row, const cali_attribute *attribute, cali_entries *out);
/* The same for all nested attributes, in all entries. */
void cali_regions_of(const cali_entries *row, cali_entries *out);
/* Appends values from the last to the first, with '/' between them. */
void cali_append_joined(tg_buffer *out, const cali_entry *entries, size_t count);
/* The same, without the empty ones at the leaf's end. */
void cali_append_cell(tg_buffer *out, const cali_entry *entries, size_t count);

/* ---- As words, for a group's key or a row that must wait ---- */

/* A word is an address, with one of these added. A mark only tells keys apart. */
enum { CALI_PACKED_PATH, CALI_PACKED_OWN, CALI_PACKED_MARK, CALI_PACKED_KINDS = 4 };

void cali_pack_value(group_key *out, const any_value *value);
/* Returns the value at `*at`, and moves past it. */
any_value cali_take_value(const uint64_t **at);
void cali_pack_entry(group_key *out, const cali_entry *entry);
void cali_pack_entries(group_key *out, const cali_entries *row);
/* Sets `out`, whose strings then point into the words. */
void cali_unpack(const uint64_t *words, size_t size, cali_entries *out);

/* Rows in memory. Empty when all zeros. */
typedef struct cali_rows {
    group_key words;
    ARRAY(size_t) ends;
} cali_rows;

void cali_rows_add(cali_rows *self, const cali_entries *row);
void cali_rows_get(const cali_rows *self, size_t index, cali_entries *out);

#endif
