/* The records of traces, in one of several forms. */
#include "jobs.h"
#include "tools/lib/export/writers.h"

static void dump(const void *argument) {
    static void (*const writers[])(query *, const char *) = {
        [DUMP_TEXT] = write_text, [DUMP_JSONL] = write_jsonl,   [DUMP_NATIVE] = write_native,
        [DUMP_CSV] = write_csv,   [DUMP_SQLITE] = write_sqlite, [DUMP_PERFETTO] = write_perfetto};
    const dump_options *options = argument;
    query source;
    query_init(&source, &options->input, &options->filters);
    writers[options->form](&source, options->output);
}

job_status run_dump(const job_host *host, const dump_options *options) {
    return job_run(host, dump, options);
}
