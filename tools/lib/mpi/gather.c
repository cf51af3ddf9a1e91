#include "gather.h"

#include "tools/lib/context/job.h"

#include <inttypes.h>
#include <math.h>

/* A block ends at about this many operations, so that its text stays in the cache. */
enum { BLOCK_WEIGHT = 8192 };

typedef struct probe {
    int64_t source, tag;
    uint32_t use;
} probe;

struct gatherer {
    const goal_settings *settings;
    rank_trace *trace;
    const liballprof_record *record;
    call_block *block;
    uint64_t weight;
    handle_tracker handles;
    tg_id_map request_addresses, probe_of_message;
    ARRAY(probe) probes;
    uint64_t address_bits; /* of all requests together */
    uint64_t unknown_calls;
    double earliest, latest;
    bool began, ended, is_running, was_misplaced, has_polls;
};

static TG_COLD void refuse(const gatherer *self, const char *why) {
    const liballprof_record *record = self->record;
    job_report_at(TG_ERROR, self->trace->name, record->base.line, "%s %s",
                  mpi_call_name(record->kind), why);
}

static handle_use *use_at(const gatherer *self, uint32_t index) {
    return &self->trace->handles.uses.items[index];
}

/* Only the binding of the handle tells whether this is an error. */
static TG_COLD void note_fault(const gatherer *self, uint32_t index, const char *fault) {
    handle_use *use = use_at(self, index);
    if (use->fault) return;
    use->fault = fault;
    use->fault_line = self->record->base.line;
}

static TG_COLD void widen_times(gatherer *self, double time) {
    if (!isfinite(time)) refuse(self, "has a time that is not a finite number");
    if (time < self->earliest && isfinite(time)) self->earliest = time;
    if (time > self->latest && isfinite(time)) self->latest = time;
}

static inline void note_time(gatherer *self, double time) {
    if (TG_LIKELY(time >= self->earliest && time < INFINITY)) {
        self->latest = time > self->latest ? time : self->latest;
    } else {
        widen_times(self, time);
    }
}

static uint64_t offset_after(const liballprof_record *record) {
    tg_string raw = record->base.raw;
    return record->base.offset + raw.size + (raw.data[raw.size] == '\r') + 1;
}

static inline mpi_call *add_call(gatherer *self, call_action action) {
    const liballprof_record *record = self->record;
    if (TG_UNLIKELY(!self->is_running) && !self->was_misplaced) {
        refuse(self, self->ended ? "comes after MPI_Finalize" : "comes before MPI_Init");
        self->was_misplaced = true;
    }
    double end = action == DO_FINALIZE ? record->tstart : record->tend;
    note_time(self, record->tstart);
    note_time(self, end);
    self->weight += 2;
    ARRAY_PUSH(self->block->calls,
               (mpi_call){record->tstart, end, record->base.line, .kind = (uint16_t)record->kind,
                          .action = (uint8_t)action});
    return &self->block->calls.items[self->block->calls.count - 1];
}

void gather_plain(gatherer *self, call_action action) {
    add_call(self, action);
}

void gather_init(gatherer *self) {
    if (self->began) refuse(self, "comes a second time: the file holds more than one trace");
    self->began = self->is_running = true;
    resume_point *start = &self->trace->start;
    if (!start->offset || start->offset <= self->record->base.offset)
        start->clock = self->record->tend;
    note_time(self, start->clock);
}

void gather_finalize(gatherer *self) {
    add_call(self, DO_FINALIZE);
    self->trace->stop = (resume_point){offset_after(self->record), self->record->tstart};
    self->ended = true;
    self->is_running = false;
}

/* ---- Communicators ---- */

uint32_t gather_handle(gatherer *self, const liballprof_type_Comm *comm) {
    if (TG_LIKELY(comm->rank >= 0 && comm->rank < comm->size && comm->size <= MOST_GOAL_RANKS)) {
        return track_use(&self->handles, comm->id, (uint32_t)comm->rank, (uint32_t)comm->size);
    }
    refuse(self, "logs a rank that is outside its communicator");
    return track_use(&self->handles, comm->id, 0, 1);
}

