/* Files that a job needs beside its traces and its output. Any failure escapes. */
#ifndef TRACEGRAM_LIB_JOB_FILES_H
#define TRACEGRAM_LIB_JOB_FILES_H

#include "job.h"

/* The text is terminated. `what` names it for the message that it is larger than `limit`. */
tg_string read_small_file(const char *path, size_t limit, const char *what);

/* A file under TMPDIR that has no name, for data that is read back later. */
typedef struct spool {
    int *fd; /* NULL until there is data; release it to give the room back early */
    uint64_t size;
} spool;

/* Returns where the data begins. One thread appends; any may read afterwards. */
uint64_t spool_append(spool *self, const void *data, size_t size);
void spool_read(const spool *self, uint64_t offset, void *data, size_t size);
/* The same for blocks that remember their sizes. The second replaces the bytes of `block` with the
 * one at `*offset`, and moves past it. It returns false at the end. */
void spool_append_block(spool *self, tg_string block);
bool spool_read_block(const spool *self, uint64_t *offset, tg_buffer *block);

/* Returns false, with errno set, if it fails. */
bool write_all(int fd, const char *data, size_t size);
/* Escapes over errno. A closed pipe needs no message. */
_Noreturn void fail_to_write(const char *name);

#endif
