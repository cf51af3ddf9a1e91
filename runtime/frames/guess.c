#include "guess.h"

enum {
    MOST_GUESSES = 8,
    FARTHEST_GUESS = 4 << 10,
    CONVINCING_RECORDS = 16,
    MOST_TRIALS = 1 << 10,
    TRIAL_SIZE = 8 << 10,
    MOST_BEFORE = 64, /* records of a frame, before those of its guess */
    LONGEST_PAUSE = 31,
};

bool tg_may_guess(const tg_scan *lead) {
    const struct tg_engine *engine = lead->format->engine;
    return !engine->encoding->has_lines && !engine->forbids_guesses &&
           !tg_file_kind_of(lead)->chunk_size;
}

void tg_guesser_init(tg_guesser *self, const tg_scan *lead) {
    *self = (tg_guesser){.quiet = *lead->options, .stride = 1};
    self->quiet.on_diagnostic = NULL;
    tg_scan_init(&self->assumed, lead->format, lead->options);
    self->assumed.context.file = lead->context.file;
    tg_guesser_learn(self, lead);
}

void tg_guesser_free(tg_guesser *self) {
    tg_scan_free(&self->assumed);
}

void tg_guesser_learn(tg_guesser *self, const tg_scan *lead) {
    if (tg_may_guess(lead)) tg_context_copy(&self->assumed, lead);
}

static bool is_clean(const tg_scan *scan) {
    return !scan->counts.errors && !scan->counts.warnings && !scan->faults.size &&
           !scan->out_of_memory;
}

static tg_record *record_of(const tg_chunk *chunk, size_t index) {
    return (void *)(chunk->records.data + index * chunk->scan.format->record_size);
}

static void enter_records(tg_context *context) {
    context->stuck = context->in_zeros = false;
    context->zone = TG_IN_RECORDS;
}

/* Returns whether it was a record's start, as far as can be told. */
static bool decode_from(const tg_guesser *self, tg_chunk *chunk, size_t start,
                        const tg_mapper *mapper) {
    tg_scan *scan = &chunk->scan;
    const unsigned news = scan->news.count;
    tg_context_copy(scan, &self->assumed);
    enter_records(&scan->context);
    scan->context.place =
        (tg_place){scan->context.place.layout, .line_start = chunk->frame.offset + start};
    tg_chunk_start(chunk);
    tg_context_pin_texts(scan);
    scan->at += start;
    scan->line = 0;
    chunk->first_record = chunk->record_count = MOST_BEFORE;
    chunk->records.size = MOST_BEFORE * scan->format->record_size;
    while (tg_chunk_has_input(chunk) && is_clean(scan) && !tg_chunk_is_full(chunk))
        tg_chunk_decode(chunk, mapper);
    tg_context_keep_texts(scan);
    scan->news.count = news;
    if (scan->counts.records < CONVINCING_RECORDS) return false;
    if (is_clean(scan)) chunk->guessed_start = chunk->frame.text + start;
    return true;
}

/* Plain binary has no sign of a record's start. But a scan from a false one soon fails, or falls
 * into step with the records. Returns where a few records from `start` end, or else 0. */
static size_t try_start(tg_guesser *self, tg_chunk *chunk, size_t start) {
    tg_scan *scan = &chunk->scan;
    const unsigned news = scan->news.count;
    enter_records(&scan->context);
    tg_scan_start(scan, chunk->frame.text + start, TRIAL_SIZE, 0, 0);
    scan->input_ends = false;
    scan->options = &self->quiet;
    size_t count = scan->format->engine->scan(scan, record_of(chunk, 0), CONVINCING_RECORDS);
    scan->options = self->assumed.options;
    scan->news.count = news;
    if (count < CONVINCING_RECORDS || !is_clean(scan)) return 0;
    self->stride = record_of(chunk, 0)->raw.size;
    return (size_t)(scan->at - chunk->frame.text);
}

/* Records of one size may look right from anywhere, so the first trial is a whole number of them
 * after `known`, where one began. */
static size_t find_start(tg_guesser *self, tg_chunk *chunk, uint64_t known) {
    size_t first = self->stride - (chunk->frame.offset - known) % self->stride, start = 0;
    const tg_context *context = &self->assumed.context;
    if (!context->file && context->headers_read < chunk->scan.format->engine->header_count)
        return 0;
    tg_context_copy(&chunk->scan, &self->assumed);
    for (size_t i = 0; !start && i < MOST_TRIALS && !chunk->scan.out_of_memory; i++)
        start = try_start(self, chunk, first + i);
    return start;
}

