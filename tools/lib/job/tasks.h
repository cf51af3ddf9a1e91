/* Runs numbered tasks side by side, and keeps what they say and write in the order of their
 * numbers. */
#ifndef TRACEGRAM_LIB_JOB_TASKS_H
#define TRACEGRAM_LIB_JOB_TASKS_H

#include "job.h"

/* `worker` is below the number of threads, and has one task at a time. */
typedef void task_function(void *context, size_t index, unsigned worker);

/* Tasks start in order. The caller's thread is worker 0. If one escapes, so does this. */
void run_tasks(size_t count, unsigned threads, task_function *function, void *context);

/* A task is the oldest once all tasks before it have returned. Code outside a task always is. */
bool task_is_oldest(void);
void task_await_earlier(void);

/* What lies between these two runs in one task after another. If any task has it, all must. */
void task_begin_ordered(void);
void task_end_ordered(void);

#endif
