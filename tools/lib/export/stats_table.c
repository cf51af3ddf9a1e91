/* The results of `stats`, as tables and as JSON Lines. */
#include "json.h"
#include "tools/lib/context/job.h"
#include "writers.h"

#include <inttypes.h>

enum { BAR_WIDTH = 20 };

typedef struct row {
    const char *name;
    size_t kind;
    const tally *tally;
} row;

/* The record types that occurred, the most frequent first, and their sums. */
typedef struct ranking {
    ARRAY(row) rows;
    uint64_t count, bytes;
    bool has_durations;
} ranking;

static int by_count(const void *first, const void *second) {
    const row *a = first, *b = second;
    if (a->tally->count != b->tally->count) return a->tally->count < b->tally->count ? 1 : -1;
    return strcmp(a->name, b->name);
}

static ranking rank(const format_stats *self) {
    ranking all = {0};
    for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
        const tally *own = &self->tallies[kind];
        if (!own->count) continue;
        ARRAY_PUSH(all.rows, (row){self->format->record_types[kind].name, kind, own});
        all.count += own->count;
        all.bytes += own->bytes;
        all.has_durations |= own->durations.count != 0;
    }
    if (all.rows.count) qsort(all.rows.items, all.rows.count, sizeof(row), by_count);
    return all;
}

static double seconds(picoseconds time, uint64_t divisor) {
    return (double)((long double)time / PICOSECONDS_PER_SECOND / (long double)divisor);
}

static uint64_t values_in(const field_summary *summary) {
    return summary->integers.count + summary->reals.count;
}

static double mean_of(const field_summary *summary) {
    double total = summary->reals.count ? summary->reals.total : (double)summary->integers.total;
    return total / (double)values_in(summary) / (double)tg_power_of_ten(summary->decimals);
}

/* ---- Tables ---- */

/* Cells in rows of `width`. The first `left_columns` line up on the left, and so does a bar. */
typedef struct grid {
    size_t width, left_columns, bar_column;
    ARRAY(char *) cells;
} grid;

static void add_cell(grid *self, char *text) {
    ARRAY_PUSH(self->cells, text);
}

static void add_headings(grid *self, const char *const *headings) {
    for (size_t i = 0; i < self->width; i++) add_cell(self, format_text("%s", headings[i]));
}

static void print_grid(grid *self, tg_buffer *out) {
    int *widths = allocate(self->width, sizeof *widths);
    for (size_t i = 0; i < self->cells.count; i++) {
        int size = (int)strlen(self->cells.items[i]);
        if (size > widths[i % self->width]) widths[i % self->width] = size;
    }
    tg_buffer_append_text(out, "\n");
    for (size_t i = 0; i < self->cells.count; i++) {
        size_t column = i % self->width;
        bool on_left = column < self->left_columns || column == self->bar_column;
        tg_buffer_printf(out, "%*s  ", on_left ? -widths[column] : widths[column],
                         self->cells.items[i]);
        release(self->cells.items[i]);
        if (column + 1 < self->width) continue;
        while (out->size && out->data[out->size - 1] == ' ') out->size--;
        tg_buffer_append_text(out, "\n");
    }
    release(self->cells.items);
    release(widths);
}

static char *readable_time(double time) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; time != 0 && __builtin_fabs(time) < 0.9999995 && unit + 1 < TG_COUNT(units); unit++)
        time *= 1000;
    return format_text("%.3f %s", time, units[unit]);
}

static void append_moment(tg_buffer *out, const format_stats *self, picoseconds time) {
    for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
        const tg_type *type = self->roles[kind].of[TG_ROLE_TIME].field.type;
        if (!type || !tg_has_date(type->meaning) || time / 1000 != (int64_t)(time / 1000)) continue;
        append_date(out, (int64_t)(time / 1000), type->meaning);
        return;
    }
    char *text = readable_time(seconds(time, 1));
    tg_buffer_append_text(out, text);
    release(text);
}

static void print_heading(const format_stats *self, const ranking *all, tg_buffer *out) {
    tg_buffer_printf(out, "%s: %" PRIu64 " record%s, %" PRIu64 " bytes, %" PRIu64 " file%s\n",
                     self->format->name, all->count, plural(all->count), all->bytes, self->files,
                     plural(self->files));
    if (!self->times.count) return;
    char *span = readable_time(seconds(self->times.max - self->times.min, 1));
    tg_buffer_printf(out, "time span: %s, from ", span);
    append_moment(out, self, self->times.min);
    tg_buffer_append_text(out, " to ");
    append_moment(out, self, self->times.max);
    tg_buffer_append_text(out, "\n");
    release(span);
}

static void add_durations(grid *table, const integer_summary *durations) {
    for (int i = 0; i < 3 && !durations->count; i++) add_cell(table, format_text("-"));
    if (!durations->count) return;
    add_cell(table, readable_time(seconds(durations->total, 1)));
    add_cell(table, readable_time(seconds(durations->total, durations->count)));
    add_cell(table, readable_time(seconds(durations->max, 1)));
}

