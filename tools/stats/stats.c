/* tracegram stats: counts, sizes and durations by record type. */
#include "tally.h"
#include "tools/commands.h"
#include "tools/common/output.h"
#include "tools/common/report.h"
#include "tools/filter/query.h"

/* A worker's own sums. They are a cache line apart from the next worker's. */
typedef struct worker_sums {
    tally *tallies;
    integer_summary times;
    picoseconds clock;
    bool has_clock;
    char gap[64];
} worker_sums;

TG_INLINE void widen(integer_summary *self, wide_int min, wide_int max) {
    if (!self->count || min < self->min) self->min = min;
    if (!self->count || max > self->max) self->max = max;
}

TG_INLINE void add_integer(integer_summary *self, wide_int value) {
    widen(self, value, value);
    self->total += value;
    self->count++;
}

static void merge(integer_summary *self, const integer_summary *other) {
    if (other->count) widen(self, other->min, other->max);
    self->total += other->total;
    self->count += other->count;
}

static void add_real(real_summary *self, double value) {
    if (__builtin_isnan(value)) return;
    if (!self->count || value < self->min) self->min = value;
    if (!self->count || value > self->max) self->max = value;
    self->total += value;
    self->count++;
}

/* ---- Counting ---- */

static field_list numbers_of(const tg_record_type *type) {
    field_list all = fields_flatten(type);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (type_is_number(all.items[i].type)) {
            all.items[kept++] = all.items[i];
        } else {
            free((char *)all.items[i].name);
        }
    }
    all.count = kept;
    return all;
}

static void *new_stats(void *context, const selection *chosen) {
    const query *source = context;
    const tg_format *format = chosen->format;
    size_t count = format->record_type_count;
    format_stats *self = allocate(1, sizeof *self);
    *self = (format_stats){format, roles_of_format(format), format_has_role(format, TG_ROLE_CLOCK),
                           .tallies = allocate(count, sizeof(tally))};
    if (!source->filters.fields.count) return self;
    self->fields = allocate(count, sizeof *self->fields);
    self->summaries = allocate(count, sizeof(field_summary *));
    for (size_t kind = 0; kind < count; kind++) {
        if (chosen->is_named[kind]) self->fields[kind] = numbers_of(&chosen->types[kind]);
        self->summaries[kind] = allocate(self->fields[kind].count, sizeof(field_summary));
    }
    return self;
}

static void delete_stats(const selection *chosen) {
    format_stats *self = chosen->prepared;
    for (size_t kind = 0; self->fields && kind < self->format->record_type_count; kind++) {
        fields_free(&self->fields[kind]);
        free(self->summaries[kind]);
    }
    free(self->fields);
    free(self->summaries);
    free(self->tallies);
    free(self->roles);
    free(self);
}

static void begin_file(query_file *file) {
    const format_stats *self = file->selection->prepared;
    /* A sum of floats depends on their order, as the clock does. */
    file->in_order = self->has_clock || self->fields;
    worker_sums *sums = file->state = allocate(file->threads, sizeof *sums);
    for (unsigned i = 0; i < file->threads; i++) {
        sums[i].tallies = allocate(self->format->record_type_count + 1, sizeof(tally));
    }
}

static void sum_fields(const format_stats *self, const batch *records) {
    for (uint64_t left = records->chosen; left;) {
        const tg_record *record = batch_take(records, &left);
        const field_list *fields = &self->fields[record->kind];
        for (size_t i = 0; i < fields->count; i++) {
            const tg_type *type = fields->items[i].type;
            const void *value = tg_field_value(&fields->items[i], record);
            field_summary *summary = &self->summaries[record->kind][i];
            if (value && type->kind == TG_TYPE_FLOAT)
                add_real(&summary->reals, *(const double *)value);
            if (value && type->kind != TG_TYPE_FLOAT)
                add_integer(&summary->integers, integer_value(type, value));
        }
    }
}