void gather_creation(gatherer *self, const liballprof_type_Comm *parent, comm_creation creation,
                     uint64_t address) {
    creation.parent = gather_handle(self, parent);
    creation.line = self->record->base.line;
    traffic_add_collective(&use_at(self, creation.parent)->traffic, self->record->kind, 0, 0);
    track_creation(&self->handles, creation, address);
}

void gather_comm_free(gatherer *self, uint64_t address) {
    track_free(&self->handles, address);
}

/* ---- Messages ---- */

static inline bool multiply(int64_t count, const liballprof_type_Datatype *type, uint64_t *bytes) {
    *bytes = 0;
    return !count ||
           (count > 0 && type->size >= 0 && !__builtin_mul_overflow(count, type->size, bytes));
}

static inline uint64_t bytes_of(const gatherer *self, uint32_t use, int64_t count,
                                const liballprof_type_Datatype *type) {
    uint64_t bytes;
    if (!multiply(count, type, &bytes))
        note_fault(self, use, "the size of the message is negative, or needs more than 64 bits");
    return bytes;
}

static inline int32_t peer_of(const gatherer *self, const mpi_call *call, int64_t peer) {
    if (TG_LIKELY(peer >= 0 && peer < use_at(self, call->use)->size)) return (int32_t)peer;
    if ((peer == -1 || peer == -2) && call->action != DO_RECV) return NO_PEER;
    if (peer == -1 || peer == -2)
        return peer == null_rank(self->trace->handles.is_mpich) ? NO_PEER : ANY_SOURCE;
    note_fault(self, call->use, "the peer is outside the communicator");
    return 0;
}

static inline void add_message(gatherer *self, call_action action, payload data, uint32_t use,
                               int64_t peer, int64_t tag) {
    mpi_call *call = add_call(self, action);
    call->use = use;
    call->peer = peer_of(self, call, peer);
    if (call->peer == NO_PEER) return;
    call->size = bytes_of(self, use, data.count, data.type);
    call->tag = (int32_t)tag;
    if (call->tag != tag) note_fault(self, use, "the tag needs more than 32 bits");
    traffic_add_message(use_at(self, use), call);
}

void gather_message(gatherer *self, call_action action, payload data, envelope to) {
    add_message(self, action, data, gather_handle(self, to.comm), to.peer, to.tag);
}

void gather_probe(gatherer *self, envelope from, uint64_t message) {
    probe found = {from.peer, from.tag, gather_handle(self, from.comm)};
    uint64_t *known = id_map_put(&self->probe_of_message, message);
    if (!*known) {
        ARRAY_PUSH(self->probes, found);
        *known = self->probes.count;
    }
    self->probes.items[*known - 1] = found;
}

void gather_probed_receive(gatherer *self, payload data, uint64_t message) {
    uint64_t known = tg_id_map_get(&self->probe_of_message, message);
    if (!known) {
        add_call(self, self->settings->skips_messages ? DO_NOTHING : DO_LEAVE_OUT);
        return;
    }
    probe found = self->probes.items[known - 1];
    add_message(self, DO_RECV, data, found.use, found.source, found.tag);
}

/* ---- Requests ---- */

void gather_request(gatherer *self, uint64_t address, bool is_persistent) {
    mpi_call *call = &self->block->calls.items[self->block->calls.count - 1];
    call->flags |= is_persistent ? CALL_WRITES_REQUEST | CALL_IS_PERSISTENT : CALL_WRITES_REQUEST;
    call->request = address;
    self->address_bits |= address;
    *id_map_put(&self->request_addresses, address) = 1;
}

