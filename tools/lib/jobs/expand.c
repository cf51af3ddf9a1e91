/* The snapshots of Caliper streams as flat records. */
#include "jobs.h"

enum {
    LONGEST_QUERY = 1 << 20,
    /* In a smaller file the workers would hand most records on, as their nodes are still new. */
    SMALLEST_SHARED_FILE = 256 << 10,
};

static void read_query(cali_query *query, const expand_options *given) {
    bool is_sound = true;
    if (given->query) {
        is_sound = cali_query_parse(query, string_of(given->query), "--query");
    } else if (given->query_file) {
        job_protect(given->query_file);
        tg_string text = read_small_file(given->query_file, LONGEST_QUERY, "a query");
        is_sound = cali_query_parse(query, text, given->query_file);
    }
    if (!is_sound || (given->filter && !cali_query_set_filter(query, given->filter)))
        job_fail_with(&query->error);
    if (given->attributes) cali_query_add_selection(query, given->attributes);
    if (given->lists_globals) query->conditions.count = 0;
}

static void expand_file(cali_expansion *expansion, const input_path *path, read_settings settings) {
    if (path->size && path->size < SMALLEST_SHARED_FILE) settings.threads = 1;
    input *in = input_open(path, &settings);
    if (!in) return;
    cali_expansion_read(expansion, in, settings.threads);
    input_close(in);
}

static void expand(const void *argument) {
    const expand_options *options = argument;
    cali_query query = {0};
    read_query(&query, options);
    read_settings reading = settings_for(&options->input);
    reading.format = &caliper_format;
    reading.fixed_by = "expand";
    path_list paths = find_inputs(&options->input, &reading);

    output *out = options->receiver.on_batch ? NULL : output_open(options->output);
    cali_expansion *expansion =
        cali_expansion_new(&query, options->layout, options->lists_globals, out, options->receiver);
    for (size_t i = 0; i < paths.count; i++) expand_file(expansion, &paths.items[i], reading);
    cali_expansion_finish(expansion);
    if (out) output_finish(out);
}

job_status run_expand(const job_host *host, const expand_options *options) {
    return job_run(host, expand, options);
}
