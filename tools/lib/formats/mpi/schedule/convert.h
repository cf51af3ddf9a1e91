/* An MPI run as a GOAL schedule. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_CONVERT_H
#define TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_CONVERT_H

#include "tools/lib/formats/mpi/model/run.h"

enum { MOST_GOAL_RANKS = MOST_RANKS };

/* The default is dissemination, for an allgather Bruck's, and for a broadcast a binomial tree. */
typedef enum collective_algorithm {
    BY_DEFAULT,
    BY_DISSEMINATION,
    BY_RING,
    BY_RECURSIVE_DOUBLING,
    BY_LINEAR
} collective_algorithm;

typedef struct goal_settings {
    uint64_t time_factor;
    uint32_t cpu;
    uint32_t copies;
    uint64_t most_collectives; /* 0 means all */
    uint64_t head_start;       /* of a collective, in microseconds */
    bool has_background;       /* an independent calc on each rank */
    uint64_t background, background_piece;
    uint64_t eager_limit;
    collective_algorithm allreduce, allgather, bcast;
    const char *resume_file;
    bool describes_calls;
    unsigned request_size; /* this and the rest as in run_settings */
    bool skips_messages, skips_collectives, ignores_polls, strict;
} goal_settings;

/* `run` is not read yet. `resume` receives the new text of the settings' resume file. Ends the job
 * once there is an error. */
void convert_to_goal(mpi_run *run, const goal_settings *settings, output *out, tg_buffer *resume);

#endif
