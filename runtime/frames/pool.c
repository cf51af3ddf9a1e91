#include "pool.h"

#include "runtime/base/newline.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    CHUNKS_PER_THREAD = 2,
    MOST_THREADS = 64,
    /* A read takes tens of microseconds, which is less than it takes to sleep and wake. */
    SPINS_BEFORE_SLEEP = 4000,
};

typedef struct pool_worker {
    tg_pool *pool;
    unsigned index;
    pthread_t thread;
} pool_worker;

struct tg_pool {
    tg_feed *feed;
    const tg_options *options;
    const tg_mapper *mapper;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint changes;
    uint64_t filled, delivered, released; /* chunks so far */
    bool reading, ended;
    unsigned worker_count, chunk_count;
    pool_worker workers[MOST_THREADS];
    tg_chunk chunks[];
};

static void announce_change(tg_pool *self) {
    atomic_fetch_add_explicit(&self->changes, 1, memory_order_relaxed);
    pthread_cond_broadcast(&self->changed);
}

static void await_change(tg_pool *self) {
    unsigned seen = self->changes;
    pthread_mutex_unlock(&self->lock);
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && self->changes == seen; spin++) {
#if TG_X86
        _mm_pause();
#endif
    }
    pthread_mutex_lock(&self->lock);
    if (self->changes == seen) pthread_cond_wait(&self->changed, &self->lock);
}

/* Only a scan can tell whether a block comment is open at the end of a frame. */
static bool may_end_in_comment(const tg_chunk *chunk) {
    const char *open = chunk->scan.format->engine->syntax.comment_open;
    const tg_frame *frame = &chunk->frame;
    if (!open || !frame->size) return false;
    if (chunk->scan.comment_line) return true;
    const char *first = memchr(frame->text, *open, frame->size); /* far faster than memmem */
    return first && memmem(first, (size_t)(chunk->scan.end - first), open, strlen(open));
}

/* Reads and scans one chunk if one is due. The lock is held before and after. */
static bool try_work(tg_pool *self, unsigned worker) {
    if (self->reading || self->ended || self->filled - self->released == self->chunk_count) {
        return false;
    }
    tg_chunk *chunk = &self->chunks[self->filled % self->chunk_count];
    self->reading = true;
    pthread_mutex_unlock(&self->lock);

    bool filled = tg_chunk_fill(chunk, self->feed);
    self->feed->line = chunk->scan.line + tg_count_newlines(chunk->scan.at, chunk->frame.size);
    bool scanned_first = may_end_in_comment(chunk);
    if (scanned_first) {
        tg_chunk_scan(chunk, self->mapper, worker, true);
        self->feed->comment_line = chunk->scan.comment_line;
    }

    pthread_mutex_lock(&self->lock);
    self->reading = false;
    self->filled += filled;
    self->ended |= !filled;
    announce_change(self);
    if (!filled) return true;
    pthread_mutex_unlock(&self->lock);

    if (!scanned_first) tg_chunk_scan(chunk, self->mapper, worker, true);

    pthread_mutex_lock(&self->lock);
    chunk->scanned = true;
    announce_change(self);
    return true;
}

static void *run_worker(void *argument) {
    const pool_worker *worker = argument;
    tg_pool *self = worker->pool;
    pthread_mutex_lock(&self->lock);
    while (!self->ended) {
        if (!try_work(self, worker->index)) await_change(self);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* If the system refuses a thread, the rest do its share. Signals stay with the caller. */
static void start_workers(tg_pool *self, unsigned count) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; self->worker_count < count; self->worker_count++) {
        pool_worker *worker = &self->workers[self->worker_count];
        *worker = (pool_worker){.pool = self, .index = self->worker_count + 1};
        if (pthread_create(&worker->thread, NULL, run_worker, worker)) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

tg_pool *tg_pool_new(tg_feed *feed, const tg_format *format, const tg_options *options,
                     const tg_mapper *mapper) {
    unsigned threads = options->threads < MOST_THREADS ? options->threads : MOST_THREADS;
    unsigned chunk_count = threads * CHUNKS_PER_THREAD;
    tg_pool *self = tg_allocate(&options->allocator, sizeof *self + chunk_count * sizeof(tg_chunk));
    if (!self) return NULL;
    self->feed = feed;
    self->options = options;
    self->mapper = mapper;
    self->chunk_count = chunk_count;
    for (unsigned i = 0; i < chunk_count; i++) tg_chunk_init(&self->chunks[i], format, options);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    start_workers(self, threads - 1);
    return self;
}

void tg_pool_delete(tg_pool *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->ended = true;
    announce_change(self);
    pthread_mutex_unlock(&self->lock);
    for (unsigned i = 0; i < self->worker_count; i++) pthread_join(self->workers[i].thread, NULL);
    for (unsigned i = 0; i < self->chunk_count; i++) tg_chunk_free(&self->chunks[i]);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    tg_release(&self->options->allocator, self);
}

tg_chunk *tg_pool_next(tg_pool *self) {
    pthread_mutex_lock(&self->lock);
    self->released = self->delivered;
    announce_change(self);
    tg_chunk *chunk = &self->chunks[self->delivered % self->chunk_count];
    while (!chunk->scanned && !(self->ended && self->delivered == self->filled)) {
        if (!try_work(self, 0)) await_change(self);
    }
    bool scanned = chunk->scanned;
    chunk->scanned = false;
    self->delivered += scanned;
    pthread_mutex_unlock(&self->lock);
    return scanned ? chunk : NULL;
}
