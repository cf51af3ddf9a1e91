/* Reads a command's inputs, and hands the records that its filters choose to a sink. */
#ifndef TRACEGRAM_LIB_OPS_QUERY_H
#define TRACEGRAM_LIB_OPS_QUERY_H

#include "selection.h"
#include "tools/lib/run/input.h"

typedef struct query {
    path_list paths, share; /* the second is this process's */
    read_settings reading;
    filters filters;
    selection_list selections; /* one for each format met so far */

    uint64_t left;         /* of --limit */
    size_t unseen_streams; /* whose formats the survey could not tell */
    bool surveyed;
    const char *needs_one_format;

    const sink *sink;
} query;

/* Fails the job if a filter is wrong. */
void query_init(query *self, const input_options *inputs, const filter_options *given);
/* Finds the inputs' formats ahead of reading, so that `selections` has them. */
void query_survey(query *self);
/* The selection for the inputs' one format; NULL if none is a trace. Fails the job if they have
 * several, now or later. `purpose` is for that message. */
const selection *query_one_format(query *self, const char *purpose);
void query_run(query *self, const sink *target);
/* The format's selection, for which that sink has prepared. */
const selection *query_prepare(query *self, const tg_format *format);

#endif
