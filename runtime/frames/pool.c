#include "pool.h"

#include "blocks.h"
#include "guess.h"
#include "runtime/base/newline.h"
#include "runtime/binary/zones.h"

enum { CHUNKS_PER_THREAD = 2 };
/* For a block of a format's own chunks, with its results. */
enum { LARGEST_BLOCK = 4 << 20 };
/* Where every frame is decoded in the ordered section, more threads than these would only wait. */
enum { MOST_THREADS_THAT_FETCH = 3, MOST_THREADS_THAT_MAP = 8 };

typedef struct pool_slot {
    tg_block block;
    tg_chunk chunk;
    tg_guesser guesser;
} pool_slot;

/* Each chunk of the input has a number, and goes through three stages after it is fetched. */
struct tg_pool {
    tg_feed *feed;
    tg_chunk *lead; /* its context is the one at the start of the next frame */
    const tg_options *options;
    const tg_mapper *mapper;

    _Atomic uint64_t claimed; /* numbers so far */
    uint64_t delivered;
    tg_blocks blocks;
    tg_tickets filled, scanned, released;

    tg_threads workers;
    unsigned chunk_count;
    pool_slot slots[];
};

/* The usual frame begins just before its block, and ends just before that does. */
static size_t lines_of(const tg_frame *frame, const tg_block *block, const tg_framer *framer) {
    tg_string rest = tg_framer_pending(framer);
    if (!frame->size || frame->unterminated || rest.size > block->size ||
        frame->size + rest.size < block->size)
        return tg_count_newlines(frame->text, frame->size);
    return tg_count_newlines(frame->text, frame->size + rest.size - block->size) + block->newlines -
           tg_count_newlines(rest.data, rest.size);
}

/* Both then have the lead's context and the chunk's frame. */
static void share_with_lead(tg_pool *self, tg_chunk *chunk) {
    tg_context_copy(&chunk->scan, &self->lead->scan);
    self->lead->frame = chunk->frame;
    tg_chunk_start(self->lead);
}

/* Two bytes of a packed message may stand for thousands. What a chunk has no room for is passed
 * here only to find its end, and decoded again by the caller, a little at a time. */
static void pass_rest(tg_pool *self, tg_chunk *chunk) {
    tg_chunk *lead = self->lead;
    const tg_scan *scan = &chunk->scan;
    share_with_lead(self, chunk);
    lead->scan.at = scan->at;
    lead->scan.line = scan->line;
    while (tg_chunk_has_input(lead)) tg_chunk_scan(lead, NULL, 0, false);
}

/* The chunk has the lead's context, and gives it back. */
static void decode_in_order(tg_pool *self, pool_slot *slot) {
    tg_chunk *chunk = &slot->chunk;
    tg_scan *scan = &chunk->scan, *lead = &self->lead->scan;
    bool may_stop = !tg_encoding_of(scan->format)->has_lines &&
                    (!scan->format->engine->is_serial || tg_file_kind_of(scan)->chunks_stand_alone);
    tg_confirm_guess(&slot->guesser, chunk, lead);
    while (tg_chunk_has_input(chunk) && !(may_stop && tg_chunk_is_full(chunk)))
        tg_chunk_decode(chunk, self->mapper);
    tg_context_keep_texts(scan);
    chunk->stalled = !tg_chunk_has_input(chunk);
    tg_context_swap(scan, lead);
    scan->context.zone = lead->context.zone;
    if (!chunk->stalled) pass_rest(self, chunk);
    tg_chunk_leave_rest(chunk, self->feed, chunk->stalled ? scan : lead);
    if (!tg_encoding_of(scan->format)->has_lines)
        self->feed->line = (chunk->stalled ? scan : lead)->line;
    tg_guesser_learn(&slot->guesser, lead);
    scan->out_of_memory |= lead->out_of_memory;
}

static bool may_scan_apart(const tg_format *format) {
    return format->engine->encoding->may_change_context && !format->engine->is_serial;
}

