/* Threads, and the one way to keep their work in order.
 *
 * Each piece of work has a ticket, numbered from 0. A ticket is due once all below it have passed,
 * which they may do in any order.
 */
#ifndef TRACEGRAM_RUNTIME_TICKETS_H
#define TRACEGRAM_RUNTIME_TICKETS_H

#include <tracegram/internal/base.h>

#include <pthread.h>
#include <stdatomic.h>

enum { TG_MOST_THREADS = 64, TG_TICKETS_AHEAD = 1024 };

typedef struct tg_tickets {
    _Atomic uint64_t current;
    _Atomic uint64_t end; /* no number from here on becomes due */
    pthread_mutex_t lock;
    pthread_cond_t due[TG_MOST_THREADS]; /* by the number awaited, so that few others wake */
    bool has_passed[TG_TICKETS_AHEAD];
} tg_tickets;

TG_LOCAL void tg_tickets_init(tg_tickets *self);
TG_LOCAL void tg_tickets_destroy(tg_tickets *self);

/* Whether `number` is due, or has been. */
TG_INLINE bool tg_ticket_is_due(const tg_tickets *self, uint64_t number) {
    return self->current >= number;
}

/* Waits for that. Returns false if `number` lies past the end. */
TG_LOCAL bool tg_tickets_await(tg_tickets *self, uint64_t number);
/* It waits only if `number` is TG_TICKETS_AHEAD or more ahead of the one that is due. */
TG_LOCAL void tg_tickets_pass(tg_tickets *self, uint64_t number);
/* Says that `number` and all above it will never come, and wakes those who wait for them. */
TG_LOCAL void tg_tickets_end_at(tg_tickets *self, uint64_t number);

/* `worker` counts from 1, since the caller is 0. */
typedef void tg_threads_work(void *context, unsigned worker);

typedef struct tg_threads {
    tg_threads_work *work;
    void *context;
    atomic_uint named;
    unsigned size;
    pthread_t threads[TG_MOST_THREADS - 1];
} tg_threads;

/* Starts helpers, so that there are up to `threads` with the caller. If the system refuses one,
 * the rest must do its work. Signals stay with the caller. */
TG_LOCAL void tg_threads_start(tg_threads *self, size_t threads, tg_threads_work *work,
                               void *context);
TG_LOCAL void tg_threads_join(tg_threads *self);

#endif
