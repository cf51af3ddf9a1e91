/* tracegram formats */
#include "commands.h"

static job_status run(const arguments *given) {
    if (given->operands.count > 1) refuse_usage("formats takes one name at most");
    return run_formats(host_for(given, AT_THE_END),
                       given->operands.count ? given->operands.items[0] : NULL);
}

const command formats_command = {
    "formats",     "[NAME]", "List the built-in formats, or print the grammar of one",
    READS_NOTHING, NULL,     .run = run,
};
