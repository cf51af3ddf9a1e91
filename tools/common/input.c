#include "input.h"

#include "formats.h"
#include "progress.h"
#include "report.h"

#include <unistd.h>

static void on_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    input *self = context;
    if (self->quiet && diagnostic->has_offset) return;
    ++*(diagnostic->severity == TG_ERROR ? &self->listed.errors : &self->listed.warnings);
    report(diagnostic);
}

static tg_reader *new_reader(const tg_format *format, const tg_options *options) {
    if (format) return must(tg_reader_new(format, options));
    return must(tg_reader_new_any(built_in_formats, built_in_format_count, options));
}

bool input_open(input *self, const input_path *path, const read_settings *settings) {
    bool is_stdin = !strcmp(path->name, "-");
    *self = (input){.name = is_stdin ? "<stdin>" : path->name, .quiet = settings->quiet};
    self->reader =
        new_reader(settings->format, &(tg_options){.on_diagnostic = on_diagnostic,
                                                   .context = self,
                                                   .max_diagnostics = reporting.max_errors,
                                                   .unknown = settings->unknown,
                                                   .threads = settings->threads});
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
    if (!self->quiet) {
        report_unlisted(counts.errors - self->listed.errors,
                        counts.warnings - self->listed.warnings);
    }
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

/* A file that cannot be read stays, and so does an empty one, as a rank that died leaves: each
 * gets its error when its turn comes. */
static bool is_trace(const input_path *path, const tg_format *format) {
    tg_reader *reader =
        must(format ? tg_reader_new_any(&format, 1, NULL)
                    : tg_reader_new_any(built_in_formats, built_in_format_count, NULL));
    tg_reader_open_path(reader, path->name);
    bool keep = tg_reader_format(reader) || tg_reader_status(reader) != TG_BAD_INPUT || !path->size;
    tg_reader_delete(reader);
    return keep;
}

void keep_traces(path_list *paths, const tg_format *format) {
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        input_path path = paths->items[i];
        if (!path.was_found || is_trace(&path, format)) {
            paths->items[kept++] = path;
            continue;
        }
        report_at(TG_NOTE, path.name, 0, "skipped: not a trace of %s",
                  format ? format->name : "a known format");
        free(path.name);
    }
    if (paths->count && !kept) report_at(TG_ERROR, NULL, 0, "none of the files is a trace");
    paths->count = kept;
}
