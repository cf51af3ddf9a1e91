/* Reads a command's inputs, and hands the records that its filters choose to a sink. */
#ifndef TRACEGRAM_TOOLS_QUERY_H
#define TRACEGRAM_TOOLS_QUERY_H

#include "selection.h"
#include "tools/lib/input/input.h"

/* One input, while it is read. */
typedef struct query_file {
    void *context; /* the sink's */
    void *state;   /* the sink's, for this file */
    const char *name;
    const selection *selection;
    unsigned threads;
    bool in_order; /* set it in `begin_file` to get the batches in order, all on worker 0 */
} query_file;

typedef enum sink_files {
    FILES_ONE_BY_ONE,
    FILES_IN_TURN, /* side by side, with output that waits for the files before */
    FILES_SIDE_BY_SIDE
} sink_files;

/* `map` and `consume` work as in tg_mapper. All but `map` may be NULL. */
typedef struct sink {
    sink_files files;
    /* Once for each format, before its first file. No two calls overlap. The result is kept in the
     * selection. */
    void *(*prepare)(void *context, const selection *chosen);

    void (*begin_file)(query_file *file);
    void (*map)(query_file *file, unsigned worker, const batch *records, tg_buffer *out);
    void (*consume)(query_file *file, const char *data, size_t size);
    void (*end_file)(query_file *file);
} sink;

typedef struct query {
    path_list paths;
    read_settings reading;
    filters filters;
    selection_list selections; /* one for each format met so far */

    uint64_t left;         /* of --limit */
    size_t unseen_streams; /* whose formats the survey could not tell */
    bool surveyed;
    const char *needs_one_format;
    input **opened;   /* for each path, if the survey had to keep it open */
    bool *has_failed; /* and if that failed, which has been said */

    const sink *sink;
    void *context;
} query;

/* Fails the job if a filter is wrong. */
void query_init(query *self, const input_options *inputs, const filter_options *wanted);
/* Finds the inputs' formats ahead of reading, so that `selections` has them. */
void query_survey(query *self);
/* The selection for the inputs' one format; NULL if none is a trace. Fails the job if they have
 * several, now or later. `purpose` is for that message. */
const selection *query_one_format(query *self, const char *purpose);
void query_run(query *self, const sink *target, void *context);

#endif
