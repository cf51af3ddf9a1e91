/* What the MPI functions mean, where the tracers log the same arguments. A function
 * that is neither here nor in its tracer's decoder is computation.
 *
 * A decoder includes this once it has defined `decoder`, with a gatherer named `to`, and these:
 *   FORMAT(name)                     the format's name for a type or a constant
 *   INT(field), COMM(field)          a field of `call`, as a number or as a use
 *   SIZE(field)                      the size of the datatype in a field
 *   LIST(counts, datatype)           a payload with a count for each member
 *   REQUEST(added, is_persistent)    takes note of the request that a call writes
 *   STARTED_WITH_LISTS(added)        `added`, if the tracer logs the lists of a nonblocking call
 */

/* The decoder defines it. `result` is the new handle, or its address. */
static void create(const decoder *self, comm_creation creation, uint64_t result);

/* The case of a function, with its arguments as `call`. */
#define ON(name, ...)                                                                              \
    case FORMAT(kind_MPI_##name): {                                                                \
        const FORMAT(MPI_##name) *call = &record->as.MPI_##name;                                   \
        (void)call;                                                                                \
        __VA_ARGS__;                                                                               \
        return true;                                                                               \
    }

/* The same for a function that also writes a request. `added` adds its call. */
#define ON_OPEN(name, added) ON(name, REQUEST(added, false))
#define ON_INIT(name, added) ON(name, REQUEST(added, true))
#define ON_BOTH(blocking, other, added) ON(blocking, added) ON_OPEN(other, added)

#define ON_BLOCKING(name, added) ON(name, gather_agreement(self->to, added, true))
#define ON_STARTED(name, added)                                                                    \
    ON(name, mpi_call *started = added; gather_agreement(self->to, started, false);                \
       REQUEST(started, false))
#define ON_COLLECTIVE(blocking, other, added) ON_BLOCKING(blocking, added) ON_STARTED(other, added)

#define ON_VARYING(blocking, other, added)                                                         \
    ON_BLOCKING(blocking, added) ON_STARTED(other, STARTED_WITH_LISTS(added))

#define DATA ((payload){INT(count), SIZE(datatype), NULL})
#define SENT ((payload){INT(sendcount), SIZE(sendtype), NULL})
#define RECEIVED ((payload){INT(recvcount), SIZE(recvtype), NULL})

#define ENVELOPE(peer, tag) ((envelope){INT(peer), INT(tag), COMM(comm)})
#define SEND gather_message(self->to, DO_SEND, &DATA, &ENVELOPE(dest, tag))
#define BSEND buffered(SEND)
#define RECV gather_message(self->to, DO_RECV, &DATA, &ENVELOPE(source, tag))
#define SENDRECV(sent, received)                                                                   \
    gather_message(self->to, DO_SEND, &sent, &ENVELOPE(dest, sendtag));                            \
    gather_message(self->to, DO_RECV, &received, &ENVELOPE(source, recvtag))
#define COLLECTIVE(action, root, data) gather_collective(self->to, action, COMM(comm), root, data)
#define ROOTED(action, of_root, of_others)                                                         \
    gather_rooted(self->to, action, COMM(comm), INT(root), of_root, of_others)
#define ALLTOALLV                                                                                  \
    gather_alltoallv(self->to, COMM(comm), INT(sendbuf), LIST(sendcounts, sendtype),               \
                     LIST(recvcounts, recvtype))
#define OPAQUE COLLECTIVE(DO_OTHER_COLLECTIVE, 0, (payload){0})
#define ONE_SIDED gather_call(self->to, DO_ONE_SIDED)
#define PROBE gather_call(self->to, DO_PROBE)
#define NOTHING gather_call(self->to, DO_NOTHING)
#define CREATE(result, how, parent, ...)                                                           \
    create(self, (comm_creation){.rule = how, COMM(parent), __VA_ARGS__}, (uint64_t)INT(result))

static mpi_call *buffered(mpi_call *send) {
    send->flags |= CALL_IS_BUFFERED;
    return send;
}

// clang-format off
/* Files are computation. For the rest, a schedule would need neighbours or windows' members. */
static bool decode_untranslatable(decoder *self, const FORMAT(record) *record) {
    switch (record->kind) {
    ON_OPEN(File_iread, NOTHING)
    ON_OPEN(File_iread_at, NOTHING)
    ON_OPEN(File_iread_shared, NOTHING)
    ON_OPEN(File_iwrite, NOTHING)
    ON_OPEN(File_iwrite_at, NOTHING)
    ON_OPEN(File_iwrite_shared, NOTHING)
    ON_OPEN(Grequest_start, NOTHING)
    ON_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, OPAQUE)
    ON_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, OPAQUE)
    ON_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, OPAQUE)
    ON_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, OPAQUE)
    ON_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, OPAQUE)
    ON_BOTH(Put, Rput, ONE_SIDED)
    ON_BOTH(Get, Rget, ONE_SIDED)
    ON_BOTH(Accumulate, Raccumulate, ONE_SIDED)
    ON_BOTH(Get_accumulate, Rget_accumulate, ONE_SIDED)
    case FORMAT(kind_MPI_Compare_and_swap):
    case FORMAT(kind_MPI_Fetch_and_op):
    case FORMAT(kind_MPI_Win_fence):
    case FORMAT(kind_MPI_Win_post):
    case FORMAT(kind_MPI_Win_start):
    case FORMAT(kind_MPI_Win_complete):
    case FORMAT(kind_MPI_Win_wait):
    case FORMAT(kind_MPI_Win_lock):
    case FORMAT(kind_MPI_Win_lock_all):
    case FORMAT(kind_MPI_Win_unlock):
    case FORMAT(kind_MPI_Win_unlock_all):
    case FORMAT(kind_MPI_Win_flush):
    case FORMAT(kind_MPI_Win_flush_all):
    case FORMAT(kind_MPI_Win_flush_local):
    case FORMAT(kind_MPI_Win_flush_local_all): ONE_SIDED; return true;
    default: return false;
    }
}

