/* tracegram stats */
#include "commands.h"

static job_status run(const arguments *given) {
    stats_options wanted = {input_options_of(given), filter_options_of(given),
                            option_choice(given, "to") == 1};
    return run_stats(host_for(given, AT_THE_END), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl", "the form of the output"},
    FILTER_OPTIONS("also the total, mean, least and greatest value of these fields"),
    {0},
};

const command stats_command = {
    "stats",          "[FILE...]", "Count the records of traces, with their sizes and durations",
    READS_ANY_FORMAT, options,     .run = run,
};
