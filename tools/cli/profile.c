/* tracegram profile */
#include "commands.h"

static job_status run(const arguments *given) {
    query_options shared = query_options_of(given);
    shared.query.metric = option_text(given, "metric");
    profile_options wanted = {
        shared.input,
        shared.query,
        option_texts(given, "against"),
        {option_text(given, "tree") != NULL, option_number(given, "top", 0, 1, UINT64_MAX)},
        (profile_form)option_choice(given, "to"),
        .output = shared.output,
    };
    return run_profile(host_for(given, AT_THE_END), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|csv|sqlite|folded|html", "the form of the output"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    {"tree", 0, NULL, "show the call tree, not the names"},
    {"against", 0, "OTHER", "compare with this run: a directory, or once for each of its files"},
    {"top", 0, "N", "show only the N names or paths with the most time"},
    {"record", 0, "A,B", "only spans that these record types open; * and ? are wildcards"},
    {"where", 0, "CONDITION", "only spans that meet it, as in 'depth < 3 and duration > 1ms'"},
    {"metric", 0, "NAME", "for Caliper: the number to add up, by its name or its alias"},
    WINDOW_OPTIONS,
    {0},
};

const command profile_command = {
    "profile",        "[FILE...]", "Show where the time of a run went",
    READS_ANY_FORMAT, options,     .run = run,
};
