/* Rows of JSON and of CSV. Both gather a snapshot's values by their labels first. */
#include "render.h"

#include "tools/lib/export/csv.h"
#include "tools/lib/export/json.h"

/* The values of one label in the row: indices into `pairs`, chained by `next_pair`. */
typedef struct cali_group {
    cali_label *label;
    size_t first, last;
} cali_group;

#define GROW_TO(array, size)                                                                       \
    while ((array).count < (size)) ARRAY_PUSH(array, 0)

static void add_path(cali_renderer *self, const cali_entry *entry) {
    const cali_node *key = entry->node->printed;
    tg_string kept = cali_cache_get(&self->cache, key);
    const cali_pair *pairs = (const void *)kept.data;
    for (size_t i = 0; i < kept.size / sizeof *pairs; i++) ARRAY_PUSH(self->pairs, pairs[i]);
    if (kept.data || !key) return;
    size_t start = self->pairs.count;
    cali_append_printed_pairs(&self->pairs, entry);
    cali_cache_put(&self->cache, key, self->pairs.items + start,
                   (self->pairs.count - start) * sizeof *pairs);
}

/* `group_of_label` is never cleared: an index counts only if its group points back. */
static void add_to_group(cali_renderer *self, size_t pair) {
    cali_label *label = self->pairs.items[pair].attribute->label;
    GROW_TO(self->group_of_label, label->index + 1);
    size_t *index = &self->group_of_label.items[label->index];
    if (*index < self->groups.count && self->groups.items[*index].label == label) {
        cali_group *group = &self->groups.items[*index];
        self->next_pair.items[group->last] = pair;
        group->last = pair;
    } else {
        *index = self->groups.count;
        ARRAY_PUSH(self->groups, (cali_group){label, pair, pair});
    }
}

static bool gather(cali_renderer *self, const cali_entries *entries) {
    self->pairs.count = self->groups.count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const cali_entry *entry = &entries->items[i];
        if (entry->node) {
            add_path(self, entry);
        } else if (entry->pair.attribute->label) {
            ARRAY_PUSH(self->pairs, entry->pair);
        }
        if (self->pairs.count > self->limit / sizeof(cali_pair)) return false;
    }
    GROW_TO(self->next_pair, self->pairs.count);
    for (size_t i = 0; i < self->pairs.count; i++) add_to_group(self, i);
    return true;
}

TG_INLINE void append_bytes(tg_buffer *out, const char *data, size_t size) {
    char *room = must(tg_buffer_room(out, size));
    memcpy(room, data, size);
    out->size += size;
}

TG_INLINE void append_byte(tg_buffer *out, char byte) {
    append_bytes(out, &byte, 1);
}

/* ---- JSON ---- */

static void append_json_value(tg_buffer *out, const cali_value *value) {
    char *room = must(tg_buffer_room(out, TG_NUMBER_ROOM));
    switch (value->type) {
    case CALI_STRING: json_append_string(out, cali_string_of(value)); break;
    case CALI_DOUBLE: out->size += (size_t)(json_print_f64(room, value->real) - room); break;
    case CALI_ADDR: out->size += (size_t)(json_print_hex(room, value->bits) - room); break;
    case CALI_TYPE: tg_buffer_printf(out, "\"%s\"", cali_type_name((cali_type)value->bits)); break;
    case CALI_UNTYPED:
    case CALI_USR:
    case CALI_PTR: tg_buffer_append_text(out, "null"); break;
    default: cali_append_value(out, value);
    }
}

typedef void value_printer(tg_buffer *out, const cali_value *value);

/* Stops early once `out` is past the limit. */
TG_INLINE void append_values(const cali_renderer *self, const cali_group *group,
                             value_printer *print, char separator, tg_buffer *out) {
    for (size_t pair = group->first;; pair = self->next_pair.items[pair]) {
        print(out, &self->pairs.items[pair].value);
        if (pair == group->last || out->size > self->limit) return;
        append_byte(out, separator);
    }
}

bool cali_json_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out) {
    if (!gather(self, entries)) return false;
    append_byte(out, '{');
    for (size_t i = 0; i < self->groups.count && out->size <= self->limit; i++) {
        const cali_group *group = &self->groups.items[i];
        if (i) append_byte(out, ',');
        append_bytes(out, group->label->json_key.data, group->label->json_key.size);
        if (group->first != group->last) append_byte(out, '[');
        append_values(self, group, append_json_value, ',', out);
        if (group->first != group->last) append_byte(out, ']');
    }
    append_bytes(out, "}\n", 2);
    return out->size <= self->limit;
}

/* ---- CSV ---- */

static void append_csv_value(tg_buffer *out, const cali_value *value) {
    if (value->type == CALI_DOUBLE) {
        char *room = must(tg_buffer_room(out, TG_NUMBER_ROOM));
        out->size += (size_t)(tg_print_f64(room, value->real) - room);
        return;
    }
    if (value->type == CALI_ADDR) append_bytes(out, "0x", 2);
    cali_append_value(out, value);
}

/* Several values are text even if they are numbers: a spreadsheet would compute "-1/2". */
static bool append_cell(cali_renderer *self, const cali_group *group, tg_buffer *out) {
    const cali_value *first = &self->pairs.items[group->first].value;
    if (group->first != group->last) {
        self->text.size = 0;
        append_values(self, group, append_csv_value, '/', &self->text);
        if (self->text.size > self->limit) return false;
        csv_append_text(out, (tg_string){self->text.data, self->text.size});
    } else if (first->type == CALI_STRING) {
        csv_append_text(out, cali_string_of(first));
    } else {
        append_csv_value(out, first);
    }
    return out->size <= self->limit;
}

/* Returns how many columns the row reaches over, or SIZE_MAX if one has to be added in order. */
static size_t place_groups(cali_renderer *self) {
    size_t width = 0;
    for (size_t i = 0; i < self->groups.count; i++) {
        cali_label *label = self->groups.items[i].label;
        if (!label->column && !self->cache.is_in_order) return SIZE_MAX;
        if (!label->column) cali_table_add_column(self->table, label);
        size_t column = label->column;
        if (column > width) width = column;
        GROW_TO(self->group_of_column, column + 1);
        self->group_of_column.items[column] = i;
    }
    return width;
}

bool cali_csv_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out) {
    size_t width = gather(self, entries) ? place_groups(self) : SIZE_MAX;
    if (width == SIZE_MAX) return false;
    size_t start = cali_table_begin_row(self->table, out);
    for (size_t column = 1; column <= width; column++) {
        if (column > 1) append_byte(out, ',');
        size_t index = self->group_of_column.items[column];
        if (index >= self->groups.count || self->groups.items[index].label->column != column)
            continue;
        if (!append_cell(self, &self->groups.items[index], out)) return false;
    }
    cali_table_end_row(self->table, out, start, width);
    return true;
}
