/* What each MPI function means to a schedule. One that is not here is computation. */
#include "gather.h"

/* The case of a function, with its arguments as `call`. */
#define ON(name, ...)                                                                              \
    case liballprof_kind_MPI_##name: {                                                             \
        const liballprof_MPI_##name *call = &record->as.MPI_##name;                                \
        (void)call;                                                                                \
        __VA_ARGS__;                                                                               \
        return true;                                                                               \
    }

/* The same for a function that also writes a request. */
#define ON_OPEN(name, ...) ON(name, __VA_ARGS__; gather_request(self, call->request, false))
#define ON_INIT(name, ...) ON(name, __VA_ARGS__; gather_request(self, call->request, true))
#define ON_BOTH(blocking, other, ...) ON(blocking, __VA_ARGS__) ON_OPEN(other, __VA_ARGS__)

#define DATA ((payload){call->count, &call->datatype, NULL})
#define SENT ((payload){call->sendcount, &call->sendtype, NULL})
#define RECEIVED ((payload){call->recvcount, &call->recvtype, NULL})
#define LIST(counts, type) ((payload){0, &call->type, &call->counts})

#define SEND gather_message(self, DO_SEND, DATA, (envelope){call->dest, call->tag, &call->comm})
#define SOURCE ((envelope){call->source, call->tag, &call->comm})
#define RECV gather_message(self, DO_RECV, DATA, SOURCE)
#define SENDRECV(sent, received)                                                                   \
    gather_message(self, DO_SENDRECV, sent, (envelope){call->dest, call->sendtag, &call->comm});   \
    gather_message(self, DO_RECV, received, (envelope){call->source, call->recvtag, &call->comm})
#define COLLECTIVE(action, root, data) gather_collective(self, action, &call->comm, root, data)
#define ROOTED(action, of_root, of_others)                                                         \
    gather_rooted(self, action, &call->comm, call->root, of_root, of_others)
#define OPAQUE gather_opaque_collective(self, &call->comm)
#define LEAVE_OUT gather_plain(self, DO_LEAVE_OUT)
#define CREATE(how, parent, address)                                                               \
    gather_creation(self, &call->parent, (comm_creation){.rule = (how)}, call->address)

// clang-format off
static bool decode_point_to_point(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON_BOTH(Send, Isend, SEND)
    ON_BOTH(Ssend, Issend, SEND)
    ON_BOTH(Bsend, Ibsend, SEND)
    ON_BOTH(Rsend, Irsend, SEND)
    ON_BOTH(Recv, Irecv, RECV)
    ON_INIT(Send_init, SEND)
    ON_INIT(Ssend_init, SEND)
    ON_INIT(Bsend_init, SEND)
    ON_INIT(Rsend_init, SEND)
    ON_INIT(Recv_init, RECV)
    ON(Sendrecv, SENDRECV(SENT, RECEIVED))
    ON(Sendrecv_replace, SENDRECV(DATA, DATA))
    ON(Mprobe, gather_probe(self, SOURCE, call->message))
    ON(Improbe, gather_probe(self, SOURCE, call->message))
    ON_BOTH(Mrecv, Imrecv, gather_probed_receive(self, DATA, call->message))
    default: return false;
    }
}

static bool decode_requests(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Start, gather_requests(self, DO_START, call->request, 1))
    ON(Startall, gather_requests(self, DO_START, call->array_of_requests, call->count))
    ON(Wait, gather_requests(self, DO_WAIT, call->request, 1))
    ON(Waitall, gather_requests(self, DO_WAITALL, call->array_of_requests, call->count))
    ON(Waitany, gather_requests(self, DO_WAITANY, call->array_of_requests, call->count))
    ON(Waitsome, gather_requests(self, DO_WAITANY, call->array_of_requests, call->incount))
    ON(Test, gather_requests(self, DO_TEST, call->request, 1))
    ON(Testall, gather_requests(self, DO_TEST, call->array_of_requests, call->count))
    ON(Testany, gather_requests(self, DO_TEST, call->array_of_requests, call->count))
    ON(Testsome, gather_requests(self, DO_TEST, call->array_of_requests, call->incount))
    ON(Request_free, gather_requests(self, DO_FREE_REQUEST, call->request, 1))
    ON(Cancel, gather_requests(self, DO_CANCEL, call->request, 1))
    ON_OPEN(File_iread, gather_plain(self, DO_NOTHING))
    ON_OPEN(File_iread_at, gather_plain(self, DO_NOTHING))
    ON_OPEN(File_iread_shared, gather_plain(self, DO_NOTHING))
    ON_OPEN(File_iwrite, gather_plain(self, DO_NOTHING))
    ON_OPEN(File_iwrite_at, gather_plain(self, DO_NOTHING))
    ON_OPEN(File_iwrite_shared, gather_plain(self, DO_NOTHING))
    ON_OPEN(Grequest_start, gather_plain(self, DO_NOTHING))
    default: return false;
    }
}

