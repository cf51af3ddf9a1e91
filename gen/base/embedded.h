/* The built-in grammars and the runtime's sources, which the build compiles in. */
#ifndef TRACEGRAM_GEN_EMBEDDED_H
#define TRACEGRAM_GEN_EMBEDDED_H

#include <stddef.h>

typedef struct embedded_file {
    const char *path; /* from the root of the source tree; NULL ends the list */
    const char *text; /* terminated */
    size_t size;
} embedded_file;

extern const embedded_file embedded_files[];

/* NULL if there is none. */
const embedded_file *find_embedded(const char *path);

#endif
