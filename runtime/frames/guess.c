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
    scan->line = 0;
    scan->context.place = (tg_place){self->guessed_layout, .line_start = block.offset + start};
    scan->out_of_memory |= !tg_buffer_reserve(&self->records, scan->format->record_size);
    self->records.size = scan->format->record_size;
    self->record_count = 1;
    while (tg_chunk_has_input(self) && is_clean(scan) && !tg_chunk_is_full(self))
        tg_chunk_decode(self, mapper);
    self->guessed_end = scan->context.place;
}

void tg_guess_records(tg_chunk *self, tg_frame block, const tg_mapper *mapper) {
    bool (*seems_to_begin)(const char *, const char *) =
        tg_encoding_of(self->scan.format)->seems_to_begin;
    self->guessed_start = NULL;
    if (!seems_to_begin || block.size < FARTHEST_GUESS) return;
    for (size_t start = 1, guesses = 0; start < FARTHEST_GUESS && guesses < MOST_GUESSES; start++) {
        if (!seems_to_begin(block.text + start, block.text)) continue;
        guesses++;
        decode_from(self, block, start, mapper);
        if (self->scan.counts.records < CONVINCING_RECORDS) continue;
        if (is_clean(&self->scan)) self->guessed_start = block.text + start;
        return;
    }
}

/* The guess has counted `lines`, and its columns, from its own start. The scan now stands there. */
static void place_guessed_records(tg_chunk *self, uint64_t lines) {
    tg_scan *scan = &self->scan;
    const uint64_t line_start = scan->context.place.line_start;
    for (size_t i = 1; i < self->record_count; i++) {
        tg_record *record = (void *)(self->records.data + i * scan->format->record_size);
        uint64_t column = record->line ? record->column : record->offset - line_start + 1;
        record->column = column < UINT32_MAX ? (uint32_t)column : UINT32_MAX;
        record->line += scan->line;
    }
    scan->context.place = self->guessed_end;
    if (!lines) scan->context.place.line_start = line_start;
    scan->line += lines;
}

static bool first_record_ends_at_guess(tg_chunk *self) {
    tg_scan *scan = &self->scan;
    const tg_frame *frame = &self->frame;
    bool ends_with_block =
        frame->size && frame->text + frame->size == scan->end &&
        frame->offset + frame->size == scan->origin_offset + (uint64_t)(scan->end - scan->origin);
    if (!ends_with_block) return false;
    const char *decoded = scan->at;
    const uint64_t lines = scan->line;
    scan->line = self->first_line;
    scan->at = scan->origin = frame->text;
    scan->origin_offset = frame->offset;
    scan->counts.records++;
    bool is_right = scan->format->engine->scan(scan, (void *)self->records.data, 1) &&
                    scan->at == self->guessed_start && is_clean(scan) &&
                    scan->context.place.layout == self->guessed_layout &&
                    scan->context.place.expects == TG_EXPECTS_RECORD;
    if (is_right && !scan->format->binary) place_guessed_records(self, lines);
    scan->at = decoded;
    return is_right;
}

void tg_confirm_guess(tg_chunk *self) {
    tg_context before = self->scan.context;
    if (!self->guessed_start || first_record_ends_at_guess(self)) return;
    self->scan.context = before;
    tg_chunk_start(self);
}
