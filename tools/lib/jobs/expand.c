/* The snapshots of Caliper streams, through a query. */
#include "tools/lib/jobs.h"

/* NULL for the query's own format. */
static op *writer_for(const expand_options *options) {
    switch (options->form) {
    case FORM_TEXT: return NULL;
    case FORM_JSONL: return jsonl_writer(options->output);
    case FORM_CSV: return csv_writer(options->output);
    case FORM_SQLITE: return sqlite_writer(options->output);
    default: return arrow_writer(options->receiver, ARROW_WHOLE);
    }
}

static void expand(const void *argument) {
    const expand_options *options = argument;
    cali_query query = {.adds_globals = options->adds_globals && options->subject != CALI_GLOBALS};
    cali_query_read(&query, &options->flags);
    if (!query.format && options->usual_format)
        query.format = cali_function_named(cali_formats, options->usual_format);
    read_settings reading = settings_for(&options->input);
    reading.format = &caliper_format;
    reading.fixed_by = "expand";
    path_list paths = find_inputs(&options->input, &reading);

    op *writer = writer_for(options);
    cali_expand(&paths, &query, options->subject,
                (cali_target){writer, writer ? NULL : output_open(options->output), options->form,
                              options->names_files, &reading});
}

job_status run_expand(const job_host *host, const expand_options *options) {
    return job_run(host, expand, options);
}
