/* The records of traces, in one of several forms. */
#include "tools/lib/jobs.h"
#include "tools/lib/run/processes.h"
#include "tools/lib/write/writers.h"

static void write_lines(query *source, const char *path, bool as_json) {
    output *out = output_open(path);
    sink lines = as_json ? jsonl_sink(out) : text_sink(out, source->paths.count > 1);
    query_run(source, &lines);
    output_join(out);
    output_finish(out);
}

static void dump(const void *argument) {
    const dump_options *options = argument;
    if (options->from_zero && options->form != DUMP_PERFETTO)
        job_fail("--from-zero is for --to perfetto");
    if (options->form == DUMP_SQLITE) require_one_process("--to sqlite");
    if (options->form == DUMP_PERFETTO) require_one_process("--to perfetto");
    query source;
    query_init(&source, &options->input, &options->filters);
    switch (options->form) {
    case DUMP_NATIVE: write_native(&source, options->output); break;
    case DUMP_CSV: write_csv(&source, options->output); break;
    case DUMP_SQLITE: write_sqlite(&source, options->output); break;
    case DUMP_PERFETTO: write_perfetto(&source, options->output, options->from_zero); break;
    default: write_lines(&source, options->output, options->form == DUMP_JSONL);
    }
}

job_status run_dump(const job_host *host, const dump_options *options) {
    return job_run(host, dump, options);
}
