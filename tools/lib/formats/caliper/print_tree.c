/* FORMAT tree: rows under their paths, the newest branch first. Nothing here recurses, since a path
 * may be of any depth. */
#include "printer.h"

enum { USUAL_LIMIT = 48 };

typedef ARRAY(size_t) indices;

typedef struct branch {
    any_value label;
    size_t level; /* 1 at the top */
    indices children, rows;
    any_value bound; /* the least or the greatest of a sort key, from here down */
} branch;

typedef struct outline {
    cali_printer *printer;
    tg_id_map path_names;
    ARRAY(branch) branches; /* the first is the root, and a parent comes before its children */
    group_table known;      /* by parent and pair; a branch's index is one more */
    group_key key;
    KEYED_ARRAY(cali_column) met; /* by attribute */
    size_t path_width;
    cali_words named; /* by the option path-attributes */
} outline;

static void name_path(cali_printer *printer) {
    outline *self = printer->state = allocate(1, sizeof *self);
    *self = (outline){printer, .known = groups_new(0)};
    cali_words names = self->named =
        cali_split(cali_query_option(printer->view->query, "path-attributes"));
    for (size_t i = 0; i < names.count; i++) {
        if (cali_means_path(names.items[i])) continue;
        *id_map_put(&self->path_names, (uintptr_t)cali_view_use(printer->view, names.items[i])) = 1;
    }
}

static bool is_on_path(const outline *self, const cali_attribute *attribute) {
    if (!self->path_names.count) return attribute->flags & CALI_NESTED;
    return tg_id_map_get(&self->path_names, (uintptr_t)attribute->meaning);
}

/* The first value among the printer's `pairs`, or NULL. */
static const any_value *value_of(const outline *self, const cali_attribute *attribute) {
    const cali_entries *pairs = &self->printer->pairs;
    for (size_t i = 0; i < pairs->count; i++) {
        if (pairs->items[i].pair.attribute != attribute) continue;
        return is_on_path(self, attribute) ? NULL : &pairs->items[i].pair.value;
    }
    return NULL;
}

static void load_row(const outline *self, size_t index) {
    cali_rows_get(&self->printer->held, index, &self->printer->row);
    cali_flatten(&self->printer->row, &self->printer->pairs);
}

/* ---- Building ---- */

static size_t child_of(outline *self, size_t parent, cali_pair pair) {
    self->key.count = 0;
    ARRAY_PUSH(self->key, parent);
    cali_pack_entry(&self->key, &(cali_entry){.pair = pair});
    size_t index = groups_find(&self->known, self->key.items, self->key.count)->index + 1;
    if (index < self->branches.count) return index;
    size_t level = self->branches.items[parent].level + 1;
    ARRAY_PUSH(self->branches, (branch){pair.value, .level = level});
    ARRAY_PUSH(self->branches.items[parent].children, index);
    size_t width = 2 * (level - 1) + cali_text_of(self->printer, &pair.value).size;
    if (width > self->path_width) self->path_width = width;
    return index;
}

static void measure(outline *self, const cali_pair *pair) {
    cali_column *column = KEYED_ITEM(self->met, (uintptr_t)pair->attribute,
                                     cali_column_of(self->printer, pair->attribute));
    size_t size = cali_text_of(self->printer, &pair->value).size;
    column->width = MAX(column->width, size);
}

/* Returns false to leave out a row that has no path. */
static bool add_row(outline *self, size_t index) {
    load_row(self, index);
    const cali_entries *pairs = &self->printer->pairs;
    size_t at = 0;
    for (size_t i = pairs->count; i--;) {
        if (is_on_path(self, pairs->items[i].pair.attribute))
            at = child_of(self, at, pairs->items[i].pair);
    }
    if (!at) return false;
    ARRAY_PUSH(self->branches.items[at].rows, index);
    ARRAY_EACH(const cali_entry, each, *pairs) {
        if (value_of(self, each->pair.attribute) == &each->pair.value) measure(self, &each->pair);
    }
    return true;
}

static void add_rows(outline *self) {
    cali_view *view = self->printer->view;
    for (size_t i = 0; i < self->named.count; i++) {
        if (!cali_means_path(self->named.items[i])) cali_view_require(view, self->named.items[i]);
    }
    size_t lost = 0;
    for (size_t i = 0; i < self->printer->held.ends.count; i++) lost += !add_row(self, i);
    if (lost) {
        job_report_at(TG_WARNING, NULL, 0,
                      "the tree leaves out %zu row%s with no path; a table has all rows", lost,
                      plural(lost));
    }
}

/* ---- Sorting ---- */

static void widen(any_value *bound, const any_value *value, bool descends) {
    int order = cali_order_values(value, bound);
    if (!bound->type || (descends ? order > 0 : order < 0)) *bound = *value;
}

static int by_newest(const void *a, const void *b) {
    return *(const size_t *)a > *(const size_t *)b ? -1 : 1;
}

