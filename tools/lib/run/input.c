#include "input.h"

#include "companions.h"
#include "content.h"
#include "formats.h"
#include "members.h"
#include "processes.h"
#include "unpack.h"

#include <tracegram/internal/scan.h>

static const char *hint_for(const input *self, const tg_diagnostic *diagnostic) {
    const tg_format *named = self->settings->format;
    bool is_unknown = diagnostic->cause == TG_CAUSE_NO_RECORDS || (named && diagnostic->has_offset);
    const char *hint =
        is_unknown && !self->path.trace_index ? companion_hint(self->name, named) : NULL;
    if (self->path.content != HOLDS_ARCHIVE) return hint ? hint : diagnostic->hint;
    if (lack_of_libarchive) return lack_of_libarchive;
    return self->path.member
               ? "an archive within an archive is not read; unpack the outer one"
               : "an archive is read if it is a file that you name, or the first pipe";
}

static void on_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    input *self = context;
    if (self->settings->is_quiet) return;
    self->listed.errors += diagnostic->severity == TG_ERROR;
    self->listed.warnings += diagnostic->severity == TG_WARNING;
    tg_diagnostic shown = *diagnostic;
    shown.hint = hint_for(self, diagnostic);
    job_report(&shown);
}

static tg_reader *new_reader(const tg_format *format, const tg_options *options) {
    if (format) return must(tg_reader_new(format, options));
    return must(tg_reader_new_any(built_in_formats, built_in_format_count, options));
}

static void drop_input(void *self) {
    tg_reader_delete(((input *)self)->reader);
}

static tg_status open_reader(input *self) {
    const input_path *path = &self->path;
    if (!path->member && !path->stream) return tg_reader_open_path(self->reader, path->name);
    self->bytes = path->member ? feed_of_member(path->member) : path->stream;
    int fd = path->member || self->settings->follows ? -1 : feed_descriptor(self->bytes);
    if (fd >= 0) return tg_reader_open_fd(self->reader, fd, self->name);
    return tg_reader_open_push(self->reader, self->name);
}

/* Returns whether the reader had run dry, and now has more. */
static bool refill(input *self) {
    return self->bytes && feed_push(self->bytes, self->reader);
}

input *input_open(const input_path *path, const read_settings *settings) {
    const job_host *host = job_get_host();
    input *self = allocate_resource(sizeof *self, drop_input);
    *self = (input){*path, shown_name(path), .settings = settings};
    if (path->is_stream && path->was_found)
        job_report_at(TG_NOTE, self->name, 0, "a pipe: waiting for its writer");
    examine_path(&self->path, settings);
    tg_options options = {on_diagnostic,
                          self,
                          .max_diagnostics =
                              settings->counts_only_listed ? 0 : host->max_diagnostics,
                          .unknown = settings->unknown,
                          .threads = settings->threads,
                          .allocator = runtime_allocator(),
                          .note_skipped_lines = settings->notes_skipped_lines};
    self->reader =
        path->trace ? must(tg_trace_new_reader(path->trace, path->trace_index, &options))
                    : new_reader(settings->format ? settings->format : self->path.format, &options);
    if (open_reader(self) == TG_OK) {
        while (!(self->format = tg_reader_format(self->reader)) && refill(self)) {
        }
    }
    if (path->has_radix) tg_reader_set_radix(self->reader, path->radix);
    const file_part *part = &path->part;
    if (self->format && part->line) {
        tg_reader_narrow(self->reader, part->begin, part->end, part->line);
        tg_reader_set_place(self->reader, part->layout, part->line_start);
    }
    if (self->format) return self;
    input_close(self);
    return NULL;
}

static void note_progress(input *self) {
    uint64_t stored = tg_reader_counts(self->reader).stored_bytes, before = self->progress;
    self->progress = stored;
    if (stored > before) job_advance(stored - before);
}

const tg_record *input_next_batch(input *self, size_t *count) {
    const tg_record *records;
    do {
        note_progress(self);
        records = tg_reader_next_batch(self->reader, count);
    } while (!records && refill(self));
    return records;
}

