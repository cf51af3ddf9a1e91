#include "entries.h"

void cali_add_own(cali_entries *self, const cali_attribute *attribute, cali_value value) {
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
    for (; count && cali_prints_empty(&entries->pair.value); count--) entries++;
    cali_append_joined(out, entries, count);
}

/* ---- As words ---- */

void cali_pack_entry(group_key *out, const cali_entry *entry) {
    if (entry->node) {
        ARRAY_PUSH(*out, (uintptr_t)entry->node + CALI_PACKED_PATH);
        return;
    }
    const cali_value *value = &entry->pair.value;
    ARRAY_PUSH(*out, (uintptr_t)entry->pair.attribute + CALI_PACKED_OWN);
    ARRAY_PUSH(*out, (uint64_t)value->size << 32 | value->type);
    if (value->type == CALI_STRING) key_add_bytes(out, cali_string_of(value));
    if (value->type != CALI_STRING) ARRAY_PUSH(*out, value->bits);
}

void cali_unpack(const uint64_t *words, size_t size, cali_entries *out) {
    out->count = 0;
    for (const uint64_t *end = size ? words + size : words; words < end;) {
        uint64_t kind = *words % CALI_PACKED_KINDS, word = *words++ - kind;
        const void *address;
        memcpy(&address, &word, sizeof address);
        if (kind == CALI_PACKED_PATH) ARRAY_PUSH(*out, cali_entry_of(address));
        if (kind != CALI_PACKED_OWN) continue;
        cali_value value = {.size = (uint32_t)(*words >> 32), .type = (cali_type)(uint32_t)*words};
        words++;
        if (value.type == CALI_STRING) value.text = key_take_bytes(&words, value.size).data;
        if (value.type != CALI_STRING) value.bits = *words++;
        cali_add_own(out, address, value);
    }
}

void cali_rows_add(cali_rows *self, const cali_entries *row) {
    for (size_t i = 0; i < row->count; i++) cali_pack_entry(&self->words, &row->items[i]);
    ARRAY_PUSH(self->ends, self->words.count);
}

void cali_rows_get(const cali_rows *self, size_t index, cali_entries *out) {
    size_t start = index ? self->ends.items[index - 1] : 0, size = self->ends.items[index] - start;
    cali_unpack(size ? self->words.items + start : NULL, size, out);
}
