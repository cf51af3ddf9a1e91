/* The reader: opens an input, has its chunks scanned, and delivers their records and faults in
 * input order. Pull, push and map are three ways to call advance(). */
#include "reader.h"

#include "runtime/frames/pool.h"
#include "runtime/frames/prefix.h"
#include "runtime/frames/radix.h"
#include "runtime/frames/recognise.h"

#include "runtime/base/newline.h"
#include "runtime/binary/news.h"

#include <fcntl.h>
#include <stdio.h>

/* An input of no more frames than this is not worth starting threads for. */
enum { FRAMES_BEFORE_THREADS = 2 };
/* From a frame's bytes to its records'. */
enum { MOST_GROWTH = 24 };
/* How far past a lost framing a compressed stream is tested. */
enum { MOST_TESTED = 128 << 20 };

struct tg_reader {
    const tg_format *format;
    tg_options options;
    tg_recogniser recogniser;
    tg_prefix_search prefix;
    tg_radix_search radix;
    char *name; /* NULL until the reader is opened */
    tg_buffer refusal;
    tg_feed feed;
    uint64_t frames;
    uint64_t output_size; /* of the mapper so far */

    tg_chunk own;
    tg_pool *pool;
    const tg_mapper *mapper, *pool_mapper;
    tg_chunk *chunk; /* being delivered */
    size_t next_record, next_fault;
    bool skips_errors; /* an earlier chunk has named another dialect */

    tg_news news;
    tg_zone zone; /* where the latest chunk ended */

    tg_counts counts;
    tg_counts listed; /* the diagnostics that came with a message */
    tg_status status;
    bool finished, is_narrowed, ends_early;
};

/* ---- Diagnostics ---- */

static void list_diagnostic(tg_reader *self, const tg_diagnostic *diagnostic) {
    if (tg_count_diagnostic(&self->listed, &self->options, diagnostic->severity)) {
        self->options.on_diagnostic(self->options.context, diagnostic);
    }
}

static void report_input_error(tg_reader *self, tg_diagnostic diagnostic) {
    diagnostic.file = self->name;
    self->counts.errors++;
    list_diagnostic(self, &diagnostic);
}

/* The reason for stopping is listed even past the limit on diagnostics. */
static tg_status fail_reader(tg_reader *self, tg_status status, tg_diagnostic diagnostic) {
    self->listed.errors = 0;
    report_input_error(self, diagnostic);
    self->finished = true;
    return self->status = status;
}

static void fail_with_source(tg_reader *self) {
    const tg_framer *framer = &self->feed.framer;
    tg_diagnostic diagnostic = {.message = framer->source.failure, .cause = framer->source.cause};
    if (framer->source.status == TG_BAD_INPUT && self->format && !diagnostic.cause) {
        diagnostic.line = self->format->binary ? 0 : self->feed.line - (framer->dropped != 0);
        diagnostic.has_offset = true;
        diagnostic.offset = framer->offset;
    }
    fail_reader(self, framer->source.status, diagnostic);
}

/* Through a format, so that a standalone parser of lines has no JSON in it. */
static bool seems_json(const tg_reader *self, tg_string sample) {
    for (size_t i = 0; i < self->recogniser.count; i++) {
        const tg_encoding *encoding = tg_encoding_of(self->recogniser.formats[i]);
        if (encoding->seems_json) return encoding->seems_json(sample, &self->options.allocator);
    }
    return false;
}

