/* The files that a command's operands name. */
#ifndef TRACEGRAM_TOOLS_PATHS_H
#define TRACEGRAM_TOOLS_PATHS_H

#include "alloc.h"

typedef struct input_path {
    char *name;     /* "-" is standard input */
    uint64_t size;  /* 0 unless it is a regular file */
    bool was_found; /* in a directory, so it may well be no trace */
} input_path;

typedef ARRAY(input_path) path_list;

/* Adds a file, or a directory's regular files that are not hidden, with numbers in their names in
 * numeric order. */
void paths_add(path_list *self, const char *operand);
uint64_t paths_total_size(const path_list *self);
void paths_free(path_list *self);

/* Where the last number in a file's own name begins; if there is none, where that name does. */
const char *last_number_in_name(const char *path);

#endif
