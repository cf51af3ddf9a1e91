#include "entries.h"

void cali_add_own(cali_entries *self, const cali_attribute *attribute, any_value value) {
    ARRAY_PUSH(*self, (cali_entry){.pair = {attribute, value}});
}

/* Of one attribute, or of all if that is NULL. */
static void add_pairs(cali_entries *out, const cali_entry *entry, const cali_attribute *wanted) {
    if (!entry->node && (!wanted || entry->pair.attribute == wanted)) ARRAY_PUSH(*out, *entry);
    for (const cali_node *node = entry->node; node; node = node->parent) {
        if (!wanted || node->pair.attribute == wanted)
            ARRAY_PUSH(*out, (cali_entry){node, node->pair});
    }
}

void cali_flatten(const cali_entries *row, cali_entries *out) {
    out->count = 0;
    for (size_t i = 0; i < row->count; i++) add_pairs(out, &row->items[i], NULL);
}

void cali_values_of(const cali_entries *row, const cali_attribute *attribute, cali_entries *out) {
    out->count = 0;
    for (size_t i = 0; attribute && i < row->count && !out->count; i++)
        add_pairs(out, &row->items[i], attribute);
}

void cali_regions_of(const cali_entries *row, cali_entries *out) {
    cali_flatten(row, out);
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++) {
        if (out->items[i].pair.attribute->flags & CALI_NESTED) out->items[kept++] = out->items[i];
    }
    out->count = kept;
}

void cali_append_joined(tg_buffer *out, const cali_entry *entries, size_t count) {
    while (count--) {
        cali_append_value(out, &entries[count].pair.value);
        if (count) tg_buffer_append(out, "/", 1);
    }
}

void cali_append_cell(tg_buffer *out, const cali_entry *entries, size_t count) {
    for (; count; count--, entries++) {
        const any_value *value = &entries->pair.value;
        if (value->type == CALI_STRING ? value->as.string.size : !cali_is_empty(value)) break;
    }
    cali_append_joined(out, entries, count);
}

/* ---- As words ---- */

/* key_add_value() would not do: cali-query tells -0 from 0, and an int from an equal uint. */
void cali_pack_value(group_key *out, const any_value *value) {
    bool is_text = value->type == CALI_STRING;
    key_add_words(out, cali_type_number(value->type),
                  is_text ? value->as.string.size : value->as.bits);
    if (is_text) key_add_bytes(out, value->as.string);
}

any_value cali_take_value(const uint64_t **at) {
    any_value value = {cali_types[(*at)[0]].type, {(*at)[1]}};
    *at += 2;
    if (value.type == CALI_STRING) value.as.string = key_take_bytes(at, value.as.bits);
    return value;
}

void cali_pack_entry(group_key *out, const cali_entry *entry) {
    if (entry->node) {
        ARRAY_PUSH(*out, (uintptr_t)entry->node + CALI_PACKED_PATH);
    } else {
        ARRAY_PUSH(*out, (uintptr_t)entry->pair.attribute + CALI_PACKED_OWN);
        cali_pack_value(out, &entry->pair.value);
    }
}

void cali_pack_entries(group_key *out, const cali_entries *row) {
    for (size_t i = 0; i < row->count; i++) cali_pack_entry(out, &row->items[i]);
}

void cali_unpack(const uint64_t *words, size_t size, cali_entries *out) {
    out->count = 0;
    for (const uint64_t *end = size ? words + size : words; words < end;) {
        uint64_t kind = *words % CALI_PACKED_KINDS, word = *words++ - kind;
        const void *address;
        memcpy(&address, &word, sizeof address);
        if (kind == CALI_PACKED_PATH) ARRAY_PUSH(*out, cali_entry_of(address));
        if (kind == CALI_PACKED_OWN) cali_add_own(out, address, cali_take_value(&words));
    }
}

void cali_rows_add(cali_rows *self, const cali_entries *row) {
    cali_pack_entries(&self->words, row);
    ARRAY_PUSH(self->ends, self->words.count);
}

void cali_rows_get(const cali_rows *self, size_t index, cali_entries *out) {
    size_t start = index ? self->ends.items[index - 1] : 0, size = self->ends.items[index] - start;
    cali_unpack(size ? self->words.items + start : NULL, size, out);
}
