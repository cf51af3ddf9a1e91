/* ORDER BY: an operator for typed rows, and the same order for a table. A tree has its own. */
#include "printer.h"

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

static any_value sort_value(const cali_entries *values, const cali_attribute *attribute,
                            bool as_printed, tg_buffer *cell, arena *texts) {
    if (!as_printed && values->count <= 1)
        return values->count ? values->items->pair.value : (any_value){0};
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
    ARRAY_EACH(const cali_alias, alias, view->query->aliases) {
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
    ARRAY_EACH(const cali_order, wanted, view->query->orders) {
        const cali_attribute *attribute = find_key(view, wanted->name, as_printed);
        if (!attribute) continue;
        cali_sort_item *items = allocate(count, sizeof *items);
        arena texts = {0};
        for (size_t i = 0; i < count; i++) {
            cali_rows_get(rows, order[i], &row);
            if (attribute == &view->path) {
                cali_regions_of(&row, &values);
            } else {
                cali_values_of(&row, attribute, &values);
            }
            items[i] = (cali_sort_item){sort_value(&values, attribute, as_printed, &cell, &texts),
                                        .index = order[i]};
        }
        cali_sort(items, count, wanted->descends, order);
        arena_free(&texts);
    }
    return order;
}

/* ---- The operator ---- */

typedef struct order_op {
    cali_op base;
    cali_rows held;
} order_op;

static void push(op_state *state, batch *rows) {
    for (uint64_t left = rows->chosen; left;)
        cali_rows_add(&((order_op *)state->op)->held, &cali_take_row(rows, &left)->entries);
}

static void finish(op *base) {
    const order_op *self = (order_op *)base;
    const size_t *order = cali_order_rows(&self->held, self->base.view, false);
    cali_worker *out = cali_begin_rows(&self->base);
    for (size_t i = 0; i < self->held.ends.count; i++)
        cali_rows_get(&self->held, order[i], cali_new_row(out, 0));
    cali_end_rows(out);
}

op *cali_order_op(cali_view *view) {
    return cali_op_new(sizeof(order_op), view,
                       (op){.begin = cali_require_order,
                            .push = push,
                            .finish = finish,
                            .holds_rows = true,
                            .obstacle = "ORDER BY without an aggregate"});
}
