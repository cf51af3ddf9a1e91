/* tracegram stats */
#include "commands.h"

static job_status run(const arguments *given) {
    query_options wanted = query_options_of(given);
    wanted.query.groups = true;
    wanted.query.keys = option_texts(given, "by");
    wanted.query.bucket = option_text(given, "bucket");
    wanted.query.order = option_text(given, "sort");
    wanted.query.top = option_number(given, "top", 0, 1, UINT64_MAX);
    return run_query(host_for(given, AT_THE_END), &wanted);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|csv|sqlite", "the form of the output"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    {"by", 0, "A,B.C", "group by these fields or formulas, not by record type"},
    {"bucket", 0, "TIME", "group by time too, in steps such as 10ms"},
    {"sort", 0, "COLUMN", "count, bytes, total, mean, max, a key, or FIELD.total and the like"},
    {"top", 0, "N", "show only the first N groups"},
    VIEW_OPTIONS,
    FILTER_OPTIONS("also the total, mean, least and greatest of these fields or formulas"),
    {0},
};

const command stats_command = {
    "stats",
    "[FILE...]",
    "Count and group the records of traces, with their sizes and durations",
    READS_ANY_FORMAT,
    options,
    .run = run,
};
