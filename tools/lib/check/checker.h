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
    /* The next batch has a record that only an extension knows, which may supply what seems to be
     * missing. The file will count as damaged; this is for what is reported sooner, or NULL. */
    void (*doubt)(void *file);

    /* NULL unless it compares the files of a run. The second frees what the first returns. */
    void *(*begin_run)(const check_settings *settings);
    void (*end_run)(void *run);
    /* With those: takes all that it knows of files out of a run, and adds that to another. */
    void (*empty_run)(void *run, tg_buffer *out);
    void (*fill_run)(void *run, tg_string in);
} checker;

#endif
