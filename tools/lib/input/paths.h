/* What a command's operands stand for. This is decided here, once, for every command.
 *
 * A file that is named is read. A directory stands for all its files but those that can be read,
 * hold no trace, and are not named like the traces beside them: a destroyed trace must get the
 * error that naming it would give.
 */
#ifndef TRACEGRAM_TOOLS_PATHS_H
#define TRACEGRAM_TOOLS_PATHS_H

#include "tools/lib/context/job.h"

/* What every job is told of its inputs. */
typedef struct input_options {
    const char *const *paths; /* files, directories, or "-" */
    size_t path_count;
    const char *format, *grammar; /* one of them, or neither to recognise the format */
    tg_unknown unknown;
    unsigned threads;
    bool recursive;
} input_options;

typedef struct read_settings {
    const tg_format *format; /* NULL to recognise it */
    const char *fixed_by;    /* the command, if it reads no other format */
    tg_unknown unknown;
    unsigned threads;
    bool recursive;
    bool notes_skipped_lines;
    bool allows_unterminated_line;
    bool counts_only_listed; /* for a job that may stop early: the reader's own counts run ahead */
} read_settings;

typedef struct input_path {
    const char *name;        /* "-" is standard input */
    uint64_t size;           /* 0 unless it is a regular file */
    bool is_stream;          /* it can be read only once */
    bool was_found;          /* in a directory */
    size_t run;              /* under --recursive each directory has its own; otherwise 0 */
    const tg_format *format; /* once it is recognised */
} input_path;

typedef struct path_list {
    input_path *items;
    size_t count, capacity;
    size_t skipped; /* files that were found, and are no traces */
} path_list;

/* Finds the format, or loads the grammar. */
read_settings settings_for(const input_options *options);
/* Protects the files from being overwritten, and begins a pass over them. */
path_list find_inputs(const input_options *options, const read_settings *settings);
/* All files of a directory that are not hidden, with numbers in their names in numeric order. */
path_list list_directory(const char *directory);
/* Looks at the start of a file, once. NULL for a stream, and for a file of no built-in format. */
const tg_format *recognise_path(input_path *path);

uint64_t paths_total_size(const path_list *self);

#endif
