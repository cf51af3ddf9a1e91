/* The snapshots of Caliper streams, through a query. */
#include "tools/lib/formats/caliper/division.h"
#include "tools/lib/jobs.h"
#include "tools/lib/run/partitions.h"
#include "tools/lib/run/processes.h"

/* In a smaller file the workers would hand most records on, as their nodes are still new. */
enum { SMALLEST_SHARED_FILE = 256 << 10 };

static void expand_file(cali_expansion *expansion, const input_path *path, read_settings settings) {
    if (path->size && path->size < SMALLEST_SHARED_FILE) settings.threads = 1;
    input *in = input_open(path, &settings);
    if (!in) return;
    cali_expansion_read(expansion, in, settings.threads);
    input_close(in);
}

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
    cali_expansion *expansion =
        cali_expansion_new(&query, options->subject,
                           (cali_target){writer, writer ? NULL : output_open(options->output),
                                         options->form == FORM_CSV, reading.threads});
    cali_require_divisible(expansion);
    path_list share = own_partitions(&paths, PARTITION_FILES);
    processes_split(false);
    for (cali_expansion *fresh = expansion; processes_sum(fresh != NULL);
         fresh = cali_reconsider(expansion)) {
        if (!fresh) continue;
        if (fresh != expansion) {
            process_retract();
            output_retract(fresh->target.out);
        }
        expansion = fresh;
        for (size_t i = 0; i < share.count; i++) {
            if (options->names_files) job_remark("reading %s", shown_name(&share.items[i]));
            expand_file(expansion, &share.items[i], reading);
        }
    }
    processes_join();
    cali_unite(expansion);
    if (is_first_process()) cali_expansion_finish(expansion);
}

job_status run_expand(const job_host *host, const expand_options *options) {
    return job_run(host, expand, options);
}
