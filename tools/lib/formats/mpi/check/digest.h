/* What one rank's trace says of its run, in a few numbers that add up over the ranks. Handles
 * differ from rank to rank, so communicators are told apart by their size alone. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_CHECK_DIGEST_H
#define TRACEGRAM_LIB_FORMATS_MPI_CHECK_DIGEST_H

#include "liballprof.h"
#include "tools/lib/formats/mpi/model/library.h"

typedef struct rank_digest {
    /* From the first communicator with several ranks, which can only be the world; else 0. */
    int64_t world_size, world_rank;
    uint64_t world_line;

    uint64_t collectives, collective_hash; /* on communicators of all ranks */
    uint64_t group_balance;                /* of the others: 0 over a whole run */
    uint64_t sends, receives;
    uint64_t message_balance;  /* by target: 0 over a whole run */
    uint64_t envelope_balance; /* by source, target and tag: the same, unless it `has_wildcards` */
    bool has_wildcards;

    mpi_library library;
    bool hides_messages; /* in persistent requests, matched probes, cancels or unknown calls */
    bool has_intercomm;
} rank_digest;

/* Where each kind of record has its arguments. The caller frees it. */
struct call_shape *call_shapes_new(void);
/* Stops after a call with a peer that only another library has, and returns it; or else NULL. */
const liballprof_record *digest_calls(rank_digest *self, const struct call_shape *shapes,
                                      const liballprof_record *first, const liballprof_record *end);

/* Of OTF2's events it keeps only the `envelope_balance`, by communicator, tag and size. */
void digest_events(rank_digest *self, const tg_record *records, size_t count);

#endif
