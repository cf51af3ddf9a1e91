#include "tickets.h"

#include <signal.h>

/* An ordered section mostly lasts tens of microseconds, less than it takes to sleep and wake. */
enum { SPINS_BEFORE_SLEEP = 4000 };

void tg_tickets_init(tg_tickets *self) {
    *self = (tg_tickets){0, UINT64_MAX, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < TG_MOST_THREADS; i++) pthread_cond_init(&self->due[i], NULL);
}

void tg_tickets_destroy(tg_tickets *self) {
    for (size_t i = 0; i < TG_MOST_THREADS; i++) pthread_cond_destroy(&self->due[i]);
    pthread_mutex_destroy(&self->lock);
}

static pthread_cond_t *signal_of(tg_tickets *self, uint64_t number) {
    return &self->due[number % TG_MOST_THREADS];
}

static bool must_wait(const tg_tickets *self, uint64_t number) {
    return !tg_ticket_is_due(self, number) && number < self->end;
}

bool tg_tickets_await(tg_tickets *self, uint64_t number) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && must_wait(self, number); spin++) {
#if TG_X86
        _mm_pause();
#endif
    }
    if (must_wait(self, number)) {
        pthread_mutex_lock(&self->lock);
        while (must_wait(self, number)) pthread_cond_wait(signal_of(self, number), &self->lock);
        pthread_mutex_unlock(&self->lock);
    }
    return number < self->end;
}

void tg_tickets_pass(tg_tickets *self, uint64_t number) {
    if (number >= TG_TICKETS_AHEAD && !tg_tickets_await(self, number + 1 - TG_TICKETS_AHEAD))
        return;
    pthread_mutex_lock(&self->lock);
    self->has_passed[number % TG_TICKETS_AHEAD] = true;
    for (bool *next; *(next = &self->has_passed[self->current % TG_TICKETS_AHEAD]);) {
        *next = false;
        pthread_cond_broadcast(signal_of(self, ++self->current));
    }
    pthread_mutex_unlock(&self->lock);
}

void tg_tickets_end_at(tg_tickets *self, uint64_t number) {
    pthread_mutex_lock(&self->lock);
    if (number < self->end) self->end = number;
    for (size_t i = 0; i < TG_MOST_THREADS; i++) pthread_cond_broadcast(&self->due[i]);
    pthread_mutex_unlock(&self->lock);
}

static void *run_thread(void *argument) {
    tg_threads *self = argument;
    self->work(self->context, ++self->named);
    return NULL;
}

void tg_threads_start(tg_threads *self, size_t threads, tg_threads_work *work, void *context) {
    *self = (tg_threads){.work = work, .context = context};
    if (threads < 2) return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (self->size + 1 < threads && self->size < TG_COUNT(self->threads) &&
           pthread_create(&self->threads[self->size], NULL, run_thread, self) == 0) {
        self->size++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void tg_threads_join(tg_threads *self) {
    while (self->size) pthread_join(self->threads[--self->size], NULL);
}
