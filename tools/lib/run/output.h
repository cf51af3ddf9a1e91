/* Where results go. A file is written under a temporary name and renamed when it is complete, so a
 * job that ends before then leaves an earlier one whole. Any I/O error fails the job. */
#ifndef TRACEGRAM_LIB_RUN_OUTPUT_H
#define TRACEGRAM_LIB_RUN_OUTPUT_H

#include "tools/lib/job/files.h"

typedef struct output {
    int fd;
    bool owns_fd, is_terminal;
    bool is_relayed;  /* by a launcher, which may pass it on to a terminal */
    bool is_copied;   /* into its file at the end, since a new one would have another owner */
    uint64_t escaped; /* bytes, if it is relayed */
    const char *path;
    const char *temporary;              /* NULL for a descriptor, a device or a pipe */
    spool part;                         /* of a later process: what waits for output_join() */
    bool is_placed;                     /* each process is writing its part of the file */
    uint64_t part_end, parts_end;       /* of this one's, and of the last */
    struct output_directory *directory; /* if it is one; nothing else is set then */
} output;

/* NULL or "-" is the host's descriptor. Refuses to replace a file that the job protects. */
output *output_open(const char *path);
/* Not buffered: hand it large pieces, of whole lines. A trace's bytes must not steer a terminal, so
 * one gets `\xNN` for each control byte but those of a line's end. So does what is relayed, but for
 * tabs. */
void output_write(output *self, const char *data, size_t size);
/* Writes the buffer and empties it. */
void output_drain(output *self, tg_buffer *buffer);
/* The same for what comes before all partitions, such as a header. */
void output_write_once(output *self, tg_buffer *buffer);
/* Whether it has no `temporary` file to be opened by name. */
bool output_is_stream(const output *self);
/* Puts the file in its place, unless job_has_failed(), and frees the output. */
void output_finish(output *self);
/* All of that for one text. */
void write_whole_output(const char *path, tg_buffer *text);

/* Only the first process has the file. What the others write is kept in TMPDIR, until all
 * call this to append it in their order. */
void output_join(output *self);
/* Spares that copy, where the output is a file. All processes call it before they write, and
 * `measure` then tells how many bytes this one will write before output_join(). */
void output_place(output *self, uint64_t (*measure)(void *context), void *context);
/* Drops what is kept. */
void output_retract(output *self);

/* ---- Directories ---- */

/* Whether the path names a directory. `if_new` is the answer if it names nothing. */
bool means_directory(const char *path, bool if_new);
/* Makes it, unless it is there. Its files are put in place when it is finished. */
output *output_open_directory(const char *path, const char *extension);
/* The file of that name, which begins with `header` if it is new. */
output *output_open_member(output *self, const char *stem, tg_string header);
/* The path that such a file would get; NULL if it is open. */
const char *output_unused_path(output *self, const char *stem);
/* For output_join() and output_finish(). */
void join_directory(output *self);
void finish_directory(output *self);

/* ---- Several outputs ---- */

/* Whether the two would end up as one file. */
bool outputs_collide(const output *a, const output *b);

/* Within run_tasks(): writes `data` after all that earlier tasks write. Until those have
 * returned it is kept in `held`, up to a few MiB. End each task with output_end_task(). */
void output_write_ordered(output *self, tg_buffer *held, const char *data, size_t size);
void output_end_task(output *self, tg_buffer *held);

#endif
