#include "embedded.h"

#include <string.h>

const embedded_file *find_embedded(const char *path) {
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!strcmp(file->path, path)) return file;
    }
    return NULL;
}
