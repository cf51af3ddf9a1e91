/* An MPI run in a few figures. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_SUMMARY_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_SUMMARY_H

#include "tools/lib/run/run.h"

enum { MOST_CULPRITS = 3, MOST_MATRIX_BLOCKS = 256 };

/* A rank, or a function, and how long others have waited for it. */
typedef struct culprit {
    uint32_t rank;
    const char *call;
    int64_t nanoseconds; /* 0 ends a list */
} culprit;

typedef struct mpi_summary {
    uint32_t ranks;
    /* Shares of the ranks' time from MPI_Init to MPI_Finalize. Transfer is the rest of that in MPI.
     */
    double computing, waiting, transfer;
    /* POP's: the mean over the most that a rank computes, and that over the longest rank's time. */
    double load_balance, communication_efficiency;
    culprit late_ranks[MOST_CULPRITS + 1], late_calls[MOST_CULPRITS + 1];
    bool has_wrong_clocks, has_omissions; /* so that waits may be wrong, or missing */

    /* Point-to-point traffic: a row for each block of senders, and in it a cell for each of
     * receivers. */
    uint32_t blocks, ranks_per_block;
    uint64_t *bytes, *messages;
} mpi_summary;

/* For files that another pass has read. It reads them again, and reports nothing. Returns NULL
 * unless they are one whole run. All processes call it, and get the same. */
mpi_summary *summarise_mpi_run(const path_list *files, const read_settings *reading);

/* A few lines for people, without their ends. */
text_list describe_mpi_run(const mpi_summary *self);

#endif
