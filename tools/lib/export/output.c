#include "output.h"

#include "runtime/base/text.h"
#include "tools/lib/context/tasks.h"
#include "tools/lib/context/team.h"
#include "tools/lib/input/file_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HELD = 4 << 20 };

/* ---- Opening and closing ---- */

static void drop_output(void *resource) {
    const output *self = resource;
    if (self->owns_fd && self->fd >= 0) close(self->fd);
    if (!self->temporary) return;
    unlink(self->temporary);
    job_announce_temporary(self->temporary, false);
}

static void refuse_input(const char *name, const struct stat *target) {
    if (S_ISREG(target->st_mode) && job_protects(target->st_dev, target->st_ino))
        job_fail("%s is also an input, and would be overwritten", name);
}

static char *name_beside(const char *path, const char *name) {
    return format_text("%.*s%s", (int)(cut_name(path).base - path), path, name);
}

/* Not mkstemp(): its file has no use for the umask, which cannot be read without setting it. */
static void open_temporary(output *self, mode_t mode) {
    uint64_t chance;
    if (getentropy(&chance, sizeof chance) != 0) fail_to_write(self->path);
    self->temporary = name_beside(self->path, format_text(".tracegram-%016" PRIx64, chance));
    job_announce_temporary(self->temporary, true);
    self->fd = open(self->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (self->fd < 0) fail_to_write(self->path);
}

output *output_open(const char *path) {
    output *self = allocate_resource(sizeof *self, drop_output);
    *self = (output){-1, .owns_fd = path && strcmp(path, "-") != 0, .path = path};
    struct stat status;
    char target[PATH_MAX];
    if (!team_leads()) {
        self->owns_fd = false;
    } else if (!self->owns_fd) {
        self->fd = job_get_host()->output_fd;
        self->path = "the output";
        if (fstat(self->fd, &status) == 0) refuse_input(self->path, &status);
    } else if (stat(path, &status) != 0) {
        open_temporary(self, 0666);
    } else if (S_ISREG(status.st_mode)) {
        refuse_input(path, &status);
        /* A link stays, and its target is replaced. */
        if (!realpath(path, target) || access(path, W_OK) != 0) fail_to_write(path);
        self->path = copy_text(target, strlen(target));
        open_temporary(self, 0600);
        fchmod(self->fd, status.st_mode & 0777); /* some file systems have no modes */
    } else if ((self->fd = open(path, O_WRONLY | O_CLOEXEC)) < 0) {
        fail_to_write(path);
    }
    /* A launcher may give a terminal of its own, wherever its output goes: not a controlling one.
     */
    bool may_be_relayed = job_get_host()->team && !self->owns_fd;
    self->is_terminal = may_be_relayed ? tcgetpgrp(self->fd) > 0 : isatty(self->fd);
    return self;
}

void output_finish(output *self) {
    if (self->owns_fd && !job_has_failed()) {
        self->owns_fd = false;
        if (close(self->fd) != 0) fail_to_write(self->path);
        if (self->temporary && rename(self->temporary, self->path) != 0) fail_to_write(self->path);
    }
    release(self);
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* Neither file need exist yet, but a temporary one does, and shows which folder is meant. */
static bool lands_on(const output *self, const output *other) {
    struct stat status;
    if (fstat(other->fd, &status) != 0 || !self->temporary) return false;
    if (!other->temporary) return is_same_file(self->path, &status);
    return !strcmp(cut_name(self->path).base, cut_name(other->path).base) &&
           is_same_file(name_beside(self->path, cut_name(other->temporary).base), &status);
}

bool outputs_collide(const output *a, const output *b) {
    return lands_on(a, b) || lands_on(b, a);
}

/* ---- Writing ---- */

static void append_visible_lines(tg_buffer *out, const char *at, const char *end) {
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        tg_append_visible(out, at, (size_t)(newline - at) - (newline > at && newline[-1] == '\r'));
        tg_buffer_append(out, "\n", 1);
    }
    tg_append_visible(out, at, (size_t)(end - at));
}

static void write_piece(output *self, const char *data, size_t size) {
    if (!team_leads()) {
        if (size) spool_append(&self->part, data, size);
        return;
    }
    tg_buffer visible = new_buffer();
    if (self->is_terminal && size) {
        append_visible_lines(&visible, data, data + size);
        data = visible.data;
        size = visible.size;
    }
    if (!write_all(self->fd, data, size)) fail_to_write(self->path);
    tg_buffer_free(&visible);
}

/* Whatever the one call leaves, and any error, is dealt with piece by piece. */
void output_flush(output *self) {
    int count = self->gathered_count;
    self->gathered_count = 0;
    ssize_t written =
        count && !self->is_terminal && team_leads() ? writev(self->fd, self->gathered, count) : 0;
    size_t done = written > 0 ? (size_t)written : 0;
    for (const struct iovec *piece = self->gathered; piece < self->gathered + count; piece++) {
        size_t skipped = done < piece->iov_len ? done : piece->iov_len;
        write_piece(self, (const char *)piece->iov_base + skipped, piece->iov_len - skipped);
        done -= skipped;
    }
}

void output_gather(output *self, tg_string piece) {
    if (self->gathered_count == TG_COUNT(self->gathered)) output_flush(self);
    self->gathered[self->gathered_count++] = (struct iovec){(void *)piece.data, piece.size};
}

void output_write(output *self, const char *data, size_t size) {
    output_flush(self);
    write_piece(self, data, size);
}

void output_drain(output *self, tg_buffer *buffer) {
    output_write(self, buffer->data, buffer->size);
    buffer->size = 0;
}

void write_whole_output(const char *path, tg_buffer *text) {
    job_begin_pass(0); /* so that a host wipes its progress line */
    output *out = output_open(path);
    output_drain(out, text);
    output_finish(out);
}

void output_write_in_turn(output *self, tg_buffer *held, const char *data, size_t size) {
    if (!task_has_turn() && held->size + size <= MOST_HELD) {
        tg_buffer_append(held, data, size);
        return;
    }
    task_await_turn();
    output_drain(self, held);
    output_write(self, data, size);
}

void output_end_task(output *self, tg_buffer *held) {
    if (held->size) {
        task_await_turn();
        output_drain(self, held);
    }
    tg_buffer_free(held);
}
