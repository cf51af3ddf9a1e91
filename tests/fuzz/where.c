/* The first line is a --where. It is checked against each format, and run on the rest as a trace.
 */
#include "tools/lib/input/formats.h"
#include "tools/lib/query/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_sound(const filter_problem *problem, const char *text) {
    if (problem->at < text || problem->at > text + strlen(text) || !problem->message[0]) abort();
}

static bool chooses(const selection *chooser, const tg_record *record) {
    batch one = {record, chooser->format->record_size, .count = 1};
    selection_choose(chooser, &one);
    if (one.chosen > 1) abort();
    return one.chosen;
}

/* A record meets either a condition or its negation. */
static void run_on_trace(filters *wanted, const tg_format *format, tg_string trace) {
    where negated = {.root = &(where_node){WHERE_NOT, .left = wanted->conditions.items[0].root}};
    selection *plain = selection_new(wanted, format, TG_UNKNOWN_KEEP);
    selection *opposite =
        selection_new(&(filters){.conditions = {&negated, 1, 1}}, format, TG_UNKNOWN_KEEP);
    filter_problem problem =
        check_condition(&wanted->conditions.items[0], &(selection_list){&plain, 1, 1});
    if (problem.at) require_sound(&problem, wanted->conditions.items[0].text);

    tg_reader *reader = must(tg_reader_new(format, &(tg_options){.unknown = TG_UNKNOWN_KEEP}));
    tg_reader_open_memory(reader, trace.data, trace.size, "trace");
    for (const tg_record *record; (record = tg_reader_next(reader));) {
        if (chooses(plain, record) == chooses(opposite, record)) abort();
    }
    tg_reader_delete(reader);
    selection_delete(plain);
    selection_delete(opposite);
}

static void run_on_format(const char *text, const tg_format *format, tg_string trace) {
    where condition;
    if (where_parse(&condition, text)) {
        run_on_trace(&(filters){.conditions = {&condition, 1, 1}}, format, trace);
    } else {
        require_sound(&condition.problem, text);
    }
    where_free(&condition);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data, *newline = size ? memchr(bytes, '\n', size) : NULL;
    size_t length = newline ? (size_t)(newline - bytes) : size;
    char *text = copy_text(size ? bytes : "", length);
    tg_string trace = {newline ? newline + 1 : "", newline ? size - length - 1 : 0};
    for (size_t i = 0; i < built_in_format_count; i++)
        run_on_format(text, built_in_formats[i], trace);
    free(text);
    return 0;
}