void tg_guess_records(tg_guesser *self, tg_chunk *chunk, tg_frame block, const tg_mapper *mapper) {
    tg_scan *scan = &chunk->scan;
    chunk->guessed_start = NULL;
    if (!tg_may_guess(&self->assumed) || block.size < 2 * TRIAL_SIZE + MOST_TRIALS) return;
    if (self->pause && self->pause--) return;
    self->pause = self->next_pause; /* unless it is confirmed */
    if (self->next_pause < LONGEST_PAUSE) self->next_pause = 2 * self->next_pause + 1;

    const uint64_t known = chunk->frame.offset;
    chunk->frame = block;
    chunk->records.size = 0;
    tg_context_prepare(scan);
    scan->out_of_memory |=
        self->assumed.out_of_memory ||
        !tg_buffer_reserve(&chunk->records, MOST_BEFORE * scan->format->record_size);
    if (scan->out_of_memory) return;
    bool (*seems_to_begin)(const char *, const char *) =
        tg_encoding_of(scan->format)->seems_to_begin;
    if (!seems_to_begin) {
        size_t start = find_start(self, chunk, known);
        if (start) decode_from(self, chunk, start, mapper);
        return;
    }
    for (size_t start = 1, guesses = 0; start < FARTHEST_GUESS && guesses < MOST_GUESSES; start++) {
        if (!seems_to_begin(block.text + start, block.text)) continue;
        guesses++;
        if (decode_from(self, chunk, start, mapper)) return;
    }
}

/* The guess has counted `lines`, and its columns, from its own start. The scan now stands there. */
static void place_guessed_records(tg_chunk *chunk, uint64_t lines, tg_place end) {
    tg_scan *scan = &chunk->scan;
    const uint64_t line_start = scan->context.place.line_start;
    for (size_t i = MOST_BEFORE; i < chunk->record_count; i++) {
        tg_record *record = record_of(chunk, i);
        uint64_t column = record->line ? record->column : record->offset - line_start + 1;
        record->column = column < UINT32_MAX ? (uint32_t)column : UINT32_MAX;
        record->line += scan->line;
    }
    scan->context.place = end;
    if (!lines) scan->context.place.line_start = line_start;
    scan->line += lines;
}

static bool ends_with_guessed_block(const tg_chunk *chunk) {
    const tg_scan *scan = &chunk->scan;
    const tg_frame *frame = &chunk->frame;
    return frame->size && frame->text + frame->size == scan->end &&
           frame->offset + frame->size ==
               scan->origin_offset + (uint64_t)(scan->end - scan->origin);
}

/* Decodes from the frame's start, into the room before the guess's records. Returns how many. */
static size_t decode_up_to_guess(tg_chunk *chunk) {
    tg_scan *scan = &chunk->scan;
    size_t count = 0;
    scan->line = chunk->first_line;
    scan->at = scan->origin = chunk->frame.text;
    scan->origin_offset = chunk->frame.offset;
    scan->counts = (tg_counts){0};
    chunk->stalled = false;
    while (scan->at < chunk->guessed_start && count < MOST_BEFORE && tg_chunk_has_input(chunk)) {
        const char *before = scan->at;
        count += scan->format->engine->scan(scan, record_of(chunk, count), 1);
        chunk->stalled = scan->at == before;
    }
    return scan->counts.records = count;
}

static bool is_as_assumed(const tg_guesser *self, const tg_scan *scan) {
    const tg_context *real = &scan->context, *assumed = &self->assumed.context;
    return real->place.layout == assumed->place.layout &&
           real->place.expects == TG_EXPECTS_RECORD && real->zone == TG_IN_RECORDS &&
           !real->in_zeros && real->headers_read == assumed->headers_read &&
           tg_context_values_equal(scan, &self->assumed);
}

void tg_confirm_guess(tg_guesser *self, tg_chunk *chunk, tg_scan *ahead) {
    tg_scan *scan = &chunk->scan;
    if (chunk->guessed_start && !ends_with_guessed_block(chunk)) {
        chunk->guessed_start = NULL;
        tg_chunk_start(chunk);
    }
    tg_context_pin_texts(scan);
    if (!chunk->guessed_start) return;

    const char *decoded = scan->at;
    const uint64_t lines = scan->line, size = scan->format->record_size;
    const tg_counts guessed = scan->counts;
    size_t count = decode_up_to_guess(chunk);
    if (scan->at != chunk->guessed_start || !is_clean(scan) || !is_as_assumed(self, scan)) {
        chunk->first_record = 0;
        chunk->record_count = count;
        chunk->records.size = count * size;
        return;
    }
    chunk->first_record -= count;
    memmove(record_of(chunk, chunk->first_record), record_of(chunk, 0), count * size);
    scan->counts.records += guessed.records;
    scan->counts.skipped_lines += guessed.skipped_lines;
    scan->at = decoded;
    if (scan->format->binary) {
        tg_context_keep_texts(scan);
        tg_context_swap(scan, ahead);
        tg_context_pin_texts(scan);
    } else {
        place_guessed_records(chunk, lines, ahead->context.place);
    }
    self->pause = self->next_pause = 0;
}
