/* `stats --to text`: a heading and a table for each format, for people. */
#include "runtime/base/text.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/ops/group.h"
#include "values.h"
#include "write.h"

#include <inttypes.h>

enum { BAR_WIDTH = 20, WORTH_WRITING = 64 << 10 };

typedef struct text_op {
    op op;
    bool has_table;
} text_op;

/* A table is made twice: to measure its columns, and then to print it. */
typedef struct grid {
    op_state state;
    const grouping *groups;
    ARRAY(const group_row *) rows;
    tg_buffer text, cell;
    ARRAY(size_t) widths;
    size_t column;
    bool prints;
} grid;

static void end_cell(grid *self, bool is_on_left) {
    size_t width = 0;
    for (size_t i = 0; i < self->cell.size; i++) width += (self->cell.data[i] & 0xc0) != 0x80;
    if (self->column == self->widths.count) ARRAY_PUSH(self->widths, 0);
    size_t *widest = &self->widths.items[self->column++];
    if (width > *widest) *widest = width;
    if (self->prints) {
        size_t gap = *widest - width;
        char *room = memset(must(tg_buffer_room(&self->text, gap + self->cell.size + 2)), ' ',
                            gap + self->cell.size + 2);
        if (self->cell.size)
            memcpy(is_on_left ? room : room + gap, self->cell.data, self->cell.size);
        self->text.size += gap + self->cell.size + 2;
    }
    self->cell.size = 0;
}

static void end_row(grid *self) {
    self->column = 0;
    if (!self->prints) return;
    while (self->text.size && self->text.data[self->text.size - 1] == ' ') self->text.size--;
    tg_buffer_append_text(&self->text, "\n");
    if (self->text.size >= WORTH_WRITING) output_drain(self->state.op->out, &self->text);
}

static void add_text(grid *self, const char *text, bool is_on_left) {
    tg_append_visible(&self->cell, text, strlen(text));
    end_cell(self, is_on_left);
}

static TG_PRINTF(2, 3) void add_number(grid *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&self->cell, format, values);
    va_end(values);
    end_cell(self, false);
}

static void print_grid(grid *self, void (*make)(grid *self)) {
    self->widths.count = 0;
    self->prints = false;
    make(self);
    tg_buffer_append_text(&self->text, "\n");
    self->prints = true;
    make(self);
}

/* ---- Cells ---- */

static void append_time(tg_buffer *out, double time) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; time != 0 && __builtin_fabs(time) < 0.9999995 && unit + 1 < TG_COUNT(units); unit++)
        time *= 1000;
    tg_buffer_printf(out, "%.3f %s", time, units[unit]);
}

static void add_key_names(grid *self) {
    for (size_t i = 0; i < self->groups->keys.count; i++)
        add_text(self, self->groups->keys.items[i], true);
}

static void add_keys(grid *self, const group_row *row) {
    for (const any_value *key = row->keys; key < row->keys + self->groups->keys.count; key++) {
        if (key->type->kind == TG_TYPE_STRING) {
            tg_append_visible(&self->cell, key->as.string.data, key->as.string.size);
        } else {
            text_append_value(&self->cell, key->type, &key->as);
        }
        end_cell(self, true);
    }
}

static void add_duration(grid *self, const group_row *row, double seconds) {
    if (row->has_durations) {
        append_time(&self->cell, seconds);
    } else {
        tg_buffer_append_text(&self->cell, "-");
    }
    end_cell(self, false);
}

static void add_figure(grid *self, const any_value *figure, int digits) {
    if (figure->type->kind == TG_TYPE_FLOAT) {
        add_number(self, "%.*g", digits, figure->as.real);
    } else {
        text_append_value(&self->cell, figure->type, &figure->as);
        end_cell(self, false);
    }
}

/* ---- Tables ---- */

static void make_counts(grid *self) {
    static const char *const headings[] = {"count", "bytes", "share", "", "total", "mean", "max"};
    add_key_names(self);
    for (size_t i = 0; i < TG_COUNT(headings) - (self->groups->has_durations ? 0 : 3); i++)
        add_text(self, headings[i], false);
    end_row(self);
    uint64_t most = 0;
    for (size_t i = 0; i < self->rows.count; i++) most = MAX(most, self->rows.items[i]->count);
    for (size_t i = 0; i < self->rows.count; i++) {
        const group_row *row = self->rows.items[i];
        add_keys(self, row);
        add_number(self, "%" PRIu64, row->count);
        add_number(self, "%" PRIu64, row->bytes);
        add_number(self, "%.1f%%", 100 * (double)row->count / (double)self->groups->records);
        tg_buffer_append(&self->cell, "####################",
                         (size_t)(BAR_WIDTH * ((double)row->count / (double)most) + 0.5));
        end_cell(self, true);
        if (self->groups->has_durations) {
            add_duration(self, row, row->total_s);
            add_duration(self, row, row->mean_s);
            add_duration(self, row, row->max_s);
        }
        end_row(self);
    }
}

static void make_fields(grid *self) {
    add_key_names(self);
    add_text(self, "field", true);
    for (size_t i = 0; i < FIGURE_FIELDS; i++) add_text(self, figure_fields[i].name, false);
    end_row(self);
    for (size_t i = 0; i < self->rows.count; i++) {
        const group_row *row = self->rows.items[i];
        const figures *own = (const void *)(row->keys + self->groups->keys.count);
        for (size_t j = 0; j < self->groups->measures.count; j++, own++) {
            if (!own->is_present) continue;
            add_keys(self, row);
            add_text(self, self->groups->measures.items[j].name, true);
            add_figure(self, &own->count, 0);
            add_figure(self, &own->total, 10);
            add_figure(self, &own->mean, 6);
            add_figure(self, &own->min, 10);
            add_figure(self, &own->max, 10);
            end_row(self);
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
    const grouping *groups = self->groups;
    tg_buffer *out = &self->text;
    tg_buffer_printf(out, "%s: %" PRIu64 " record%s, %" PRIu64 " bytes, %" PRIu64 " file%s\n",
                     groups->table->format_name, groups->records, plural(groups->records),
                     groups->bytes, groups->files, plural(groups->files));
    if (self->rows.count < groups->groups.groups.count)
        tg_buffer_printf(out, "the first %zu of %zu groups\n", self->rows.count,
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
        ARRAY_PUSH(((grid *)state)->rows, (const group_row *)batch_take(rows, &left));
}

static void print_tables(op_state *state) {
    grid *self = (grid *)state;
    self->groups = state->partition->table->details;
    self->text = self->cell = new_buffer();
    if (((text_op *)state->op)->has_table) tg_buffer_append_text(&self->text, "\n");
    ((text_op *)state->op)->has_table = true;
    print_heading(self);
    if (self->rows.count) print_grid(self, make_counts);
    if (self->rows.count && self->groups->has_fields) print_grid(self, make_fields);
    output_drain(state->op->out, &self->text);
}

op *stats_text_writer(const char *path) {
    return op_new(sizeof(text_op), (op){.merge = print_tables,
                                        hold_rows,
                                        .finish = finish_output,
                                        .state_size = sizeof(grid),
                                        .out = output_open(path)});
}
