/* A run: which files a command reads, and which of them belong together. This is decided here,
 * once, for every command. find_inputs() gives the files, and run_pass() in driver.h reads them.
 *
 * Which files. A file that is named is read. A directory stands for all its files but those that
 * can be read, hold no trace, and are not named like the traces beside them: a destroyed trace must
 * get the error that naming it would give. An archive that is named stands for the directory that
 * it holds.
 *
 * Which belong together. Files that are given together are one *run*, whatever their formats. Under
 * --recursive each directory is a run of its own. Ids span a run.
 *
 * The last number in a file's name is its *rank*. The files of a run whose names differ only in
 * that are a *series*, as one launch of a program writes it. A series may have a directory for each
 * node. But if a rank then has two files, each directory has its own series.
 *
 * The rest of the folder:
 *   finding   paths.c, ranks.c, companions.h, file_names.h, content.h, formats.h; archives:
 * members.h, unpack.h reading   driver.h, input.h, feed.h writing   output.h dividing partitions.h,
 * id_owners.h, and processes.h, which no other folder includes
 */
#ifndef TRACEGRAM_LIB_RUN_RUN_H
#define TRACEGRAM_LIB_RUN_RUN_H

#include "tools/lib/job/job.h"

#include <tracegram/internal/scan.h>

/* What every job is told of its inputs. */
typedef struct input_options {
    const char *const *paths; /* files, directories, or "-" */
    size_t path_count;
    const char *format, *grammar; /* one of them, or neither to recognise the format */
    tg_unknown unknown;
    unsigned threads;
    bool recursive;
    bool follows;  /* at the end of the one file, wait for more */
    bool explains; /* read with parsers that mark each field's bytes */
} input_options;

typedef struct read_settings {
    const tg_format *format;  /* NULL to recognise it */
    const char *fixed_by;     /* the command, if it reads no other format */
    const tg_format **marked; /* see with_marks() */
    tg_unknown unknown;
    unsigned threads;
    bool recursive, follows;
    bool notes_skipped_lines;
    bool allows_unterminated_line;
    bool counts_only_listed; /* for a job that may stop early: the reader's own counts run ahead */
    bool is_quiet;           /* another pass will report and count what this one meets */
} read_settings;

static inline bool reads_format(const read_settings *self, const tg_format *format) {
    return format && (!self->format || format == self->format);
}

typedef enum content {
    NOT_EXAMINED,
    HOLDS_TRACE,
    HOLDS_OTHER,
    HOLDS_ARCHIVE,
    CANNOT_BE_READ
} content;

typedef struct archive_member archive_member;

/* Some whole lines of a file, or records of a document. */
typedef struct file_part {
    uint64_t begin, end; /* the last part's end is 0 */
    uint64_t line;       /* the first; 0 stands for the whole file */
    uint8_t layout;      /* of the document at `begin`, and where that line starts */
    uint64_t line_start;
} file_part;

typedef struct input_path {
    const char *name; /* "-" is standard input */
    uint64_t size;    /* 0 if it is not known */
    bool is_stream;   /* it can be read only once */
    bool is_directory;
    bool was_found;         /* in a directory or an archive */
    archive_member *member; /* if it lies in an archive */

    /* If it is one of the several files of a trace: which, and of which kind. */
    const tg_trace *trace;
    size_t trace_index;
    unsigned file_kind;

    size_t run; /* 0 but for the directories of --recursive, and traces of several files */
    size_t series;
    bool has_rank;
    uint64_t rank;
    /* Neighbours with one number count their time together: a directory's files, or the ranks of a
     * series that are named. table/clock.h has what a file's own lines add to that. */
    size_t clock;

    content content;
    const tg_format *format; /* if it is recognised */
    struct feed *stream;     /* once that has been looked into */

    bool has_radix; /* it was looked for */
    tg_radix radix;

    bool is_divisible; /* into parts */
    file_part part;
    size_t index; /* in the list that a partition was taken from */
} input_path;

/* For messages. */
static inline const char *shown_name(const input_path *path) {
    return strcmp(path->name, "-") ? path->name : "<stdin>";
}

typedef struct path_list {
    input_path *items;
    size_t count, capacity;
    size_t skipped; /* files that were found, and are no traces */
} path_list;

/* Finds the format, or loads the grammar. */
read_settings settings_for(const input_options *options);
/* Examines all but the second and later pipes, whose writers may wait until the first has been
 * read. Protects the files from being overwritten, and begins a pass over them. */
path_list find_inputs(const input_options *options, const read_settings *settings);
/* Sets what each has from the others: its series, rank, clock and radix. */
void relate_files(path_list *files);
/* All files of a directory that are not hidden, with numbers in their names in numeric order. */
path_list list_directory(const char *directory);

uint64_t paths_total_size(const path_list *self);
/* The files from `first` on that are of its run, up to one that is not. Only run 0 can go on
 * later, if files are named on both sides of a directory. */
path_list run_at(const path_list *self, size_t first);

#endif
