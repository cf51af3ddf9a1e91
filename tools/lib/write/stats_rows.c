/* The results of `stats`, as JSON Lines and CSV. */
#include "csv.h"
#include "json.h"
#include "writers.h"

#include <inttypes.h>

enum { WORTH_WRITING = 64 << 10 };

static const char *const duration_names[DURATION_FIGURES] = {"total_s", "mean_s", "max_s"};

static void append_real(tg_buffer *out, double value, bool as_json) {
    char *room = must(tg_buffer_room(out, TG_NUMBER_ROOM + 2));
    out->size +=
        (size_t)((as_json ? json_print_f64(room, value) : tg_print_f64(room, value)) - room);
}

static void append_figure(tg_buffer *out, const number_summary *sums, figure which,
                          unsigned decimals, bool as_json) {
    tg_scalar value = figure_of(sums, which, decimals);
    if (value.kind == TG_SCALAR_REAL) append_real(out, value.real, as_json);
    if (value.kind == TG_SCALAR_INTEGER)
        append_scaled(out, value.integer, which == FIGURE_COUNT ? 0 : decimals);
}

/* ---- JSON Lines ---- */

static void append_member(tg_buffer *out, const char *key, double value) {
    tg_buffer_printf(out, ",\"%s\":", key);
    append_real(out, value, true);
}

static void append_json_keys(tg_buffer *out, const format_stats *self, const group *row) {
    const uint64_t *at = key_of(&self->groups, row);
    size_t count = self->counter->key_names.count;
    tg_buffer_append_text(out, count ? "{\"by\":{" : "{");
    for (size_t i = 0; !i || i < count; i++) {
        any_value key = key_take_value(&at);
        tg_buffer_printf(out, "%s\"%s\":", i ? "," : "",
                         count ? self->counter->key_names.items[i] : "record");
        json_append_value(out, key.type, &key.as);
    }
    if (count) tg_buffer_append_text(out, "}");
}

static void append_json_fields(tg_buffer *out, const format_stats *self, const group *row) {
    const char *separator = "";
    tg_buffer_append_text(out, ",\"fields\":{");
    for (size_t i = 0; i < self->measures.count; i++) {
        const number_summary *sums = &row->summaries[FIRST_MEASURE + i];
        if (!summary_count(sums)) continue;
        tg_buffer_printf(out, "%s\"%s\":", separator, self->measures.items[i].name);
        for (figure which = 0; which < FIGURES; which++) {
            tg_buffer_printf(out, "%s\"%s\":", which ? "," : "{", figure_names[which]);
            append_figure(out, sums, which, self->measures.items[i].decimals, true);
        }
        tg_buffer_append_text(out, "}");
        separator = ",";
    }
    tg_buffer_append_text(out, "}");
}

void write_stats_jsonl(const ranking *all, output *out) {
    const format_stats *self = all->stats;
    tg_buffer text = new_buffer();
    for (size_t i = 0; i < all->count; i++) {
        const group *row = all->rows[i];
        append_json_keys(&text, self, row);
        tg_buffer_printf(&text, ",\"format\":\"%s\",\"count\":%" PRIu64 ",\"bytes\":%" PRIu64,
                         self->format->name, row->records, row->bytes);
        append_member(&text, "share", (double)row->records / (double)all->records);
        for (size_t j = 0; row->summaries->integers && j < DURATION_FIGURES; j++)
            append_member(&text, duration_names[j], duration_figure(row->summaries, j));
        if (self->counter->source->filters.fields.count) append_json_fields(&text, self, row);
        tg_buffer_append_text(&text, "}\n");
        if (text.size >= WORTH_WRITING) output_drain(out, &text);
    }
    tg_buffer_printf(&text,
                     "{\"format\":\"%s\",\"files\":%" PRIu64 ",\"records\":%" PRIu64
                     ",\"bytes\":%" PRIu64,
                     self->format->name, self->files, all->records, all->bytes);
    if (self->times.integers) {
        append_member(&text, "first_s", seconds_of(self->times.min, 1));
        append_member(&text, "last_s", seconds_of(self->times.max, 1));
        append_member(&text, "span_s", seconds_of(self->times.max - self->times.min, 1));
    }
    tg_buffer_append_text(&text, "}\n");
    output_drain(out, &text);
}

/* ---- CSV ---- */

/* A key gets "by." where another column has its name. */
static void append_header(tg_buffer *out, const format_stats *self) {
    column_list figures = {0};
    static const char *const counts[] = {"count", "bytes", "share"};
    for (size_t i = 0; i < TG_COUNT(counts); i++) ARRAY_PUSH(figures, counts[i]);
    for (size_t i = 0; i < DURATION_FIGURES; i++) ARRAY_PUSH(figures, duration_names[i]);
    for (size_t i = 0; i < self->measures.count * FIGURES; i++)
        ARRAY_PUSH(figures, format_text("%s.%s", self->measures.items[i / FIGURES].name,
                                        figure_names[i % FIGURES]));
    csv_table table = {0};
    if (!self->counter->key_names.count) ARRAY_PUSH(table.columns, "record");
    for (size_t i = 0; i < self->counter->key_names.count; i++) {
        const char *name = self->counter->key_names.items[i];
        bool is_taken = false;
        for (size_t j = 0; j < figures.count; j++) is_taken |= !strcmp(name, figures.items[j]);
        ARRAY_PUSH(table.columns, is_taken ? format_text("by.%s", name) : name);
    }
    for (size_t i = 0; i < figures.count; i++) ARRAY_PUSH(table.columns, figures.items[i]);
    csv_append_header(&table, out);
}

void write_stats_csv(const ranking *all, output *out) {
    const format_stats *self = all->stats;
    tg_buffer text = new_buffer();
    append_header(&text, self);
    for (size_t i = 0; i < all->count; i++) {
        const group *row = all->rows[i];
        const uint64_t *at = key_of(&self->groups, row);
        for (const uint64_t *end = at + row->key_size; at < end;) {
            any_value key = key_take_value(&at);
            csv_append_cell(&text, key.type, &key.as);
            tg_buffer_append_text(&text, ",");
        }
        tg_buffer_printf(&text, "%" PRIu64 ",%" PRIu64 ",", row->records, row->bytes);
        append_real(&text, (double)row->records / (double)all->records, false);
        for (size_t j = 0; j < DURATION_FIGURES; j++) {
            tg_buffer_append_text(&text, ",");
            if (row->summaries->integers)
                append_real(&text, duration_figure(row->summaries, j), false);
        }
        for (size_t j = 0; j < self->measures.count * FIGURES; j++) {
            tg_buffer_append_text(&text, ",");
            append_figure(&text, &row->summaries[FIRST_MEASURE + j / FIGURES], j % FIGURES,
                          self->measures.items[j / FIGURES].decimals, false);
        }
        tg_buffer_append_text(&text, "\r\n");
        if (text.size >= WORTH_WRITING) output_drain(out, &text);
    }
    output_drain(out, &text);
}
