/* The files of one run of a parallel program, for a job that needs all its ranks. */
#ifndef TRACEGRAM_LIB_RUN_RANKS_H
#define TRACEGRAM_LIB_RUN_RANKS_H

#include "run.h"

typedef struct run_reader {
    const char *command; /* for messages */
    bool (*reads)(const tg_format *format);
    const char *formats; /* their names */
} run_reader;

/* As find_inputs(). It gives the files of one trace that has several, or else a file for each rank,
 * in their order. The file of rank 0 alone stands for its series. Ends the job once there is an
 * error. */
path_list find_one_run(const input_options *inputs, const read_settings *reading,
                       run_reader reader);

#endif
