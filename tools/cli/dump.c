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
    dump_options wanted = {input_options_of(given), filter_options_of(given),
                           (dump_form)option_choice(given, "to"), option_text(given, "output"),
                           option_text(given, "from-zero") != NULL};
    return run_dump(host_for(given, wanted.output), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|native|csv|sqlite|perfetto", "the form of the output"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    {"follow", 0, NULL, "wait for more at the end of the file, until Ctrl-C"},
    {"from-zero", 0, NULL, "start the timeline of each run at zero"},
    FILTER_OPTIONS("only these fields, in this order"),
    {0},
};

const command dump_command = {
    "dump",           "[FILE...]", "Print or convert the records of traces",
    READS_ANY_FORMAT, options,     .run = run,
};
