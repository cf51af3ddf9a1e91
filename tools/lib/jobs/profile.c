/* `profile`: the spans of a run, added up, and then written in one of several forms. */
#include "tools/lib/jobs.h"
#include "tools/lib/profile/page.h"
#include "tools/lib/profile/totals.h"

/* NULL if the form is no table. */
static op *writer_for(const profile_options *options) {
    switch (options->form) {
    case PROFILE_JSONL: return jsonl_writer(options->output);
    case PROFILE_CSV: return csv_writer(options->output);
    case PROFILE_SQLITE: return sqlite_writer(options->output);
    case PROFILE_ARROW: return arrow_writer(options->receiver, ARROW_WHOLE);
    default: return NULL;
    }
}

static totals *add_up(record_scan *source, const record_query *wanted, bool needs_paths) {
    totals *sums = totals_new(wanted, needs_paths);
    scan_run(source, &sums->op);
    return sums;
}

/* It is of the whole run, and so would mislead beside a part of it or a comparison. */
static const mpi_summary *summary_for(const profile_options *options, const record_scan *source) {
    const record_query *wanted = &options->query;
    if ((options->form != PROFILE_TEXT && options->form != PROFILE_HTML) ||
        options->against.count || wanted->records.count || wanted->conditions.count ||
        wanted->from || wanted->until)
        return NULL;
    return summarise_mpi_run(&source->files, &source->reading);
}

static void write_lines(text_list lines, output *out) {
    tg_buffer text = new_buffer();
    for (size_t i = 0; i < lines.count; i++)
        tg_buffer_printf(&text, "%s%s\n", i ? "" : "\n", lines.items[i]);
    output_drain(out, &text);
}

static void answer(const void *argument) {
    const profile_options *options = argument;
    record_query wanted = options->query;
    wanted.view = VIEW_SPANS;
    wanted.takes_sums = true;
    wanted.needs_activity = options->form == PROFILE_HTML;
    if (options->form == PROFILE_HTML && options->layout.top)
        job_fail("--to html shows all that fits on its page, so it takes no --top");
    if (options->form == PROFILE_FOLDED && options->layout.top)
        job_fail("--to folded writes every path, so it takes no --top");
    input_options against = options->input;
    against.paths = options->against.items;
    against.path_count = options->against.count;
    record_scan *source = scan_new(&options->input, &wanted);
    record_scan *other_source = against.path_count ? scan_new(&against, &wanted) : NULL;
    op *writer = writer_for(options);
    output *out = writer ? NULL : output_open(options->output);

    bool needs_paths =
        options->layout.is_tree || options->form == PROFILE_FOLDED || options->form == PROFILE_HTML;
    totals *own = add_up(source, &wanted, needs_paths);
    totals *other = other_source ? add_up(other_source, &wanted, needs_paths) : NULL;
    const mpi_summary *run = summary_for(options, source);
    if (!own->is_finished) return;
    if (other && !other->formats.count)
        job_fail("--against names no trace, so there is nothing to compare with");
    const profile *result = profile_of(own, other);
    page_extras extras = {{options->input.paths, options->input.path_count},
                          .other_inputs = options->against};
    if (run) {
        extras.summary = describe_mpi_run(run);
        extras.traffic =
            (traffic_matrix){run->ranks, run->ranks_per_block, run->blocks, run->bytes};
    }
    switch (options->form) {
    case PROFILE_TEXT:
        write_profile_text(result, options->layout, out);
        write_lines(extras.summary, out);
        break;
    case PROFILE_FOLDED: write_folded(result, out); break;
    case PROFILE_HTML: write_page(result, &extras, out); break;
    default: write_profile_table(result, options->layout, writer);
    }
    if (out) output_finish(out);
}

job_status run_profile(const job_host *host, const profile_options *options) {
    return job_run(host, answer, options);
}
