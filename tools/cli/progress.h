/* A progress line with rate and time left. It shows only on a terminal, after a second of work. */
#ifndef TRACEGRAM_CLI_PROGRESS_H
#define TRACEGRAM_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* A host's `on_progress`. */
bool progress_show(void *context, uint64_t done, uint64_t total);
/* Wipes the line, so that something else can be printed. */
void progress_clear(void);

#endif
