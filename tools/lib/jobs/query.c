/* `dump` and `stats`: the records of a run, through a query's operators, into a writer. */
#include "tools/lib/jobs.h"
#include "tools/lib/timeline/timeline.h"

static op *writer_for(const query_options *options, const record_scan *source) {
    const char *path = options->output;
    bool groups = options->query.groups;
    size_t files = source->files.count;
    if (options->input.explains) return explain_writer(path);
    switch (options->form) {
    case FORM_TEXT:
        return groups ? stats_text_writer(path)
                      : text_writer(path, files > 1 && !options->query.view);
    case FORM_JSONL: return groups ? stats_jsonl_writer(path) : jsonl_writer(path);
    case FORM_CSV: return csv_writer(path);
    case FORM_SQLITE: return sqlite_writer(path);
    case FORM_NATIVE: return native_writer(path, files);
    case FORM_PERFETTO: return timeline_writer(path, &options->query, files, options->from_zero);
    case FORM_ARROW: return arrow_writer(options->receiver, groups ? ARROW_WHOLE : ARROW_STREAM);
    default: return arrow_writer(options->receiver, ARROW_BY_TYPE);
    }
}

static void answer(const void *argument) {
    const query_options *options = argument;
    static const char *const usual_keys[] = {
        [VIEW_SPANS] = "name", [VIEW_MESSAGES] = "source,dest", [VIEW_COLLECTIVES] = "call"};
    record_query wanted = options->query;
    if (options->from_zero && options->form != FORM_PERFETTO)
        job_fail("--from-zero is for --to perfetto");
    if (options->form == FORM_NATIVE && wanted.fields.count)
        job_fail("--to native writes whole records, so it takes no --fields");
    if (options->form == FORM_NATIVE && wanted.lists.count)
        job_fail("--to native writes whole records, so it takes no --each");
    if (options->input.explains &&
        (options->form != FORM_TEXT || wanted.fields.count || wanted.lists.count || wanted.view))
        job_fail("--explain shows whole records, so it takes no --to, --fields, --each or --view");
    if (options->form == FORM_NATIVE && wanted.view)
        job_fail("--to native writes records, so it takes no --view");
    bool is_of_mpi = wanted.view == VIEW_MESSAGES || wanted.view == VIEW_COLLECTIVES;
    if (options->form == FORM_PERFETTO && is_of_mpi)
        job_fail("--to perfetto draws spans, so it takes no other --view");
    if ((wanted.from || wanted.until) && wanted.view != VIEW_SPANS)
        job_fail("--from and --until are for --view spans");
    if (wanted.view && wanted.groups && !wanted.keys.count && !wanted.bucket)
        wanted.keys = (text_list){&usual_keys[wanted.view], 1};
    wanted.writes_all_columns =
        !wanted.groups && !wanted.fields.count && options->form != FORM_PERFETTO;
    wanted.writes_records = options->form == FORM_NATIVE || options->input.explains;
    wanted.makes_timeline = options->form == FORM_PERFETTO;
    wanted.needs_clock = wanted.groups || options->form == FORM_PERFETTO;
    wanted.offers_record = options->form >= FORM_ARROW;
    record_scan *source = (is_of_mpi ? mpi_scan_new : scan_new)(&options->input, &wanted);
    (is_of_mpi ? mpi_scan_run : scan_run)(source, writer_for(options, source));
}

job_status run_query(const job_host *host, const query_options *options) {
    return job_run(host, answer, options);
}
