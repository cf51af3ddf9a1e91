/* Counts, sizes and durations by record type, or by keys. */
#include "tools/lib/jobs.h"
#include "tools/lib/run/output.h"
#include "tools/lib/run/processes.h"
#include "tools/lib/write/writers.h"

#include <inttypes.h>
#include <math.h>

static bool has_number(const selection *chosen, const char *name) {
    bool found = false;
    for (size_t kind = 0; kind < chosen->format->record_type_count && !found; kind++) {
        field_list numbers = numbers_of(&chosen->rows.types[kind]);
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
        refuse(source->filters.run, field->at, NULL,
               "stats adds up numbers, and this field is none");
    }
}

static int by_format_name(const void *a, const void *b) {
    return strcmp((*(selection *const *)a)->format->name, (*(selection *const *)b)->format->name);
}

static picoseconds bucket_of(const char *text) {
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6},   {"s", 1e9},
                 {"", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < TG_COUNT(units); i++) {
        double size = number * units[i].nanoseconds;
        if (!strcmp(unit, units[i].name) && size >= 1 && size < 0x1p62)
            return (picoseconds)llround(size) * 1000;
    }
    job_fail(
        "--bucket takes a time of 1ns or more, such as 250us, 10ms, 1.5s, 5m, 1h or 7d; not '%s'",
        text);
}

static counter counter_for(query *source, const char *bucket) {
    counter made = {source, .bucket = bucket ? bucket_of(bucket) : 0};
    const filter_names *keys = &source->filters.keys;
    for (const filter_name *key = keys->items; key < ARRAY_END(*keys); key++) {
        bool is_taken = bucket && !strcmp(key->name, BUCKET_KEY);
        for (const filter_name *other = keys->items; other < key; other++)
            is_taken |= !strcmp(other->name, key->name);
        if (is_taken)
            refuse(source->filters.run, key->at, NULL, "two keys have the name '%.80s'", key->name);
        ARRAY_PUSH(made.key_names, key->name);
    }
    if (bucket) ARRAY_PUSH(made.key_names, BUCKET_KEY);
    return made;
}

static bool may_lack(const selection *chosen, size_t key) {
    bool found = false;
    for (size_t kind = 0; kind < chosen->rows.count; kind++) {
        const tg_field *field = &chosen->keys[kind][key];
        found |= selection_may_choose(chosen, kind) && (!field->type || field->has_offset);
    }
    return found;
}

static void note_left_out(const format_stats *counted) {
    if (!counted->left_out) return;
    tg_buffer names = new_buffer();
    const counter *wanted = counted->counter;
    for (size_t i = 0; i < wanted->key_names.count; i++) {
        if (i == wanted->source->filters.keys.count || may_lack(counted->chosen, i))
            tg_buffer_printf(&names, "%s'%s'", names.size ? " or no " : "",
                             wanted->key_names.items[i]);
    }
    bool is_one = counted->left_out == 1;
    job_report_at(TG_NOTE, NULL, 0, "%" PRIu64 " %s record%s no %s, and %s left out",
                  counted->left_out, counted->format->name, is_one ? " has" : "s have", names.data,
                  is_one ? "is" : "are");
}

static void stats(const void *argument) {
    static void (*const writers[])(const ranking *, output *) = {
        write_stats_table, write_stats_jsonl, write_stats_csv};
    const stats_options *options = argument;
    query source;
    query_init(&source, &options->input, &options->filters);
    require_numbers(&source);
    if (options->form == STATS_CSV) query_one_format(&source, "--to csv");
    counter counted = counter_for(&source, options->bucket);
    sort_order order = sort_order_of(&counted, options->order);
    sink counting = counting_sink(&counted);
    for (input_path *each = source.paths.items; each < ARRAY_END(source.paths); each++)
        each->is_divisible = each->is_divisible && !format_needs_clock(each->format);
    query_run(&source, &counting);
    merge_counts(&source);
    if (!is_first_process()) return;
    job_remark_on_unlisted();
    job_list_all_notes();

    selection_list *formats = &source.selections;
    if (formats->count) qsort(formats->items, formats->count, sizeof(selection *), by_format_name);
    ARRAY(ranking) results = {0};
    for (size_t i = 0; i < formats->count; i++) {
        const format_stats *own = formats->items[i]->rows.prepared;
        if (own) note_left_out(own);
        if (own)
            ARRAY_PUSH(results, rank_groups(own, order, options->top ? options->top : UINT64_MAX));
    }
    output *out = output_open(NULL);
    for (size_t i = 0; i < results.count; i++) {
        if (i && options->form == STATS_TEXT) output_write(out, "\n", 1);
        writers[options->form](&results.items[i], out);
    }
    output_finish(out);
}

job_status run_stats(const job_host *host, const stats_options *options) {
    return job_run(host, stats, options);
}
