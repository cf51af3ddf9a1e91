/* The parts that the processes have written, as one output. */
#include "output.h"
#include "processes.h"
#include "tools/lib/job/arrays.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { RELAYED_AT_ONCE = 4 << 20, COPIED_AT_ONCE = 256 << 10 };

void output_retract(output *self) {
    release(self->part.fd);
    self->part = (spool){0};
}

/* The caller frees them. */
static tg_buffer words_of_all(uint64_t own) {
    tg_buffer words = new_buffer();
    pack_word(&words, own);
    processes_gather(&words);
    return words;
}

/* A descriptor, a pipe or a device can only be written by the first process. */
static void relay_parts(output *self) {
    tg_buffer all = words_of_all(self->part.size);
    const uint64_t *sizes = (const void *)all.data;
    char *piece = allocate_raw(RELAYED_AT_ONCE);
    for (uint64_t done = 0, size; done < self->part.size; done += size) {
        size = MIN(self->part.size - done, RELAYED_AT_ONCE);
        spool_read(&self->part, done, piece, size);
        process_send(0, (tg_string){piece, size});
    }
    release(piece);
    /* Escaping needs whole lines, and a piece may end within one. */
    tg_buffer text = new_buffer();
    for (size_t rank = 1; is_first_process() && rank < process_count(); rank++) {
        for (uint64_t left = sizes[rank]; left;) {
            tg_buffer relayed = process_receive(rank);
            left -= relayed.size;
            const char *newline = memrchr(relayed.data, '\n', relayed.size);
            size_t whole = newline && left ? (size_t)(newline + 1 - relayed.data) : relayed.size;
            tg_buffer_append(&text, relayed.data, whole);
            if (newline || !left || !self->is_relayed) output_drain(self, &text);
            tg_buffer_append(&text, relayed.data + whole, relayed.size - whole);
            tg_buffer_free(&relayed);
        }
    }
    tg_buffer_free(&text);
    tg_buffer_free(&all);
}

/* ---- A file, which all write at once ---- */

static uint64_t position_in(const output *self) {
    return (uint64_t)lseek(self->fd, 0, SEEK_CUR);
}

static bool is_file(const output *self) {
    return processes_sum(self->temporary != NULL);
}

static void open_as_first_has(output *self) {
    tg_buffer names = new_buffer();
    if (is_first_process()) {
        pack_text(&names, self->temporary);
        pack_text(&names, self->path);
    }
    processes_broadcast(&names);
    if (!is_first_process()) {
        tg_string in = bytes_in(&names);
        const char *temporary = unpack_text(&in);
        self->path = format_text("%s", unpack_text(&in));
        self->owns_fd = true;
        if ((self->fd = open(temporary, O_WRONLY | O_CLOEXEC)) < 0)
            job_fail("cannot write %s: %s", self->path,
                     errno == ENOENT ? "not every process sees its directory" : strerror(errno));
    }
    tg_buffer_free(&names);
}

/* Moves each process to where its `size` bytes belong. */
static void begin_parts(output *self, uint64_t size) {
    open_as_first_has(self);
    tg_buffer sizes = words_of_all(position_in(self) + size);
    tg_string in = bytes_in(&sizes);
    self->is_placed = true;
    self->parts_end = 0;
    for (size_t rank = 0; in.size; rank++) {
        self->parts_end += unpack_word(&in);
        if (rank == process_rank()) self->part_end = self->parts_end;
    }
    tg_buffer_free(&sizes);
    struct flock own = {F_WRLCK, SEEK_SET, (off_t)(self->part_end - size), .l_len = (off_t)size};
    if (lseek(self->fd, own.l_start, SEEK_SET) < 0) fail_to_write(self->path);
    /* Without a lock, NFS may write whole pages, and so over a neighbour's bytes. A file system
     * that has no locks does not need this one. */
    if (size) fcntl(self->fd, F_SETLK, &own);
}

static void copy_part(output *self) {
    char *piece = allocate_raw(COPIED_AT_ONCE);
    for (uint64_t done = 0, size; done < self->part.size; done += size) {
        size = MIN(self->part.size - done, COPIED_AT_ONCE);
        spool_read(&self->part, done, piece, size);
        output_write(self, piece, size);
        job_advance(0);
    }
    release(piece);
}

/* The first process goes on only once all parts are whole. */
static void end_parts(output *self) {
    if (!job_has_failed() && position_in(self) != self->part_end)
        job_fail("cannot write %s: a part is not of the size that was measured", self->path);
    if (is_first_process()) {
        fcntl(self->fd, F_SETLK, &(struct flock){.l_type = F_UNLCK});
        if (lseek(self->fd, (off_t)self->parts_end, SEEK_SET) < 0) fail_to_write(self->path);
    } else {
        int fd = self->fd;
        self->fd = -1;
        self->owns_fd = false;
        if (close(fd) != 0) fail_to_write(self->path);
    }
    self->is_placed = false;
    processes_sum(0);
}

void output_place(output *self, uint64_t (*measure)(void *context), void *context) {
    if (process_count() > 1 && is_file(self)) begin_parts(self, measure(context));
}

void output_join(output *self) {
    if (process_count() == 1) return;
    if (self->directory) {
        join_directory(self);
    } else if (is_file(self)) {
        if (!self->is_placed) begin_parts(self, self->part.size);
        if (!job_has_failed()) copy_part(self);
        end_parts(self);
    } else {
        relay_parts(self);
    }
    output_retract(self);
}
