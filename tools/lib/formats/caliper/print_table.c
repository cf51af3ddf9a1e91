/* FORMAT table: a line for each row that has any cell. */
#include "printer.h"

enum { NARROWEST_COLUMN = 4, USUAL_LIMIT = 60, WIDEST_GLOBAL_NAME = 24, WIDEST_GLOBAL_TEXT = 52 };

void cali_append_clamped(tg_buffer *out, tg_string text, size_t width) {
    if (text.size <= width || width < 4) {
        tg_buffer_append(out, text.data, MIN(text.size, width));
        return;
    }
    size_t half = width / 2 - 1;
    tg_buffer_append(out, text.data, half);
    tg_buffer_append(out, "~~", 2);
    tg_buffer_append(out, text.data + text.size - half, half);
}

void cali_append_column(tg_buffer *out, tg_string text, size_t width, bool is_on_right) {
    char *cell = must(tg_buffer_room(out, width + 1));
    size_t start = out->size;
    cali_append_clamped(out, text, width);
    size_t size = out->size - start, gap = width - size;
    if (is_on_right) memmove(cell + gap, cell, size);
    memset(is_on_right ? cell : cell + size, ' ', gap);
    cell[width] = ' ';
    out->size = start + width + 1;
}

size_t cali_column_width(size_t widest, size_t limit) {
    return MAX(MIN(widest, limit), NARROWEST_COLUMN);
}

static void print_globals(cali_printer *self) {
    cali_flatten(self->globals, &self->pairs);
    size_t names = 0, numbers = 0;
    ARRAY_EACH(const cali_entry, each, self->pairs) {
        const cali_attribute *attribute = each->pair.attribute;
        size_t size =
            cali_is_number(attribute->type) ? cali_text_of(self, &each->pair.value).size : 0;
        names = MAX(names, MIN(attribute->name.size, WIDEST_GLOBAL_NAME));
        numbers = MAX(numbers, size);
    }
    for (size_t i = 0; i < self->pairs.count; i++) {
        const cali_pair *pair = &self->pairs.items[i].pair;
        if (i) cali_end_line(self, "\n");
        cali_append_column(&self->text, pair->attribute->name, names, false);
        tg_buffer_append_text(&self->text, ": ");
        tg_string text = cali_text_of(self, &pair->value);
        if (cali_is_number(pair->attribute->type)) {
            cali_append_column(&self->text, text, numbers, true);
        } else {
            cali_append_clamped(&self->text, text, WIDEST_GLOBAL_TEXT);
        }
    }
    cali_end_line(self, "\n");
}

size_t cali_begin_columns(cali_printer *self, size_t usual_limit) {
    if (cali_query_option(self->view->query, "print-globals")) print_globals(self);
    const char *given = cali_query_option(self->view->query, "column-width");
    long long limit = given ? strtoll(given, NULL, 10) : (long long)usual_limit;
    return limit > 0 ? (size_t)limit : SIZE_MAX;
}

cali_column cali_column_of(cali_printer *self, const cali_attribute *attribute) {
    tg_string title = cali_view_title(self->view, attribute->name);
    const cali_node *node = title.data == attribute->name.data ? attribute->node : NULL;
    while (node && node->pair.attribute->node->id != CALI_ALIAS_ID) node = node->parent;
    if (node) title = cali_text_of(self, &node->pair.value);
    return (cali_column){attribute, {copy_text(title.data, title.size), title.size}, title.size};
}

void cali_print_headings(cali_printer *self, cali_columns *columns, size_t limit) {
    ARRAY_EACH(cali_column, each, *columns) {
        each->width = cali_column_width(each->width, limit);
        cali_append_column(&self->text, each->heading, each->width, false);
    }
    cali_end_line(self, "\n");
}

/* ---- The table ---- */

/* `met` has the attributes so far. */
static void add_new_columns(cali_printer *self, cali_columns *columns, tg_id_map *met) {
    cali_flatten(&self->row, &self->pairs);
    ARRAY_EACH(const cali_entry, each, self->pairs) {
        const cali_attribute *attribute = each->pair.attribute;
        if (!(*id_map_put(met, (uintptr_t)attribute))++ && cali_is_shown(self, attribute))
            ARRAY_PUSH(*columns, cali_column_of(self, attribute));
    }
}

/* Widens the columns for the printer's row. Returns whether any cell or sort key has text. */
static bool measure_row(cali_printer *self, cali_columns *columns) {
    const cali_query *query = self->view->query;
    bool has_text = false;
    ARRAY_EACH(cali_column, each, *columns) {
        size_t size = cali_cell_of(self, &self->row, each->attribute).size;
        each->width = MAX(each->width, size);
        has_text |= size != 0;
    }
    for (size_t i = 0; !has_text && i < query->orders.count; i++) {
        const cali_name *key = cali_view_use(self->view, query->orders.items[i].name);
        has_text = cali_cell_of(self, &self->row, key->attribute).size;
    }
    return has_text;
}

static void print_table(cali_printer *self) {
    const cali_query *query = self->view->query;
    size_t limit = cali_begin_columns(self, USUAL_LIMIT), count = self->held.ends.count;
    cali_columns columns = {0};
    tg_id_map met = {0};
    for (size_t i = 0; query->has_selection && i < query->selected.count; i++) {
        const cali_name *name = cali_view_use(self->view, query->selected.items[i]);
        tg_string heading = cali_view_title(self->view, name->text);
        ARRAY_PUSH(columns, (cali_column){name->attribute, heading, heading.size});
    }
    /* A row has no cells in the columns that come later. SIZE_MAX leaves it out. */
    size_t *lengths = allocate(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        cali_rows_get(&self->held, i, &self->row);
        if (!query->has_selection) add_new_columns(self, &columns, &met);
        lengths[i] = measure_row(self, &columns) ? columns.count : SIZE_MAX;
    }
    cali_print_headings(self, &columns, limit);
    const size_t *order = cali_order_rows(&self->held, self->view, true);
    for (size_t i = 0; i < count; i++) {
        if (lengths[order[i]] == SIZE_MAX) continue;
        cali_rows_get(&self->held, order[i], &self->row);
        for (size_t j = 0; j < lengths[order[i]] && j < columns.count; j++) {
            const cali_column *each = &columns.items[j];
            cali_append_column(&self->text, cali_cell_of(self, &self->row, each->attribute),
                               each->width,
                               each->attribute && cali_is_number(each->attribute->type));
        }
        cali_end_line(self, "\n");
    }
}

const cali_style cali_table_style = {.finish = print_table};
