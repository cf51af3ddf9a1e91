/* tracegram expand, with cali-query's flags */
#include "commands.h"

static job_status run(const arguments *given) {
    expand_options wanted = {
        .input = input_options_of(given),
        .query = option_text(given, "query"),
        .query_file = option_text(given, "query-file"),
        .filter = option_text(given, "select"),
        .attributes = option_text(given, "print-attributes"),
        .lists_globals = option_text(given, "list-globals"),
        .layout = (cali_layout)option_choice(given, "to"),
        .output = option_text(given, "output"),
    };
    return run_expand(host_for(given, wanted.output), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|csv", "name=value pairs (the default), or a typed row for each snapshot"},
    {"output", 'o', "FILE", "write to FILE, not to standard output"},
    {"print-attributes", 0, "A,B", "print only these attributes"},
    {"select", 's', "A,-B,C=x", "keep the snapshots that have A, lack B, and have x for C"},
    {"query", 'q', "CALQL", "apply a query's SELECT and WHERE"},
    {"query-file", 'Q', "FILE", "read the query from FILE"},
    {"list-globals", 'G', NULL, "print the run's global attributes, not its snapshots"},
    {"expand", 'e', NULL, "do nothing; for scripts written for cali-query"},
    {0},
};

const command expand_command = {
    "expand",         "[FILE...]", "Print the snapshots of Caliper streams as flat records",
    READS_ONE_FORMAT, options,     run,
};
