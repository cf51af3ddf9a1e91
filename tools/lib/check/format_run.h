/* The checks of the files that have one format and belong together: the grammar's rules, and then
 * the format's checker if it has one. */
#ifndef TRACEGRAM_LIB_CHECK_FORMAT_RUN_H
#define TRACEGRAM_LIB_CHECK_FORMAT_RUN_H

#include "checker.h"
#include "tools/lib/run/id_owners.h"

typedef struct format_run format_run;

/* What is checked, in the user's terms. */
typedef struct check_choice {
    const char *const *allowed; /* the names of the rules that are off */
    size_t allowed_count;
    uint64_t eager_limit; /* this and the rest as in check_settings */
    const path_list *files;
    const read_settings *reading;
} check_choice;

bool is_allowed(const check_choice *self, const char *rule);

/* Whether files of the format may be checked side by side. */
bool checks_files_apart(const tg_format *format, const checker *extra, const id_owners *owners);
/* Whether a run of them finds or says anything that its files would not alone. */
bool checks_whole_runs(const tg_format *format, const checker *extra);
/* Whether the parts of one may be checked apart. */
bool checks_lines_apart(const tg_format *format, const checker *extra);

/* `extra` and `owners` may be NULL. `choice` must last. */
format_run *format_run_new(const tg_format *format, const checker *extra,
                           const check_choice *choice, id_owners *owners);
/* Forgets the files that it has checked. */
void format_run_restart(format_run *self);
/* Reads the input to its end. `path` is its place among the partitions of the pass. */
void format_run_check(format_run *self, input *in, const input_path *path);
/* Merges the ids of the files that were checked side by side, up to `last`. Call it with NULL when
 * the pass is over. */
void format_run_merge(format_run *self, const input_path *last);
/* Reports what only the whole run shows, and frees it. */
void format_run_end(format_run *self);

#endif
