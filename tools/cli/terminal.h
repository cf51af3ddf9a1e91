/* The command as a job's host: what it prints, and how the process ends. */
#ifndef TRACEGRAM_CLI_TERMINAL_H
#define TRACEGRAM_CLI_TERMINAL_H

#include "runtime/base/text.h"
#include "tools/lib/job/host.h"

/* Diagnostics go to standard error. */
const job_host *terminal_host(uint64_t max_diagnostics, bool may_show_progress);
/* An `on_diagnostic` that writes JSON Lines to standard output. */
void print_diagnostic_as_json(void *context, const tg_diagnostic *diagnostic);

/* These two end the process with exit code 2: the first if the text cannot be written. */
void print_and_free(tg_buffer *text, int fd);
_Noreturn TG_PRINTF(1, 2) void refuse_usage(const char *format, ...);

/* What a front end for several processes does otherwise. */
typedef struct terminal_group {
    process_group processes;
    bool (*on_progress)(void *context, uint64_t done, uint64_t total);
    /* Keeps the text, since only one process may print its own. */
    void (*on_failure)(tg_buffer *text);
    /* Ends the process, from any thread. */
    void (*finish)(int status);
} terminal_group;

/* From then on only the group's first process prints. */
void terminal_join(const terminal_group *group);
bool terminal_has_group(void);

/* Makes signals that end the process remove the unfinished outputs first. */
void handle_signals(void);
void follow_until_signal(void);

#endif
