/* Checks that a grammar cannot express, written on one format's typed structs. They apply to
 * the grammars that extend it too. */
#ifndef TRACEGRAM_TOOLS_CHECK_CHECKER_H
#define TRACEGRAM_TOOLS_CHECK_CHECKER_H

#include "tools/lib/input/input.h"

/* It reports through job_report(), with its rule's name, and not what the grammar's rules report.
 */
typedef struct checker {
    const tg_format *format;
    const char *const *fields; /* that it reads, then NULL */
    const tg_rule *rules;
    size_t rule_count;
    /* Returns the state for one run. `allowed` says which of `rules` are off, and lasts as long. */
    void *(*begin_run)(const bool *allowed);
    void (*begin_file)(void *state, const input *file);
    void (*check)(void *state, const tg_record *records, size_t count);
    /* A `damaged` file had errors already, which may be why others seem to follow. */
    void (*end_file)(void *state, bool damaged);
    /* Frees the state. */
    void (*end_run)(void *state);
    /* The next batch has a record that only an extension knows, which may supply what seems to be
     * missing. The file will count as damaged; this is for what is reported sooner, or NULL. */
    void (*doubt)(void *state);
} checker;

#endif
