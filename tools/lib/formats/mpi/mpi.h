/* What MPI traces mean: the ranks of a run, their communicators, and the translation to a
 * GOAL schedule. run.h has the stages of that, and rank_check.c the rules for a run as a whole. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MPI_H
#define TRACEGRAM_LIB_FORMATS_MPI_MPI_H

#include "tools/lib/check/checker.h"
#include "tools/lib/run/output.h"

enum { MOST_GOAL_RANKS = INT32_MAX };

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
    unsigned request_size; /* 0 to work it out */
    uint64_t eager_limit;
    collective_algorithm allreduce, allgather, bcast;
    const char *resume_file;
    bool skips_messages, skips_collectives, ignores_polls, describes_calls, strict;
} goal_settings;

/* `paths` are in the order of their ranks. `resume` receives the new text of the settings' resume
 * file. Ends the job once there is an error. */
void convert_to_goal(const goal_settings *settings, const read_settings *reading,
                     const path_list *paths, output *out, tg_buffer *resume);

extern const checker rank_checker;

#endif