/* Its children are sorted already. */
static void sort_branch(outline *self, branch *at, const cali_attribute *key, bool descends) {
    at->bound = (any_value){0};
    cali_sort_item *items = allocate(at->rows.count, sizeof *items);
    for (size_t i = 0; i < at->rows.count; i++) {
        load_row(self, at->rows.items[i]);
        const any_value *value = value_of(self, key);
        items[i] = (cali_sort_item){.index = at->rows.items[i], .is_missing = !value};
        if (!value) continue;
        items[i].value = *value;
        widen(&at->bound, value, descends);
    }
    cali_sort(items, at->rows.count, descends, at->rows.items);

    items = allocate(at->children.count, sizeof *items);
    for (size_t i = 0; i < at->children.count; i++) {
        size_t child = at->children.items[i];
        items[i] = (cali_sort_item){self->branches.items[child].bound, .index = child};
    }
    /* A child with no value resets a least one, so their order counts. */
    ARRAY_SORT(at->children, by_newest);
    for (size_t i = 0; i < at->children.count; i++)
        widen(&at->bound, &self->branches.items[at->children.items[i]].bound, descends);
    cali_sort(items, at->children.count, descends, at->children.items);
}

static void sort_outline(outline *self) {
    cali_view *view = self->printer->view;
    ARRAY_EACH(branch, each, self->branches) ARRAY_SORT(each->children, by_newest);
    ARRAY_EACH(const cali_order, order, view->query->orders) {
        const cali_attribute *key = cali_view_require(view, order->name);
        for (size_t j = self->branches.count; key && j--;)
            sort_branch(self, &self->branches.items[j], key, order->descends);
    }
}

/* ---- Printing ---- */

static int by_id(const void *left, const void *right) {
    const cali_column *a = left, *b = right;
    return COMPARE(a->attribute->node->id, b->attribute->node->id);
}

static cali_columns choose_columns(outline *self) {
    const cali_query *query = self->printer->view->query;
    cali_columns chosen = {0};
    if (query->has_selection) {
        ARRAY_EACH(const char *, name, query->selected) {
            cali_column unmet = {cali_view_require(self->printer->view, *name), .heading = {"", 0}};
            if (unmet.attribute)
                ARRAY_PUSH(chosen, *KEYED_ITEM(self->met, (uintptr_t)unmet.attribute, unmet));
        }
    } else {
        ARRAY_EACH(const cali_column, each, self->met) {
            if (query->selects_all || cali_is_shown(self->printer, each->attribute))
                ARRAY_PUSH(chosen, *each);
        }
        ARRAY_SORT(chosen, by_id);
    }
    return chosen;
}

static void print_indented(outline *self, const branch *at, tg_string text, bool is_clamped) {
    tg_buffer *out = &self->printer->text;
    size_t width = self->path_width, indent = 2 * (at->level - 1), start = out->size;
    tg_buffer_printf(out, "%*s", (int)MIN(indent, width - 2), "");
    if (indent >= width) {
        tg_buffer_append_text(out, "..");
    } else {
        cali_append_clamped(out, text, is_clamped ? width - indent : SIZE_MAX);
    }
    size_t size = out->size - start;
    tg_buffer_printf(out, "%*s", size < width ? (int)(width - size + 1) : 1, "");
}

static void print_branch(outline *self, const branch *at, const cali_columns *columns) {
    cali_printer *printer = self->printer;
    print_indented(self, at, cali_text_of(printer, &at->label), true);
    for (size_t i = 0; i < at->rows.count; i++) {
        if (at->rows.count > 1) {
            cali_end_line(printer, "\n");
            print_indented(self, at, string_of(" |-"), false);
        }
        load_row(self, at->rows.items[i]);
        ARRAY_EACH(const cali_column, each, *columns) {
            const any_value *value = value_of(self, each->attribute);
            const tg_type *type = each->attribute->type;
            cali_append_column(&printer->text, value ? cali_text_of(printer, value) : string_of(""),
                               each->width, cali_is_number(type) || type == CALI_ADDR);
        }
    }
    cali_end_line(printer, "\n");
}

static void print_tree(cali_printer *printer) {
    outline *self = printer->state;
    size_t limit = cali_begin_columns(printer, USUAL_LIMIT);
    ARRAY_PUSH(self->branches, (branch){0});
    add_rows(self);
    sort_outline(self);
    cali_columns columns = choose_columns(self);

    self->path_width = cali_column_width(self->path_width, limit);
    cali_append_column(&printer->text, string_of("Path"), self->path_width, false);
    cali_print_headings(printer, &columns, limit);
    indices waiting = {0};
    for (const branch *at = self->branches.items;; print_branch(self, at, &columns)) {
        for (size_t i = at->children.count; i--;) ARRAY_PUSH(waiting, at->children.items[i]);
        if (!waiting.count) break;
        at = &self->branches.items[waiting.items[--waiting.count]];
    }
}

const cali_style cali_tree_style = {.begin = name_path, .finish = print_tree};