/* Returns false for a function that is not here. */
static bool decode_common(decoder *self, const FORMAT(record) *record) {
    switch (record->kind) {
    ON(Finalize, gather_finalize(self->to))
    ON_BOTH(Send, Isend, SEND)
    ON_BOTH(Ssend, Issend, SEND)
    ON_BOTH(Bsend, Ibsend, BSEND)
    ON_BOTH(Rsend, Irsend, SEND)
    ON_BOTH(Recv, Irecv, RECV)
    ON_INIT(Send_init, SEND)
    ON_INIT(Ssend_init, SEND)
    ON_INIT(Bsend_init, BSEND)
    ON_INIT(Rsend_init, SEND)
    ON_INIT(Recv_init, RECV)
    ON(Sendrecv, SENDRECV(SENT, RECEIVED))
    ON(Sendrecv_replace, SENDRECV(DATA, DATA))

    ON_COLLECTIVE(Barrier, Ibarrier, COLLECTIVE(DO_BARRIER, 0, ((payload){1, 1, NULL})))
    ON_COLLECTIVE(Allreduce, Iallreduce, COLLECTIVE(DO_ALLREDUCE, 0, DATA))
    ON_COLLECTIVE(Allgather, Iallgather, COLLECTIVE(DO_ALLGATHER, 0, RECEIVED))
    ON_COLLECTIVE(Bcast, Ibcast, COLLECTIVE(DO_BCAST, INT(root), DATA))
    ON_COLLECTIVE(Reduce, Ireduce, COLLECTIVE(DO_REDUCE, INT(root), DATA))
    ON_COLLECTIVE(Alltoall, Ialltoall, COLLECTIVE(DO_ALLTOALL, 0, RECEIVED))
    ON_COLLECTIVE(Gather, Igather, ROOTED(DO_GATHER, RECEIVED, SENT))
    ON_COLLECTIVE(Scatter, Iscatter, ROOTED(DO_SCATTER, SENT, RECEIVED))
    ON_COLLECTIVE(Scan, Iscan, COLLECTIVE(DO_SCAN, 0, DATA))
    ON_COLLECTIVE(Exscan, Iexscan, COLLECTIVE(DO_SCAN, 0, DATA))
    ON_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block,
                  COLLECTIVE(DO_ALLTOALL, 0, ((payload){INT(recvcount), SIZE(datatype), NULL})))
    ON_VARYING(Reduce_scatter, Ireduce_scatter,
               COLLECTIVE(DO_REDUCE_SCATTER, 0, LIST(recvcounts, datatype)))
    ON_VARYING(Allgatherv, Iallgatherv, COLLECTIVE(DO_ALLGATHERV, 0, LIST(recvcounts, recvtype)))
    ON_VARYING(Gatherv, Igatherv, ROOTED(DO_GATHER, LIST(recvcounts, recvtype), SENT))
    ON_VARYING(Scatterv, Iscatterv, ROOTED(DO_SCATTER, LIST(sendcounts, sendtype), RECEIVED))
    ON_VARYING(Alltoallv, Ialltoallv, ALLTOALLV)

    ON(Comm_dup, CREATE(newcomm, CREATES_COPY, comm, 0))
    ON(Comm_idup, CREATE(newcomm, CREATES_COPY, comm, 0); REQUEST(NOTHING, false))
    ON(Comm_dup_with_info, CREATE(newcomm, CREATES_COPY, comm, 0))
    ON(Dist_graph_create_adjacent, CREATE(comm_dist_graph, CREATES_COPY, comm_old, 0))
    ON(Graph_create, CREATE(comm_graph, CREATES_PREFIX, comm_old, 0))
    ON(Comm_split, CREATE(newcomm, CREATES_BY_COLOR, comm, INT(color), INT(key)))
    ON(Intercomm_create, CREATE(newintercomm, CREATES_INTERCOMM, local_comm, 0))
    ON(Comm_accept, CREATE(newcomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_connect, CREATE(newcomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_spawn, CREATE(intercomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_spawn_multiple, CREATE(intercomm, CREATES_INTERCOMM, comm, 0))
    ON(Intercomm_merge, CREATE(newintercomm, CREATES_MERGED, intercomm, 0))
    default: return decode_untranslatable(self, record);
    }
}
// clang-format on
