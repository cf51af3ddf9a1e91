/* tracegram dump: the records of traces, in one of several forms. */
#include "tools/cli/commands.h"
#include "tools/lib/context/report.h"
#include "tools/lib/export/writers.h"

static void run_dump(const arguments *given) {
    /* In the order of --to's choices. */
    static void (*const writers[])(query *, const char *) = {
        write_text, write_jsonl, write_native, write_csv, write_sqlite, write_perfetto};
    unsigned form = option_choice(given, "to");
    query source;
    query_init(&source, given);
    writers[form](&source, option_text(given, "output"));
    query_free(&source);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|native|csv|sqlite|perfetto", "the form of the output"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    FILTER_OPTIONS("only these fields, in this order"),
    {0},
};

const command dump_command = {
    "dump",           "FILE...", "Print or convert the records of traces",
    READS_ANY_FORMAT, options,   run_dump,
};
