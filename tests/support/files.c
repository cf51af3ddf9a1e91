#include "files.h"

#include "tools/lib/job/files.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

memory_file memory_file_with(const void *data, size_t size) {
    memory_file self = {.fd = memfd_create("test", MFD_CLOEXEC)};
    if (self.fd < 0 || !write_all(self.fd, data, size)) abort();
    snprintf(self.path, sizeof self.path, "/proc/self/fd/%d", self.fd);
    return self;
}

tg_buffer memory_file_take(memory_file self) {
    tg_buffer bytes = {0};
    size_t size = (size_t)lseek(self.fd, 0, SEEK_END);
    char *room = tg_buffer_reserve(&bytes, size + 1);
    if (!room || pread(self.fd, room, size, 0) != (ssize_t)size) abort();
    bytes.size = size;
    close(self.fd);
    return bytes;
}

bool same_bytes(const tg_buffer *a, const tg_buffer *b) {
    return a->size == b->size && (!a->size || !memcmp(a->data, b->data, a->size));
}
