#include "tasks.h"

#include "alloc.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct job_queue {
    job_function *function;
    void *context;
    size_t count;
    atomic_size_t started, turn;
    atomic_uint workers;
    bool *returned;
    pthread_mutex_t lock;
    pthread_cond_t turned;
} job_queue;

static _Thread_local job_queue *own_queue;
static _Thread_local size_t own_job;

bool job_has_turn(void) {
    return !own_queue || own_queue->turn == own_job;
}

void job_await_turn(void) {
    if (job_has_turn()) return;
    pthread_mutex_lock(&own_queue->lock);
    while (!job_has_turn()) pthread_cond_wait(&own_queue->turned, &own_queue->lock);
    pthread_mutex_unlock(&own_queue->lock);
}

static void work(job_queue *queue, unsigned worker) {
    own_queue = queue;
    while ((own_job = queue->started++) < queue->count) {
        queue->function(queue->context, own_job, worker);
        pthread_mutex_lock(&queue->lock);
        queue->returned[own_job] = true;
        while (queue->turn < queue->count && queue->returned[queue->turn]) queue->turn++;
        pthread_cond_broadcast(&queue->turned);
        pthread_mutex_unlock(&queue->lock);
    }
    own_queue = NULL;
}

static void *run_helper(void *argument) {
    job_queue *queue = argument;
    work(queue, ++queue->workers);
    return NULL;
}

void run_jobs(size_t count, unsigned threads, job_function *function, void *context) {
    job_queue queue = {function,
                       context,
                       count,
                       .returned = allocate(count, sizeof(bool)),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .turned = PTHREAD_COND_INITIALIZER};
    pthread_t *helpers = allocate(threads, sizeof *helpers);
    /* If the system refuses a thread, the rest do its share. */
    size_t started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, run_helper, &queue) == 0) {
        started++;
    }
    work(&queue, 0);
    while (started) pthread_join(helpers[--started], NULL);
    free(helpers);
    free(queue.returned);
}
