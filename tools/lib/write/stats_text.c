/* `stats --to text`: a heading and a table for each format, for people. */
#include "grid.h"
#include "runtime/base/text.h"
#include "tools/lib/ops/group.h"
#include "values.h"
#include "write.h"

#include <inttypes.h>

enum { BAR_WIDTH = 20 };

typedef struct text_op {
    op op;
    bool has_table;
} text_op;

typedef struct text_state {
    op_state state;
    const grouping *groups;
    ARRAY(const group_row *) rows;
} text_state;

/* ---- Cells ---- */

static void add_key_names(grid *self) {
    const text_state *table = self->subject;
    for (size_t i = 0; i < table->groups->keys.count; i++)
        grid_add_text(self, table->groups->keys.items[i], true);
}

static void add_keys(grid *self, const group_row *row) {
    const text_state *table = self->subject;
    for (const any_value *key = row->keys; key < row->keys + table->groups->keys.count; key++) {
        if (key->type->kind == TG_TYPE_STRING) {
            tg_append_visible(&self->cell, key->as.string.data, key->as.string.size);
        } else {
            text_append_value(&self->cell, key->type, &key->as);
        }
        grid_end_cell(self, true);
    }
}

static void add_duration(grid *self, const group_row *row, double seconds) {
    if (row->has_durations) {
        append_time(&self->cell, seconds);
    } else {
        tg_buffer_append_text(&self->cell, "-");
    }
    grid_end_cell(self, false);
}

static void add_figure(grid *self, const any_value *figure, int digits) {
    if (figure->type->kind == TG_TYPE_FLOAT) {
        grid_add_number(self, "%.*g", digits, figure->as.real);
    } else {
        text_append_value(&self->cell, figure->type, &figure->as);
        grid_end_cell(self, false);
    }
}

/* ---- Tables ---- */

static void make_counts(grid *self) {
    const text_state *table = self->subject;
    static const char *const headings[] = {"share", "", "total", "mean", "max"};
    add_key_names(self);
    grid_add_text(self, "count", false);
    if (!table->groups->is_view) grid_add_text(self, "bytes", false);
    for (size_t i = 0; i < TG_COUNT(headings) - (table->groups->has_durations ? 0 : 3); i++)
        grid_add_text(self, headings[i], false);
    grid_end_row(self);
    double most = 0;
    for (size_t i = 0; i < table->rows.count; i++) most = MAX(most, table->rows.items[i]->share);
    for (size_t i = 0; i < table->rows.count; i++) {
        const group_row *row = table->rows.items[i];
        add_keys(self, row);
        grid_add_number(self, "%" PRIu64, row->count);
        if (!table->groups->is_view) grid_add_number(self, "%" PRIu64, row->bytes);
        grid_add_number(self, "%.1f%%", 100 * row->share);
        grid_add_bar(self, most > 0 ? row->share / most : 0, BAR_WIDTH);
        if (table->groups->has_durations) {
            add_duration(self, row, row->total_s);
            add_duration(self, row, row->mean_s);
            add_duration(self, row, row->max_s);
        }
        grid_end_row(self);
    }
}

static void make_fields(grid *self) {
    const text_state *table = self->subject;
    add_key_names(self);
    grid_add_text(self, "field", true);
    for (size_t i = 0; i < FIGURE_FIELDS; i++) grid_add_text(self, figure_fields[i].name, false);
    grid_end_row(self);
    for (size_t i = 0; i < table->rows.count; i++) {
        const group_row *row = table->rows.items[i];
        const figures *own = (const void *)(row->keys + table->groups->keys.count);
        for (size_t j = 0; j < table->groups->measures.count; j++, own++) {
            if (!own->is_present) continue;
            add_keys(self, row);
            grid_add_text(self, table->groups->measures.items[j].name, true);
            add_figure(self, &own->count, 0);
            add_figure(self, &own->total, 10);
            add_figure(self, &own->mean, 6);
            add_figure(self, &own->min, 10);
            add_figure(self, &own->max, 10);
            grid_end_row(self);
        }
    }
}

static void append_moment(tg_buffer *out, const grouping *groups, picoseconds time) {
    if (tg_has_date(groups->time_type->meaning) && time / 1000 == (int64_t)(time / 1000)) {
        append_date(out, (int64_t)(time / 1000), groups->time_type->meaning);
    } else {
        append_time(out, seconds_of(time, 1));
    }
}

static void print_heading(grid *self) {
    const text_state *table = self->subject;
    const grouping *groups = table->groups;
    tg_buffer *out = &self->text;
    tg_buffer_printf(out, "%s: %" PRIu64 " %s%s, ", groups->table->format_name, groups->records,
                     groups->row_name, plural(groups->records));
    if (!groups->is_view) tg_buffer_printf(out, "%" PRIu64 " bytes, ", groups->bytes);
    tg_buffer_printf(out, "%" PRIu64 " file%s\n", groups->files, plural(groups->files));
    if (table->rows.count < groups->groups.groups.count)
        tg_buffer_printf(out, "the first %zu of %zu groups\n", table->rows.count,
                         groups->groups.groups.count);
    if (!groups->times.integers) return;
    tg_buffer_append_text(out, "time span: ");
    append_time(out, seconds_of(groups->times.max - groups->times.min, 1));
    tg_buffer_append_text(out, ", from ");
    append_moment(out, groups, groups->times.min);
    tg_buffer_append_text(out, " to ");
    append_moment(out, groups, groups->times.max);
    tg_buffer_append_text(out, "\n");
}

/* ---- The operator ---- */

static void hold_rows(op_state *state, batch *rows) {
    for (uint64_t left = rows->chosen; left;)
        ARRAY_PUSH(((text_state *)state)->rows, (const group_row *)batch_take(rows, &left));
}

static void print_tables(op_state *state) {
    text_state *self = (text_state *)state;
    self->groups = state->partition->table->details;
    grid page = grid_new(state->op->out, self);
    if (((text_op *)state->op)->has_table) tg_buffer_append_text(&page.text, "\n");
    ((text_op *)state->op)->has_table = true;
    print_heading(&page);
    if (self->rows.count) grid_print(&page, make_counts);
    if (self->rows.count && self->groups->has_fields) grid_print(&page, make_fields);
    output_drain(state->op->out, &page.text);
}

op *stats_text_writer(const char *path) {
    return op_new(sizeof(text_op), (op){.merge = print_tables,
                                        hold_rows,
                                        .finish = finish_output,
                                        .state_size = sizeof(text_state),
                                        .out = output_open(path)});
}