static bool decode_collective(gatherer *self, const liballprof_record *record) {
    static const liballprof_type_Datatype byte = {.size = 1};
    switch (record->kind) {
    ON_BOTH(Barrier, Ibarrier, COLLECTIVE(DO_DISSEMINATE, 0, ((payload){1, &byte, NULL})))
    ON_BOTH(Allreduce, Iallreduce, COLLECTIVE(DO_DISSEMINATE, 0, DATA))
    ON_BOTH(Allgather, Iallgather, COLLECTIVE(DO_DISSEMINATE, 0, RECEIVED))
    ON_BOTH(Bcast, Ibcast, COLLECTIVE(DO_BCAST, call->root, DATA))
    ON_BOTH(Reduce, Ireduce, COLLECTIVE(DO_REDUCE, call->root, DATA))
    ON_BOTH(Alltoall, Ialltoall, COLLECTIVE(DO_ALLTOALL, 0, RECEIVED))
    ON_BOTH(Gather, Igather, ROOTED(DO_GATHER, RECEIVED, SENT))
    ON_BOTH(Scatter, Iscatter, ROOTED(DO_SCATTER, SENT, RECEIVED))
    ON_BOTH(Scan, Iscan, COLLECTIVE(DO_SCAN, 0, DATA))
    ON_BOTH(Exscan, Iexscan, COLLECTIVE(DO_SCAN, 0, DATA))
    ON_BOTH(Reduce_scatter_block, Ireduce_scatter_block,
            COLLECTIVE(DO_ALLTOALL, 0, ((payload){call->recvcount, &call->datatype, NULL})))
    ON(Reduce_scatter, COLLECTIVE(DO_REDUCE_SCATTER, 0, LIST(recvcounts, datatype)))
    ON(Allgatherv, COLLECTIVE(DO_ALLGATHERV, 0, LIST(recvcounts, recvtype)))
    ON(Gatherv, ROOTED(DO_GATHER, LIST(recvcounts, recvtype), SENT))
    ON(Scatterv, ROOTED(DO_SCATTER, LIST(sendcounts, sendtype), RECEIVED))
    ON(Alltoallv, gather_alltoallv(self, call))
    default: return false;
    }
}

/* The trace lacks their lists, their neighbours or their window's members. */
static bool decode_untranslatable(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON_OPEN(Iallgatherv, OPAQUE)
    ON_OPEN(Ialltoallv, OPAQUE)
    ON_OPEN(Igatherv, OPAQUE)
    ON_OPEN(Iscatterv, OPAQUE)
    ON_OPEN(Ireduce_scatter, OPAQUE)
    ON_BOTH(Alltoallw, Ialltoallw, OPAQUE)
    ON_BOTH(Neighbor_allgather, Ineighbor_allgather, OPAQUE)
    ON_BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, OPAQUE)
    ON_BOTH(Neighbor_alltoall, Ineighbor_alltoall, OPAQUE)
    ON_BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, OPAQUE)
    ON_BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, OPAQUE)
    ON_BOTH(Put, Rput, LEAVE_OUT)
    ON_BOTH(Get, Rget, LEAVE_OUT)
    ON_BOTH(Accumulate, Raccumulate, LEAVE_OUT)
    ON_BOTH(Get_accumulate, Rget_accumulate, LEAVE_OUT)
    case liballprof_kind_MPI_Compare_and_swap:
    case liballprof_kind_MPI_Fetch_and_op:
    case liballprof_kind_MPI_Win_fence:
    case liballprof_kind_MPI_Win_post:
    case liballprof_kind_MPI_Win_start:
    case liballprof_kind_MPI_Win_complete:
    case liballprof_kind_MPI_Win_wait:
    case liballprof_kind_MPI_Win_lock:
    case liballprof_kind_MPI_Win_lock_all:
    case liballprof_kind_MPI_Win_unlock:
    case liballprof_kind_MPI_Win_unlock_all:
    case liballprof_kind_MPI_Win_flush:
    case liballprof_kind_MPI_Win_flush_all:
    case liballprof_kind_MPI_Win_flush_local:
    case liballprof_kind_MPI_Win_flush_local_all: LEAVE_OUT; return true;
    default: return false;
    }
}

