#include "output.h"

#include "gen/files.h"
#include "runtime/base/text.h"
#include "tools/cli/progress.h"
#include "tools/lib/context/report.h"
#include "tools/lib/context/tasks.h"
#include "tools/lib/input/file_names.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HELD = 4 << 20 };

/* A signal handler walks this list, so each change to it is a single store. */
static output *volatile unfinished;

void remove_unfinished_outputs(void) {
    for (const output *each = unfinished; each; each = each->next_unfinished)
        unlink(each->temporary);
}

static void end_by_signal(int number) {
    remove_unfinished_outputs();
    signal(number, SIG_DFL);
    raise(number);
}

void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TG_COUNT(endings); i++) {
        if (signal(endings[i], end_by_signal) == SIG_IGN) signal(endings[i], SIG_IGN);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void fail_to_write(const char *name) {
    if (errno == EPIPE) fail_quietly();
    fail("cannot write %s: %s", name, strerror(errno));
}

bool write_all(int fd, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(fd, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static const char *protected_file;

void protect_file(const char *path) {
    protected_file = path;
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat status;
    return (strcmp(path, "-") != 0 ? stat(path, &status) : fstat(STDIN_FILENO, &status)) == 0 &&
           status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

static void refuse_inputs(const char *name, const struct stat *target, const path_list *inputs) {
    if (!S_ISREG(target->st_mode)) return;
    bool is_input = protected_file && is_same_file(protected_file, target);
    for (size_t i = 0; inputs && i < inputs->count; i++)
        is_input |= is_same_file(inputs->items[i].name, target);
    if (is_input) fail("%s is also an input, and would be overwritten", name);
}

/* Neither file need exist yet, but a temporary one does, and shows which folder is meant. */
static bool lands_on(const output *self, const output *other) {
    struct stat status;
    if (fstat(other->fd, &status) != 0 || !self->temporary) return false;
    if (!other->temporary) return is_same_file(self->path, &status);
    const char *own_name = cut_name(self->path).base;
    if (strcmp(own_name, cut_name(other->path).base) != 0) return false;
    char *beside = format_text("%.*s%s", (int)(own_name - self->path), self->path,
                               cut_name(other->temporary).base);
    bool shares_folder = is_same_file(beside, &status);
    free(beside);
    return shares_folder;
}

bool outputs_collide(const output *a, const output *b) {
    return lands_on(a, b) || lands_on(b, a);
}

static void open_temporary(output *self, mode_t mode) {
    const char *slash = strrchr(self->path, '/');
    int directory = slash ? (int)(slash + 1 - self->path) : 0;
    self->temporary = format_text("%.*s.tracegram-XXXXXX", directory, self->path);
    self->next_unfinished = unfinished;
    unfinished = self;
    self->fd = mkostemp(self->temporary, O_CLOEXEC);
    if (self->fd < 0) fail_to_write(self->path);
    fchmod(self->fd, mode & 0777); /* some file systems have no modes */
}

output *output_open(const char *path, const path_list *inputs) {
    output *self = allocate(1, sizeof *self);
    struct stat status;
    if (!path || !strcmp(path, "-")) {
        self->fd = STDOUT_FILENO;
        self->path = format_text("the output");
        if (fstat(self->fd, &status) == 0) refuse_inputs(self->path, &status, inputs);
        progress_clear();
        if (isatty(self->fd)) progress_disable();
    } else if (stat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        self->path = copy_text(path, strlen(path));
        open_temporary(self, 0666 & ~mask);
    } else if (S_ISREG(status.st_mode)) {
        refuse_inputs(path, &status, inputs);
        self->path = realpath(path, NULL); /* a link stays, and its target is replaced */
        if (!self->path || access(path, W_OK) != 0) fail_to_write(path);
        open_temporary(self, status.st_mode);
    } else {
        self->path = copy_text(path, strlen(path));
        self->fd = open(path, O_WRONLY | O_CLOEXEC);
        if (self->fd < 0) fail_to_write(path);
    }
    self->is_terminal = isatty(self->fd);
    return self;
}

static void append_visible_lines(tg_buffer *out, const char *at, const char *end) {
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        tg_append_visible(out, at, (size_t)(newline - at) - (newline > at && newline[-1] == '\r'));
        tg_buffer_append(out, "\n", 1);
    }
    tg_append_visible(out, at, (size_t)(end - at));
}

void output_write(output *self, const char *data, size_t size) {
    tg_buffer visible = {0};
    if (self->is_terminal && size) {
        append_visible_lines(&visible, data, data + size);
        if (visible.failed) out_of_memory();
        data = visible.data;
        size = visible.size;
    }
    if (!write_all(self->fd, data, size)) fail_to_write(self->path);
    tg_buffer_free(&visible);
}

void output_drain(output *self, tg_buffer *buffer) {
    if (buffer->failed) out_of_memory();
    output_write(self, buffer->data, buffer->size);
    buffer->size = 0;
}

void output_write_in_turn(output *self, tg_buffer *held, const char *data, size_t size) {
    if (!job_has_turn() && held->size + size <= MOST_HELD) {
        tg_buffer_append(held, data, size);
        return;
    }
    job_await_turn();
    output_drain(self, held);
    output_write(self, data, size);
}

void output_end_job(output *self, tg_buffer *held) {
    if (held->size || held->failed) {
        job_await_turn();
        output_drain(self, held);
    }
    tg_buffer_free(held);
}

static void forget(output *self) {
    output *volatile *link = &unfinished;
    while (*link && *link != self) link = &(*link)->next_unfinished;
    if (*link) *link = self->next_unfinished;
    free(self->temporary);
    free(self->path);
    free(self);
}

void output_commit(output *self) {
    if (self->fd != STDOUT_FILENO && close(self->fd) != 0) fail_to_write(self->path);
    if (self->temporary && rename(self->temporary, self->path) != 0) fail_to_write(self->path);
    forget(self);
}

void output_discard(output *self) {
    if (self->fd != STDOUT_FILENO) close(self->fd);
    if (self->temporary) unlink(self->temporary);
    forget(self);
}

void output_finish(output *self) {
    (has_failed() ? output_discard : output_commit)(self);
}

int open_spool_file(void) {
    const char *directory = temporary_folder();
    char *name = format_text("%s/tracegram-XXXXXX", directory);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0) fail("cannot make a temporary file in %s: %s", directory, strerror(errno));
    unlink(name);
    free(name);
    return fd;
}
