/* liballprof logs each communicator with its rank and size and each datatype with its size, but of
 * a result or an array mostly the address. */
#include "liballprof.h"
#include "gather.h"

typedef struct decoder {
    gatherer *to;
    KEYED_ARRAY(envelope) probes; /* by the address of the message */
} decoder;

#define FORMAT(name) liballprof_##name
#define INT(field) call->field
#define SIZE(field) call->field.size
#define COMM(field) gather_handle(self->to, call->field.id, call->field.rank, call->field.size)
#define LIST(counts, datatype)                                                                     \
    ((payload){0, SIZE(datatype),                                                                  \
               &(count_list){call->counts.values.items, call->counts.values.count,                 \
                             call->counts.has.values, NULL}})
#define REQUEST(added, is_persistent) gather_request(self->to, added, call->request, is_persistent)
#define STARTED_WITH_LISTS(added) OPAQUE

#include "functions.h"

static void add_probe(decoder *self, envelope from, uint64_t message) {
    *KEYED_ITEM(self->probes, message, from) = from;
}

static void create(const decoder *self, comm_creation creation, uint64_t result) {
    bool blocks = self->to->kind != liballprof_kind_MPI_Comm_idup;
    gather_creating_call(self->to, creation.parent, blocks);
    track_creation(&self->to->handles, creation, result);
}

#define REQUESTS(action, address, count) gather_requests(self->to, action, call->address, count)

// clang-format off
static bool decode_own(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Init, gather_init(self->to); gather_start_of_clock(self->to, record->tend))
    ON(Init_thread, gather_init(self->to); gather_start_of_clock(self->to, record->tend))
    ON_COLLECTIVE(Alltoallw, Ialltoallw, OPAQUE)

    ON(Start, REQUESTS(DO_START, request, 1))
    ON(Startall, REQUESTS(DO_START, array_of_requests, call->count))
    ON(Wait, REQUESTS(DO_WAIT, request, 1))
    ON(Waitall, REQUESTS(DO_WAITALL, array_of_requests, call->count))
    ON(Waitany, REQUESTS(DO_WAITANY, array_of_requests, call->count))
    ON(Waitsome, REQUESTS(DO_WAITANY, array_of_requests, call->incount))
    ON(Test, REQUESTS(DO_TEST, request, 1))
    ON(Testall, REQUESTS(DO_TEST, array_of_requests, call->count))
    ON(Testany, REQUESTS(DO_TEST, array_of_requests, call->count))
    ON(Testsome, REQUESTS(DO_TEST, array_of_requests, call->incount))
    ON(Request_free, REQUESTS(DO_FREE_REQUEST, request, 1))
    ON(Cancel, REQUESTS(DO_CANCEL, request, 1))
    ON(Probe, COMM(comm); PROBE)
    ON(Mprobe, PROBE; add_probe(self, ENVELOPE(source, tag), call->message))
    ON(Improbe, add_probe(self, ENVELOPE(source, tag), call->message))
    ON_BOTH(Mrecv, Imrecv,
            gather_probed_receive(self->to, DATA, KEYED_FIND(self->probes, call->message)))

    ON(Dist_graph_create, CREATE(comm_dist_graph, CREATES_COPY, comm_old, 0))
    ON(Cart_create, CREATE(comm_cart, CREATES_PREFIX, old_comm, .axes.count = (size_t)call->ndims))
    ON(Cart_sub, CREATE(new_comm, CREATES_GRID_SLICE, comm, 0))
    ON(Comm_create, CREATE(newcomm, CREATES_FROM_GROUP, comm, 0))
    ON(Comm_split_type,
       CREATE(newcomm, CREATES_NODES, comm, call->split_type < 0 ? -1 : 0, call->key))
    ON(Comm_free, track_free(&self->to->handles, call->comm))
    ON(Comm_disconnect, track_free(&self->to->handles, call->comm))

    /* These tell a rank and a size, which may be all that a member ever says of a communicator. */
    ON(Comm_rank, COMM(comm))
    ON(Comm_size, COMM(comm))
    ON(Comm_group, COMM(comm))
    ON(Comm_set_name, COMM(comm))
    ON(Comm_set_errhandler, COMM(comm))
    ON(Cart_coords, COMM(comm))
    ON(Cart_get, COMM(comm))
    ON(Cart_rank, COMM(comm))
    ON(Cart_shift, COMM(comm))
    ON(Iprobe, COMM(comm))
    ON(File_open, COMM(comm))
    ON(Win_create, COMM(comm))
    ON(Win_create_dynamic, COMM(comm))
    ON(Win_allocate, COMM(comm))
    ON(Win_allocate_shared, COMM(comm))
    default: return false;
    }
}
// clang-format on

static void decode(void *self, const tg_record *base) {
    const liballprof_record *record = (const liballprof_record *)base;
    if (!decode_common(self, record)) decode_own(self, record);
}

static void read_rank(gatherer *to) {
    decoder self = {.to = to};
    gather_records(to,
                   (record_decoder){liballprof_kind_Unknown, offsetof(liballprof_record, tstart),
                                    offsetof(liballprof_record, tend), decode},
                   &self);
    KEYED_FREE(self.probes);
}

const tracer liballprof_tracer = {&liballprof_format, false, name_calls_by_records, read_rank};