static void report_no_records(tg_reader *self) {
    const tg_framer *framer = &self->feed.framer;
    char message[200];
    const char *hint = NULL;
    tg_cause cause = TG_CAUSE_NO_RECORDS;
    tg_string sample = tg_framer_pending(framer);
    size_t size = framer->offset + sample.size;
    if (!size) {
        snprintf(message, sizeof message, "the input is empty");
    } else if (self->format) {
        snprintf(message, sizeof message, "the input has no record of %s", self->format->name);
    } else if (!*sample.data && !memcmp(sample.data, sample.data + 1, sample.size - 1)) {
        snprintf(message, sizeof message,
                 "expected a trace, found zero bytes, as a crashed writer leaves");
        cause = TG_CAUSE_OTHER;
    } else if (seems_json(self, sample)) {
        snprintf(message, sizeof message, "the input is JSON, but no known trace");
        hint =
            size > self->recogniser.tried
                ? "only its start was tried; give --format, or --grammar with 'encoding json;'"
                : "describe its records in a grammar with 'encoding json;', and give that with --grammar";
    } else {
        snprintf(message, sizeof message, "no record of any known format in %s",
                 size > TG_MAX_SAMPLE ? "the first MiB" : "the input");
        hint =
            "name the format, as with --format or --grammar; text must be UTF-8, not UTF-16, and its lines end with LF or CRLF";
    }
    fail_reader(self, TG_BAD_INPUT,
                (tg_diagnostic){.message = message, .hint = hint, .cause = cause});
}

/* ---- Opening ---- */

tg_reader *tg_reader_new_any(const tg_format *const *formats, size_t count,
                             const tg_options *options) {
    tg_options own = options ? *options : (tg_options){0};
    tg_reader *self = tg_allocate(&own.allocator, sizeof *self);
    if (!self) return NULL;
    self->options = own;
    self->recogniser = (tg_recogniser){.formats = formats, .count = count};
    self->feed.line = 1;
    tg_framer_init(&self->feed.framer, &self->options.allocator);
    tg_chunk_init(&self->own, NULL, &self->options);
    self->chunk = &self->own;
    return self;
}

tg_reader *tg_reader_new(const tg_format *format, const tg_options *options) {
    tg_reader *self = tg_reader_new_any(NULL, 0, options);
    if (self) self->format = format;
    return self;
}

void tg_reader_delete(tg_reader *self) {
    if (!self) return;
    tg_allocator allocator = self->options.allocator;
    tg_pool_delete(self->pool);
    tg_chunk_free(&self->own);
    tg_framer_free(&self->feed.framer);
    tg_buffer_free(&self->refusal);
    tg_release(&allocator, self->name);
    tg_release(&allocator, self);
}

static tg_status open_reader(tg_reader *self, const char *name) {
    if (self->name || self->finished) return TG_MISUSE;
    if (!name) name = "<input>";
    self->name = tg_duplicate(&self->options.allocator, name, strlen(name));
    if (!self->name)
        return fail_reader(self, TG_NO_MEMORY, (tg_diagnostic){.message = "out of memory"});
    if (self->refusal.size)
        return fail_reader(self, TG_BAD_INPUT, (tg_diagnostic){.message = self->refusal.data});
    bool matches = !self->format || self->format->abi_version == TG_ABI_VERSION;
    for (size_t i = 0; i < self->recogniser.count; i++) {
        matches &= self->recogniser.formats[i]->abi_version == TG_ABI_VERSION;
    }
    if (matches) return TG_OK;
    const char *message = "the parser was generated for another version of libtracegram";
    return fail_reader(self, TG_MISUSE,
                       (tg_diagnostic){.message = message, .hint = "generate it again"});
}

tg_status tg_reader_open_fd(tg_reader *self, int fd, const char *name) {
    tg_status status = fd < 0 ? TG_MISUSE : open_reader(self, name);
    if (!status) self->feed.framer.source.fd = fd;
    return status;
}

tg_status tg_reader_open_path(tg_reader *self, const char *path) {
    tg_status status = open_reader(self, path);
    if (status) return status;
    tg_source *source = &self->feed.framer.source;
    source->fd = open(path, O_RDONLY | O_CLOEXEC);
    source->owns_fd = source->fd >= 0;
    if (!source->owns_fd) {
        tg_source_fail_with_errno(source, "open");
        fail_with_source(self);
    }
    return self->status;
}

