#include "tasks.h"

#include "runtime/base/tickets.h"
#include "state.h"

typedef struct task_queue {
    job *job;
    task_function *function;
    void *context;
    size_t count;
    atomic_size_t started;
    tg_tickets serial, returned;
} task_queue;

typedef struct task_worker {
    task_queue *queue;
    unsigned number;
} task_worker;

bool task_is_oldest(void) {
    const job_frame *frame = current_frame();
    return !frame->queue || tg_ticket_is_due(&frame->queue->returned, frame->task);
}

bool await_earlier_tasks(void) {
    const job_frame *frame = current_frame();
    return !frame->queue || tg_tickets_await(&frame->queue->returned, frame->task);
}

void task_await_earlier(void) {
    if (!await_earlier_tasks()) job_escape_if_ended();
}

void task_begin_ordered(void) {
    const job_frame *frame = current_frame();
    if (!tg_tickets_await(&frame->queue->serial, frame->task)) job_escape_if_ended();
}

void task_end_ordered(void) {
    const job_frame *frame = current_frame();
    tg_tickets_pass(&frame->queue->serial, frame->task);
}

static void take_tasks(const void *argument) {
    const task_worker *worker = argument;
    job_frame *frame = current_frame();
    task_queue *queue = frame->queue = worker->queue;
    while ((frame->task = queue->started++) < queue->count) {
        queue->function(queue->context, frame->task, worker->number);
        job_escape_if_ended();
        tg_tickets_pass(&queue->returned, frame->task);
    }
}

static void work(void *context, unsigned worker) {
    task_queue *queue = context;
    if (job_enter(queue->job, take_tasks, &(task_worker){queue, worker})) return;
    tg_tickets_end_at(&queue->serial, 0);
    tg_tickets_end_at(&queue->returned, 0);
}

void run_tasks(size_t count, unsigned threads, task_function *function, void *context) {
    task_queue queue = {job_current(), function, context, .count = count};
    tg_tickets_init(&queue.serial);
    tg_tickets_init(&queue.returned);
    tg_threads helpers;
    tg_threads_start(&helpers, count < threads ? count : threads, work, &queue);
    work(&queue, 0);
    tg_threads_join(&helpers);
    tg_tickets_destroy(&queue.serial);
    tg_tickets_destroy(&queue.returned);
    job_escape_if_ended();
}