void gather_requests(gatherer *self, call_action action, uint64_t address, int64_t count) {
    if (count < 0) refuse(self, "has a negative count");
    mpi_call *call = add_call(self, action);
    call->request = address;
    call->size = (uint64_t)count;
    if (count) self->address_bits |= address;
    self->has_polls |= action == DO_WAITANY || action == DO_TEST;
    self->trace->has_cancels |= action == DO_CANCEL;
}

/* ---- Collectives ---- */

static mpi_call *add_collective(gatherer *self, call_action action,
                                const liballprof_type_Comm *comm, int64_t root) {
    uint32_t use = gather_handle(self, comm);
    mpi_call *call = add_call(self, action);
    call->use = use;
    uint32_t size = use_at(self, use)->size;
    if (root < 0 || root >= size) note_fault(self, use, "the root is outside the communicator");
    call->peer = (int32_t)root;
    call->values = (uint32_t)self->block->values.count;
    ARRAY_PUSH(self->block->values, offset_after(self->record));
    ARRAY_PUSH(self->block->values, 0);
    self->weight += action >= DO_ALLTOALL ? 2 * (uint64_t)size : 8;
    return call;
}

static void add_list(gatherer *self, mpi_call *call, payload data) {
    call->flags |= CALL_VARIES;
    if (!data.counts->has.values) {
        call->flags |= CALL_LACKS_LIST;
        return;
    }
    size_t count = data.counts->values.count;
    if (count != use_at(self, call->use)->size)
        note_fault(self, call->use, "the list does not have a value for each rank");
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(self->block->values,
                   bytes_of(self, call->use, data.counts->values.items[i], data.type));
    }
    self->weight += count;
}

/* `size` is what all members agree on. */
static void end_collective(gatherer *self, const mpi_call *call, uint64_t size) {
    traffic_add_collective(&use_at(self, call->use)->traffic, call->kind, call->peer, size);
}

void gather_collective(gatherer *self, call_action action, const liballprof_type_Comm *comm,
                       int64_t root, payload data) {
    mpi_call *call = add_collective(self, action, comm, root);
    call->size = bytes_of(self, call->use, data.count, data.type);
    if (data.counts) add_list(self, call, data);
    end_collective(self, call, call->size);
}

/* MPI ignores the root's arguments on other ranks, and may ignore the others' on the root. */
void gather_rooted(gatherer *self, call_action action, const liballprof_type_Comm *comm,
                   int64_t root, payload of_root, payload of_others) {
    mpi_call *call = add_collective(self, action, comm, root);
    bool is_root = root == use_at(self, call->use)->rank;
    payload own = is_root ? of_root : of_others;
    uint64_t size = bytes_of(self, call->use, own.count, own.type);
    self->block->values.items[call->values + VALUE_ROOT_SIZE] = size;
    /* A copy of the root is no root, and sends what the root takes from each. */
    if (!of_root.counts || !multiply(of_others.count, of_others.type, &call->size))
        call->size = size;
    if (of_root.counts && is_root) {
        add_list(self, call, of_root);
        self->trace->has_root_without_list |= !of_root.counts->has.values;
    } else if (of_root.counts) {
        call->flags |= CALL_VARIES | CALL_SKIPS_LIST;
        if (!of_root.counts->has.values) call->flags |= CALL_LACKS_LIST;
    }
    end_collective(self, call, of_root.counts ? 0 : size);
}

void gather_alltoallv(gatherer *self, const liballprof_MPI_Alltoallv *call) {
    mpi_call *added = add_collective(self, DO_ALLTOALLV, &call->comm, 0);
    bool in_place = call->sendbuf == (self->trace->handles.is_mpich ? UINT64_MAX : 1);
    payload sent = {0, &call->sendtype, &call->sendcounts};
    payload received = {0, &call->recvtype, &call->recvcounts};
    add_list(self, added, in_place ? received : sent);
    add_list(self, added, received);
    end_collective(self, added, 0);
}

void gather_opaque_collective(gatherer *self, const liballprof_type_Comm *comm) {
    end_collective(self, add_collective(self, DO_LEAVE_OUT_COLLECTIVE, comm, 0), 0);
}

