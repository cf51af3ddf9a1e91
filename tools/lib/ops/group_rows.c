/* Groups as the rows of a table. */
#include "group.h"

#include <tracegram/internal/times.h>

#define COUNT(name, type, has)                                                                     \
    { #name, &basic_types[type], offsetof(group_row, name), .has_offset = (has) }
#define DURATION(name) COUNT(name, TYPE_F64, offsetof(group_row, has_durations))
#define FIGURE(name)                                                                               \
    { #name, &basic_types[TYPE_ANY], .offset = offsetof(figures, name) }

const tg_field count_fields[COUNT_FIELDS] = {COUNT(count, TYPE_I64, 0), COUNT(bytes, TYPE_I64, 0),
                                             COUNT(share, TYPE_F64, 0), DURATION(total_s),
                                             DURATION(mean_s),          DURATION(max_s)};
const tg_field figure_fields[FIGURE_FIELDS] = {FIGURE(count), FIGURE(total), FIGURE(mean),
                                               FIGURE(min), FIGURE(max)};

/* ---- Columns ---- */

static tg_field renamed(tg_field field, const char *name) {
    field.name = name;
    return field;
}

static bool has_column(const field_list *columns, const char *name) {
    for (size_t i = 0; i < columns->count; i++) {
        if (!strcmp(columns->items[i].name, name)) return true;
    }
    return false;
}

static tg_field figure_of(const grouping *self, size_t index, size_t figure, const char *name) {
    tg_field field = renamed(figure_fields[figure], name);
    field.offset += offset_of_figures(self, index);
    field.has_offset = offset_of_figures(self, index) + offsetof(figures, is_present);
    return field;
}

/* One name may be a time in some record types and a number in others, and so two measures. */
static field_list figure_columns(const grouping *self) {
    field_list all = {0};
    for (size_t i = 0; i < self->measures.count; i++) {
        const char *name = self->measures.items[i].name;
        if (has_column(&all, format_text("%s.count", name))) name = format_text("%s_2", name);
        for (size_t j = 0; j < FIGURE_FIELDS; j++)
            ARRAY_PUSH(all,
                       figure_of(self, i, j, format_text("%s.%s", name, figure_fields[j].name)));
    }
    return all;
}

/* A column has further names for --sort. Of two columns with one name, the earlier counts. */
static field_list sortable_columns(const grouping *self, const field_list *of_measures) {
    static const char *const short_names[] = {"total", "mean", "max"};
    field_list all = {0};
    for (size_t i = 0; i < COUNT_FIELDS; i++) ARRAY_PUSH(all, count_fields[i]);
    for (size_t i = 0; i < TG_COUNT(short_names); i++)
        ARRAY_PUSH(all, renamed(count_fields[COUNT_FIELDS - 3 + i], short_names[i]));
    for (const tg_field *key = self->table->keys.items; key < ARRAY_END(self->table->keys); key++) {
        ARRAY_PUSH(all, *key);
        ARRAY_PUSH(all, renamed(*key, format_text("by.%s", key->name)));
    }
    for (size_t i = 0; i < of_measures->count; i++) ARRAY_PUSH(all, of_measures->items[i]);
    for (size_t i = 0; i < self->measures.count; i++)
        ARRAY_PUSH(all, figure_of(self, i, 1, self->measures.items[i].name));
    return all;
}

void describe_groups(grouping *self, const char *format_name) {
    schema *table = self->table = schema_new("stats", format_name);
    table->details = self;
    field_list of_measures = figure_columns(self), others = {0}, shown = {0};
    for (size_t i = 0; i < COUNT_FIELDS; i++) ARRAY_PUSH(others, count_fields[i]);
    for (size_t i = 0; i < of_measures.count; i++) ARRAY_PUSH(others, of_measures.items[i]);
    for (size_t i = 0; i < self->keys.count; i++) {
        tg_field key = {self->keys.items[i], &basic_types[TYPE_ANY],
                        .offset = (uint32_t)(sizeof(group_row) + i * sizeof(any_value))};
        ARRAY_PUSH(table->keys, key);
        if (has_column(&others, key.name)) key.name = format_text("by.%s", key.name);
        ARRAY_PUSH(shown, key);
    }
    for (size_t i = 0; i < others.count; i++) ARRAY_PUSH(shown, others.items[i]);
    field_list all = sortable_columns(self, &of_measures);
    schema_add_type(table, (tg_record_type){.fields = all.items, .field_count = all.count});
    table->types.items->shown = (tg_record_type){.fields = shown.items, .field_count = shown.count};
}

/* ---- Rows ---- */

double seconds_of(picoseconds time, uint64_t divisor) {
    return (double)((long double)time / PICOSECONDS_PER_SECOND / (long double)divisor);
}

static any_value figure_value(tg_scalar number, bool is_time) {
    return is_time ? seconds_value(number.integer) : number_value(number);
}

static figures figures_of(const number_summary *sums, bool is_time) {
    uint64_t count = summary_count(sums);
    if (!count) return (figures){0};
    double mean = summary_mean(sums, count) / (is_time ? TG_NANOSECONDS : 1);
    return (figures){number_value(tg_integer_scalar(count)),
                     figure_value(summary_total(sums), is_time),
                     number_value(tg_real_scalar(mean)),
                     figure_value(summary_least(sums), is_time),
                     figure_value(summary_greatest(sums), is_time),
                     true};
}

/* Its texts point into the group's key. */
static void fill_row(const grouping *self, const group *member, group_row *row) {
    const number_summary *durations = member->summaries;
    *row = (group_row){.count = member->records,
                       member->bytes,
                       (double)member->records / (double)self->records,
                       .has_durations = durations->integers != 0};
    if (row->has_durations) {
        row->total_s = seconds_of(durations->total, 1);
        row->mean_s = seconds_of(durations->total, durations->integers);
        row->max_s = seconds_of(durations->max, 1);
    }
    const uint64_t *word = key_of(&self->groups, member);
    for (size_t i = 0; i < self->keys.count; i++) row->keys[i] = key_take_value(&word);
    figures *all = (void *)(row->keys + self->keys.count);
    for (size_t i = 0; i < self->measures.count; i++)
        all[i] = figures_of(&member->summaries[FIRST_MEASURE + i], self->measures.items[i].is_time);
}

void emit_groups(grouping *self, const op *maker) {
    group *const *members = self->groups.groups.items;
    size_t count = self->groups.groups.count;
    for (size_t i = 0; i < count; i++) {
        self->records += members[i]->records;
        self->bytes += members[i]->bytes;
        self->has_durations |= members[i]->summaries->integers != 0;
    }
    release(self->groups.slots); /* to make room for the rows */
    self->groups.slots = NULL;
    size_t size = offset_of_figures(self, self->measures.count);
    char *room = allocate_raw(count * size);
    const tg_record **rows = allocate(count, sizeof(tg_record *));
    for (size_t i = 0; i < count; i++) {
        group_row *row = (void *)(room + i * size);
        fill_row(self, members[i], row);
        rows[i] = &row->base;
    }
    op_emit(maker, self->table, rows, count);
    release(rows);
}
