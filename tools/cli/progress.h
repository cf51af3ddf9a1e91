/* A progress line with rate and time left. It shows only on a terminal, after a second of work.
 * Any thread may call these. */
#ifndef TRACEGRAM_TOOLS_PROGRESS_H
#define TRACEGRAM_TOOLS_PROGRESS_H

#include <stdint.h>

/* `total` is in bytes of input as stored; 0 if unknown. */
void progress_begin(uint64_t total);
void progress_advance(uint64_t bytes);
/* Wipes the line, so that something else can be printed. */
void progress_clear(void);
/* For when results go to the same terminal. */
void progress_disable(void);

#endif
