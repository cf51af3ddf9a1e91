#include "guess.h"

enum { MOST_GUESSES = 8, FARTHEST_GUESS = 4 << 10, CONVINCING_RECORDS = 16 };

static bool is_clean(const tg_scan *scan) {
    return !scan->counts.errors && !scan->counts.warnings && !scan->out_of_memory;
}

/* The first record is left for the one that the block cuts. */
static void decode_from(tg_chunk *self, tg_frame block, size_t start, const tg_mapper *mapper) {
    tg_scan *scan = &self->scan;
    self->frame = block;
    scan->context.stuck = scan->context.in_zeros = false;
    tg_chunk_start(self);
    scan->at += start;
    scan->out_of_memory |= !tg_buffer_reserve(&self->records, scan->format->record_size);
    self->records.size = scan->format->record_size;
    self->record_count = 1;
    while (tg_chunk_has_input(self) && is_clean(scan) && !tg_chunk_is_full(self))
        tg_chunk_decode(self, mapper);
}

void tg_guess_records(tg_chunk *self, tg_frame block, const tg_mapper *mapper) {
    bool (*seems_to_begin)(const char *) = tg_encoding_of(self->scan.format)->seems_to_begin;
    self->guessed_start = NULL;
    if (!seems_to_begin || block.size < FARTHEST_GUESS) return;
    for (size_t start = 1, guesses = 0; start < FARTHEST_GUESS && guesses < MOST_GUESSES; start++) {
        if (!seems_to_begin(block.text + start)) continue;
        guesses++;
        decode_from(self, block, start, mapper);
        if (self->scan.counts.records < CONVINCING_RECORDS) continue;
        if (is_clean(&self->scan)) self->guessed_start = block.text + start;
        return;
    }
}

static bool first_record_ends_at_guess(tg_chunk *self) {
    tg_scan *scan = &self->scan;
    const tg_frame *frame = &self->frame;
    bool ends_with_block =
        frame->size && frame->text + frame->size == scan->end &&
        frame->offset + frame->size == scan->origin_offset + (uint64_t)(scan->end - scan->origin);
    if (!ends_with_block) return false;
    const char *decoded = scan->at;
    scan->at = scan->origin = frame->text;
    scan->origin_offset = frame->offset;
    scan->counts.records++;
    bool is_right = scan->format->engine->scan(scan, (void *)self->records.data, 1) &&
                    scan->at == self->guessed_start && is_clean(scan);
    scan->at = decoded;
    return is_right;
}

void tg_confirm_guess(tg_chunk *self) {
    tg_context before = self->scan.context;
    if (!self->guessed_start || first_record_ends_at_guess(self)) return;
    self->scan.context = before;
    tg_chunk_start(self);
}