/* An escape must not pass through the reader, whose threads would go on without their mapper. */
typedef struct guarded_mapper {
    job *job;
    input *input;
    const tg_mapper *inner;
} guarded_mapper;

typedef struct mapper_call {
    const guarded_mapper *mapper;
    unsigned worker;
    const void *data; /* records or bytes */
    size_t count;
    tg_buffer *out;
    bool *goes_on;
} mapper_call;

static void call_map(const void *argument) {
    const mapper_call *call = argument;
    const tg_mapper *inner = call->mapper->inner;
    inner->map(inner->context, call->worker, call->data, call->count, call->out);
}

static void map_guarded(void *context, unsigned worker, const tg_record *records, size_t count,
                        tg_buffer *out) {
    const guarded_mapper *self = context;
    job_enter(self->job, call_map, &(mapper_call){self, worker, records, count, out, NULL});
}

static void call_consume(const void *argument) {
    const mapper_call *call = argument;
    const tg_mapper *inner = call->mapper->inner;
    note_progress(call->mapper->input);
    *call->goes_on = !inner->consume || inner->consume(inner->context, call->data, call->count);
}

static bool consume_guarded(void *context, const char *data, size_t size) {
    const guarded_mapper *self = context;
    bool goes_on = false;
    return job_enter(self->job, call_consume,
                     &(mapper_call){self, 0, data, size, NULL, &goes_on}) &&
           goes_on;
}

void input_map(input *self, const tg_mapper *mapper) {
    guarded_mapper guarded = {job_current(), self, mapper};
    do {
        tg_reader_map(self->reader,
                      &(tg_mapper){mapper->map ? map_guarded : NULL, consume_guarded, &guarded});
        job_escape_if_ended();
    } while (refill(self));
}

static void report_failed_feed(const input *self, uint64_t offset) {
    if (self->bytes->is_unreadable) job_note_trouble();
    job_report(&(tg_diagnostic){.file = self->name,
                                .has_offset = offset > 0,
                                .offset = offset,
                                .message = self->bytes->failure});
}

static tg_counts report_end(const input *self, tg_counts counts, tg_status status) {
    if (status == TG_IO_ERROR || status == TG_MISUSE) job_note_trouble();
    if (!self->settings->counts_only_listed) {
        job_count((tg_counts){.errors = counts.errors - self->listed.errors,
                              .warnings = counts.warnings - self->listed.warnings});
    }
    if (status == TG_NEED_INPUT && self->bytes && self->bytes->failure) {
        report_failed_feed(self, counts.bytes);
        counts.errors++;
    }
    if (counts.doubtful_line && !self->settings->allows_unterminated_line) {
        job_report(
            &(tg_diagnostic){TG_WARNING, self->name, counts.doubtful_line,
                             .message = "the last line has no newline, and may have been cut short",
                             .rule = UNTERMINATED_LINE_RULE});
    }
    job_count((tg_counts){.records = counts.records});
    return counts;
}

tg_counts input_close(input *self) {
    tg_counts counts = tg_reader_counts(self->reader);
    tg_status status = tg_reader_status(self->reader);
    bool is_quiet = self->settings->is_quiet;
    if (status == TG_NO_MEMORY && (is_quiet || processes_are_split())) out_of_memory();
    if (status == TG_NO_MEMORY) job_fail_with(NULL); /* the reader has said so */
    if (!is_quiet) counts = report_end(self, counts, status);
    feed *bytes = self->bytes;
    release(self);
    feed_close(bytes);
    return counts;
}

/* As many as there are threads, unless one file is so large that it would then finish alone. */
unsigned divide_threads(const path_list *paths, read_settings *settings) {
    uint64_t largest = 1, threads = settings->threads;
    for (const input_path *each = paths->items; each < ARRAY_END(*paths); each++) {
        if (each->is_stream || each->member) return 1;
        if (each->size > largest) largest = each->size;
    }
    uint64_t most = paths_total_size(paths) / 4 * 5 / largest;
    if (most > paths->count) most = paths->count;
    if (most < 2) return 1;
    uint64_t files = threads / ((threads + most - 1) / most);
    settings->threads = (unsigned)(threads / files);
    return (unsigned)files;
}
