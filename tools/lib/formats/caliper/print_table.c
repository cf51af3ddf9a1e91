/* FORMAT table: a line for each row that has any cell. */
#include "printer.h"

enum { NARROWEST_COLUMN = 4, USUAL_LIMIT = 60, WIDEST_GLOBAL_NAME = 24, WIDEST_GLOBAL_TEXT = 52 };

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

void cali_append_clamped(tg_buffer *out, tg_string text, size_t width) {
    if (text.size <= width || width < 4) {
        tg_buffer_append(out, text.data, text.size < width ? text.size : width);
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
    return larger(widest < limit ? widest : limit, NARROWEST_COLUMN);
}

static void print_globals(cali_printer *self) {
    cali_flatten(self->globals, &self->pairs);
    size_t names = 0, numbers = 0;
    for (size_t i = 0; i < self->pairs.count; i++) {
        const cali_pair *pair = &self->pairs.items[i].pair;
        names = larger(names, pair->attribute->name.size);
        if (cali_is_number(pair->attribute->type))
            numbers = larger(numbers, cali_text_of(self, &pair->value).size);
    }
    if (names > WIDEST_GLOBAL_NAME) names = WIDEST_GLOBAL_NAME;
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

/* ---- The table ---- */

typedef struct column {
    const cali_attribute *attribute; /* NULL if the name is unknown */
    tg_string heading;
    size_t width;
} column;

typedef struct table {
    ARRAY(column) columns;
    tg_id_map met; /* the attributes so far */
} table;

static void add_column(table *self, const cali_attribute *attribute, tg_string heading) {
    heading.data = copy_text(heading.data, heading.size);
    ARRAY_PUSH(self->columns, (column){attribute, heading, heading.size});
}

static void add_new_columns(table *self, cali_printer *printer) {
    cali_flatten(&printer->row, &printer->pairs);
    for (size_t i = 0; i < printer->pairs.count; i++) {
        const cali_attribute *attribute = printer->pairs.items[i].pair.attribute;
        if ((*id_map_put(&self->met, (uintptr_t)attribute))++ || !cali_is_shown(printer, attribute))
            continue;
        add_column(self, attribute, cali_heading_of(printer, attribute));
    }
}

/* Returns how many cells the row in `printer` has, which is none of the columns that come later;
 * or SIZE_MAX if all are empty. */
static size_t measure_row(table *self, cali_printer *printer) {
    const cali_query *query = printer->view->query;
    if (!query->has_selection) add_new_columns(self, printer);
    bool has_text = false;
    for (size_t i = 0; i < self->columns.count; i++) {
        column *each = &self->columns.items[i];
        size_t size = cali_cell_of(printer, &printer->row, each->attribute).size;
        each->width = larger(each->width, size);
        has_text |= size != 0;
    }
    for (size_t i = 0; !has_text && i < query->orders.count; i++) {
        const cali_name *key = cali_view_use(printer->view, query->orders.items[i].name);
        has_text = cali_cell_of(printer, &printer->row, key->attribute).size;
    }
    return has_text ? self->columns.count : SIZE_MAX;
}

static void print_table(cali_printer *self) {
    const cali_query *query = self->view->query;
    size_t limit = cali_begin_columns(self, USUAL_LIMIT), count = self->held.ends.count;
    table all = {.met = new_id_map()};
    for (size_t i = 0; query->has_selection && i < query->selected.count; i++) {
        const cali_name *name = cali_view_use(self->view, query->selected.items[i]);
        add_column(&all, name->attribute, name->alias ? string_of(name->alias) : name->text);
    }
    size_t *lengths = allocate(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        cali_rows_get(&self->held, i, &self->row);
        lengths[i] = measure_row(&all, self);
    }
    for (size_t i = 0; i < all.columns.count; i++) {
        column *each = &all.columns.items[i];
        each->width = cali_column_width(each->width, limit);
        cali_append_column(&self->text, each->heading, each->width, false);
    }
    cali_end_line(self, "\n");
    const size_t *order = cali_order_rows(&self->held, self->view, true);
    for (size_t i = 0; i < count; i++) {
        if (lengths[order[i]] == SIZE_MAX) continue;
        cali_rows_get(&self->held, order[i], &self->row);
        for (size_t j = 0; j < lengths[order[i]] && j < all.columns.count; j++) {
            const column *each = &all.columns.items[j];
            cali_append_column(&self->text, cali_cell_of(self, &self->row, each->attribute),
                               each->width,
                               each->attribute && cali_is_number(each->attribute->type));
        }
        cali_end_line(self, "\n");
    }
}

const cali_style cali_table_style = {.finish = print_table};
