#include "stream.h"

#include <errno.h>
#include <unistd.h>

typedef struct stream {
    stream_source source;
    const stream_host *host;
    size_t next;
    pid_t process; /* that has the job's thread */
    run *worker;   /* it starts with the first rows that are asked for: a consumer may want only the
                   schema */
    bool has_ended;
    int error;
    const char *message;
    arrow_batch *batches[]; /* and then the request */
} stream;

static int fail_stream(stream *self, int error, const char *message) {
    self->message = message;
    return self->error = error;
}

static int get_schema(struct ArrowArrayStream *base, struct ArrowSchema *out) {
    stream *self = base->private_data;
    return arrow_export_schema(self->batches[0], out) ? 0
                                                      : fail_stream(self, ENOMEM, "out of memory");
}

static int end_job(stream *self) {
    run *worker = self->worker;
    self->has_ended = true;
    tg_buffer_append(&worker->report, "", 1);
    if (worker->report.failed || worker->diagnostics.failed)
        return fail_stream(self, ENOMEM, "out of memory");
    if (worker->status > (self->source.forgives ? JOB_BAD_INPUT : JOB_FINE))
        return fail_stream(self, EIO, worker->report.data);
    if (*worker->report.data) self->host->warn(worker->report.data);
    return 0;
}

/* Leaves `*rows` NULL at the end, and on an error. */
static int await_rows(stream *self, arrow_batch **rows) {
    if (!self->worker) self->process = getpid();
    if (self->process != getpid())
        return fail_stream(self, EIO, "a stream cannot go on after a fork; read the scan anew");
    if (!self->worker && !(self->worker = run_start(self->source.request)))
        return fail_stream(self, ENOMEM, "out of memory");
    for (;;) {
        int error = self->host->interruption();
        self->has_ended = error == ECANCELED;
        if (error)
            return self->has_ended ? 0 : fail_stream(self, error, "the interpreter is exiting");
        run_news news = run_await(self->worker, rows);
        if (news == RUN_HAS_ENDED) return end_job(self);
        if (news == RUN_GOES_ON) continue;
        bool agrees = arrow_batches_agree(self->batches[0], *rows);
        if (agrees && arrow_batch_length(*rows)) return 0;
        arrow_batch_release(*rows);
        *rows = NULL;
        if (!agrees)
            return fail_stream(self, EIO,
                               "the files or the grammar have changed since the scan was made");
    }
}

static int get_next(struct ArrowArrayStream *base, struct ArrowArray *out) {
    stream *self = base->private_data;
    arrow_batch *rows = NULL;
    while (self->next < self->source.count && !arrow_batch_length(self->batches[self->next]))
        self->next++;
    if (self->next < self->source.count) {
        rows = arrow_batch_retain(self->batches[self->next++]);
    } else if (self->source.request.size && !self->has_ended && !self->error) {
        await_rows(self, &rows);
    }
    *out = (struct ArrowArray){0};
    if (rows && !arrow_export_array(rows, out)) fail_stream(self, ENOMEM, "out of memory");
    arrow_batch_release(rows);
    return self->error;
}

static const char *get_last_error(struct ArrowArrayStream *base) {
    return ((stream *)base->private_data)->message;
}

static void release_stream(struct ArrowArrayStream *base) {
    stream *self = base->private_data;
    if (self->process == getpid()) run_abandon(self->worker);
    for (size_t i = 0; i < self->source.count; i++) arrow_batch_release(self->batches[i]);
    free(self);
    base->release = NULL;
}

bool stream_open(struct ArrowArrayStream *out, const stream_source *source,
                 const stream_host *host) {
    stream *self =
        calloc(1, sizeof *self + source->count * sizeof(arrow_batch *) + source->request.size);
    if (!self) return false;
    *self = (stream){*source, .host = host};
    for (size_t i = 0; i < source->count; i++)
        self->batches[i] = arrow_batch_retain(source->batches[i]);
    self->source.request.data =
        memcpy(self->batches + source->count, source->request.data, source->request.size);
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    return true;
}
