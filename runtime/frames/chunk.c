#include "chunk.h"

#include <tracegram/internal/read_text.h>

enum {
    RECORD_BATCH = 64, /* stays in the first-level cache */
    OUTPUT_BATCH = 128 << 10,
    MOST_KEPT = 3 << 20,
    MOST_AHEAD = 16 << 20, /* of a frame's results; the rest is scanned when they are due */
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
    if (scan->context.stuck) return false;
    tg_context_prepare(scan);
    tg_context_keep_texts(scan);
    self->frame = tg_encoding_of(scan->format)->has_lines
                      ? tg_framer_next_lines(&feed->framer, &self->text, scan)
                      : tg_framer_next_bytes(&feed->framer);
    self->first_line = feed->line;
    self->stored_bytes = feed->framer.source.stored_total;
    if (!self->guessed_start) tg_chunk_start(self);
    return self->frame.kind != TG_FRAME_NONE;
}

static void drop_results(tg_chunk *self) {
    self->records.size = self->output.size = self->scan.faults.size = 0;
    self->first_record = self->record_count = 0;
    self->scan.counts = (tg_counts){0};
    tg_scratch_clear(&self->scan);
}

void tg_chunk_start(tg_chunk *self) {
    const tg_frame *frame = &self->frame;
    drop_results(self);
    tg_scan_start(&self->scan, frame->size ? frame->text : "", frame->size, frame->offset,
                  self->first_line + (frame->kind == TG_FRAME_LONG_LINE));
    self->scan.input_ends = frame->last;
    self->stalled = false;
    self->ends_whole = frame->unterminated && frame->text[frame->size - 2] == '\r';
}

void tg_chunk_leave_rest(tg_chunk *self, tg_feed *feed, const tg_scan *scan) {
    if (!self->frame.size || tg_encoding_of(scan->format)->has_lines) return;
    tg_framer_part_with(&feed->framer, &self->text, (size_t)(scan->at - self->frame.text));
}

bool tg_chunk_has_input(const tg_chunk *self) {
    const tg_scan *scan = &self->scan;
    return scan->at != scan->end && !self->stalled && !scan->context.stuck && !scan->out_of_memory;
}

static bool closes_text(const tg_scan *scan, const tg_record *last) {
    return scan->format->engine->syntax.closed_records[last->kind] &&
           *tg_skip_blanks(last->raw.data + last->raw.size) == '\n';
}

/* Returns where the batch begins, in room that `records` does not count yet. */
static tg_record *scan_batch(tg_chunk *self, size_t *count) {
    tg_scan *scan = &self->scan;
    tg_record *records =
        (void *)tg_buffer_room(&self->records, RECORD_BATCH * scan->format->record_size);
    const char *before = scan->at;
    scan->out_of_memory |= !records;
    *count = records ? scan->format->engine->scan(scan, records, RECORD_BATCH) : 0;
    self->stalled = scan->at == before;
    scan->counts.records += *count;
    if (self->frame.unterminated && *count)
        self->ends_whole |= closes_text(scan, tg_record_at(scan->format, records, *count - 1));
    return records;
}

/* Each fault from `first_fault` on learns how much output comes before it. */
static void map_records(tg_chunk *self, const tg_mapper *mapper, unsigned worker,
                        const tg_record *records, size_t count, size_t first_fault) {
    const tg_format *format = self->scan.format;
    for (size_t done = 0, next = first_fault;; next++) {
        tg_fault *fault = tg_scan_fault_at(&self->scan, next);
        size_t end = fault ? done : count;
        while (end < count && tg_record_at(format, records, end)->offset <= fault->offset) end++;
        for (size_t size; done < end; done += size) {
            size = end - done < RECORD_BATCH ? end - done : RECORD_BATCH;
            if (mapper->map)
                mapper->map(mapper->context, worker, tg_record_at(format, records, done), size,
                            &self->output);
        }
        if (!fault) break;
        fault->output_before = self->output.size;
    }
    self->scan.out_of_memory |= self->output.failed;
}

void tg_chunk_decode(tg_chunk *self, const tg_mapper *mapper) {
    size_t count;
    scan_batch(self, &count);
    if (mapper && !mapper->map) {
        tg_scratch_clear(&self->scan);
        return;
    }
    self->records.size += count * self->scan.format->record_size;
    self->record_count += count;
}

void tg_chunk_map(tg_chunk *self, const tg_mapper *mapper, unsigned worker) {
    const tg_record *first = (const void *)self->records.data;
    if (self->first_record) first = tg_record_at(self->scan.format, first, self->first_record);
    map_records(self, mapper, worker, first, self->record_count - self->first_record, 0);
    self->first_record = self->record_count = 0;
}

bool tg_chunk_is_full(const tg_chunk *self) {
    return self->records.size + tg_scratch_used(&self->scan) > MOST_KEPT;
}

void tg_chunk_scan(tg_chunk *self, const tg_mapper *mapper, unsigned worker, bool whole) {
    tg_scan *scan = &self->scan;
    drop_results(self);
    while (tg_chunk_has_input(self)) {
        if (mapper) {
            size_t count, first_fault = scan->faults.size / sizeof(tg_fault);
            const tg_record *records = scan_batch(self, &count);
            map_records(self, mapper, worker, records, count, first_fault);
            tg_scratch_clear(scan);
        } else {
            tg_chunk_decode(self, NULL);
        }
        size_t size = self->records.size + self->output.size + scan->faults.size;
        if (whole ? size > MOST_AHEAD : !mapper || size > OUTPUT_BATCH) break;
    }
}
