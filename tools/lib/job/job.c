/* Entering and leaving a job. */
#include "state.h"

#include "arrays.h"

#include <stdio.h>
#include <sys/stat.h>

/* The library's only variable. An escape needs a place for each thread in any case. */
static _Thread_local job_frame *innermost_frame;

job_frame *current_frame(void) {
    return innermost_frame;
}

job *job_current(void) {
    return innermost_frame->job;
}

const job_host *job_get_host(void) {
    return job_current()->host;
}

/* In the C locale, so that numbers read and print alike whatever the host has set. */
static void run_in_frame(job *self, job_body *body, const void *argument) {
    job_frame *outer = innermost_frame, own;
    own.job = self;
    own.holds_lock = false;
    own.queue = outer && outer->job == self ? outer->queue : NULL;
    own.task = own.queue ? outer->task : 0;
    locale_t before = uselocale(self->locale);
    innermost_frame = &own;
    if (!setjmp(own.escape)) body(argument);
    innermost_frame = outer;
    uselocale(before);
}

bool job_enter(job *self, job_body *body, const void *argument) {
    if (!self->has_ended) run_in_frame(self, body, argument);
    return !self->has_ended;
}

job_status job_status_so_far(void) {
    const job *self = job_current();
    if (self->was_cancelled) return JOB_CANCELLED;
    return self->tally.has_trouble         ? JOB_TROUBLE
           : self->tally.counted[TG_ERROR] ? JOB_BAD_INPUT
                                           : JOB_FINE;
}

static void finish(const void *status) {
    job *self = job_current();
    if (!self->was_cut_short) {
        warn_of_not_utf8();
        job_remark_on_unlisted();
    }
    heap_end(&self->heap);
    *(job_status *)status = job_status_so_far();
}

job_status job_run(const job_host *host, job_body *body, const void *argument) {
    job self = {host, .locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                .lock = PTHREAD_MUTEX_INITIALIZER, .host_lock = PTHREAD_MUTEX_INITIALIZER};
    heap_init(&self.heap, host->allocator);
    job_status status = JOB_TROUBLE;
    run_in_frame(&self, body, argument);
    run_in_frame(&self, finish, &status);
    if (self.locale) freelocale(self.locale);
    return status;
}

/* ---- Ways out ---- */

static _Noreturn void escape(void) {
    job_current()->has_ended = true;
    if (innermost_frame->holds_lock) job_unlock();
    longjmp(innermost_frame->escape, 1);
}

void job_escape_if_ended(void) {
    if (job_current()->has_ended) escape();
}

void job_cancel(void) {
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    self->was_cut_short = self->was_cancelled = true;
    pthread_mutex_unlock(&self->host_lock);
    escape();
}

void job_end_on_errors(void) {
    if (job_status_so_far() != JOB_FINE) escape();
}

void job_fail_with(const tg_diagnostic *diagnostic) {
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    if (diagnostic && !self->was_cut_short && self->host->on_failure)
        self->host->on_failure(self->host->context, diagnostic);
    self->tally.has_trouble = self->was_cut_short = true;
    pthread_mutex_unlock(&self->host_lock);
    escape();
}

void job_fail(const char *format, ...) {
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    job_fail_with(&(tg_diagnostic){.message = message});
}

/* A thread that escaped may have left what the lock guards half changed. */
void job_lock(void) {
    pthread_mutex_lock(&job_current()->lock);
    innermost_frame->holds_lock = true;
    job_escape_if_ended();
}

void job_unlock(void) {
    innermost_frame->holds_lock = false;
    pthread_mutex_unlock(&job_current()->lock);
}

/* ---- Progress ---- */

/* It is called with the host's lock, and lets go of it. */
static void tell_progress(job *self) {
    const job_host *host = self->host;
    if (host->on_progress && !self->was_cut_short &&
        !host->on_progress(host->context, self->done_bytes, self->total_bytes)) {
        self->has_ended = self->was_cut_short = self->was_cancelled = true;
    }
    pthread_mutex_unlock(&self->host_lock);
    job_escape_if_ended();
}

void job_begin_pass(uint64_t total_bytes) {
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    self->done_bytes = 0;
    self->total_bytes = total_bytes;
    tell_progress(self);
}

void job_advance(uint64_t bytes) {
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    self->done_bytes += bytes;
    tell_progress(self);
}

bool job_keeps_following(void) {
    job_advance(0);
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    bool keeps = !self->host->keeps_following || self->host->keeps_following(self->host->context);
    pthread_mutex_unlock(&self->host_lock);
    return keeps;
}

/* ---- Files ---- */

void job_protect(const char *path) {
    ARRAY_PUSH(job_current()->protected_paths, path);
}

bool job_protects(uint64_t device, uint64_t inode) {
    const job *self = job_current();
    ARRAY_EACH(const char *, path, self->protected_paths) {
        struct stat status;
        int failed =
            strcmp(*path, "-") != 0 ? stat(*path, &status) : fstat(self->host->input_fd, &status);
        if (!failed && status.st_dev == device && status.st_ino == inode) return true;
    }
    return false;
}

void job_announce_temporary(const char *path, bool exists) {
    job *self = job_current();
    pthread_mutex_lock(&self->host_lock);
    if (self->host->on_temporary) self->host->on_temporary(self->host->context, path, exists);
    pthread_mutex_unlock(&self->host_lock);
}
