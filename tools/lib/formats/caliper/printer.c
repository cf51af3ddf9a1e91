#include "printer.h"

enum { WORTH_WRITING = 64 << 10 };

cali_printer *cali_printer_new(cali_view *view, const cali_entries *globals, output *out) {
    static const cali_style *const styles[] = {
        [CALI_STREAM] = &cali_stream_style,         [CALI_JSON] = &cali_json_style,
        [CALI_JSON_SPLIT] = &cali_json_split_style, [CALI_PATTERN] = &cali_pattern_style,
        [CALI_TABLE] = &cali_table_style,           [CALI_TREE] = &cali_tree_style};
    const cali_query *query = view->query;
    cali_printer *self = allocate(1, sizeof *self);
    *self = (cali_printer){styles[query->format->operation],
                           view,
                           globals,
                           out,
                           .text = new_buffer(),
                           .cell = new_buffer()};
    for (size_t i = 0; !self->style->print_row && query->has_selection && i < query->selected.count;
         i++)
        cali_view_use(view, query->selected.items[i]);
    if (self->style->begin) self->style->begin(self);
    return self;
}

void cali_printer_take(cali_printer *self, const cali_entries *row) {
    if (self->style->print_row) self->style->print_row(self, row);
    if (!self->style->print_row) cali_rows_add(&self->held, row);
}

void cali_printer_finish(cali_printer *self) {
    if (self->style->finish) self->style->finish(self);
    output_drain(self->out, &self->text);
}

void cali_end_line(cali_printer *self, const char *ending) {
    tg_buffer_append_text(&self->text, ending);
    if (self->text.size < WORTH_WRITING) return;
    output_drain(self->out, &self->text);
    job_advance(0);
}

static tg_string text_in(const tg_buffer *cell) {
    return (tg_string){cell->size ? cell->data : "", cell->size};
}

tg_string cali_text_of(cali_printer *self, const cali_value *value) {
    self->cell.size = 0;
    cali_append_value(&self->cell, value);
    return text_in(&self->cell);
}

tg_string cali_cell_of(cali_printer *self, const cali_entries *row,
                       const cali_attribute *attribute) {
    self->cell.size = 0;
    cali_values_of(row, attribute, &self->pairs);
    cali_append_cell(&self->cell, self->pairs.items, self->pairs.count);
    return text_in(&self->cell);
}

tg_string cali_heading_of(cali_printer *self, const cali_attribute *attribute) {
    tg_string title = cali_view_title(self->view, attribute);
    const cali_node *node = title.data == attribute->name.data ? attribute->node : NULL;
    while (node && node->pair.attribute->node->id != CALI_ALIAS_ID) node = node->parent;
    cali_value heading = node ? node->pair.value : cali_string_value(title);
    return cali_text_of(self, &heading);
}

bool cali_is_shown(const cali_printer *self, const cali_attribute *attribute) {
    return !(attribute->flags &
             (self->view->query->adds_globals ? CALI_HIDDEN : CALI_HIDDEN | CALI_GLOBAL));
}

/* ---- ORDER BY ---- */

static int by_value(const void *left, const void *right, void *descends) {
    const cali_sort_item *a = left, *b = right;
    if (a->is_missing && b->is_missing) return a->place > b->place ? -1 : 1;
    if (a->is_missing || b->is_missing) return a->is_missing ? 1 : -1;
    int order = cali_order_values(&a->value, &b->value);
    if (!order) return a->place < b->place ? -1 : 1;
    return (order < 0) != *(const bool *)descends ? -1 : 1;
}

void cali_sort(cali_sort_item *items, size_t count, bool descends, size_t *indices) {
    for (size_t i = 0; i < count; i++) items[i].place = i;
    qsort_r(items, count, sizeof *items, by_value, &descends);
    for (size_t i = 0; i < count; i++) indices[i] = items[i].index;
    release(items);
}

static cali_value sort_value(const cali_entries *values, const cali_attribute *attribute,
                             bool as_printed, tg_buffer *cell, arena *texts) {
    if (!as_printed && values->count <= 1)
        return values->count ? values->items->pair.value : (cali_value){0};
    cell->size = 0;
    cali_append_cell(cell, values->items, values->count);
    tg_buffer_append(cell, "", 1);
    const char *text = attribute->type != CALI_STRING
                           ? cell->data
                           : memcpy(arena_allocate(texts, cell->size), cell->data, cell->size);
    return cali_parse_operand(attribute->type, text);
}

/* Typed rows also go by the names of their columns. */
static const cali_attribute *find_key(cali_view *view, const char *name, bool as_printed) {
    if (as_printed || cali_view_use(view, name)->attribute) return cali_view_require(view, name);
    for (size_t i = 0; i < view->query->aliases.count; i++) {
        const cali_alias *alias = &view->query->aliases.items[i];
        if (!alias->label || strcmp(alias->label, name) != 0) continue;
        name = alias->name;
        break;
    }
    return cali_means_path(name) ? &view->path : cali_view_require(view, name);
}

size_t *cali_order_rows(const cali_rows *rows, cali_view *view, bool as_printed) {
    size_t count = rows->ends.count, *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = i;
    cali_entries row = {0}, values = {0};
    tg_buffer cell = new_buffer();
    for (size_t key = 0; key < view->query->orders.count; key++) {
        cali_order wanted = view->query->orders.items[key];
        const cali_attribute *attribute = find_key(view, wanted.name, as_printed);
        if (!attribute) continue;
        cali_sort_item *items = allocate(count, sizeof *items);
        arena texts = {0};
        for (size_t i = 0; i < count; i++) {
            cali_rows_get(rows, order[i], &row);
            if (attribute == &view->path) cali_regions_of(&row, &values);
            if (attribute != &view->path) cali_values_of(&row, attribute, &values);
            items[i] = (cali_sort_item){sort_value(&values, attribute, as_printed, &cell, &texts),
                                        .index = order[i]};
        }
        cali_sort(items, count, wanted.descends, order);
        arena_free(&texts);
    }
    return order;
}
