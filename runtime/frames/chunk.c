#include "chunk.h"

#include <tracegram/internal/read_text.h>

enum {
    RECORD_BATCH = 64, /* stays in the first-level cache */
    OUTPUT_BATCH = 128 << 10,
};

void tg_chunk_init(tg_chunk *self, const tg_format *format, const tg_options *options) {
    tg_buffer empty = {.allocator = options->allocator};
    *self = (tg_chunk){.text = empty, .records = empty, .output = empty};
    tg_scan_init(&self->scan, format, options);
}

void tg_chunk_free(tg_chunk *self) {
    tg_buffer_free(&self->text);
    tg_buffer_free(&self->records);
    tg_buffer_free(&self->output);
    tg_scan_free(&self->scan);
}

bool tg_chunk_fill(tg_chunk *self, tg_feed *feed) {
    tg_scan *scan = &self->scan;
    if (scan->stuck) return false;
    size_t used = self->frame.size ? (size_t)(scan->at - scan->origin) : 0;
    tg_context_prepare(scan);
    tg_context_keep_texts(scan);
    self->frame = tg_encoding_of(scan->format)->has_lines
                      ? tg_framer_next_lines(&feed->framer, &self->text, scan)
                      : tg_framer_next_bytes(&feed->framer, used);
    const tg_frame *frame = &self->frame;
    tg_scan_start(scan, frame->size ? frame->text : "", frame->size, frame->offset,
                  feed->line + (frame->kind == TG_FRAME_LONG_LINE));
    scan->input_ends = frame->last;
    self->stalled = false;
    self->ends_whole = frame->unterminated && frame->text[frame->size - 2] == '\r';
    self->first_line = feed->line;
    self->stored_bytes = feed->framer.source.stored_total;
    return frame->kind != TG_FRAME_NONE;
}

bool tg_chunk_has_input(const tg_chunk *self) {
    const tg_scan *scan = &self->scan;
    return scan->at != scan->end && !self->stalled && !scan->stuck && !scan->out_of_memory;
}

static bool closes_text(const tg_scan *scan, const tg_record *last) {
    return scan->format->engine->syntax.closed_records[last->kind] &&
           *tg_skip_blanks(last->raw.data + last->raw.size) == '\n';
}

/* Each fault from `first_fault` on learns how much output comes before it. */
static void map_batch(tg_chunk *self, const tg_mapper *mapper, unsigned worker,
                      const tg_record *records, size_t count, size_t first_fault) {
    const tg_format *format = self->scan.format;
    for (size_t done = 0, next = first_fault;; next++) {
        tg_fault *fault = tg_scan_fault_at(&self->scan, next);
        size_t end = fault ? done : count;
        while (end < count && tg_record_at(format, records, end)->offset <= fault->offset) end++;
        if (end > done && mapper->map) {
            mapper->map(mapper->context, worker, tg_record_at(format, records, done), end - done,
                        &self->output);
        }
        if (!fault) return;
        fault->output_before = self->output.size;
        done = end;
    }
}

static void scan_batch(tg_chunk *self, const tg_mapper *mapper, unsigned worker) {
    tg_scan *scan = &self->scan;
    size_t record_size = scan->format->record_size;
    tg_record *records = (void *)tg_buffer_room(&self->records, RECORD_BATCH * record_size);
    if (!records) {
        scan->out_of_memory = true;
        return;
    }
    const char *before = scan->at;
    size_t first_fault = scan->faults.size / sizeof(tg_fault);
    size_t count = scan->format->engine->scan(scan, records, RECORD_BATCH);
    self->stalled = scan->at == before;
    scan->counts.records += count;
    if (self->frame.unterminated && count)
        self->ends_whole |= closes_text(scan, tg_record_at(scan->format, records, count - 1));
    if (!mapper) {
        self->records.size += count * record_size;
        self->record_count += count;
        return;
    }
    map_batch(self, mapper, worker, records, count, first_fault);
    scan->out_of_memory |= self->output.failed;
    tg_scratch_clear(scan);
}

void tg_chunk_scan(tg_chunk *self, const tg_mapper *mapper, unsigned worker, bool whole) {
    tg_scan *scan = &self->scan;
    self->records.size = self->output.size = self->record_count = scan->faults.size = 0;
    scan->counts = (tg_counts){0};
    tg_scratch_clear(scan);
    while (tg_chunk_has_input(self)) {
        scan_batch(self, mapper, worker);
        if (!whole && (!mapper || self->output.size + scan->faults.size > OUTPUT_BATCH)) break;
    }
}
