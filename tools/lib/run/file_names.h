/* What a file's name tells: its number, and whether it belongs with another file. */
#ifndef TRACEGRAM_LIB_RUN_FILE_NAMES_H
#define TRACEGRAM_LIB_RUN_FILE_NAMES_H

#include "tools/lib/job/job.h"

/* Places in a path such as "run/rank-07.txt.gz". */
typedef struct name_parts {
    const char *base;    /* "rank-07.txt.gz" */
    const char *digits;  /* "07.txt.gz": the last number but a total; `base` if there is none */
    const char *suffix;  /* ".txt.gz" */
    const char *packing; /* ".gz", or the end */
    bool has_number;
    uint64_t number;
    uint64_t total; /* 8 in "rank-3-of-8.txt", or 0 */
} name_parts;

name_parts cut_name(const char *path);
/* Orders files by the series that they are in. Names of one series differ only in their last
 * number and their packing. */
int compare_series(const name_parts *a, const name_parts *b);

/* Orders paths by their directories. */
int compare_folders(const char *a, const char *b);

/* Appends what a name shares with those of its kind: "rank-#.txt". */
void append_name_shape(tg_buffer *out, const name_parts *name);
/* ".txt", or empty. */
tg_string extension_of(const name_parts *name);

#endif