static bool needs_order(const pool_slot *slot, const tg_framer *framer) {
    const tg_scan *scan = &slot->chunk.scan;
    const tg_frame *frame = &slot->chunk.frame;
    if (tg_lone_chunk_size(scan))
        return !frame->size || tg_place_in_chunk(scan, frame->offset + frame->size);
    const tg_encoding *encoding = tg_encoding_of(scan->format);
    if (!may_scan_apart(scan->format)) return true;
    /* The block's survey lacks the lines that began before it. */
    size_t size = (size_t)(scan->end - scan->at), known = size + tg_framer_pending(framer).size;
    size_t older = known > slot->block.size ? known - slot->block.size : 0;
    const char *newline = older < size ? memchr(scan->at + older, '\n', size - older) : NULL;
    tg_string head = {scan->at, newline ? (size_t)(newline - scan->at) : size};
    uint64_t signs = head.size ? encoding->signs_of_change(scan->format, head) : 0;
    return encoding->may_change_context(scan, signs | slot->block.signs);
}

/* The chunk has the lead's context. It keeps a copy, and the lead goes on to the frame's end. */
static void set_apart(tg_pool *self, tg_chunk *chunk) {
    tg_scan *lead = &self->lead->scan;
    tg_context_swap(&chunk->scan, lead);
    if (!tg_lone_chunk_size(lead)) {
        tg_context_copy(&chunk->scan, lead);
        return;
    }
    share_with_lead(self, chunk);
    tg_encoding_of(lead->format)->pass_chunks(lead);
    tg_context_keep_texts(lead);
    tg_chunk_leave_rest(chunk, self->feed, lead);
    chunk->scan.out_of_memory |= lead->out_of_memory;
}

/* Returns false if the input has ended before this chunk. A block need not finish a frame. */
static bool fill(tg_pool *self, pool_slot *slot) {
    tg_chunk *chunk = &slot->chunk;
    tg_scan *lead = &self->lead->scan;
    tg_framer *framer = &self->feed->framer;
    if (lead->context.stuck) return false;
    tg_blocks_hand_over(&self->blocks, &slot->block, &chunk->text, framer);
    tg_context_swap(&chunk->scan, lead);
    if (!tg_chunk_fill(chunk, self->feed) && framer->source.status != TG_NEED_INPUT) {
        tg_context_swap(&chunk->scan, lead);
        return false;
    }
    if (tg_encoding_of(lead->format)->has_lines)
        self->feed->line = chunk->scan.line + lines_of(&chunk->frame, &slot->block, framer);
    return true;
}

static bool work_on(tg_pool *self, uint64_t number, unsigned worker) {
    pool_slot *slot = &self->slots[number % self->chunk_count];
    tg_chunk *chunk = &slot->chunk;
    tg_block block = slot->block = tg_blocks_fetch(&self->blocks, number, &chunk->text);
    tg_guess_records(&slot->guesser, chunk,
                     (tg_frame){TG_FRAME_TEXT, block.text, block.size, .offset = block.offset},
                     self->mapper);

    if (!tg_tickets_await(&self->filled, number)) return false;
    if (!fill(self, slot)) {
        tg_tickets_end_at(&self->filled, number);
        tg_tickets_end_at(&self->scanned, number + 1);
        return false;
    }
    if (!needs_order(slot, &self->feed->framer)) {
        set_apart(self, chunk);
        tg_tickets_pass(&self->filled, number);
        tg_chunk_scan(chunk, self->mapper, worker, true);
    } else {
        decode_in_order(self, slot);
        tg_tickets_pass(&self->filled, number);
        if (self->mapper) tg_chunk_map(chunk, self->mapper, worker);
    }
    tg_tickets_pass(&self->scanned, number);
    return true;
}

/* A number is claimed only once its chunk is free, so whoever has it never waits for the caller. */
static bool claim(tg_pool *self, uint64_t *number) {
    *number = self->claimed;
    while (*number < self->released.current + self->chunk_count) {
        if (atomic_compare_exchange_weak(&self->claimed, number, *number + 1)) return true;
    }
    return false;
}

static void run_worker(void *context, unsigned worker) {
    tg_pool *self = context;
    for (uint64_t number;
         claim(self, &number)
             ? work_on(self, number, worker)
             : tg_tickets_await(&self->released, number + 1 - self->chunk_count);) {
    }
}

