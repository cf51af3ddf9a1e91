/* The results of `stats`, as tables for people. */
#include "runtime/base/text.h"
#include "values.h"
#include "writers.h"

#include <inttypes.h>

enum { BAR_WIDTH = 20, WORTH_WRITING = 64 << 10 };

/* A table is made twice: to measure its columns, and then to print it. */
typedef struct grid {
    const ranking *all;
    output *out;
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
    if (self->text.size >= WORTH_WRITING) output_drain(self->out, &self->text);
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
    const counter *counted = self->all->stats->counter;
    if (!counted->key_names.count) add_text(self, "record", true);
    for (size_t i = 0; i < counted->key_names.count; i++)
        add_text(self, counted->key_names.items[i], true);
}

static void add_keys(grid *self, const group *row) {
    const uint64_t *at = key_of(&self->all->stats->groups, row);
    for (const uint64_t *end = at + row->key_size; at < end;) {
        any_value key = key_take_value(&at);
        if (key.type->kind == TG_TYPE_STRING)
            tg_append_visible(&self->cell, key.as.string.data, key.as.string.size);
        if (key.type->kind != TG_TYPE_STRING) text_append_value(&self->cell, key.type, &key.as);
        end_cell(self, true);
    }
}

static void add_durations(grid *self, const number_summary *durations) {
    for (size_t i = 0; i < DURATION_FIGURES; i++) {
        if (durations->integers) append_time(&self->cell, duration_figure(durations, i));
        if (!durations->integers) tg_buffer_append_text(&self->cell, "-");
        end_cell(self, false);
    }
}

/* ---- Tables ---- */

static void make_counts(grid *self) {
    static const char *const headings[] = {"count", "bytes", "share", "", "total", "mean", "max"};
    const ranking *all = self->all;
    add_key_names(self);
    for (size_t i = 0; i < TG_COUNT(headings) - (all->has_durations ? 0 : DURATION_FIGURES); i++)
        add_text(self, headings[i], false);
    end_row(self);
    uint64_t most = 0;
    for (size_t i = 0; i < all->count; i++)
        most = all->rows[i]->records > most ? all->rows[i]->records : most;
    for (size_t i = 0; i < all->count; i++) {
        const group *row = all->rows[i];
        add_keys(self, row);
        add_number(self, "%" PRIu64, row->records);
        add_number(self, "%" PRIu64, row->bytes);
        add_number(self, "%.1f%%", 100 * (double)row->records / (double)all->records);
        tg_buffer_append(&self->cell, "####################",
                         (size_t)(BAR_WIDTH * ((double)row->records / (double)most) + 0.5));
        end_cell(self, true);
        if (all->has_durations) add_durations(self, row->summaries);
        end_row(self);
    }
}

static void add_figures(grid *self, const number_summary *sums, unsigned decimals) {
    for (figure which = 0; which < FIGURES; which++) {
        tg_scalar value = figure_of(sums, which, decimals);
        if (value.kind == TG_SCALAR_REAL) {
            add_number(self, "%.*g", which == FIGURE_MEAN ? 6 : 10, value.real);
        } else {
            append_scaled(&self->cell, value.integer, which == FIGURE_COUNT ? 0 : decimals);
            end_cell(self, false);
        }
    }
}

static void make_fields(grid *self) {
    const format_stats *stats = self->all->stats;
    add_key_names(self);
    add_text(self, "field", true);
    for (figure which = 0; which < FIGURES; which++) add_text(self, figure_names[which], false);
    end_row(self);
    for (size_t i = 0; i < self->all->count; i++) {
        for (size_t j = 0; j < stats->measures.count; j++) {
            const number_summary *sums = &self->all->rows[i]->summaries[FIRST_MEASURE + j];
            if (!summary_count(sums)) continue;
            add_keys(self, self->all->rows[i]);
            add_text(self, stats->measures.items[j].name, true);
            add_figures(self, sums, stats->measures.items[j].decimals);
            end_row(self);
        }
    }
}

static void append_moment(tg_buffer *out, const format_stats *self, picoseconds time) {
    if (tg_has_date(self->time_type->meaning) && time / 1000 == (int64_t)(time / 1000)) {
        append_date(out, (int64_t)(time / 1000), self->time_type->meaning);
    } else {
        append_time(out, seconds_of(time, 1));
    }
}

static void print_heading(const ranking *all, tg_buffer *out) {
    const format_stats *self = all->stats;
    tg_buffer_printf(out, "%s: %" PRIu64 " record%s, %" PRIu64 " bytes, %" PRIu64 " file%s\n",
                     self->format->name, all->records, plural(all->records), all->bytes,
                     self->files, plural(self->files));
    if (all->count < self->groups.groups.count)
        tg_buffer_printf(out, "the first %zu of %zu groups\n", all->count,
                         self->groups.groups.count);
    if (!self->times.integers) return;
    tg_buffer_append_text(out, "time span: ");
    append_time(out, seconds_of(self->times.max - self->times.min, 1));
    tg_buffer_append_text(out, ", from ");
    append_moment(out, self, self->times.min);
    tg_buffer_append_text(out, " to ");
    append_moment(out, self, self->times.max);
    tg_buffer_append_text(out, "\n");
}

void write_stats_table(const ranking *all, output *out) {
    grid self = {all, out, new_buffer(), .cell = new_buffer()};
    print_heading(all, &self.text);
    if (all->count) print_grid(&self, make_counts);
    if (all->count && all->stats->counter->source->filters.fields.count)
        print_grid(&self, make_fields);
    output_drain(out, &self.text);
}