tg_status tg_reader_open_push(tg_reader *self, const char *name) {
    tg_status status = open_reader(self, name);
    if (!status) self->feed.framer.source.more_will_be_lent = true;
    return status;
}

tg_status tg_reader_push(tg_reader *self, const void *data, size_t size) {
    tg_source *source = &self->feed.framer.source;
    if (self->finished) return tg_reader_status(self);
    if (self->pool || !source->more_will_be_lent || source->lent != source->lent_end)
        return TG_MISUSE;
    source->lent = size ? data : "";
    source->lent_end = source->lent + size;
    return TG_OK;
}

tg_status tg_reader_push_end(tg_reader *self) {
    tg_source *source = &self->feed.framer.source;
    if (self->pool || !source->more_will_be_lent) return TG_MISUSE;
    source->more_will_be_lent = false;
    return TG_OK;
}

tg_status tg_reader_open_memory(tg_reader *self, const void *data, size_t size, const char *name) {
    tg_status status = tg_reader_open_push(self, name);
    if (!status) status = tg_reader_push(self, data, size);
    return status ? status : tg_reader_push_end(self);
}

/* ---- Reading ---- */

static void report_unfinished(tg_reader *self) {
    const tg_encoding *encoding = tg_encoding_of(self->format);
    tg_scan *scan = &self->own.scan;
    tg_scan_start(scan, "", 0, self->feed.framer.offset, self->feed.line);
    scan->context.zone = self->zone;
    if (encoding->finish) encoding->finish(scan);
    self->counts.errors += scan->counts.errors;
    if (!scan->faults.size) return;
    tg_diagnostic diagnostic = tg_fault_diagnostic(tg_scan_fault_at(scan, 0), self->name);
    list_diagnostic(self, &diagnostic);
    scan->faults.size = 0;
}

/* Called when the feed has no more for now. */
static void wait_or_finish(tg_reader *self) {
    const tg_framer *framer = &self->feed.framer;
    if (framer->source.status == TG_NEED_INPUT) {
        self->status = TG_NEED_INPUT;
        return;
    }
    self->finished = true;
    self->counts.stored_bytes = framer->source.stored_total;
    if (framer->source.status) {
        fail_with_source(self);
        return;
    }
    if (self->format && framer->offset && !self->ends_early) report_unfinished(self);
    const tg_context *context = &self->own.scan.context;
    bool may_be_bare =
        self->is_narrowed ||
        (framer->offset && (context->headers_read || context->file || context->zone));
    if (!self->counts.records && !self->counts.errors && !self->counts.warnings && !may_be_bare)
        report_no_records(self);
}

const tg_format *tg_reader_format(tg_reader *self) {
    if (self->format || self->finished || !self->name) return self->format;
    self->status = TG_OK;
    self->format = tg_recognise(&self->recogniser, &self->feed.framer);
    if (!self->format) wait_or_finish(self);
    return self->format;
}

/* Reads ahead to the first record. Returns false if that has to wait for input. */
static bool rule_out_prefix(tg_reader *self, bool reports) {
    tg_framer *framer = &self->feed.framer;
    for (;;) {
        tg_search_prefix(&self->prefix, framer, self->format, self->options.unknown);
        if (self->prefix.verdict) break;
        if (!tg_framer_read(framer) && !framer->ended) return false;
    }
    if (self->prefix.verdict != TG_PREFIX_FOUND) return true;
    tg_buffer message = {.allocator = self->options.allocator};
    if (reports)
        report_input_error(self, tg_explain_prefix(&self->prefix, framer, self->format, &message));
    tg_buffer_free(&message);
    return self->own.scan.context.skips_unclaimed = true;
}

bool tg_reader_find_radix(tg_reader *self, tg_radix *radix) {
    tg_framer *framer = &self->feed.framer;
    self->status = TG_OK;
    if (!tg_search_radix(&self->radix, framer, self->format, false) ||
        framer->source.status == TG_NO_MEMORY)
        wait_or_finish(self);
    *radix = self->radix.radix;
    return self->radix.is_over;
}

