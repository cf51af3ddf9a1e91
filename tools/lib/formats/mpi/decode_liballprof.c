/* liballprof logs each communicator with its rank and size and each datatype with its size, but of
 * a result or an array mostly the address. */
#include "gather.h"
#include "liballprof.h"

typedef struct decoder {
    gatherer *to;
    KEYED_ARRAY(envelope) probes; /* by the address of the message */
} decoder;

#define FORMAT(name) liballprof_##name
#define INT(field) call->field
#define ADDRESS(field) call->field
#define SIZE(field) call->field.size
#define COMM(field) gather_handle(self->to, call->field.id, call->field.rank, call->field.size)
#define LIST(counts, datatype)                                                                     \
    ((payload){0, SIZE(datatype),                                                                  \
               &(count_list){call->counts.values.items, call->counts.values.count,                 \
                             call->counts.has.values, NULL}})
#define REQUEST(added, is_persistent) gather_request(self->to, added, call->request, is_persistent)

#include "functions.h"

static void add_probe(decoder *self, envelope from, uint64_t message) {
    *KEYED_ITEM(self->probes, message, from) = from;
}

static const envelope *probe_of(const decoder *self, uint64_t message) {
    uint64_t known = tg_id_map_get(&self->probes.numbers, message);
    return known ? &self->probes.items[known - 1] : NULL;
}

static void create(const decoder *self, comm_creation creation, uint64_t address, bool blocks) {
    gather_creating_call(self->to, creation.parent, blocks);
    track_creation(gather_handles(self->to), creation, address);
}

#define REQUESTS(action, address, count) gather_requests(self->to, action, call->address, count)
#define CREATE(address, how, parent, ...)                                                          \
    create(self, (comm_creation){.rule = how, COMM(parent), __VA_ARGS__}, call->address, true)

// clang-format off
static bool decode_requests(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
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
    ON_BOTH(Mrecv, Imrecv, gather_probed_receive(self->to, DATA, probe_of(self, call->message)))
    default: return false;
    }
}

static bool decode_without_lists(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
    ON_STARTED(Iallgatherv, OPAQUE)
    ON_STARTED(Ialltoallv, OPAQUE)
    ON_STARTED(Igatherv, OPAQUE)
    ON_STARTED(Iscatterv, OPAQUE)
    ON_STARTED(Ireduce_scatter, OPAQUE)
    ON_COLLECTIVE(Alltoallw, Ialltoallw, OPAQUE)
    default: return false;
    }
}

static bool decode_communicator(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Comm_dup, CREATE(newcomm, CREATES_COPY, comm, 0))
    ON(Comm_idup, create(self, (comm_creation){.rule = CREATES_COPY, COMM(comm)}, call->newcomm, false);
       REQUEST(NOTHING, false))
    ON(Comm_dup_with_info, CREATE(newcomm, CREATES_COPY, comm, 0))
    ON(Dist_graph_create, CREATE(comm_dist_graph, CREATES_COPY, comm_old, 0))
    ON(Dist_graph_create_adjacent, CREATE(comm_dist_graph, CREATES_COPY, comm_old, 0))
    ON(Cart_create, CREATE(comm_cart, CREATES_PREFIX, old_comm, .axes.count = (size_t)call->ndims))
    ON(Graph_create, CREATE(comm_graph, CREATES_PREFIX, comm_old, 0))
    ON(Comm_split, CREATE(newcomm, CREATES_BY_COLOR, comm, call->color, call->key))
    ON(Cart_sub, CREATE(new_comm, CREATES_GRID_SLICE, comm, 0))
    ON(Comm_create, CREATE(newcomm, CREATES_FROM_GROUP, comm, 0))
    ON(Comm_split_type,
       CREATE(newcomm, CREATES_NODES, comm, call->split_type < 0 ? -1 : 0, call->key))
    ON(Intercomm_create, CREATE(newintercomm, CREATES_INTERCOMM, local_comm, 0))
    ON(Comm_accept, CREATE(newcomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_connect, CREATE(newcomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_spawn, CREATE(intercomm, CREATES_INTERCOMM, comm, 0))
    ON(Comm_spawn_multiple, CREATE(intercomm, CREATES_INTERCOMM, comm, 0))
    ON(Intercomm_merge, CREATE(newintercomm, CREATES_MERGED, intercomm, 0))
    ON(Comm_free, track_free(gather_handles(self->to), call->comm))
    ON(Comm_disconnect, track_free(gather_handles(self->to), call->comm))
    default: return false;
    }
}

/* These tell a rank and a size, which may be all that a member ever says of a communicator. */
static bool decode_query(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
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

static bool decode_lifetime(decoder *self, const liballprof_record *record) {
    switch (record->kind) {
    ON(Init, gather_init(self->to); gather_start_of_clock(self->to, record->tend))
    ON(Init_thread, gather_init(self->to); gather_start_of_clock(self->to, record->tend))
    ON(Finalize, gather_finalize(self->to))
    default: return false;
    }
}
// clang-format on

static void decode(void *self, const tg_record *base) {
    const liballprof_record *record = (const liballprof_record *)base;
    if (decode_point_to_point(self, record) || decode_requests(self, record)) return;
    if (decode_collective(self, record) || decode_query(self, record)) return;
    if (decode_communicator(self, record) || decode_untranslatable(self, record)) return;
    if (!decode_without_lists(self, record)) decode_lifetime(self, record);
}

static void *new_decoder(gatherer *to) {
    decoder *self = allocate(1, sizeof *self);
    self->to = to;
    return self;
}

static void free_decoder(void *data) {
    decoder *self = data;
    KEYED_FREE(self->probes);
    release(self);
}

const tracer liballprof_tracer = {
    &liballprof_format,
    .unknown_kind = liballprof_kind_Unknown,
    offsetof(liballprof_record, tstart),
    offsetof(liballprof_record, tend),
    new_decoder,
    decode,
    free_decoder,
};
