/* The context of a job: its diagnostics, counts, memory, progress and way out.
 *
 * job_run() makes the job current on the calling thread, as run_tasks() does on its helpers, and
 * the functions here act on that job. So jobs on different threads share nothing.
 *
 * A failure escapes to job_run(), which then drops all that the job still owns. So code need not
 * check an allocation, nor free what lasts to the job's end. Only a callback from the runtime must
 * not escape, and goes through job_enter().
 */
#ifndef TRACEGRAM_LIB_JOB_JOB_H
#define TRACEGRAM_LIB_JOB_JOB_H

#include "heap.h"
#include "host.h"

typedef struct job job;
typedef void job_body(const void *argument);

job_status job_run(const job_host *host, job_body *body, const void *argument);

job *job_current(void);
const job_host *job_get_host(void);
/* Runs `body` for the job on any thread. Returns false if the job has ended, then or before. */
bool job_enter(job *self, job_body *body, const void *argument);

/* Guards what a job's threads share. An escape lets go of it. */
void job_lock(void);
void job_unlock(void);

/* ---- Diagnostics. These never escape. Within run_tasks(), they come in the tasks' order. ---- */

/* Counts the diagnostic, and hands it on unless there were too many of its severity. */
void job_report(const tg_diagnostic *diagnostic);
/* `file` may be NULL, and `line` 0. */
TG_PRINTF(4, 5)
void job_report_at(tg_severity severity, const char *file, uint64_t line, const char *format, ...);
/* Whether job_report() would still hand one on; if not, a caller may save formatting it. */
bool job_has_room(tg_severity severity);
void job_list_all_notes(void);
TG_PRINTF(1, 2) void job_remark(const char *format, ...);
/* Says how many diagnostics were left out, once. Call it before a closing summary. */
void job_remark_on_unlisted(void);

/* ---- Counts ---- */

/* Adds records that were read, and diagnostics that were never formatted. */
void job_count(tg_counts more);
/* For a text on its way to UTF-8 output. A warning at the job's end counts those that are not. */
void job_check_utf8(tg_string text);
/* Records, errors and warnings. */
tg_counts job_counts(void);
/* The status will be JOB_TROUBLE, as when a file could not be read, but the job goes on. */
void job_note_trouble(void);
/* Whether an input could not be read, or there were errors and no good record. */
bool job_has_failed(void);
job_status job_status_so_far(void);

/* ---- Progress ---- */

void job_begin_pass(uint64_t total_bytes);
/* Escapes if the host cancels. */
void job_advance(uint64_t bytes);
bool job_keeps_following(void);

/* ---- Files ---- */

/* No output may replace a file that the job reads. `path` must last. */
void job_protect(const char *path);
bool job_protects(uint64_t device, uint64_t inode);
void job_announce_temporary(const char *path, bool exists);

/* ---- Ways out ---- */

/* For wrong usage and failed I/O: the status is JOB_TROUBLE. */
_Noreturn TG_PRINTF(1, 2) void job_fail(const char *format, ...);
/* The same for a diagnostic with a caret. NULL says nothing. */
_Noreturn void job_fail_with(const tg_diagnostic *diagnostic);
_Noreturn void job_cancel(void);
/* For a job that has nothing to give once there was an error. */
void job_end_on_errors(void);
/* Escapes if the job has ended on another thread, or within job_enter(). */
void job_escape_if_ended(void);

/* "s" unless `count` is 1. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
