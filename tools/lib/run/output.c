#include "output.h"

#include "file_names.h"
#include "processes.h"
#include "runtime/base/text.h"
#include "tools/lib/job/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/sendfile.h>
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
    self->fd = open(self->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (self->fd < 0) fail_to_write(self->path);
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* As the end of /dev/stdout does. Such a link stands for an open file, and not for a name. */
static bool names_descriptor(const char *path) {
    struct stat link, proc;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && lstat("/proc/self", &proc) == 0 &&
           link.st_dev == proc.st_dev;
}

/* Unlike realpath(), it finds a target that does not exist yet. */
static const char *follow_links(const char *path) {
    enum { MOST_LINKS = 40 };
    char target[PATH_MAX];
    for (int i = 0; i < MOST_LINKS && !names_descriptor(path); i++) {
        ssize_t size = readlink(path, target, sizeof target - 1);
        if (size < 0) break;
        target[size] = '\0';
        path = *target == '/' ? copy_text(target, (size_t)size) : name_beside(path, target);
    }
    return path;
}

/* One of this process is shared, so that what the shell writes next comes after the output. */
static int open_descriptor(const char *path) {
    int number = (int)strtol(cut_name(path).base, NULL, 10);
    struct stat own;
    if (fstat(number, &own) == 0 && is_same_file(path, &own))
        return fcntl(number, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void open_replacement(output *self, const struct stat *old) {
    if (access(self->path, W_OK) != 0) fail_to_write(self->path);
    open_temporary(self, 0600);
    struct stat made;
    self->is_copied = fstat(self->fd, &made) == 0 &&
                      (made.st_uid != old->st_uid || made.st_gid != old->st_gid) &&
                      fchown(self->fd, old->st_uid, old->st_gid) != 0;
    if (!self->is_copied)
        fchmod(self->fd, old->st_mode & 0777); /* some file systems have no modes */
}

/* A link stays, and its target is written. */
static void open_path(output *self, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists)
        refuse_input(path, &status);
    else if (errno != ENOENT)
        fail_to_write(path);
    const char *target = follow_links(path);
    if (names_descriptor(target)) {
        self->fd = open_descriptor(target);
        self->is_relayed = job_get_host()->processes;
    } else if (!exists) {
        self->path = target;
        open_temporary(self, 0666);
    } else if (S_ISREG(status.st_mode)) {
        self->path = target;
        open_replacement(self, &status);
    } else {
        self->fd = open(path, O_WRONLY | O_CLOEXEC);
    }
    if (self->fd < 0) fail_to_write(path);
}

output *output_open(const char *path) {
    output *self = allocate_resource(sizeof *self, drop_output);
    *self =
        (output){-1, .owns_fd = is_first_process() && path && strcmp(path, "-") != 0, .path = path};
    if (!is_first_process()) return self;
    if (self->owns_fd) {
        open_path(self, path);
    } else {
        self->fd = job_get_host()->output_fd;
        self->path = "the output";
        self->is_relayed = job_get_host()->processes;
    }
    struct stat status;
    if (!self->temporary && fstat(self->fd, &status) == 0) {
        refuse_input(self->path, &status);
        self->is_relayed &= !S_ISREG(status.st_mode);
    }
    /* A launcher may give a terminal of its own, wherever its output goes: not a controlling one.
     */
    self->is_terminal = self->is_relayed ? tcgetpgrp(self->fd) > 0 : isatty(self->fd);
    return self;
}

/* The room is taken first, so that a full disk leaves the old content. */
static void copy_into_place(const output *self) {
    int *target = new_descriptor();
    off_t size = lseek(self->fd, 0, SEEK_END);
    if ((*target = open(self->path, O_WRONLY | O_CLOEXEC)) < 0) fail_to_write(self->path);
    if (fallocate(*target, FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        fail_to_write(self->path);
    for (off_t done = 0; done < size;) {
        if (sendfile(*target, self->fd, &done, (size_t)(size - done)) <= 0)
            fail_to_write(self->path);
    }
    if (ftruncate(*target, size) != 0 || fsync(*target) != 0) fail_to_write(self->path);
    release(target);
}

bool output_is_stream(const output *self) {
    return is_first_process() && !self->temporary;
}

void output_finish(output *self) {
    if (self->directory) {
        finish_directory(self);
        return;
    }
    if (self->escaped) {
        job_report_at(
            TG_WARNING, NULL, 0,
            "wrote %" PRIu64
            " control byte%s as \\xNN, since the launcher's output may be a terminal; give -o FILE for the exact bytes",
            self->escaped, plural(self->escaped));
    }
    if (self->is_copied && !job_has_failed()) {
        copy_into_place(self);
    } else if (self->owns_fd && !job_has_failed()) {
        self->owns_fd = false;
        if (close(self->fd) != 0) fail_to_write(self->path);
        if (self->temporary && rename(self->temporary, self->path) != 0) fail_to_write(self->path);
    }
    release(self);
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

/* The output may as well end in a file, so only what can begin a terminal's command is changed: C0
 * and C1 controls. JSON has none. Returns how many bytes that was. */
static uint64_t append_without_controls(tg_buffer *out, const char *at, const char *end) {
    uint64_t count = 0;
    const char *done = at;
    for (size_t size; at < end; at += size) {
        unsigned char byte = (unsigned char)*at;
        size = 1;
        if ((byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\t') continue;
        if (byte == '\r' && at + 1 < end && at[1] == '\n') continue;
        if (byte > 0x7f && tg_utf8_size(at, end)) size = tg_utf8_size(at, end);
        if (byte >= 0xa0 && !(byte == 0xc2 && size == 2 && (unsigned char)at[1] < 0xa0)) continue;
        tg_buffer_append(out, done, (size_t)(at - done));
        tg_append_visible(out, at, size);
        done = at + size;
        count += size;
    }
    tg_buffer_append(out, done, (size_t)(end - done));
    return count;
}

void output_write(output *self, const char *data, size_t size) {
    if (!size) return;
    if (self->fd < 0) {
        spool_append(&self->part, data, size);
        return;
    }
    tg_buffer visible = new_buffer();
    if (self->is_terminal) {
        append_visible_lines(&visible, data, data + size);
    } else if (self->is_relayed) {
        self->escaped += append_without_controls(&visible, data, data + size);
    }
    if (visible.size) {
        data = visible.data;
        size = visible.size;
    }
    if (!write_all(self->fd, data, size)) fail_to_write(self->path);
    tg_buffer_free(&visible);
}

void output_drain(output *self, tg_buffer *buffer) {
    output_write(self, buffer->data, buffer->size);
    buffer->size = 0;
}

void output_write_once(output *self, tg_buffer *buffer) {
    if (is_first_process()) output_write(self, buffer->data, buffer->size);
}

void write_whole_output(const char *path, tg_buffer *text) {
    job_begin_pass(0); /* so that a host wipes its progress line */
    output *out = output_open(path);
    output_write_once(out, text);
    output_finish(out);
}

void output_write_ordered(output *self, tg_buffer *held, const char *data, size_t size) {
    if (!task_is_oldest() && held->size + size <= MOST_HELD) {
        tg_buffer_append(held, data, size);
        return;
    }
    task_await_earlier();
    output_drain(self, held);
    output_write(self, data, size);
}

void output_end_task(output *self, tg_buffer *held) {
    if (held->size) {
        task_await_earlier();
        output_drain(self, held);
    }
    tg_buffer_free(held);
}
