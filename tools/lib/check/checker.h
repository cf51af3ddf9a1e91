/* Checks that a grammar cannot express, written on one format's typed structs. They apply to
 * the grammars that extend it too. */
#ifndef TRACEGRAM_LIB_CHECK_CHECKER_H
#define TRACEGRAM_LIB_CHECK_CHECKER_H

#include "tools/lib/run/input.h"

typedef struct check_settings {
    const bool *allowed;    /* which of the checker's rules are off */
    uint64_t eager_limit;   /* a send of more bytes waits for its receive */
    const path_list *files; /* all of the job, for a checker that reads some again */
    const read_settings *reading;
    tg_validator *rules; /* the grammar's, for a file whose checker feeds them; otherwise NULL */
} check_settings;

/* It reports through job_report(), with its rule's name, and not what the grammar's rules report.
 */
typedef struct checker {
    const tg_format *format;
    const char *const *fields; /* that it reads, then NULL */
    const tg_rule *rules;
    size_t rule_count;
    bool keeps_whole_file; /* so files go one by one; otherwise they may be checked side by side */

    /* Returns the state for one file. `run` is what begin_run() gave. */
    void *(*begin_file)(const check_settings *settings, void *run, const input *file);
    void (*check)(void *file, const tg_record *records, size_t count);
    /* Frees that state. A `damaged` file had errors already, which may be why others seem to
     * follow. */
    void (*end_file)(void *file, bool damaged);
    /* The next record is one that only an extension knows, and may supply what seems to be
     * missing. The file will count as damaged; this is for what is reported sooner, or NULL. */
    void (*doubt)(void *file);

    /* NULL, or check() in two steps. The first sums up a batch, on any thread. The second takes
     * such digests in order, while their records' text is still there.
     *
     * In a file of `format` itself, such a checker also feeds the grammar's rules. It may leave out
     * the records that it knows to keep them all, so it must know of every rule. The findings for
     * a record come before those for the next, the rules' first. */
    void (*digest)(void *file, const tg_record *records, size_t count, tg_buffer *out);
    void (*absorb)(void *file, tg_string digests);

    /* NULL unless it compares the files of a run. The second frees what the first returns. */
    void *(*begin_run)(const check_settings *settings);
    void (*end_run)(void *run);
    /* With those: takes all that it knows of files out of a run, and adds that to another. */
    void (*empty_run)(void *run, tg_buffer *out);
    void (*fill_run)(void *run, tg_string in);
} checker;

/* The records after another dialect would break rules only because its lines are missing. */
static inline uint64_t last_checked_line(const input *file) {
    uint64_t line = tg_reader_counts(file->reader).other_dialect_line;
    return line ? line : UINT64_MAX;
}

#endif
