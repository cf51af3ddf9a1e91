/* tracegram infer */
#include "commands.h"

static job_status run(const arguments *given) {
    infer_options wanted = {input_options_of(given), option_text(given, "extends"),
                            option_text(given, "output")};
    return run_infer(host_for(given, AT_THE_END), &wanted);
}

static const option_spec options[] = {
    {"extends", 0, "FORMAT", "draft only the records that this format or .tg file lacks"},
    {"output", 'o', "FILE", "write here, not to standard output"},
    {0},
};

const command infer_command = {
    "infer",       "[FILE...]", "Draft a grammar from a sample of a log",
    READS_NOTHING, options,     .run = run,
};