static unsigned most_useful_threads(const tg_scan *lead, const tg_mapper *mapper) {
    if (may_scan_apart(lead->format) || tg_may_guess(lead)) return TG_MOST_THREADS;
    return mapper && mapper->map ? MOST_THREADS_THAT_MAP : MOST_THREADS_THAT_FETCH;
}

bool tg_pool_suits_chunks(const tg_scan *lead, uint64_t growth) {
    return tg_lone_chunk_size(lead) && tg_lone_chunk_size(lead) <= LARGEST_BLOCK / (1 + growth);
}

tg_pool *tg_pool_new(tg_feed *feed, tg_chunk *lead, const tg_mapper *mapper, uint64_t growth) {
    const tg_options *options = lead->scan.options;
    bool has_chunks = tg_pool_suits_chunks(&lead->scan, growth);
    unsigned most = has_chunks ? TG_MOST_THREADS : most_useful_threads(&lead->scan, mapper);
    unsigned threads = options->threads < most ? options->threads : most;
    unsigned chunk_count = threads * CHUNKS_PER_THREAD;
    tg_pool *self =
        tg_allocate(&options->allocator, sizeof *self + chunk_count * sizeof(pool_slot));
    if (!self) return NULL;
    self->feed = feed;
    self->lead = lead;
    self->options = options;
    self->mapper = mapper;
    self->chunk_count = chunk_count;
    for (unsigned i = 0; i < chunk_count; i++) {
        tg_chunk_init(&self->slots[i].chunk, lead->scan.format, options);
        tg_guesser_init(&self->slots[i].guesser, &lead->scan);
    }
    size_t unit = has_chunks ? tg_lone_chunk_size(&lead->scan) : 1;
    uint64_t fetched = feed->framer.offset + tg_framer_pending(&feed->framer).size;
    tg_blocks_init(&self->blocks, &feed->framer, lead->scan.format,
                   (TG_BLOCK_SIZE + unit - 1) / unit * unit,
                   has_chunks ? tg_place_in_chunk(&lead->scan, fetched) : 0);
    self->blocks.source.threads = options->threads;
    tg_tickets_init(&self->filled);
    tg_tickets_init(&self->scanned);
    tg_tickets_init(&self->released);
    tg_threads_start(&self->workers, threads, run_worker, self);
    return self;
}

static void stop_workers(tg_pool *self) {
    tg_tickets_end_at(&self->filled, 0);
    tg_blocks_stop(&self->blocks);
    tg_tickets_end_at(&self->released, 0);
    tg_threads_join(&self->workers);
}

void tg_pool_test_up_to(tg_pool *self, uint64_t end) {
    stop_workers(self);
    tg_blocks_test_up_to(&self->blocks, end, &self->feed->framer);
}

void tg_pool_delete(tg_pool *self) {
    if (!self) return;
    stop_workers(self);
    for (unsigned i = 0; i < self->chunk_count; i++) {
        tg_chunk_free(&self->slots[i].chunk);
        tg_guesser_free(&self->slots[i].guesser);
    }
    tg_blocks_free(&self->blocks);
    tg_tickets_destroy(&self->filled);
    tg_tickets_destroy(&self->scanned);
    tg_tickets_destroy(&self->released);
    tg_release(&self->options->allocator, self);
}

static pool_slot *next_slot(tg_pool *self) {
    uint64_t wanted = self->delivered, number;
    if (self->released.current < wanted) tg_tickets_pass(&self->released, wanted - 1);
    while (!tg_ticket_is_due(&self->scanned, wanted + 1) && claim(self, &number) &&
           work_on(self, number, 0)) {
    }
    if (!tg_tickets_await(&self->scanned, wanted + 1)) return NULL;
    self->delivered++;
    return &self->slots[wanted % self->chunk_count];
}

tg_chunk *tg_pool_next(tg_pool *self) {
    pool_slot *slot = next_slot(self);
    while (slot && !slot->chunk.frame.kind && !slot->chunk.scan.out_of_memory)
        slot = next_slot(self);
    return slot ? &slot->chunk : NULL;
}
