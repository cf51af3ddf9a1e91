/* Pairs each send of a run with its receive, or each rank's part in a collective with the others.
 *
 * A first pass posts them to the rank that pairs them: a message's target, or a communicator's
 * first member. A second pass, which is the caller's, makes the rows of one rank after another. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_MATCH_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_MATCH_H

#include "tools/lib/formats/mpi/model/run.h"

/* Ranks are the world's. Times are corrected, and in nanoseconds. The size of a row's `raw`, which
 * `stats` sums, is its `size`.
 */
typedef struct message_row {
    tg_record base;
    int64_t source, dest, tag;
    uint64_t size;
    tg_string communicator;
    int64_t sent, received, wait;
    tg_string send_call, receive_call; /* the latter is the one that completed it */
    bool guessed;
    bool has_size, has_partner, is_received;
    uint16_t send_kind, receive_kind;
    uint64_t send_line;
    int64_t blocked; /* when the receiving call began */
} message_row;

typedef struct collective_row {
    tg_record base;
    int64_t rank;
    tg_string call, communicator;
    uint64_t number, size;
    int64_t start, end, wait;
    int64_t last, waited_for;
    int64_t blocked; /* when the call began that ended it */
    bool has_size, has_ended, has_last, has_wait, has_waited;
    uint16_t kind;
} collective_row;

typedef struct matching matching;

/* Makes the first pass. Returns NULL after an error. */
matching *matching_new(mpi_run *run, bool of_collectives);

/* `row` is one of the two above, and does not last. */
typedef void row_handler(void *context, const tg_record *row, unsigned worker);
/* Within a pass over the run's `paths` as whole files, on any thread. */
void match_rank(matching *self, uint32_t rank, unsigned worker, row_handler *handle, void *context);

typedef struct matching_outcome {
    tally unreceived, unsent;
    uint64_t omissions; /* calls that were not followed, so that their partners seem to have none */
    bool has_wrong_clocks;
} matching_outcome;

/* After that pass, on all processes. It also reports what it has found. */
matching_outcome matching_end(matching *self);

/* All three steps. Returns false after an error. */
bool match_run(mpi_run *run, bool of_collectives, file_order order, row_handler *handle,
               void *context, matching_outcome *outcome);

#endif
