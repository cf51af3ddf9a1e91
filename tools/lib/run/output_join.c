/* The parts that the processes have written, as one output. */
#include "output.h"
#include "processes.h"

#include <unistd.h>

enum { RELAYED_AT_ONCE = 4 << 20 };

void output_retract(output *self) {
    release(self->part.fd);
    self->part = (spool){0};
}

/* A descriptor, a pipe or a device can only be written by the first process. */
static void relay_parts(output *self, const uint64_t *sizes) {
    char *piece = allocate_raw(RELAYED_AT_ONCE);
    for (uint64_t done = 0, size; done < self->part.size; done += size) {
        size = self->part.size - done < RELAYED_AT_ONCE ? self->part.size - done : RELAYED_AT_ONCE;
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
}

static void place_parts(output *self, const uint64_t *sizes, tg_string target) {
    const char *temporary = unpack_text(&target), *name = unpack_text(&target);
    uint64_t offset = 0;
    for (size_t rank = 0; rank < process_rank(); rank++) offset += sizes[rank];
    const char *failure = self->part.size && !job_has_failed()
                              ? job_get_host()->processes->copy_into(
                                    *self->part.fd, self->part.size, temporary, offset)
                              : NULL;
    if (failure) job_fail("cannot write %s: %s", name, failure);
    offset = processes_sum(sizes[process_rank()]); /* and so all are done */
    if (is_first_process() && lseek(self->fd, (off_t)offset, SEEK_SET) < 0) fail_to_write(name);
}

void output_join(output *self) {
    if (process_count() == 1) return;
    if (self->directory) {
        join_directory(self);
        return;
    }
    tg_buffer sizes = new_buffer(), target = new_buffer();
    pack_word(&sizes, self->temporary ? (uint64_t)lseek(self->fd, 0, SEEK_CUR) : self->part.size);
    processes_gather(&sizes);
    if (self->temporary) {
        pack_text(&target, self->temporary);
        pack_text(&target, self->path);
    }
    processes_broadcast(&target);
    if (target.size)
        place_parts(self, (const void *)sizes.data, bytes_in(&target));
    else
        relay_parts(self, (const void *)sizes.data);
    output_retract(self);
    tg_buffer_free(&sizes);
    tg_buffer_free(&target);
}