void tg_reader_set_radix(tg_reader *self, tg_radix radix) {
    self->radix = (tg_radix_search){.is_over = true, radix};
}

tg_scan *tg_reader_scan(tg_reader *self) {
    self->own.scan.format = self->format;
    return &self->own.scan;
}

const tg_scan *tg_reader_scan_left(const tg_reader *self) {
    return &self->own.scan;
}

void tg_reader_refuse(tg_reader *self, const char *damaged) {
    self->refusal.allocator = self->options.allocator;
    tg_buffer_printf(&self->refusal, "not read, since it needs the values of the damaged %s",
                     damaged);
    self->own.scan.out_of_memory |= self->refusal.failed;
}

bool tg_reader_may_narrow(const tg_reader *self) {
    const struct tg_engine *engine = self->format ? self->format->engine : NULL;
    return engine && (engine->encoding == &tg_lines_encoding || engine->syntax.json) &&
           !engine->context_size && !engine->is_serial && engine->file_count == 1 &&
           !engine->header_count && !engine->syntax.comment_open &&
           !self->counts.other_dialect_line && !self->feed.framer.source.codec;
}

void tg_reader_narrow(tg_reader *self, uint64_t begin, uint64_t end, uint64_t line) {
    tg_framer *framer = &self->feed.framer;
    if (self->finished || !rule_out_prefix(self, !begin) ||
        !tg_search_radix(&self->radix, framer, self->format, false) || framer->source.status)
        return;
    self->is_narrowed = true;
    self->ends_early = end;
    self->feed.line = line;
    tg_framer_narrow(framer, begin, end);
}

void tg_reader_set_place(tg_reader *self, tg_layout_kind layout, uint64_t line_start) {
    self->own.scan.context.place = (tg_place){(uint8_t)layout, .line_start = line_start};
}

const tg_place *tg_reader_place(const tg_reader *self, uint64_t *line) {
    *line = self->feed.line;
    return &self->own.scan.context.place;
}

/* From a byte of input to its results, so far. */
static uint64_t growth_of_results(const tg_reader *self) {
    const tg_counts *seen = &self->counts;
    uint64_t size = self->mapper ? self->output_size : seen->records * self->format->record_size;
    return size / (seen->bytes + 1);
}

/* Where values are carried, a frame's records are all kept until they are mapped. */
static bool would_crowd_threads(const tg_reader *self) {
    const tg_counts *seen = &self->counts;
    return self->format->engine->is_serial &&
           seen->records * self->format->record_size > MOST_GROWTH * seen->bytes &&
           !tg_pool_suits_chunks(&self->own.scan, growth_of_results(self));
}

static bool wants_threads(const tg_reader *self) {
    const tg_framer *framer = &self->feed.framer;
    return self->options.threads > 1 && self->frames == FRAMES_BEFORE_THREADS && !framer->ended &&
           self->radix.is_over && tg_source_is_at_hand(&framer->source) &&
           !would_crowd_threads(self);
}

/* Returns false if there is no frame. The threads may start instead. */
static bool fill_own_chunk(tg_reader *self) {
    tg_chunk *chunk = &self->own;
    chunk->scan.format = self->format;
    tg_chunk_leave_rest(chunk, &self->feed, &chunk->scan);
    chunk->frame.size = 0;
    if (!tg_search_radix(&self->radix, &self->feed.framer, self->format, true)) return false;
    chunk->scan.context.radix = self->radix.radix;
    if (wants_threads(self))
        self->pool = tg_pool_new(&self->feed, chunk, self->pool_mapper = self->mapper,
                                 growth_of_results(self));
    if (self->pool || !tg_chunk_fill(chunk, &self->feed)) return false;
    self->frames++;
    return true;
}

/* Threads that started before there was a mapper go on without it. */
static tg_chunk *take_pool_chunk(tg_reader *self) {
    tg_chunk *chunk = tg_pool_next(self->pool);
    if (chunk && self->mapper && self->mapper != self->pool_mapper)
        tg_chunk_map(chunk, self->mapper, 0);
    return chunk;
}

