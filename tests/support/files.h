/* Files in memory, for tests that run whole jobs. */
#ifndef TRACEGRAM_TESTS_FILES_H
#define TRACEGRAM_TESTS_FILES_H

#include <tracegram/tracegram.h>

typedef struct memory_file {
    int fd;
    char path[32];
} memory_file;

memory_file memory_file_with(const void *data, size_t size);
/* Returns all that it holds, and closes it. */
tg_buffer memory_file_take(memory_file self);
bool same_bytes(const tg_buffer *a, const tg_buffer *b);

#endif