static void print_counts(const ranking *all, tg_buffer *out) {
    grid table = {all->has_durations ? 8 : 5, .left_columns = 1, .bar_column = 4};
    add_headings(&table,
                 (const char *[]){"record", "count", "bytes", "share", "", "total", "mean", "max"});
    for (size_t i = 0; i < all->rows.count; i++) {
        const tally *own = all->rows.items[i].tally;
        double of_most = (double)own->count / (double)all->rows.items[0].tally->count;
        add_cell(&table, format_text("%s", all->rows.items[i].name));
        add_cell(&table, format_text("%" PRIu64, own->count));
        add_cell(&table, format_text("%" PRIu64, own->bytes));
        add_cell(&table, format_text("%.1f%%", 100 * (double)own->count / (double)all->count));
        add_cell(&table,
                 format_text("%.*s", (int)(BAR_WIDTH * of_most + 0.5), "####################"));
        if (all->has_durations) add_durations(&table, &own->durations);
    }
    print_grid(&table, out);
}

static char *number_cell(const field_summary *summary, tg_wide integer, double real) {
    if (summary->reals.count) return format_text("%.10g", real);
    tg_buffer text = new_buffer();
    append_scaled(&text, integer, summary->decimals);
    tg_buffer_append(&text, "", 1);
    return must(text.data);
}

static void print_fields(const format_stats *self, const ranking *all, tg_buffer *out) {
    grid table = {.width = 7, .left_columns = 2};
    add_headings(&table,
                 (const char *[]){"record", "field", "count", "total", "mean", "min", "max"});
    for (const row *each = all->rows.items; each < all->rows.items + all->rows.count; each++) {
        for (size_t i = 0; i < self->fields[each->kind].count; i++) {
            const field_summary *own = &self->summaries[each->kind][i];
            if (!values_in(own)) continue;
            add_cell(&table, format_text("%s", each->name));
            add_cell(&table, format_text("%s", self->fields[each->kind].items[i].name));
            add_cell(&table, format_text("%" PRIu64, values_in(own)));
            add_cell(&table, number_cell(own, own->integers.total, own->reals.total));
            add_cell(&table, format_text("%.6g", mean_of(own)));
            add_cell(&table, number_cell(own, own->integers.min, own->reals.min));
            add_cell(&table, number_cell(own, own->integers.max, own->reals.max));
        }
    }
    print_grid(&table, out);
}

void print_table(const format_stats *self, tg_buffer *out) {
    ranking all = rank(self);
    print_heading(self, &all, out);
    if (all.rows.count) print_counts(&all, out);
    if (all.rows.count && self->fields) print_fields(self, &all, out);
    release(all.rows.items);
}

/* ---- JSON Lines ---- */

static void append_real(tg_buffer *out, const char *key, double value) {
    char text[TG_NUMBER_ROOM + 2];
    *json_print_f64(text, value) = '\0';
    tg_buffer_printf(out, ",\"%s\":%s", key, text);
}

static void append_number(tg_buffer *out, const char *key, const field_summary *summary,
                          tg_wide integer, double real) {
    if (summary->reals.count) {
        append_real(out, key, real);
        return;
    }
    tg_buffer_printf(out, ",\"%s\":", key);
    append_scaled(out, integer, summary->decimals);
}

static void append_fields(tg_buffer *out, const field_list *fields,
                          const field_summary *summaries) {
    const char *separator = "";
    tg_buffer_append_text(out, ",\"fields\":{");
    for (size_t i = 0; i < fields->count; i++) {
        const field_summary *own = &summaries[i];
        if (!values_in(own)) continue;
        tg_buffer_printf(out, "%s\"%s\":{\"count\":%" PRIu64, separator, fields->items[i].name,
                         values_in(own));
        append_number(out, "total", own, own->integers.total, own->reals.total);
        append_real(out, "mean", mean_of(own));
        append_number(out, "min", own, own->integers.min, own->reals.min);
        append_number(out, "max", own, own->integers.max, own->reals.max);
        tg_buffer_append_text(out, "}");
        separator = ",";
    }
    tg_buffer_append_text(out, "}");
}

static void append_row(tg_buffer *out, const format_stats *self, const row *each, uint64_t of_all) {
    const tally *own = each->tally;
    tg_buffer_printf(
        out, "{\"record\":\"%s\",\"format\":\"%s\",\"count\":%" PRIu64 ",\"bytes\":%" PRIu64,
        each->name, self->format->name, own->count, own->bytes);
    append_real(out, "share", (double)own->count / (double)of_all);
    if (own->durations.count) {
        append_real(out, "total_s", seconds(own->durations.total, 1));
        append_real(out, "mean_s", seconds(own->durations.total, own->durations.count));
        append_real(out, "max_s", seconds(own->durations.max, 1));
    }
    if (self->fields) append_fields(out, &self->fields[each->kind], self->summaries[each->kind]);
    tg_buffer_append_text(out, "}\n");
}

void print_jsonl(const format_stats *self, tg_buffer *out) {
    ranking all = rank(self);
    for (size_t i = 0; i < all.rows.count; i++)
        append_row(out, self, &all.rows.items[i], all.count);
    tg_buffer_printf(
        out, "{\"format\":\"%s\",\"files\":%" PRIu64 ",\"records\":%" PRIu64 ",\"bytes\":%" PRIu64,
        self->format->name, self->files, all.count, all.bytes);
    if (self->times.count) {
        append_real(out, "first_s", seconds(self->times.min, 1));
        append_real(out, "last_s", seconds(self->times.max, 1));
        append_real(out, "span_s", seconds(self->times.max - self->times.min, 1));
    }
    tg_buffer_append_text(out, "}\n");
    release(all.rows.items);
}
