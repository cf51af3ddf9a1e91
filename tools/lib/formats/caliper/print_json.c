/* FORMAT json: an object for each row. A path is text, whatever its type. Members that are text
 * come first, and then the others, each in the order of their names. */
#include "printer.h"
#include "tools/lib/write/json.h"

/* One value of a row. Those with equal keys are one member. */
typedef struct member {
    bool is_bare;
    tg_string name;
    size_t id; /* of the attribute, where that decides and not the name */
    const cali_entry *entry;
} member;

typedef ARRAY(member) member_list;

typedef struct json_printer {
    bool is_pretty, quotes_all, separates_nested, is_split, is_object, has_rows;
    member_list members;
} json_printer;

void cali_append_json(cali_printer *self, const any_value *value, bool may_be_bare) {
    tg_string text = cali_text_of(self, value);
    bool has_word = value->type == CALI_DOUBLE
                        ? __builtin_isfinite(value->as.real)
                        : cali_is_number(value->type) || value->type == CALI_BOOL;
    if (may_be_bare && !value->type) {
        cali_print(self, "null");
    } else if (may_be_bare && has_word) {
        tg_buffer_append(&self->text, text.data, text.size);
    } else {
        json_append_string(&self->text, text);
    }
}

void cali_append_json_pair(cali_printer *self, const cali_pair *pair) {
    json_append_string(&self->text, pair->attribute->name);
    cali_print(self, ": ");
    cali_append_json(self, &pair->value, false);
}

static int compare_keys(const member *a, const member *b) {
    if (a->is_bare != b->is_bare) return a->is_bare ? 1 : -1;
    if (a->id != b->id) return a->id < b->id ? -1 : 1;
    unsigned order = tg_order_strings(a->name, b->name);
    return order == TG_EQUAL ? 0 : order == TG_LESS ? -1 : 1;
}

static int by_key(const void *left, const void *right) {
    const member *a = left, *b = right;
    int order = compare_keys(a, b);
    return order ? order : a->entry < b->entry ? -1 : 1;
}

/* Sets the printer's `row` to the values of the member at `first`, and returns the next member. A
 * row's own value replaces what came before it. */
static size_t take_member(cali_printer *self, const member_list *all, size_t first) {
    size_t end = first;
    for (self->row.count = 0;
         end < all->count && !compare_keys(&all->items[first], &all->items[end]); end++) {
        if (!all->items[end].entry->node) self->row.count = 0;
        ARRAY_PUSH(self->row, *all->items[end].entry);
    }
    return end;
}

static void append_joined(cali_printer *self,
                          void (*join)(tg_buffer *, const cali_entry *, size_t)) {
    self->cell.size = 0;
    join(&self->cell, self->row.items, self->row.count);
    json_append_string(&self->text, (tg_string){self->cell.data, self->cell.size});
}

void cali_append_json_globals(cali_printer *self, const char *opening, const char *joint) {
    cali_flatten(self->globals, &self->pairs);
    member_list all = {0};
    ARRAY_EACH(const cali_entry, each, self->pairs) {
        const cali_attribute *attribute = each->pair.attribute;
        ARRAY_PUSH(all, (member){false, attribute->name, attribute->node->id, each});
    }
    ARRAY_SORT(all, by_key);
    for (size_t i = 0; i < all.count;) {
        cali_print(self, i ? joint : opening);
        json_append_string(&self->text, all.items[i].name);
        cali_print(self, ": ");
        i = take_member(self, &all, i);
        append_joined(self, cali_append_cell);
    }
}

/* ---- Rows ---- */

static void read_options(cali_printer *self) {
    const cali_query *query = self->view->query;
    json_printer *json = self->state = allocate(1, sizeof *json);
    json->is_pretty = cali_query_option(query, "pretty");
    json->quotes_all = cali_query_option(query, "quote-all");
    json->separates_nested = cali_query_option(query, "separate-nested");
    json->is_split = cali_query_option(query, "split");
    json->is_object = cali_query_option(query, "object") && !json->is_split &&
                      !cali_query_option(query, "records");
    cali_print(self, json->is_object ? "{\n\"records\": [\n" : json->is_split ? "" : "[\n");
}

static void gather_members(cali_printer *self, json_printer *json) {
    json->members.count = 0;
    ARRAY_EACH(const cali_entry, each, self->pairs) {
        const cali_attribute *attribute = each->pair.attribute;
        if (self->view->has_selection ? !attribute->label : !cali_is_shown(self, attribute))
            continue;
        bool is_path = attribute->flags & CALI_NESTED && !json->separates_nested;
        tg_string name = is_path ? string_of("path") : attribute->label->text;
        bool is_bare = !each->node && !json->quotes_all && attribute->type != CALI_STRING &&
                       attribute->type != CALI_USR;
        if (name.size) ARRAY_PUSH(json->members, (member){is_bare, name, 0, each});
    }
}

static void print_row(cali_printer *self, const cali_entries *row) {
    json_printer *json = self->state;
    member_list *all = &json->members;
    cali_flatten(row, &self->pairs);
    gather_members(self, json);
    if (!all->count) return;
    ARRAY_SORT(*all, by_key);
    if (json->has_rows) cali_end_line(self, ",\n");
    json->has_rows = true;
    for (size_t i = 0; i < all->count;) {
        const member *first = &all->items[i];
        cali_print(self, i ? "," : "{");
        if (json->is_pretty) cali_print(self, "\n\t");
        json_append_string(&self->text, first->name);
        cali_print(self, ":");
        i = take_member(self, all, i);
        if (first->is_bare) {
            cali_append_json(self, &self->row.items->pair.value, true);
        } else {
            append_joined(self, cali_append_joined);
        }
    }
    cali_print(self, json->is_pretty ? "\n}" : "}");
}

/* ---- What an object has besides ---- */

static void print_attributes(cali_printer *self, const json_printer *json) {
    cali_attributes all = cali_attributes_by_name(self->view->tree);
    const char *joint = "\n";
    for (size_t i = 0; i < all.count; i++) {
        unsigned flags = all.items[i]->flags;
        if (!all.items[i]->label || flags & CALI_HIDDEN ||
            (flags & CALI_NESTED && !json->separates_nested))
            continue;
        cali_end_line(self, joint);
        joint = ",\n";
        if (json->is_pretty) cali_print(self, "\t");
        json_append_string(&self->text, all.items[i]->name);
        tg_buffer_printf(&self->text, ": {\"is_global\": %s,\"is_nested\": %s",
                         flags & CALI_GLOBAL ? "true" : "false",
                         flags & CALI_NESTED ? "true" : "false");
        for (const cali_node *node = all.items[i]->node; node; node = node->parent) {
            cali_print(self, ",");
            cali_append_json_pair(self, &node->pair);
        }
        cali_print(self, "}");
    }
}

static void finish(cali_printer *self) {
    const json_printer *json = self->state;
    if (!json->is_split) cali_print(self, "\n]");
    if (json->is_object) {
        cali_print(self, ",\n\"globals\": {\n");
        cali_append_json_globals(self, json->is_pretty ? "\t" : "",
                                 json->is_pretty ? ",\n\t" : ",\n");
        cali_print(self, "\n},\n\"attributes\": {");
        print_attributes(self, json);
        cali_print(self, "\n}\n}");
    }
    cali_print(self, "\n");
}

const cali_style cali_json_style = {read_options, print_row, finish};
