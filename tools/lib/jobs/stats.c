/* Counts, sizes and durations by record type. */
#include "jobs.h"
#include "tools/lib/context/job.h"
#include "tools/lib/export/output.h"
#include "tools/lib/export/writers.h"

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

static void stats(const void *argument) {
    const stats_options *options = argument;
    bool as_json = options->as_json;
    query source;
    query_init(&source, &options->input, &options->filters);
    require_numbers(&source);
    sink counter = counting_sink(&source);
    query_run(&source, &counter);
    job_remark_on_unlisted();

    selection_list *formats = &source.selections;
    if (formats->count) qsort(formats->items, formats->count, sizeof(selection *), by_format_name);
    tg_buffer text = new_buffer();
    for (size_t i = 0; i < formats->count; i++) {
        if (!formats->items[i]->rows.prepared) continue;
        if (text.size && !as_json) tg_buffer_append_text(&text, "\n");
        (as_json ? print_jsonl : print_table)(formats->items[i]->rows.prepared, &text);
    }
    write_whole_output(NULL, &text);
}

job_status run_stats(const job_host *host, const stats_options *options) {
    return job_run(host, stats, options);
}
