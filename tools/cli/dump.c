/* tracegram dump */
#include "commands.h"

#ifdef TRACEGRAM_WITH_SQLITE
#include <sqlite3.h>
#endif

static job_status run(const arguments *given) {
#ifdef TRACEGRAM_WITH_SQLITE
    /* It saves a lock for each allocation. Only who owns the process may set it. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
#endif
    query_options wanted = query_options_of(given);
    wanted.from_zero = option_text(given, "from-zero") != NULL;
    wanted.input.explains = option_text(given, "explain") != NULL;
    return run_query(host_for(given, wanted.output), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|csv|sqlite|native|perfetto", "the form of the output"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    {"explain", 0, NULL, "mark the bytes of each field, and show how far a bad line got"},
    {"follow", 0, NULL, "wait for more at the end of the file, until Ctrl-C"},
    {"from-zero", 0, NULL, "start the timeline of each run at zero"},
    VIEW_OPTIONS,
    FILTER_OPTIONS("only these fields, in this order"),
    {0},
};

const command dump_command = {
    "dump",           "[FILE...]", "Print or convert the records of traces",
    READS_ANY_FORMAT, options,     .run = run,
};
