/* Runs numbered jobs side by side, and keeps what they print in the order of their numbers. */
#ifndef TRACEGRAM_TOOLS_JOBS_H
#define TRACEGRAM_TOOLS_JOBS_H

#include <stdbool.h>
#include <stddef.h>

/* `worker` is below the number of threads, and has one job at a time. */
typedef void job_function(void *context, size_t index, unsigned worker);

/* Jobs start in order. The caller's thread is worker 0. */
void run_jobs(size_t count, unsigned threads, job_function *function, void *context);

/* A job has the turn once all jobs before it have returned. Code outside a job always has it. */
bool job_has_turn(void);
void job_await_turn(void);

#endif
