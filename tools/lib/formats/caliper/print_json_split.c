/* FORMAT json-split, which Hatchet reads: rows of cells, in which a path is the number of a node.
 */
#include "printer.h"
#include "tools/lib/write/json.h"

typedef struct column {
    tg_string title;
    cali_attributes attributes; /* only `path` has several */
    bool is_path;
} column;

typedef struct split_printer {
    cali_printer *printer;
    ARRAY(column) columns;
    group_table nodes; /* a key is the parent's index plus 1, and the label's size and bytes */
    ARRAY(tg_string) column_of_node;
    group_key key;
} split_printer;

/* Without a selection, a GROUP BY names the columns. */
static bool is_wanted(cali_printer *self, const cali_attribute *attribute) {
    const cali_query *query = self->view->query;
    bool is_nested = attribute->flags & CALI_NESTED;
    if (query->has_selection)
        return attribute->meaning->is_selected || (is_nested && query->path_place);
    if (!query->has_keys || !(query->keys.count || query->groups_by_path))
        return cali_is_shown(self, attribute);
    bool found = is_nested && query->groups_by_path;
    for (size_t i = 0; i < query->keys.count; i++)
        found |= tg_string_is(attribute->name, query->keys.items[i]);
    for (size_t i = 0; i < query->aggregates.count; i++)
        found |= tg_string_is(attribute->name, query->aggregates.items[i].result);
    return found;
}

static void choose_columns(split_printer *self) {
    cali_view *view = self->printer->view;
    cali_attributes all = cali_attributes_by_name(view->tree);
    column path = {string_of("path"), .is_path = true};
    for (size_t i = 0; i < all.count; i++) {
        const cali_attribute *attribute = all.items[i];
        if (!is_wanted(self->printer, attribute)) continue;
        if (attribute->flags & CALI_NESTED) {
            ARRAY_PUSH(path.attributes, attribute);
            continue;
        }
        bool is_value = attribute->flags & CALI_AS_VALUE ||
                        (attribute->flags & CALI_GLOBAL && view->query->adds_globals);
        column own = {cali_view_title(view, attribute->name), .is_path = !is_value};
        ARRAY_PUSH(own.attributes, attribute);
        ARRAY_PUSH(self->columns, own);
    }
    if (path.attributes.count) ARRAY_PUSH(self->columns, path);
}

/* A row's own value stands for what describes its attribute. */
static void find_path(cali_printer *self, const column *wanted) {
    self->pairs.count = 0;
    ARRAY_EACH(const cali_entry, entry, self->row) {
        for (const cali_node *node = entry->node ? entry->node : entry->pair.attribute->node; node;
             node = node->parent) {
            for (size_t i = 0; i < wanted->attributes.count; i++) {
                if (node->pair.attribute == wanted->attributes.items[i])
                    ARRAY_PUSH(self->pairs, (cali_entry){node, node->pair});
            }
        }
    }
}

static void print_path(split_printer *self, const column *wanted) {
    cali_printer *printer = self->printer;
    find_path(printer, wanted);
    size_t place = 0;
    for (size_t i = printer->pairs.count; i--;) {
        tg_string label = cali_text_of(printer, &printer->pairs.items[i].pair.value);
        self->key.count = 0;
        ARRAY_PUSH(self->key, place);
        ARRAY_PUSH(self->key, label.size);
        key_add_bytes(&self->key, label);
        place = groups_find(&self->nodes, self->key.items, self->key.count)->index + 1;
        if (place > self->column_of_node.count) ARRAY_PUSH(self->column_of_node, wanted->title);
    }
    cali_append_json(printer, &(any_value){place ? CALI_UINT : NULL, {place - 1}}, true);
}

static void print_value(cali_printer *self, const cali_attribute *attribute) {
    ARRAY_EACH(const cali_entry, entry, self->row) {
        if (entry->pair.attribute != attribute) continue;
        cali_append_json(self, &entry->pair.value, cali_is_number(attribute->type));
        return;
    }
    cali_print(self, "null");
}

static void print_data(split_printer *self) {
    cali_printer *printer = self->printer;
    cali_print(printer, "{\n  \"data\": [");
    for (size_t i = 0; i < printer->held.ends.count; i++) {
        cali_rows_get(&printer->held, i, &printer->row);
        cali_end_line(printer, i ? ",\n" : "\n");
        cali_print(printer, "    [ ");
        for (size_t j = 0; j < self->columns.count; j++) {
            const column *each = &self->columns.items[j];
            if (j) cali_print(printer, ", ");
            if (each->is_path) {
                print_path(self, each);
            } else {
                print_value(printer, *each->attributes.items);
            }
        }
        cali_print(printer, " ]");
    }
    cali_print(printer, "\n  ]");
}

static void print_columns(const split_printer *self) {
    tg_buffer *out = &self->printer->text;
    tg_buffer_append_text(out, ",\n  \"columns\": [");
    for (size_t i = 0; i < self->columns.count; i++) {
        tg_buffer_append_text(out, i ? ", " : " ");
        json_append_string(out, self->columns.items[i].title);
    }
    tg_buffer_append_text(out, " ],\n  \"column_metadata\": [");
    for (size_t i = 0; i < self->columns.count; i++) {
        const column *each = &self->columns.items[i];
        tg_buffer_printf(out, "%s { \"is_value\": %s", i ? " }," : "",
                         each->is_path ? "false" : "true");
        const cali_node *node =
            each->attributes.count == 1 ? (*each->attributes.items)->node->parent : NULL;
        for (; node; node = node->parent) {
            const cali_attribute *attribute = node->pair.attribute;
            if (attribute->node->id < CALI_BUILT_IN_IDS || attribute->flags & CALI_HIDDEN) continue;
            tg_buffer_append_text(out, ", ");
            cali_append_json_pair(self->printer, &node->pair);
        }
    }
    tg_buffer_append_text(out, self->columns.count ? " }  ]" : " ]");
}

static void print_nodes(const split_printer *self) {
    tg_buffer *out = &self->printer->text;
    tg_buffer_append_text(out, ",\n  \"nodes\": [");
    for (size_t i = 0; i < self->column_of_node.count; i++) {
        const uint64_t *key = key_of(&self->nodes, self->nodes.groups.items[i]);
        tg_buffer_append_text(out, i ? ", { \"label\": " : " { \"label\": ");
        json_append_string(out, (tg_string){(const char *)(key + 2), key[1]});
        tg_buffer_append_text(out, ", \"column\": ");
        json_append_string(out, self->column_of_node.items[i]);
        if (key[0]) tg_buffer_printf(out, ", \"parent\": %zu", (size_t)key[0] - 1);
        tg_buffer_append_text(out, " }");
    }
    tg_buffer_append_text(out, " ]");
}

static void print_all(cali_printer *printer) {
    split_printer self = {printer, .nodes = groups_new(0)};
    choose_columns(&self);
    print_data(&self);
    print_columns(&self);
    print_nodes(&self);
    cali_append_json_globals(printer, ",\n  ", ",\n  ");
    cali_print(printer, "\n}\n");
}

const cali_style cali_json_split_style = {.finish = print_all};