TG_INLINE void count_record(const format_stats *self, worker_sums *sums, const tg_record *record) {
    const record_roles *roles = &self->roles[record->kind];
    tally *own = &sums->tallies[record->kind];
    own->count++;
    own->bytes += record->raw.size;
    picoseconds start = sums->clock, duration;
    bool has_time = role_time(&roles->of[TG_ROLE_TIME], record, &start);
    if (!has_time) start = sums->clock;
    has_time |= sums->has_clock;
    bool has_duration = record_duration(roles, record, has_time ? &start : NULL, &duration);
    if (has_duration) add_integer(&own->durations, duration);
    /* With no start, its end still belongs to the time span. */
    if (!has_time && !role_time(&roles->of[TG_ROLE_UNTIL], record, &start)) return;
    widen(&sums->times, start, has_time && has_duration && duration > 0 ? start + duration : start);
    sums->times.count++;
}

static void count_records(query_file *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)out;
    const format_stats *self = file->selection->prepared;
    worker_sums *sums = (worker_sums *)file->state + worker;
    for (size_t i = 0; i < records->count; i++) {
        const tg_record *record = batch_at(records, i);
        picoseconds clock;
        if (self->has_clock &&
            role_time(&self->roles[record->kind].of[TG_ROLE_CLOCK], record, &clock)) {
            sums->clock = clock;
            sums->has_clock = true;
        }
        if (records->chosen >> i & 1) count_record(self, sums, record);
    }
    if (self->fields) sum_fields(self, records);
}

static void end_file(query_file *file) {
    query *source = file->context;
    format_stats *self = file->selection->prepared;
    worker_sums *sums = file->state;
    pthread_mutex_lock(&source->lock);
    self->files++;
    for (unsigned i = 0; i < file->threads; i++) {
        for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
            const tally *part = &sums[i].tallies[kind];
            self->tallies[kind].count += part->count;
            self->tallies[kind].bytes += part->bytes + (self->format->binary ? 0 : part->count);
            merge(&self->tallies[kind].durations, &part->durations);
        }
        merge(&self->times, &sums[i].times);
        free(sums[i].tallies);
    }
    pthread_mutex_unlock(&source->lock);
    free(sums);
}

/* ---- The command ---- */

static bool has_number(const selection *chosen, const char *name) {
    bool found = false;
    for (size_t kind = 0; kind < chosen->format->record_type_count && !found; kind++) {
        if (!chosen->is_named[kind]) continue;
        field_list numbers = numbers_of(&chosen->types[kind]);
        for (size_t i = 0; i < numbers.count; i++)
            found |= field_is_within(numbers.items[i].name, name);
        fields_free(&numbers);
    }
    return found;
}

static void require_numbers(const query *source) {
    for (size_t i = 0; i < source->filters.fields.count; i++) {
        const filter_name *field = &source->filters.fields.items[i];
        bool found = !source->selections.count;
        for (size_t j = 0; j < source->selections.count; j++)
            found |= has_number(source->selections.items[j], field->name);
        if (found) continue;
        refuse_filter(
            "--fields", field->list,
            &(filter_problem){"stats adds up numbers, and this field is none", field->at});
    }
}

static int by_format_name(const void *a, const void *b) {
    return strcmp((*(selection *const *)a)->format->name, (*(selection *const *)b)->format->name);
}

static void run_stats(const arguments *given) {
    bool as_json = option_choice(given, "to") == 1;
    query source;
    query_init(&source, given);
    require_numbers(&source);
    sink counter = {source.filters.fields.count ? FILES_ONE_BY_ONE : FILES_SIDE_BY_SIDE,
                    new_stats,
                    delete_stats,
                    begin_file,
                    count_records,
                    NULL,
                    end_file};
    query_run(&source, &counter, &source);
    report_left_out();

    selection_list *formats = &source.selections;
    if (formats->count) qsort(formats->items, formats->count, sizeof(selection *), by_format_name);
    tg_buffer text = {0};
    for (size_t i = 0; i < formats->count; i++) {
        if (!formats->items[i]->prepared) continue;
        if (text.size && !as_json) tg_buffer_append_text(&text, "\n");
        (as_json ? print_jsonl : print_table)(formats->items[i]->prepared, &text);
    }
    output *out = output_open(NULL, NULL);
    output_drain(out, &text);
    output_commit(out);
    tg_buffer_free(&text);
    query_free(&source);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl", "the form of the output"},
    FILTER_OPTIONS("also the total, mean, least and greatest value of these fields"),
    {0},
};

const command stats_command = {
    "stats",          "FILE...", "Count the records of traces, with their sizes and durations",
    READS_ANY_FORMAT, options,   run_stats,
};
