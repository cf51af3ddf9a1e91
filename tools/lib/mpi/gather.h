/* Reads one rank's trace. decode.c knows each MPI function's arguments; gather.c checks them and
 * turns them into calls. */
#ifndef TRACEGRAM_TOOLS_TO_GOAL_GATHER_H
#define TRACEGRAM_TOOLS_TO_GOAL_GATHER_H

#include "liballprof.h"
#include "run.h"

typedef struct gatherer gatherer;

/* The arguments of one side of a transfer. `counts` is NULL unless the function takes a list. */
typedef struct payload {
    int64_t count;
    const liballprof_type_Datatype *type;
    const liballprof_type_Counts *counts;
} payload;

typedef struct envelope {
    int64_t peer, tag;
    const liballprof_type_Comm *comm;
} envelope;

void decode_mpi_record(gatherer *self, const liballprof_record *record);

void gather_init(gatherer *self);
void gather_finalize(gatherer *self);

/* Each of these adds a call. */
void gather_plain(gatherer *self, call_action action);
void gather_message(gatherer *self, call_action action, payload data, envelope to);
void gather_probed_receive(gatherer *self, payload data, uint64_t message);
void gather_requests(gatherer *self, call_action action, uint64_t address, int64_t count);
void gather_collective(gatherer *self, call_action action, const liballprof_type_Comm *comm,
                       int64_t root, payload data);
/* A gather or a scatter. */
void gather_rooted(gatherer *self, call_action action, const liballprof_type_Comm *comm,
                   int64_t root, payload of_root, payload of_others);
void gather_alltoallv(gatherer *self, const liballprof_MPI_Alltoallv *call);
void gather_opaque_collective(gatherer *self, const liballprof_type_Comm *comm);

/* Says that the call just added writes a request. */
void gather_request(gatherer *self, uint64_t address, bool is_persistent);

void gather_probe(gatherer *self, envelope from, uint64_t message);
uint32_t gather_handle(gatherer *self, const liballprof_type_Comm *comm);
void gather_creation(gatherer *self, const liballprof_type_Comm *parent, comm_creation creation,
                     uint64_t address);
void gather_comm_free(gatherer *self, uint64_t address);

#endif
