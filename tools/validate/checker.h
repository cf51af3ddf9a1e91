/* Checks that a grammar cannot express, written on one format's typed structs. */
#ifndef TRACEGRAM_TOOLS_VALIDATE_CHECKER_H
#define TRACEGRAM_TOOLS_VALIDATE_CHECKER_H

#include <tracegram/reflect.h>

/* It reports through report(), with its rule's name, and not what the grammar's rules report. */
typedef struct checker {
    const tg_format *format;
    const tg_rule *rules;
    size_t rule_count;
    /* Returns the state for one file. `allowed` says which of `rules` are off. Both arguments last
     * until end_file(). */
    void *(*begin_file)(const char *name, const bool *allowed);
    void (*check)(void *state, const tg_record *records, size_t count);
    /* Frees the state. A `damaged` file had errors already, which may be why others seem to follow.
     */
    void (*end_file)(void *state, bool damaged);
    /* Called after the last file; may be NULL. */
    void (*end_run)(void);
} checker;

/* NULL ends the list. */
extern const checker *const checkers[];

#endif
