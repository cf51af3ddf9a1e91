/* A grammar, or an extension of one, drafted from a sample. */
#include "tools/lib/infer/infer.h"
#include "tools/lib/jobs.h"
#include "tools/lib/run/formats.h"

#include <inttypes.h>
#include <limits.h>

static sample draft_all_records(draft *self, const infer_options *options) {
    sample lines = sample_files(&options->input);
    draft_grammar(self, &lines);
    return lines;
}

/* A grammar names its base from its own folder, which is the current one unless -o has another. */
static const char *path_of_base(const infer_options *options) {
    char path[PATH_MAX];
    bool goes_elsewhere = options->output && strchr(options->output, '/');
    return quoted(
        string_of(goes_elsewhere && realpath(options->extends, path) ? path : options->extends));
}

static sample draft_missing_records(draft *self, const infer_options *options) {
    bool is_file = strpbrk(options->extends, "./");
    const tg_format *format =
        is_file ? load_grammar(options->extends, false) : find_format(options->extends);
    self->name = format_text("my-%s", format->name);
    self->base = load_base(is_file ? path_of_base(options) : format->name);
    sample lines = sample_unknown_records(&options->input, format);
    draft_extension(self, &lines);
    return lines;
}

static void say_coverage(const draft *self, coverage found) {
    uint64_t lines = found.read + found.as_other + found.unread;
    job_remark(
        "the draft reads %" PRIu64 " of %" PRIu64 " %s line%s (%" PRIu64 "%%)%s", found.read, lines,
        self->base.name ? "unknown" : "sampled", plural(lines), found.read * 100 / MAX(lines, 1),
        found.as_other ? format_text("; Other keeps %" PRIu64 " more undivided", found.as_other)
                       : "");
}

static void infer(const void *argument) {
    const infer_options *options = argument;
    const char *path = options->input.paths[0];
    draft self = {format_name_for(path), strcmp(path, "-") ? basename(path) : "<stdin>",
                  .settings = new_buffer()};
    sample lines = options->extends ? draft_missing_records(&self, options)
                                    : draft_all_records(&self, options);
    if (!self.records.count) {
        job_end_on_errors();
        job_remark("found no record that %s lacks", options->extends);
        return;
    }
    name_draft(&self);
    coverage found = try_draft(&self, &lines);
    tg_buffer text = print_draft(&self);
    write_whole_output(options->output, &text);
    say_coverage(&self, found);
}

job_status run_infer(const job_host *host, const infer_options *options) {
    return job_run(host, infer, options);
}
