#include "pool.h"

#include "blocks.h"
#include "runtime/base/newline.h"

/* More threads than this cannot fetch faster than one scans. */
enum { CHUNKS_PER_THREAD = 2, MOST_THREADS_THAT_ONLY_FETCH = 3, BLOCKS_AHEAD = 16 };

typedef struct pool_slot {
    tg_block block;
    tg_chunk chunk;
} pool_slot;

/* Each chunk of the input has a number, and goes through three stages after it is fetched. */
struct tg_pool {
    tg_feed *feed;
    tg_scan *lead; /* its context is the one at the start of the next frame */
    const tg_options *options;
    const tg_mapper *mapper;
    bool scans;

    _Atomic uint64_t claimed; /* numbers so far */
    uint64_t delivered;
    tg_blocks blocks;
    tg_turns filled, scanned, released;

    tg_crew crew;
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

/* Returns false if the input has ended before this chunk. A block need not finish a frame. */
static bool fill_and_scan(tg_pool *self, pool_slot *slot, unsigned worker) {
    tg_chunk *chunk = &slot->chunk;
    tg_framer *framer = &self->feed->framer;
    uint64_t number = slot->block.number;
    if (!tg_turns_await(&self->filled, number)) return false;
    tg_blocks_hand_over(&self->blocks, &slot->block, &chunk->text, framer);
    tg_context_copy(&chunk->scan, self->lead);
    if (!tg_chunk_fill(chunk, self->feed) && framer->source.status != TG_NEED_INPUT) {
        tg_turns_end_at(&self->filled, number);
        tg_turns_end_at(&self->scanned, number + 1);
        return false;
    }
    self->feed->line = chunk->scan.line + lines_of(&chunk->frame, &slot->block, framer);
    bool scanned_first = tg_encoding_of(chunk->scan.format)->may_change_context(&chunk->scan);
    if (scanned_first) {
        tg_chunk_scan(chunk, self->mapper, worker, true);
        tg_context_copy(self->lead, &chunk->scan);
        chunk->scan.out_of_memory |= self->lead->out_of_memory;
    }
    tg_turns_pass(&self->filled, number);
    if (!scanned_first) tg_chunk_scan(chunk, self->mapper, worker, true);
    return true;
}

static bool work_on(tg_pool *self, uint64_t number, unsigned worker) {
    pool_slot *slot = &self->slots[number % self->chunk_count];
    slot->block = tg_blocks_fetch(&self->blocks, number, &slot->chunk.text, self->scans);
    if (self->scans && !fill_and_scan(self, slot, worker)) return false;
    tg_turns_pass(&self->scanned, number);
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

/* A thread that only fetches is mostly ahead, so it sleeps until there is room for many blocks. */
static bool await_room(tg_pool *self, uint64_t number) {
    if (self->scans) return tg_turns_await(&self->released, number + 1 - self->chunk_count);
    return tg_turns_sleep_until(&self->released, number - self->chunk_count / 2);
}

static void run_worker(void *context, unsigned worker) {
    tg_pool *self = context;
    for (uint64_t number;
         claim(self, &number) ? work_on(self, number, worker) : await_room(self, number);) {
    }
}

tg_pool *tg_pool_new(tg_feed *feed, tg_scan *lead, const tg_mapper *mapper) {
    const tg_options *options = lead->options;
    bool scans = tg_scans_side_by_side(lead->format);
    unsigned most = scans ? TG_MOST_THREADS : MOST_THREADS_THAT_ONLY_FETCH;
    unsigned threads = options->threads < most ? options->threads : most;
    unsigned chunk_count = scans ? threads * CHUNKS_PER_THREAD : BLOCKS_AHEAD;
    tg_pool *self =
        tg_allocate(&options->allocator, sizeof *self + chunk_count * sizeof(pool_slot));
    if (!self) return NULL;
    self->feed = feed;
    self->lead = lead;
    self->options = options;
    self->mapper = mapper;
    self->scans = scans;
    self->chunk_count = chunk_count;
    for (unsigned i = 0; i < chunk_count; i++)
        tg_chunk_init(&self->slots[i].chunk, lead->format, options);
    tg_blocks_init(&self->blocks, &feed->framer);
    tg_turns_init(&self->filled);
    tg_turns_init(&self->scanned);
    tg_turns_init(&self->released);
    tg_crew_start(&self->crew, threads, run_worker, self);
    return self;
}

void tg_pool_delete(tg_pool *self) {
    if (!self) return;
    tg_turns_end_at(&self->filled, 0);
    tg_blocks_stop(&self->blocks);
    tg_turns_end_at(&self->released, 0);
    tg_crew_join(&self->crew);
    for (unsigned i = 0; i < self->chunk_count; i++) tg_chunk_free(&self->slots[i].chunk);
    tg_blocks_free(&self->blocks);
    tg_turns_destroy(&self->filled);
    tg_turns_destroy(&self->scanned);
    tg_turns_destroy(&self->released);
    tg_release(&self->options->allocator, self);
}

static pool_slot *next_slot(tg_pool *self) {
    uint64_t wanted = self->delivered, number;
    if (self->released.current < wanted) tg_turns_pass(&self->released, wanted - 1);
    while (!tg_turn_has_come(&self->scanned, wanted + 1) && claim(self, &number) &&
           work_on(self, number, 0)) {
    }
    if (!tg_turns_await(&self->scanned, wanted + 1)) return NULL;
    self->delivered++;
    return &self->slots[wanted % self->chunk_count];
}

tg_chunk *tg_pool_next(tg_pool *self) {
    pool_slot *slot = next_slot(self);
    while (slot && !slot->chunk.frame.kind && !slot->chunk.scan.out_of_memory)
        slot = next_slot(self);
    return slot ? &slot->chunk : NULL;
}

void tg_pool_feed(tg_pool *self) {
    pool_slot *slot = next_slot(self);
    tg_blocks_hand_over(&self->blocks, &slot->block, &slot->chunk.text, &self->feed->framer);
}
