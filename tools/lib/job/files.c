#include "files.h"

#include "gen/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

tg_string read_small_file(const char *path, size_t limit, const char *what) {
    enum { PIECE = 64 << 10 };
    int *fd = new_descriptor();
    if ((*fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        job_fail("cannot open %s: %s", path, strerror(errno));
    tg_buffer text = new_buffer();
    for (ssize_t size; (size = read(*fd, tg_buffer_reserve(&text, PIECE), PIECE));) {
        if (size < 0 && errno != EINTR) job_fail("cannot read %s: %s", path, strerror(errno));
        if (size > 0) text.size += (size_t)size;
        if (text.size > limit)
            job_fail("%s is larger than the limit of %zu MiB for %s", path, limit >> 20, what);
    }
    release(fd);
    text.data[text.size] = '\0';
    return (tg_string){text.data, text.size};
}

uint64_t spool_append(spool *self, const void *data, size_t size) {
    if (!self->fd) {
        char *name = format_text("%s/tracegram-XXXXXX", temporary_folder());
        self->fd = new_descriptor();
        if ((*self->fd = mkostemp(name, O_CLOEXEC)) < 0)
            job_fail("cannot make a temporary file in %s: %s", temporary_folder(), strerror(errno));
        unlink(name);
        release(name);
    }
    if (!write_all(*self->fd, data, size)) fail_to_write("a temporary file in TMPDIR");
    self->size += size;
    return self->size - size;
}

void spool_read(const spool *self, uint64_t offset, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(*self->fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (got <= 0) job_fail("cannot read a temporary file: %s", strerror(got ? errno : EIO));
        done += (size_t)got;
    }
}

void spool_append_block(spool *self, tg_string block) {
    spool_append(self, &block.size, sizeof block.size);
    spool_append(self, block.data, block.size);
}

bool spool_read_block(const spool *self, uint64_t *offset, tg_buffer *block) {
    if (*offset == self->size) return false;
    size_t size;
    spool_read(self, *offset, &size, sizeof size);
    block->size = 0;
    spool_read(self, *offset + sizeof size, tg_buffer_reserve(block, size + 1), size);
    block->size = size;
    *offset += sizeof size + size;
    return true;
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

void fail_to_write(const char *name) {
    if (errno == EPIPE) job_fail_with(NULL);
    job_fail("cannot write %s: %s", name, strerror(errno));
}
