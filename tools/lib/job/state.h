/* What the files of this folder share. */
#ifndef TRACEGRAM_LIB_JOB_STATE_H
#define TRACEGRAM_LIB_JOB_STATE_H

#include "job.h"

#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

/* It stands before each block of a job's memory, in one of two rings. */
typedef struct block_header {
    _Alignas(16) struct block_header *older, *newer;
    void (*drop)(void *self);
} block_header;

typedef struct job_heap {
    tg_allocator source;
    pthread_mutex_t lock;
    block_header plain, resources;
} job_heap;

typedef struct job_tally {
    _Atomic uint64_t records, not_utf8, counted[TG_NOTE + 1], listed[TG_NOTE + 1];
    atomic_bool has_trouble;
} job_tally;

struct job {
    const job_host *host;
    job_heap heap;
    locale_t locale;
    pthread_mutex_t lock, host_lock;

    job_tally tally;
    uint64_t done_bytes, total_bytes;
    bool lists_all_notes;
    ARRAY(const char *) protected_paths;

    atomic_bool has_ended;
    bool was_cancelled, was_cut_short;

    bool has_mark, holds; /* see replay.h */
    tg_buffer held;
    job_tally at_mark;
};

/* A thread's place in its job. */
typedef struct job_frame {
    job *job;
    jmp_buf escape;
    bool holds_lock;
    struct task_queue *queue; /* within run_tasks() */
    size_t task;
} job_frame;

job_frame *current_frame(void);
/* Returns false if they never will return, since the job has ended. */
bool await_earlier_tasks(void);

void warn_of_not_utf8(void);
/* job_report() for one that is counted already. */
void list_diagnostic(const tg_diagnostic *diagnostic);
/* With the host's lock. A failed allocation shows in `held`. */
void hold_diagnostic(job *self, const tg_diagnostic *diagnostic);
void hold_remark(job *self, const char *line);

void heap_init(job_heap *self, tg_allocator source);
/* Drops the resources, the newest first, and then frees all blocks. */
void heap_end(job_heap *self);

#endif
