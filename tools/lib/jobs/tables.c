/* The records of traces as Arrow tables. */
#include "tools/lib/jobs.h"
#include "tools/lib/write/writers.h"

static void make_tables(const void *argument) {
    const tables_options *options = argument;
    filter_options wanted = options->filters;
    wanted.offers_record = true;
    query source;
    query_init(&source, &options->input, &wanted);
    write_arrow(&source, options->receiver, options->is_one_table);
}

job_status run_tables(const job_host *host, const tables_options *options) {
    return job_run(host, make_tables, options);
}