static tg_chunk *scan_next_chunk(tg_reader *self) {
    if (!self->prefix.verdict && !rule_out_prefix(self, true)) return NULL;
    tg_chunk *chunk = self->chunk;
    if (!tg_chunk_has_input(chunk) && (self->pool || !fill_own_chunk(self)))
        return self->pool ? take_pool_chunk(self) : NULL;
    tg_chunk_scan(chunk, self->mapper, 0, false);
    if (!self->pool) self->feed.line = chunk->scan.line;
    return chunk;
}

static void take_counts(tg_reader *self, const tg_chunk *chunk) {
    const tg_scan *scan = &chunk->scan;
    self->counts.records += scan->counts.records;
    self->output_size += chunk->output.size;
    self->zone = scan->context.zone;
    self->skips_errors = self->counts.other_dialect_line;
    if (self->skips_errors) {
        self->counts.skipped_lines += scan->counts.errors;
    } else {
        self->counts.errors += scan->counts.errors;
        self->counts.other_dialect_line = scan->counts.other_dialect_line;
    }
    self->counts.warnings += scan->counts.warnings;
    self->counts.skipped_lines += scan->counts.skipped_lines;
    self->counts.bytes = scan->origin_offset + (uint64_t)(scan->at - scan->origin);
    self->counts.stored_bytes = chunk->stored_bytes;
    if (chunk->frame.unterminated && scan->at == scan->end) {
        self->counts.bytes--;
        self->counts.unterminated_line = scan->line - 1;
        if (!chunk->ends_whole) self->counts.doubtful_line = scan->line - 1;
    }
    if (scan->counts.clock_offset_line)
        self->counts.last_clock_offset = scan->counts.last_clock_offset;
    if (self->counts.clock_offset_line) return;
    self->counts.clock_offset_line = scan->counts.clock_offset_line;
    self->counts.clock_offset = scan->counts.clock_offset;
}

/* With CR for its line ends a file is one line, and its first free text may have taken all of it.
 */
static bool passed_as_one_line(const tg_reader *self, const tg_chunk *chunk) {
    const tg_frame *frame = &chunk->frame;
    return self->counts.unterminated_line == 1 && !self->counts.errors && frame->size &&
           tg_find_lone_cr(frame->text, frame->text + frame->size - 1);
}

/* Corruption gives wrong bytes long before a checksum shows it, and is then the cause to name. */
static void test_past_lost_framing(tg_reader *self) {
    tg_framer *framer = &self->feed.framer;
    size_t pending = tg_framer_pending(framer).size;
    if (self->pool)
        tg_pool_test_up_to(self->pool, framer->offset + MOST_TESTED);
    else if (pending < MOST_TESTED)
        tg_source_test(&framer->source, MOST_TESTED - pending);
}

static void stop_threads(tg_reader *self) {
    tg_pool_delete(self->pool);
    self->pool = NULL;
}

/* Makes `chunk` the next one, with its records and faults. Returns false if there is none. */
static bool advance(tg_reader *self) {
    if (!self->name && !self->finished) self->status = TG_MISUSE;
    if (self->finished || !self->name || !tg_reader_format(self)) return false;
    self->status = TG_OK;
    tg_chunk *chunk = scan_next_chunk(self);
    self->next_record = self->next_fault = 0;
    if (!chunk && self->own.scan.context.stuck) test_past_lost_framing(self);
    if (!chunk || chunk->scan.out_of_memory) {
        stop_threads(self); /* the caller may now close its descriptor, or free its memory */
        self->chunk = &self->own;
        self->own.record_count = self->own.scan.faults.size = 0;
        if (chunk)
            fail_reader(self, TG_NO_MEMORY, (tg_diagnostic){.message = "out of memory"});
        else
            wait_or_finish(self);
        return false;
    }
    self->chunk = chunk;
    self->next_record = chunk->first_record;
    tg_drop_old_news(&chunk->scan, &self->news);
    take_counts(self, chunk);
    if (passed_as_one_line(self, chunk)) {
        const char *message = "the input is one line with CRs in it: " TG_LONE_CR_ADVICE;
        report_input_error(self,
                           (tg_diagnostic){.line = 1, .has_offset = true, .message = message});
    }
    if (chunk->frame.kind == TG_FRAME_LONG_LINE) {
        report_input_error(
            self, (tg_diagnostic){.line = chunk->first_line,
                                  .has_offset = true,
                                  .offset = chunk->frame.offset,
                                  .message = "the line is longer than the limit of 16 MiB"});
    }
    return true;
}

