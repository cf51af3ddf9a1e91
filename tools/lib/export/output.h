/* Where results go. A file is written under a temporary name and renamed when it is complete, so a
 * failure or an interrupt leaves an earlier one whole. Any I/O error ends the program. */
#ifndef TRACEGRAM_TOOLS_OUTPUT_H
#define TRACEGRAM_TOOLS_OUTPUT_H

#include "tools/lib/input/paths.h"

typedef struct output {
    int fd;
    char *path;
    char *temporary; /* NULL for standard output, a device or a pipe */
    bool is_terminal;
    struct output *next_unfinished;
} output;

/* NULL or "-" is standard output. Refuses to replace one of `inputs`, which may be NULL. */
output *output_open(const char *path, const path_list *inputs);
/* Refuses to let an output replace this file too, such as a grammar or a query. */
void protect_file(const char *path);
/* Not buffered: hand it large pieces, of whole lines. A trace's bytes must not steer a terminal, so
 * one gets `\xNN` for each control byte but those of a line's end. */
void output_write(output *self, const char *data, size_t size);
/* Writes the buffer and empties it. One that has failed ends the program. */
void output_drain(output *self, tg_buffer *buffer);
/* These three free the output. The last commits it unless has_failed(). */
void output_commit(output *self);
void output_discard(output *self);
void output_finish(output *self);

/* Whether the two would end up as one file. */
bool outputs_collide(const output *a, const output *b);

/* Within run_jobs(): writes `data` after all that earlier jobs write. Until this job has the turn
 * it is kept in `held`, up to a few MiB. End each job with output_end_job(). */
void output_write_in_turn(output *self, tg_buffer *held, const char *data, size_t size);
void output_end_job(output *self, tg_buffer *held);

/* A file under TMPDIR that has no name, for data that is read back later. Returns its descriptor.
 */
int open_spool_file(void);

/* Returns false, with errno set, if it fails. */
bool write_all(int fd, const char *data, size_t size);
/* Ends the program over errno. A closed pipe needs no message. */
_Noreturn void fail_to_write(const char *name);

/* Makes signals that end the program remove the unfinished outputs first. */
void handle_signals(void);
void remove_unfinished_outputs(void);

#endif
