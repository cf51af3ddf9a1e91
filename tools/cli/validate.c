/* tracegram validate */
#include "commands.h"

#include <inttypes.h>
#include <unistd.h>

static void print_summary(const validate_summary *summary, job_status status, bool as_json) {
    uint64_t files = summary->files, others = summary->skipped_files;
    uint64_t records = summary->counts.records, skipped = summary->counts.skipped_lines;
    uint64_t errors = summary->counts.errors, warnings = summary->counts.warnings;
    tg_buffer text = {0};
    if (as_json) {
        tg_buffer_printf(&text,
                         "{\"severity\":\"summary\",\"files\":%" PRIu64 ",\"records\":%" PRIu64
                         ",\"skipped_lines\":%" PRIu64 ",\"errors\":%" PRIu64
                         ",\"warnings\":%" PRIu64 ",\"skipped_files\":%" PRIu64 "}\n",
                         files, records, skipped, errors, warnings, others);
    } else {
        tg_buffer_printf(&text, "%s: %" PRIu64 " record%s in %" PRIu64 " file%s, ",
                         status ? "failed" : "ok", records, plural(records), files, plural(files));
        if (others)
            tg_buffer_printf(&text, "%" PRIu64 " other file%s skipped, ", others, plural(others));
        if (skipped)
            tg_buffer_printf(&text, "%" PRIu64 " other line%s skipped, ", skipped, plural(skipped));
        tg_buffer_printf(&text, "%" PRIu64 " error%s, %" PRIu64 " warning%s\n", errors,
                         plural(errors), warnings, plural(warnings));
    }
    print_and_free(&text, STDOUT_FILENO);
}

static job_status run(const arguments *given) {
    bool as_json = option_choice(given, "to") == 1;
    validate_options wanted = {
        input_options_of(given),
        option_texts(given, "allow"),
        option_text(given, "syntax-only"),
        option_text(given, "strict"),
        option_text(given, "show-skipped"),
        option_number(given, "eager-limit", DEFAULT_EAGER_LIMIT, 0, UINT64_MAX)};
    job_host host = *host_for(given, AT_THE_END);
    if (as_json) host.on_diagnostic = print_diagnostic_as_json;
    validate_summary summary;
    job_status status = run_validate(&host, &wanted, &summary);
    if (summary.is_complete) print_summary(&summary, status, as_json);
    return status;
}

static const option_spec options[] = {
    {"syntax-only", 0, NULL, "decode every record, but check no rule"},
    {"allow", 0, "RULE", "turn a rule off; may be repeated"},
    {"strict", 0, NULL, "fail on warnings too"},
    {"eager-limit", 0, "BYTES", "in GOAL, a larger send waits for its receive (default 65535)"},
    {"follow", 0, NULL, "wait for more at the end of the file, until Ctrl-C"},
    {"show-skipped", 0, NULL, "list every line and file that is skipped"},
    {"to", 0, "text|jsonl",
     "with jsonl, diagnostics and the summary go to standard output as JSON"},
    {0},
};

const command validate_command = {
    "validate",       "[FILE...]", "Check the syntax and the rules of the traces of a run",
    READS_ANY_FORMAT, options,     .run = run,
};