static void list_fault(tg_reader *self, const tg_fault *fault) {
    tg_diagnostic diagnostic = tg_fault_diagnostic(fault, self->name);
    if (!self->skips_errors || fault->severity != TG_ERROR) list_diagnostic(self, &diagnostic);
    self->next_fault++;
}

/* Lists the faults that lie before `offset`. Returns where the next one lies. */
static uint64_t list_faults_before(tg_reader *self, uint64_t offset) {
    for (const tg_fault *fault; (fault = tg_scan_fault_at(&self->chunk->scan, self->next_fault));) {
        if (fault->offset >= offset) return fault->offset;
        list_fault(self, fault);
    }
    return UINT64_MAX;
}

static const tg_record *take_records(tg_reader *self, size_t most, size_t *count) {
    *count = 0;
    while (self->next_record == self->chunk->record_count) {
        list_faults_before(self, UINT64_MAX);
        if (!advance(self)) return NULL;
    }
    const tg_record *first =
        tg_record_at(self->format, (void *)self->chunk->records.data, self->next_record);
    size_t left = self->chunk->record_count - self->next_record;
    *count = left < most ? left : most;
    uint64_t fault = list_faults_before(self, first->offset);
    for (size_t i = 1; fault != UINT64_MAX && i < *count; i++) {
        if (tg_record_at(self->format, first, i)->offset > fault) *count = i;
    }
    self->next_record += *count;
    return first;
}

const tg_record *tg_reader_next(tg_reader *self) {
    size_t count;
    return take_records(self, 1, &count);
}

const tg_record *tg_reader_next_batch(tg_reader *self, size_t *count) {
    return take_records(self, SIZE_MAX, count);
}

/* Hands the chunk's output over, with its faults in their places. Returns false to stop. */
static bool consume_chunk(tg_reader *self) {
    const tg_mapper *mapper = self->mapper;
    const tg_buffer *output = &self->chunk->output;
    for (size_t done = 0;;) {
        const tg_fault *fault = tg_scan_fault_at(&self->chunk->scan, self->next_fault);
        size_t end = fault ? fault->output_before : output->size;
        if (mapper->consume && (end > done || !fault) &&
            !mapper->consume(mapper->context, output->data ? output->data + done : "", end - done))
            return false;
        if (!fault) return true;
        list_fault(self, fault);
        done = end;
    }
}

tg_status tg_reader_map(tg_reader *self, const tg_mapper *mapper) {
    if (self->finished) return tg_reader_status(self);
    if (self->next_record < self->chunk->record_count) return TG_MISUSE;
    self->mapper = mapper;
    while (advance(self)) {
        if (consume_chunk(self)) continue;
        self->status = TG_STOPPED;
        self->finished = true;
    }
    stop_threads(self); /* they must not outlive the mapper */
    self->mapper = NULL;
    self->chunk = &self->own;
    self->own.scan.faults.size = 0;
    return tg_reader_status(self);
}

tg_status tg_reader_status(const tg_reader *self) {
    return self->status == TG_OK && self->counts.errors ? TG_BAD_INPUT : self->status;
}

tg_counts tg_reader_counts(const tg_reader *self) {
    return self->counts;
}
