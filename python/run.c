#include "run.h"

#include "runtime/base/text.h"
#include "tools/lib/write/json.h"

#include <unistd.h>

/* ---- The host ---- */

static void note_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    run *self = context;
    json_append_diagnostic(&self->diagnostics, diagnostic);
    tg_buffer_append(&self->diagnostics, "", 1);
    tg_diagnostic_print(diagnostic, false, &self->diagnostics);
    tg_buffer_append(&self->diagnostics, "", 1);
    /* Most directories have such a file. */
    if (!strstr(diagnostic->message, "skipped: not a trace"))
        tg_diagnostic_print(diagnostic, false, &self->report);
}

static void note_failure(void *context, const tg_diagnostic *diagnostic) {
    ((run *)context)->has_failed = true;
    note_diagnostic(context, diagnostic);
}

/* Such as how many errors are not listed. */
static void note_remark(void *context, const char *line) {
    tg_buffer *report = &((run *)context)->report;
    if (!report->size) return;
    tg_append_visible(report, line, strcspn(line, ";"));
    tg_buffer_append(report, "\n", 1);
}

static bool is_still_wanted(void *context, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return !((run *)context)->is_abandoned;
}

/* One batch waits while the next is filled. */
static bool offer_batch(void *context, arrow_batch *rows) {
    run *self = context;
    pthread_mutex_lock(&self->lock);
    while (self->offered && !self->is_abandoned) pthread_cond_wait(&self->changed, &self->lock);
    if (!self->is_abandoned) self->offered = arrow_batch_retain(rows);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return !self->is_abandoned;
}

/* ---- The request ---- */

/* Gathers the values of this name at `*room`, and moves that past them. */
static text_list values_of(const run *self, const char *name, const char ***room) {
    text_list found = {*room, 0};
    size_t size = strlen(name);
    for (const char *at = self->request.data; at < self->request.data + self->request.size;
         at += strlen(at) + 1) {
        if (!strncmp(at, name, size) && at[size] == '=') (*room)[found.count++] = at + size + 1;
    }
    *room += found.count;
    return found;
}

static const char *value_of(const run *self, const char *name, const char **room) {
    text_list found = values_of(self, name, &room);
    return found.count ? found.items[0] : NULL;
}

static uint64_t number_of(const run *self, const char *name, const char **room) {
    const char *text = value_of(self, name, room);
    return text ? strtoull(text, NULL, 10) : 0;
}

static job_status do_job(run *self, const char **room) {
    text_list paths = values_of(self, "path", &room), allowed = values_of(self, "allow", &room);
    record_query chosen = {.records = values_of(self, "record", &room)};
    chosen.fields = values_of(self, "field", &room);
    chosen.conditions = values_of(self, "where", &room);
    chosen.lists = values_of(self, "each", &room);
    chosen.keys = values_of(self, "key", &room);
    chosen.bucket = value_of(self, "bucket", room);
    chosen.order = value_of(self, "sort", room);
    chosen.view = (view_kind)number_of(self, "view", room);
    chosen.from = value_of(self, "from", room);
    chosen.until = value_of(self, "until", room);
    chosen.metric = value_of(self, "metric", room);
    text_list against = values_of(self, "against", &room);
    chosen.top = number_of(self, "top", room);
    input_options inputs = {paths.items,
                            paths.count,
                            value_of(self, "format", room),
                            value_of(self, "grammar", room),
                            (tg_unknown)number_of(self, "unknown", room),
                            (unsigned)number_of(self, "threads", room),
                            .recursive = number_of(self, "recursive", room)};
    const job_host host = {self,
                           note_diagnostic,
                           note_failure,
                           note_remark,
                           is_still_wanted,
                           .input_fd = STDIN_FILENO,
                           .output_fd = -1,
                           .max_diagnostics = number_of(self, "max_errors", room)};
    const arrow_receiver receiver = {offer_batch, self};
    const char *name = value_of(self, "job", room);
    if (!name) return JOB_TROUBLE;
    if (!strcmp(name, "validate")) {
        validate_options wanted = {inputs, allowed, number_of(self, "syntax_only", room),
                                   .strict = number_of(self, "strict", room),
                                   .eager_limit = number_of(self, "eager_limit", room)};
        return run_validate(&host, &wanted, &self->summary);
    }
    if (!strcmp(name, "expand"))
        return run_expand(&host,
                          &(expand_options){inputs,
                                            {.query = value_of(self, "query", room)},
                                            .form = FORM_ARROW,
                                            .receiver = receiver,
                                            .adds_globals = number_of(self, "with_globals", room)});
    if (!strcmp(name, "profile")) {
        profile_options wanted = {inputs,        chosen,
                                  against,       {number_of(self, "tree", room), chosen.top},
                                  PROFILE_ARROW, .receiver = receiver};
        wanted.query.top = 0;
        return run_profile(&host, &wanted);
    }
    chosen.groups = !strcmp(name, "stats");
    return run_query(&host, &(query_options){inputs, chosen,
                                             strcmp(name, "read") ? FORM_ARROW : FORM_ARROW_BY_TYPE,
                                             .receiver = receiver});
}

/* ---- The thread ---- */

static void disown(run *self) {
    if (--self->owners) return;
    arrow_batch_release(self->offered);
    tg_buffer_free(&self->diagnostics);
    tg_buffer_free(&self->report);
    free(self);
}

static void *work(void *context) {
    run *self = context;
    /* A setting has two bytes at least. */
    const char **room = calloc(self->request.size / 2 + 1, sizeof *room);
    job_status status = room ? do_job(self, room) : JOB_TROUBLE;
    self->diagnostics.failed |= !room || self->report.failed;
    free(room);
    pthread_mutex_lock(&self->lock);
    self->status = status;
    self->has_ended = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    disown(self);
    return NULL;
}

run *run_start(tg_string request) {
    run *self = calloc(1, sizeof *self + request.size + 1);
    if (!self) return NULL;
    *self = (run){.request = {memcpy(self + 1, request.data, request.size), request.size},
                  .owners = 2,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER};
    /* The stack of a thread may otherwise be far smaller than the command's. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&(pthread_t){0}, &attributes, work, self);
    pthread_attr_destroy(&attributes);
    if (!error) return self;
    free(self);
    return NULL;
}

void run_abandon(run *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->is_abandoned = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    disown(self);
}

run_news run_await(run *self, arrow_batch **rows) {
    enum { SECOND = 1000000000, PATIENCE = SECOND / 20 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until = (struct timespec){until.tv_sec + (until.tv_nsec + PATIENCE) / SECOND,
                              (until.tv_nsec + PATIENCE) % SECOND};
    pthread_mutex_lock(&self->lock);
    if (!self->offered && !self->has_ended)
        pthread_cond_timedwait(&self->changed, &self->lock, &until);
    *rows = self->offered;
    self->offered = NULL;
    run_news news = *rows ? RUN_HAS_BATCH : self->has_ended ? RUN_HAS_ENDED : RUN_GOES_ON;
    if (*rows) pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return news;
}
