#include "pool.h"

#include "runtime/base/newline.h"
#include "runtime/base/turns.h"

enum { CHUNKS_PER_THREAD = 2 };

/* Each chunk of the input has a number, and goes through three stages. */
struct tg_pool {
    tg_feed *feed;
    tg_scan *lead; /* its context is the one at the start of the next frame */
    const tg_options *options;
    const tg_mapper *mapper;

    _Atomic uint64_t claimed; /* numbers so far */
    uint64_t delivered;
    tg_turns filled, scanned, released;

    tg_crew crew;
    unsigned chunk_count;
    tg_chunk chunks[];
};

/* Returns false if the input has ended before this chunk. */
static bool fill_and_scan(tg_pool *self, uint64_t number, unsigned worker) {
    tg_chunk *chunk = &self->chunks[number % self->chunk_count];
    if (!tg_turns_await(&self->filled, number)) return false;
    tg_context_copy(&chunk->scan, self->lead);
    if (!tg_chunk_fill(chunk, self->feed)) {
        tg_turns_end_at(&self->filled, number);
        tg_turns_end_at(&self->scanned, number + 1);
        return false;
    }
    self->feed->line = chunk->scan.line + tg_count_newlines(chunk->scan.at, chunk->frame.size);
    bool scanned_first = tg_encoding_of(chunk->scan.format)->may_change_context(&chunk->scan);
    if (scanned_first) {
        tg_chunk_scan(chunk, self->mapper, worker, true);
        tg_context_copy(self->lead, &chunk->scan);
        chunk->scan.out_of_memory |= self->lead->out_of_memory;
    }
    tg_turns_pass(&self->filled, number);
    if (!scanned_first) tg_chunk_scan(chunk, self->mapper, worker, true);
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

static void run_worker(void *context, unsigned worker) {
    tg_pool *self = context;
    for (uint64_t number; claim(self, &number)
                              ? fill_and_scan(self, number, worker)
                              : tg_turns_await(&self->released, number + 1 - self->chunk_count);) {
    }
}

tg_pool *tg_pool_new(tg_feed *feed, tg_scan *lead, const tg_mapper *mapper) {
    const tg_options *options = lead->options;
    unsigned threads = options->threads < TG_MOST_THREADS ? options->threads : TG_MOST_THREADS;
    unsigned chunk_count = threads * CHUNKS_PER_THREAD;
    tg_pool *self = tg_allocate(&options->allocator, sizeof *self + chunk_count * sizeof(tg_chunk));
    if (!self) return NULL;
    self->feed = feed;
    self->lead = lead;
    self->options = options;
    self->mapper = mapper;
    self->chunk_count = chunk_count;
    for (unsigned i = 0; i < chunk_count; i++)
        tg_chunk_init(&self->chunks[i], lead->format, options);
    tg_turns_init(&self->filled);
    tg_turns_init(&self->scanned);
    tg_turns_init(&self->released);
    tg_crew_start(&self->crew, threads, run_worker, self);
    return self;
}

void tg_pool_delete(tg_pool *self) {
    if (!self) return;
    tg_turns_end_at(&self->filled, 0);
    tg_turns_end_at(&self->released, 0);
    tg_crew_join(&self->crew);
    for (unsigned i = 0; i < self->chunk_count; i++) tg_chunk_free(&self->chunks[i]);
    tg_turns_destroy(&self->filled);
    tg_turns_destroy(&self->scanned);
    tg_turns_destroy(&self->released);
    tg_release(&self->options->allocator, self);
}

tg_chunk *tg_pool_next(tg_pool *self) {
    uint64_t wanted = self->delivered, number;
    if (self->released.current < wanted) tg_turns_pass(&self->released, wanted - 1);
    while (!tg_turn_has_come(&self->scanned, wanted + 1) && claim(self, &number) &&
           fill_and_scan(self, number, 0)) {
    }
    if (!tg_turns_await(&self->scanned, wanted + 1)) return NULL;
    self->delivered++;
    return &self->chunks[wanted % self->chunk_count];
}