static bool decode_communicator(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Comm_dup, CREATE(CREATES_COPY, comm, newcomm))
    ON_OPEN(Comm_idup, CREATE(CREATES_COPY, comm, newcomm); gather_plain(self, DO_NOTHING))
    ON(Comm_dup_with_info, CREATE(CREATES_COPY, comm, newcomm))
    ON(Dist_graph_create, CREATE(CREATES_COPY, comm_old, comm_dist_graph))
    ON(Dist_graph_create_adjacent, CREATE(CREATES_COPY, comm_old, comm_dist_graph))
    ON(Cart_create, CREATE(CREATES_PREFIX, old_comm, comm_cart))
    ON(Graph_create, CREATE(CREATES_PREFIX, comm_old, comm_graph))
    ON(Comm_split, comm_creation split = {CREATES_BY_COLOR, .color = call->color, .key = call->key};
       gather_creation(self, &call->comm, split, call->newcomm))
    ON(Cart_sub, CREATE(CREATES_GRID_SLICE, comm, new_comm))
    ON(Comm_create, CREATE(CREATES_AS_REPORTED, comm, newcomm))
    ON(Comm_split_type, CREATE(CREATES_AS_REPORTED, comm, newcomm))
    ON(Intercomm_create, CREATE(CREATES_INTERCOMM, local_comm, newintercomm))
    ON(Comm_accept, CREATE(CREATES_INTERCOMM, comm, newcomm))
    ON(Comm_connect, CREATE(CREATES_INTERCOMM, comm, newcomm))
    ON(Comm_spawn, CREATE(CREATES_INTERCOMM, comm, intercomm))
    ON(Comm_spawn_multiple, CREATE(CREATES_INTERCOMM, comm, intercomm))
    ON(Intercomm_merge, CREATE(CREATES_MERGED, intercomm, newintercomm))
    ON(Comm_free, gather_comm_free(self, call->comm))
    ON(Comm_disconnect, gather_comm_free(self, call->comm))
    default: return false;
    }
}

/* These tell a rank and a size, which may be all that a member ever says of a communicator. */
static bool decode_query(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Comm_rank, gather_handle(self, &call->comm))
    ON(Comm_size, gather_handle(self, &call->comm))
    ON(Comm_group, gather_handle(self, &call->comm))
    ON(Comm_set_name, gather_handle(self, &call->comm))
    ON(Comm_set_errhandler, gather_handle(self, &call->comm))
    ON(Cart_coords, gather_handle(self, &call->comm))
    ON(Cart_get, gather_handle(self, &call->comm))
    ON(Cart_rank, gather_handle(self, &call->comm))
    ON(Cart_shift, gather_handle(self, &call->comm))
    ON(Probe, gather_handle(self, &call->comm))
    ON(Iprobe, gather_handle(self, &call->comm))
    ON(File_open, gather_handle(self, &call->comm))
    ON(Win_create, gather_handle(self, &call->comm))
    ON(Win_create_dynamic, gather_handle(self, &call->comm))
    ON(Win_allocate, gather_handle(self, &call->comm))
    ON(Win_allocate_shared, gather_handle(self, &call->comm))
    default: return false;
    }
}

static bool decode_lifetime(gatherer *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Init, gather_init(self))
    ON(Init_thread, gather_init(self))
    ON(Finalize, gather_finalize(self))
    default: return false;
    }
}
// clang-format on

void decode_mpi_record(gatherer *self, const liballprof_record *record) {
    if (decode_point_to_point(self, record) || decode_requests(self, record)) return;
    if (decode_collective(self, record) || decode_query(self, record)) return;
    if (decode_communicator(self, record) || decode_untranslatable(self, record)) return;
    decode_lifetime(self, record);
}
