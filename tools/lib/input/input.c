#include "input.h"

#include "formats.h"
#include "tools/cli/progress.h"
#include "tools/lib/context/report.h"

#include <unistd.h>

static void on_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    input *self = context;
    self->listed.errors += diagnostic->severity == TG_ERROR;
    self->listed.warnings += diagnostic->severity == TG_WARNING;
    report(diagnostic);
}

static tg_reader *new_reader(const tg_format *format, const tg_options *options) {
    if (format) return must(tg_reader_new(format, options));
    return must(tg_reader_new_any(built_in_formats, built_in_format_count, options));
}

bool input_open(input *self, const input_path *path, const read_settings *settings) {
    bool is_stdin = !strcmp(path->name, "-");
    *self = (input){path, .name = is_stdin ? "<stdin>" : path->name, .settings = settings};
    self->reader = new_reader(
        settings->format ? settings->format : path->format,
        &(tg_options){.on_diagnostic = on_diagnostic,
                      .context = self,
                      .max_diagnostics = settings->counts_only_listed ? 0 : reporting.max_errors,
                      .unknown = settings->unknown,
                      .threads = settings->threads,
                      .note_skipped_lines = settings->notes_skipped_lines});
    tg_status status = is_stdin ? tg_reader_open_fd(self->reader, STDIN_FILENO, self->name)
                                : tg_reader_open_path(self->reader, path->name);
    self->format = status ? NULL : tg_reader_format(self->reader);
    if (!self->format) input_close(self);
    return self->format;
}

static void note_progress(input *self) {
    uint64_t stored = tg_reader_counts(self->reader).stored_bytes;
    progress_advance(stored - self->progress);
    self->progress = stored;
}

const tg_record *input_next_batch(input *self, size_t *count) {
    note_progress(self);
    return tg_reader_next_batch(self->reader, count);
}

typedef struct watched_mapper {
    input *input;
    const tg_mapper *inner;
} watched_mapper;

static void map_watched(void *context, unsigned worker, const tg_record *records, size_t count,
                        tg_buffer *out) {
    const tg_mapper *inner = ((watched_mapper *)context)->inner;
    inner->map(inner->context, worker, records, count, out);
}

static bool consume_watched(void *context, const char *data, size_t size) {
    const watched_mapper *self = context;
    note_progress(self->input);
    return !self->inner->consume || self->inner->consume(self->inner->context, data, size);
}

void input_map(input *self, const tg_mapper *mapper) {
    watched_mapper watched = {self, mapper};
    tg_reader_map(self->reader,
                  &(tg_mapper){mapper->map ? map_watched : NULL, consume_watched, &watched});
}

tg_counts input_close(input *self) {
    tg_counts counts = tg_reader_counts(self->reader);
    tg_status status = tg_reader_status(self->reader);
    tg_reader_delete(self->reader);
    self->reader = NULL;
    if (status == TG_NO_MEMORY) fail_quietly(); /* the reader has said so */
    if (status == TG_IO_ERROR || status == TG_MISUSE) report_trouble();
    if (!self->settings->counts_only_listed) {
        report_unlisted(counts.errors - self->listed.errors,
                        counts.warnings - self->listed.warnings);
    }
    if (counts.doubtful_line && !self->settings->allows_unterminated_line) {
        report(
            &(tg_diagnostic){TG_WARNING, self->name, counts.doubtful_line,
                             .message = "the last line has no newline, and may have been cut short",
                             .rule = UNTERMINATED_LINE_RULE});
    }
    report_records(counts.records);
    return counts;
}

/* Files take turns at the threads unless one of them is so large that it would finish alone. */
unsigned share_threads(const path_list *paths, read_settings *settings) {
    unsigned threads = settings->threads;
    uint64_t total = paths_total_size(paths);
    for (size_t i = 0; i < paths->count; i++) {
        if (!paths->items[i].size || paths->items[i].size > total / threads * 5 / 4) return 1;
    }
    settings->threads = 1;
    return threads;
}
