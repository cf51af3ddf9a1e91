#include "chunk.h"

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
    self->frame = scan->format->binary ? tg_framer_next_bytes(&feed->framer, used)
                                       : tg_framer_next_lines(&feed->framer, &self->text);
    const tg_frame *frame = &self->frame;
    tg_scan_start(scan, frame->size ? frame->text : "", frame->size, frame->offset,
                  feed->line + (frame->kind == TG_FRAME_LONG_LINE));
    scan->input_ends = frame->last;
    scan->comment_line = feed->comment_line;
    self->stalled = false;
    self->first_line = feed->line;
    self->stored_bytes = feed->framer.source.stored_total;
    return frame->kind != TG_FRAME_NONE;
}

bool tg_chunk_has_input(const tg_chunk *self) {
    const tg_scan *scan = &self->scan;
    return scan->at != scan->end && !self->stalled && !scan->stuck && !scan->out_of_memory;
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
    size_t count = scan->format->engine->scan(scan, records, RECORD_BATCH);
    self->stalled = scan->at == before;
    scan->counts.records += count;
    if (!mapper) {
        self->records.size += count * record_size;
        self->record_count += count;
        return;
    }
    if (count && mapper->map) mapper->map(mapper->context, worker, records, count, &self->output);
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
