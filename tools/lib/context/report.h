/* Everything that the command says to its user, and the exit code that follows from it. Any thread
 * may report; within run_jobs(), reports appear in the order of the jobs. */
#ifndef TRACEGRAM_TOOLS_REPORT_H
#define TRACEGRAM_TOOLS_REPORT_H

#include <tracegram/internal/base.h>

enum { EXIT_FINE, EXIT_BAD_INPUT, EXIT_TROUBLE };

typedef struct report_settings {
    uint64_t max_errors; /* and as many warnings; 0 means all */
    bool lists_all_notes;
    bool strict;  /* warnings give exit code 1 too */
    bool as_json; /* JSON Lines on standard output, not text on standard error */
} report_settings;

extern report_settings reporting;

/* Counts the diagnostic, and prints it unless there were too many of its severity. */
void report(const tg_diagnostic *diagnostic);
/* `file` may be NULL, and `line` 0. */
TG_PRINTF(4, 5)
void report_at(tg_severity severity, const char *file, uint64_t line, const char *format, ...);
/* Counts diagnostics that nobody worded. */
void report_unlisted(uint64_t errors, uint64_t warnings);
void report_records(uint64_t count);
/* Whether an input could not be read, or there were errors and no good record. */
bool has_failed(void);
/* Whether report() would still print one; if not, a caller may save wording it. */
bool report_has_room(tg_severity severity);
/* Makes the exit code 2, as when a file could not be read, but lets the command go on. */
void report_trouble(void);
/* Says how many diagnostics were left out, once. Call it before a closing summary. */
void report_left_out(void);

uint64_t reported(tg_severity severity);
int report_exit_code(void);

/* Prints a line of the command's own on standard error, with control bytes escaped. */
TG_PRINTF(1, 2) void say(const char *format, ...);

/* Prints an error, removes unfinished outputs and exits with 2: for wrong usage and failed I/O. */
_Noreturn TG_PRINTF(1, 2) void fail(const char *format, ...);
/* The same for a diagnostic with a caret, such as a wrong query's. */
_Noreturn void fail_with(const tg_diagnostic *diagnostic);
/* The same without a word. */
_Noreturn void fail_quietly(void);

/* "s" unless `count` is 1. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
