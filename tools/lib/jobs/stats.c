/* tracegram stats: counts, sizes and durations by record type. */
#include "tools/cli/commands.h"
#include "tools/lib/context/report.h"
#include "tools/lib/export/output.h"
#include "tools/lib/query/tally.h"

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
    sink counter = counting_sink(&source);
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
