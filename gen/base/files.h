/* Files and other programs. Any failure ends in refuse(). */
#ifndef TRACEGRAM_GEN_FILES_H
#define TRACEGRAM_GEN_FILES_H

#include "generation.h"

/* The text is terminated, and lives in the arena. */
tg_string read_whole_file(generation *run, const char *path, size_t limit, place wanted_at);
/* Replaces the file in one step, unless it already holds `text`: a build then has less to do. */
void write_whole_file(generation *run, const char *path, tg_string text);

/* Makes the folders that lead to the last slash of `path`. Returns false, with errno set, if not.
 */
bool make_folders(generation *run, const char *path);

/* TMPDIR, or else /tmp. */
const char *temporary_folder(void);

typedef struct program_result {
    bool failed;
    tg_string output, errors;
} program_result;

/* Runs a program from PATH, with no shell. `purpose` completes "... is needed to". */
program_result run_program(generation *run, const char *const *argv, tg_string input,
                           const char *purpose);

#endif
