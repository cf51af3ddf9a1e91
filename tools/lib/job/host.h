/* What a front end gives a job, and what it gets back. A job has no other way to the world: it
 * never prints, exits, or changes anything that the process shares. */
#ifndef TRACEGRAM_LIB_JOB_HOST_H
#define TRACEGRAM_LIB_JOB_HOST_H

#include <tracegram/reflect.h>

/* The first three are the command's exit codes. */
typedef enum job_status { JOB_FINE, JOB_BAD_INPUT, JOB_TROUBLE, JOB_CANCELLED } job_status;

/* The processes that run one job together. Only the thread that started the job calls these. */
typedef struct process_group {
    int rank, size;
    /* Sends `out` to one process while it appends a message from another to `in`. Either rank may
     * be -1 for none. Returns false if memory runs out, or the job has ended on some other process.
     */
    bool (*exchange)(int to, tg_string out, int from, tg_buffer *in);
} process_group;

/* Any callback may be NULL. They are called on any of the job's threads, but never two at once. */
typedef struct job_host {
    void *context;
    /* In input order, whatever the threads. */
    void (*on_diagnostic)(void *context, const tg_diagnostic *diagnostic);
    /* Why the job ends here: wrong usage, a wrong grammar, no memory, or a failure to write. */
    void (*on_failure)(void *context, const tg_diagnostic *diagnostic);
    /* A line for a person, such as a summary. It may hold control bytes. */
    void (*on_remark)(void *context, const char *line);
    /* In bytes of input as stored; `total` is 0 if it is unknown, and `done` is 0 where a pass
     * begins. Returns false to cancel the job. */
    bool (*on_progress)(void *context, uint64_t done, uint64_t total);
    /* Asked many times a second while a followed file has nothing new. Once it returns false, the
     * input ends with what it has by then. */
    bool (*keeps_following)(void *context);
    /* A file to remove should the process end. `path` lasts until the call that says it is gone. */
    void (*on_temporary)(void *context, const char *path, bool exists);

    int input_fd, output_fd;        /* what "-" stands for */
    uint64_t max_diagnostics;       /* of each severity; the rest are only counted. 0 means all */
    tg_allocator allocator;         /* it must be safe to call from several threads */
    const process_group *processes; /* or NULL. Only the first has diagnostics worth showing */
} job_host;

#endif