/* ---- A whole trace ---- */

static void end_block(gatherer *self) {
    ARRAY_PUSH(self->trace->blocks, spool_store(self->trace->calls, self->block));
    self->weight = 0;
}

/* Of the calls before the resume point, only what defines persistent requests still matters. */
static void gather_early_record(gatherer *self) {
    call_block *block = self->block;
    size_t calls = block->calls.count, values = block->values.count;
    decode_mpi_record(self, self->record);
    if (block->calls.count == calls) return;
    const mpi_call *call = &block->calls.items[calls];
    if (call->flags & CALL_IS_PERSISTENT || call->action == DO_FREE_REQUEST) return;
    block->calls.count = calls;
    block->values.count = values;
}

static void gather_records(gatherer *self, const liballprof_record *records, size_t count) {
    for (size_t i = 0; i < count; i++) {
        self->record = &records[i];
        if (TG_UNLIKELY(records[i].kind == liballprof_kind_Unknown)) {
            self->unknown_calls++;
        } else if (TG_UNLIKELY(records[i].base.offset < self->trace->start.offset)) {
            gather_early_record(self);
        } else {
            decode_mpi_record(self, self->record);
        }
        if (self->weight >= BLOCK_WEIGHT) end_block(self);
    }
}

static void check_whole(const gatherer *self, uint32_t rank, tg_counts counts) {
    const char *name = self->trace->name;
    if (self->unknown_calls) {
        job_report_at(self->settings->strict ? TG_ERROR : TG_WARNING, name, 0,
                      "left out %" PRIu64 " call%s of unknown functions", self->unknown_calls,
                      plural(self->unknown_calls));
    }
    if (!counts.records) return; /* the reader has said so */
    if (!self->ended) {
        job_report_at(TG_ERROR, name, 0,
                      "the trace of rank %" PRIu32 " ends before MPI_Finalize: it was cut off",
                      rank);
    } else if (self->trace->start.offset > counts.bytes + 1) {
        job_report_at(TG_ERROR, name, 0, "cannot resume at byte %" PRIu64 ": the trace is shorter",
                      self->trace->start.offset);
    } else if ((self->latest - self->earliest) * (double)self->settings->time_factor >=
               0x1.fffffp63) {
        job_report_at(
            TG_ERROR, name, 0,
            "the times are too far apart: multiplied by --timemult, they need more than 64 bits");
    }
}

static unsigned request_size_of(const gatherer *self) {
    const handle_log *log = &self->trace->handles;
    if (self->settings->request_size) return self->settings->request_size;
    return self->address_bits % 8 || log->is_mpich || log->is_fortran ? 4 : 8;
}

void gather_rank(mpi_run *self, uint32_t rank, const read_settings *reading, spool *calls,
                 call_block *block) {
    input *in = input_open(&self->paths->items[rank], reading);
    if (!in) return;
    rank_trace *trace = &self->ranks[rank];
    trace->name = in->name;
    trace->calls = calls;
    block->calls.count = block->values.count = 0;
    gatherer state = {self->settings, trace, .block = block, .earliest = INFINITY,
                      .latest = -INFINITY};
    handle_tracker_init(&state.handles, &trace->handles, rank, self->size);
    state.request_addresses = new_id_map();
    state.probe_of_message = new_id_map();

    size_t count;
    for (const tg_record *records; (records = input_next_batch(in, &count));) {
        gather_records(&state, (const liballprof_record *)records, count);
    }
    end_block(&state);
    check_whole(&state, rank, input_close(in));
    trace->slots = slot_table_of(&state.request_addresses, request_size_of(&state));
    if (state.has_polls && !self->settings->ignores_polls) {
        find_request_endings(&trace->slots, calls, trace->blocks.items, trace->blocks.count, block);
    }

    handle_tracker_free(&state.handles);
    tg_id_map_free(&state.request_addresses);
    tg_id_map_free(&state.probe_of_message);
    release(state.probes.items);
}
