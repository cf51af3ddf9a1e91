/* Files and other programs. Any failure ends in refuse(). */
#ifndef TRACEGRAM_GEN_FILES_H
#define TRACEGRAM_GEN_FILES_H

#include "generation.h"

/* The text is terminated, and lives in the arena. */
tg_string read_whole_file(generation *run, const char *path, size_t limit, place wanted_at);
/* Replaces the file in one step, unless it already holds `text`: a build then has less to do. */
void write_whole_file(generation *run, const char *path, tg_string text);

/* Runs a program from PATH, with no shell, and returns its standard output.
 * `purpose` completes "... is needed to". */
tg_string run_program(generation *run, const char *const *argv, tg_string input,
                      const char *purpose);

#endif
