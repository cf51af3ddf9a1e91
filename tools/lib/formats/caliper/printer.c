#include "printer.h"

enum { WORTH_WRITING = 64 << 10 };

static void push(op_state *state, batch *rows) {
    cali_printer *self = (cali_printer *)state->op;
    for (uint64_t left = rows->chosen; left;) {
        const cali_entries *row = &cali_take_row(rows, &left)->entries;
        if (self->style->print_row) {
            self->style->print_row(self, row);
        } else {
            cali_rows_add(&self->held, row);
        }
    }
}

static void finish(op *base) {
    cali_printer *self = (cali_printer *)base;
    self->style->finish(self);
    output_drain(base->out, &self->text);
    output_finish(base->out);
}

op *cali_printer_op(cali_view *view, const cali_entries *globals, output *out) {
    static const cali_style *const styles[] = {
        [CALI_STREAM] = &cali_stream_style,         [CALI_JSON] = &cali_json_style,
        [CALI_JSON_SPLIT] = &cali_json_split_style, [CALI_PATTERN] = &cali_pattern_style,
        [CALI_TABLE] = &cali_table_style,           [CALI_TREE] = &cali_tree_style};
    const cali_query *query = view->query;
    cali_printer *self = allocate(1, sizeof *self);
    op base = {.begin = cali_require_order,
               .push = push,
               .finish = finish,
               .obstacle = format_text("FORMAT %s without an aggregate", query->format->name),
               .out = out};
    *self = (cali_printer){base,    view,         styles[query->format->operation],
                           globals, new_buffer(), .cell = new_buffer()};
    for (size_t i = 0; !self->style->print_row && query->has_selection && i < query->selected.count;
         i++)
        cali_view_use(view, query->selected.items[i]);
    if (self->style->begin) self->style->begin(self);
    return &self->op;
}

void cali_end_line(cali_printer *self, const char *ending) {
    cali_print(self, ending);
    if (self->text.size < WORTH_WRITING) return;
    output_drain(self->op.out, &self->text);
    job_advance(0);
}

static tg_string text_in(const tg_buffer *cell) {
    return (tg_string){cell->size ? cell->data : "", cell->size};
}

tg_string cali_text_of(cali_printer *self, const any_value *value) {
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

bool cali_is_shown(const cali_printer *self, const cali_attribute *attribute) {
    return !(attribute->flags &
             (self->view->query->adds_globals ? CALI_HIDDEN : CALI_HIDDEN | CALI_GLOBAL));
}
