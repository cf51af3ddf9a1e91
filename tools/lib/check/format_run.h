/* The checks of the files that have one format and belong together: the grammar's rules, and then
 * the format's checker if it has one. */
#ifndef TRACEGRAM_TOOLS_CHECK_FORMAT_RUN_H
#define TRACEGRAM_TOOLS_CHECK_FORMAT_RUN_H

#include "checker.h"

typedef struct format_run format_run;

/* What is checked, in the user's terms. */
typedef struct check_choice {
    const char *const *allowed; /* the names of the rules that are off */
    size_t allowed_count;
    uint64_t eager_limit;
} check_choice;

bool is_allowed(const check_choice *self, const char *rule);

/* Whether files of the format may be checked side by side. */
bool checks_files_apart(const tg_format *format, const checker *extra);

/* `extra` may be NULL. `choice` must last. */
format_run *format_run_new(const tg_format *format, const checker *extra,
                           const check_choice *choice);
/* Reads the input to its end. */
void format_run_check(format_run *self, input *in);
/* Reports what only the whole run shows, and frees it. */
void format_run_end(format_run *self);

#endif
