/* OTF2 logs a call as a region, with events for its operations between Enter and Leave. It names
 * the requests that end, but what a nonblocking receive or collective did only at its end. */
#include "otf2_archive.h"

#include "tools/lib/run/members.h"

typedef struct event {
    uint32_t kind, comm;
    int32_t peer, tag; /* or the root */
    otf2_enum_CollectiveOp operation;
    uint64_t sent, received; /* a message's size is the first */
    uint64_t request;
} event;

/* The events of one location, read a call at a time. */
typedef struct thread {
    input *in;
    const otf2_record *next, *end;
    uint64_t first_time, last_time;
    bool has_begun, has_call;

    unsigned kind;
    uint64_t start;
    ARRAY(event) events;
} thread;

typedef struct request {
    uint64_t id;
    bool is_open;
    call_action action;
    call_place place;
} request;

typedef struct decoder {
    gatherer *to;
    const otf2_archive *archive;
    ARRAY(thread) threads;
    ARRAY(request) requests; /* an index gives the address */
    ARRAY(uint32_t) unused;
    tg_id_map request_of_id;
} decoder;

/* ---- Threads ---- */

/* An undefined rank or tag has all bits set, and so is a wildcard. */
#define NUMBER(record, field) ((record).has.field ? (int32_t)(record).field : -1)
#define MESSAGE(record, peer)                                                                      \
    .comm = (record).communicator.value, NUMBER(record, peer), NUMBER(record, msg_tag),            \
    .sent = (record).msg_length
#define COLLECTIVE(record)                                                                         \
    .comm = (record).communicator.value, NUMBER(record, root),                                     \
    .operation = (record).collective_op, (record).size_sent, (record).size_received
#define ON(name, ...)                                                                              \
    case otf2_kind_##name: {                                                                       \
        const otf2_##name own = record->as.name;                                                   \
        ARRAY_PUSH(self->events, (event){otf2_kind_##name, __VA_ARGS__});                          \
        return true;                                                                               \
    }

static bool add_event(thread *self, const otf2_record *record) {
    // clang-format off
    switch (record->kind) {
    ON(MpiSend, MESSAGE(own, receiver))
    ON(MpiRecv, MESSAGE(own, sender))
    ON(MpiIsend, MESSAGE(own, receiver), .request = own.request_id)
    ON(MpiIrecv, MESSAGE(own, sender), .request = own.request_id)
    ON(MpiIsendComplete, .request = own.request_id)
    ON(MpiIrecvRequest, .request = own.request_id)
    ON(MpiRequestCancelled, .request = own.request_id)
    ON(MpiCollectiveEnd, COLLECTIVE(own))
    ON(NonBlockingCollectiveRequest, .request = own.request_id)
    ON(NonBlockingCollectiveComplete, COLLECTIVE(own), .request = own.request_id)
    default: return false;
    }
    // clang-format on
}

/* The kind of the MPI function that it enters or leaves, plus 1; or 0. */
static uint64_t function_of(const otf2_archive *self, const otf2_record *record) {
    switch (record->kind) {
    case otf2_kind_Enter:
        return tg_id_map_get(&self->kind_of_region, record->as.Enter.region.value);
    case otf2_kind_Leave:
        return tg_id_map_get(&self->kind_of_region, record->as.Leave.region.value);
    case otf2_kind_CallingContextEnter:
        return tg_id_map_get(&self->kind_of_context,
                             record->as.CallingContextEnter.calling_context.value);
    case otf2_kind_CallingContextLeave:
        return tg_id_map_get(&self->kind_of_context,
                             record->as.CallingContextLeave.calling_context.value);
    default: return 0;
    }
}

static const otf2_record *next_record(thread *self) {
    if (self->next == self->end) {
        size_t count;
        const otf2_record *batch = (const otf2_record *)input_next_batch(self->in, &count);
        if (!batch) return NULL;
        if (!self->has_begun) self->first_time = batch->time;
        self->has_begun = true;
        self->next = batch;
        self->end = batch + count;
    }
    self->last_time = self->next->time;
    return self->next++;
}

/* Reads to the end of the next call, which is then at `last_time`. Of nested ones, it is the outer.
 */
static bool read_call(thread *self, const otf2_archive *archive) {
    size_t depth = 0;
    self->events.count = 0;
    self->start = UINT64_MAX;
    for (const otf2_record *record; (record = next_record(self));) {
        uint64_t function = function_of(archive, record);
        bool enters =
            record->kind == otf2_kind_Enter || record->kind == otf2_kind_CallingContextEnter;
        if (function && enters) {
            if (depth++) continue;
            self->kind = (unsigned)function - 1;
            self->start = record->time;
        } else if (function) {
            if (depth && !--depth) return true;
        } else if (record->kind == otf2_kind_MpiCollectiveBegin) {
            if (!depth) self->start = record->time;
        } else if (add_event(self, record) && !depth) {
            self->kind =
                record->kind == otf2_kind_MpiCollectiveEnd ? BARE_COLLECTIVE : BARE_MESSAGE;
            self->start = MIN(self->start, record->time);
            return true;
        }
    }
    return depth;
}

/* ---- Communicators ---- */

static int64_t place_in(const member_group *group, uint32_t world_rank) {
    if (world_rank < group->size && group->ranks[world_rank] == world_rank) return world_rank;
    for (uint32_t place = 0; place < group->size; place++) {
        if (group->ranks[place] == world_rank) return place;
    }
    return MOST_RANKS;
}

/* The use of one that is not defined, or lacks the rank, keeps the size 0. */
static envelope envelope_of(const decoder *self, const event *logged) {
    gatherer *to = self->to;
    envelope found = {logged->peer, logged->tag, track_defined_use(&to->handles, logged->comm)};
    const defined_comm *comm = comm_with_id(self->archive, logged->comm);
    handle_use *use = use_at(to, found.comm);
    if (!comm) return found;
    if (comm->group.is_self) use->size = 1;
    int64_t rank =
        use->size || !comm->comm ? MOST_RANKS : place_in(&comm->group, to->handles.world_rank);
    if (rank < MOST_RANKS) {
        use->rank = (uint32_t)rank;
        use->size = comm->group.size;
        use->is_world = !comm->comm->index;
    }
    if (found.peer >= 0 && comm->group.has_world_ranks)
        found.peer = place_in(&comm->group, (uint32_t)found.peer);
    else if (found.peer >= 0 && use->rank < comm->second_group)
        found.peer += comm->second_group;
    return found;
}

static mpi_call *add_message(const decoder *self, call_action action, const event *logged) {
    envelope with = envelope_of(self, logged);
    mpi_call *added =
        gather_message(self->to, action, &(payload){(int64_t)logged->sent, 1, NULL}, &with);
    if (self->archive->roles.items[self->to->kind] == IS_BUFFERED_SEND)
        added->flags |= CALL_IS_BUFFERED;
    return added;
}

/* ---- Collectives ----
 *
 * Score-P logs the bytes that a rank sends to and receives from all members. That includes the rank
 * itself, unless the call is in place. EZTrace logs the bytes of one member. */

static uint64_t quotient(uint64_t bytes, uint64_t parts) {
    return parts && bytes % parts == 0 ? bytes / parts : UNKNOWN_SIZE;
}

/* Most data comes in units of 4 bytes or more. */
static uint64_t likelier_size(const decoder *self, uint64_t ordinary, uint64_t in_place) {
    if (ordinary == UNKNOWN_SIZE || (ordinary % 4 && in_place % 4 == 0)) return in_place;
    if (in_place != UNKNOWN_SIZE && in_place != ordinary && (ordinary % 4 || in_place % 4 == 0))
        gather_tally(self->to, &self->to->trace->facts.doubts[MAYBE_IN_PLACE]);
    return ordinary;
}

/* In place, rank r of P sends to P-1-r members and receives from r. Otherwise each is one more. */
static uint64_t size_of_scan(const decoder *self, const event *logged, const handle_use *use) {
    uint64_t total = logged->sent + logged->received, size = use->size;
    uint64_t ordinary = quotient(total, size + 1), in_place = quotient(total, size - 1);
    if (ordinary * (use->rank + 1) != logged->received) ordinary = UNKNOWN_SIZE;
    if (in_place * use->rank != logged->received) in_place = UNKNOWN_SIZE;
    if (logged->operation == otf2_enum_CollectiveOp_exscan) return in_place;
    return likelier_size(self, ordinary, in_place);
}

/* The bytes of one member's data. */
static uint64_t size_of(const decoder *self, call_action action, const event *logged,
                        const handle_use *use, bool is_root) {
    uint64_t sent = logged->sent, received = logged->received;
    bool comes_to_root = action == DO_GATHER || action == DO_REDUCE;
    if (action == DO_BARRIER) return 1;
    if (action == DO_OTHER_COLLECTIVE) return UNKNOWN_SIZE;
    if (self->archive->is_eztrace || use->size < 2)
        return (comes_to_root ? is_root : action != DO_SCATTER || !is_root) ? received : sent;
    if (action == DO_SCAN) return size_of_scan(self, logged, use);
    if (comes_to_root) return is_root ? quotient(received - sent, use->size - 1) : sent;
    if (action == DO_SCATTER && is_root) return quotient(sent - received, use->size - 1);
    if (action == DO_SCATTER || action == DO_BCAST) return received;
    return likelier_size(self, quotient(received, use->size), quotient(received, use->size - 1));
}

/* A total does not tell how a `v` form has divided it. */
static call_action action_of(otf2_enum_CollectiveOp operation) {
    switch (operation) {
    case otf2_enum_CollectiveOp_barrier: return DO_BARRIER;
    case otf2_enum_CollectiveOp_bcast: return DO_BCAST;
    case otf2_enum_CollectiveOp_gather: return DO_GATHER;
    case otf2_enum_CollectiveOp_scatter: return DO_SCATTER;
    case otf2_enum_CollectiveOp_allgather: return DO_ALLGATHER;
    case otf2_enum_CollectiveOp_alltoall:
    case otf2_enum_CollectiveOp_reduce_scatter_block: return DO_ALLTOALL;
    case otf2_enum_CollectiveOp_allreduce: return DO_ALLREDUCE;
    case otf2_enum_CollectiveOp_reduce: return DO_REDUCE;
    case otf2_enum_CollectiveOp_scan:
    case otf2_enum_CollectiveOp_exscan: return DO_SCAN;
    default:
        return operation >= otf2_enum_CollectiveOp_create_handle ? DO_NOTHING : DO_OTHER_COLLECTIVE;
    }
}

static void add_collective(const decoder *self, const event *logged, bool blocks) {
    gatherer *to = self->to;
    call_action action = action_of(logged->operation);
    if (action == DO_NOTHING) {
        gather_call(to, DO_NOTHING);
        return;
    }
    envelope with = envelope_of(self, logged);
    const defined_comm *comm = comm_with_id(self->archive, logged->comm);
    handle_use *use = use_at(to, with.comm);
    if (comm && comm->second_group) action = DO_OTHER_COLLECTIVE;
    int64_t root = has_root(action) ? with.peer : 0;
    uint64_t size = size_of(self, action, logged, use, root == use->rank);
    payload data = {1, size > INT64_MAX ? -1 : (int64_t)size, NULL};
    const mpi_call *added = gather_collective(to, action, with.comm, root, data);
    if (blocks)
        gather_agreement(to, added, true);
    else /* members may end them in any order */
        use->traffic.collectives++;
}

/* ---- Requests ---- */

static request *request_with_id(const decoder *self, uint64_t id) {
    uint64_t known = tg_id_map_get(&self->request_of_id, id);
    request *found = known ? &self->requests.items[known - 1] : NULL;
    return found && found->is_open && found->id == id ? found : NULL;
}

static uint64_t address_of(const decoder *self, const request *own) {
    return (uint64_t)(own - self->requests.items) * NUMBERED_REQUEST_SIZE;
}

/* Score-P uses an id only once. */
static void forget_ended_ids(decoder *self) {
    enum { SPARE_IDS = 256 };
    if (self->request_of_id.count < 2 * self->requests.count + SPARE_IDS) return;
    tg_id_map_clear(&self->request_of_id);
    for (size_t i = 0; i < self->requests.count; i++) {
        const request *each = &self->requests.items[i];
        if (each->is_open) *id_map_put(&self->request_of_id, each->id) = i + 1;
    }
}

static void open_request(decoder *self, mpi_call *added, uint64_t id) {
    request *own = request_with_id(self, id);
    if (!own) {
        forget_ended_ids(self);
        if (!self->unused.count) {
            ARRAY_PUSH(self->unused, (uint32_t)self->requests.count);
            ARRAY_PUSH(self->requests, (request){0});
        }
        uint32_t index = self->unused.items[--self->unused.count];
        *id_map_put(&self->request_of_id, id) = index + 1;
        own = &self->requests.items[index];
    }
    gather_request(self->to, added, address_of(self, own), false);
    *own = (request){id, true, added->action, gather_place(self->to)};
}

static void end_request(decoder *self, request *own) {
    bool is_freed = self->archive->roles.items[self->to->kind] == IS_REQUEST_FREE;
    if (is_freed)
        gather_requests(self->to, DO_FREE_REQUEST, address_of(self, own), 1);
    else
        gather_completion(self->to, (uint32_t)(own - self->requests.items));
    own->is_open = false;
    ARRAY_PUSH(self->unused, (uint32_t)(own - self->requests.items));
}

/* The part just added says what the request did. If its start is not logged, the part stays. */
static void end_request_as_logged(decoder *self, uint64_t id, call_action placeholder) {
    request *own = request_with_id(self, id);
    if (!own || own->action != placeholder) return;
    call_block *block = self->to->block;
    gather_amend(self->to, own->place, &block->calls.items[--block->calls.count]);
    end_request(self, own);
}

static void cancel_request(decoder *self, const request *own) {
    self->to->trace->facts.known_cancels += own->place.index != NO_INDEX;
    gather_call(self->to, DO_NOTHING);
    end_request_as_logged(self, own->id, own->action);
}

/* ---- Calls ---- */

static void decode_event(decoder *self, const event *logged) {
    gatherer *to = self->to;
    request *own;
    switch (logged->kind) {
    case otf2_kind_MpiSend: add_message(self, DO_SEND, logged); break;
    case otf2_kind_MpiRecv: add_message(self, DO_RECV, logged); break;
    case otf2_kind_MpiCollectiveEnd: add_collective(self, logged, true); break;
    case otf2_kind_MpiIsend:
        open_request(self, add_message(self, DO_SEND, logged), logged->request);
        break;
    case otf2_kind_MpiIrecvRequest:
        open_request(self, gather_call(to, DO_UNKNOWN_MESSAGE), logged->request);
        break;
    case otf2_kind_NonBlockingCollectiveRequest:
        open_request(self, gather_unknown_collective(to), logged->request);
        break;
    case otf2_kind_MpiIrecv:
        add_message(self, DO_RECV, logged);
        end_request_as_logged(self, logged->request, DO_UNKNOWN_MESSAGE);
        break;
    case otf2_kind_NonBlockingCollectiveComplete:
        add_collective(self, logged, false);
        end_request_as_logged(self, logged->request, DO_UNKNOWN_COLLECTIVE);
        break;
    case otf2_kind_MpiIsendComplete:
        if ((own = request_with_id(self, logged->request))) end_request(self, own);
        break;
    default:
        if ((own = request_with_id(self, logged->request))) cancel_request(self, own);
        break;
    }
}

static void decode_call(decoder *self, const thread *from) {
    gatherer *to = self->to;
    function_role role = self->archive->roles.items[from->kind];
    ARRAY_EACH(const event, each, from->events) {
        if (role != IS_FINALIZE) decode_event(self, each);
    }
    if (role == IS_INIT) gather_start_of_clock(to, to->end);
    if (role == IS_FINALIZE) gather_finalize(to);
    if (role == IS_PROBE && to->block->calls.count == to->first_part) gather_call(to, DO_PROBE);
    if (from->events.count) return;
    if (role == IS_WAIT) gather_call(to, DO_WAITANY);
    if (role == IS_COLLECTIVE) gather_unknown_collective(to);
    if (role == IS_ONE_SIDED) gather_call(to, DO_ONE_SIDED);
    if (role == IS_SENDRECV && self->archive->is_eztrace) gather_call(to, DO_UNKNOWN_MESSAGE);
}

static double time_at(const decoder *self, uint64_t ticks) {
    return (double)(int64_t)(nanoseconds_at(self->archive, ticks) - self->to->run->epoch) / 1000;
}

/* A position counts the calls. */
static void begin_call(const decoder *self, unsigned kind, uint64_t start, uint64_t end) {
    gatherer *to = self->to;
    to->kind = kind;
    to->start = time_at(self, start);
    to->end = time_at(self, end);
    to->position = to->next_position++;
    gather_begin_call(to);
}

static thread *earliest_thread(const decoder *self) {
    thread *found = NULL;
    ARRAY_EACH(thread, each, self->threads) {
        if (each->has_call && (!found || each->start < found->start)) found = each;
    }
    return found;
}

/* Without MPI_Init or MPI_Finalize, a rank begins with its first event or ends with its last. */
static void decode_threads(decoder *self) {
    gatherer *to = self->to;
    uint64_t first = UINT64_MAX, last = 0;
    ARRAY_EACH(thread, each, self->threads) {
        each->has_call = read_call(each, self->archive);
        if (each->has_begun) first = MIN(first, each->first_time);
    }
    gather_init(to);
    if (first == UINT64_MAX) {
        to->trace->facts.has_errors = true;
        run_report(to->run, TG_ERROR, to->trace->name, 0, "the rank has no events");
        return;
    }
    gather_start_of_clock(to, time_at(self, first));
    for (thread *next; (next = earliest_thread(self));
         next->has_call = read_call(next, self->archive)) {
        begin_call(self, next->kind, next->start, next->last_time);
        decode_call(self, next);
        gather_end_call(to);
    }
    if (to->ended) return;
    ARRAY_EACH(const thread, each, self->threads) last = MAX(last, each->last_time);
    begin_call(self, BARE_FINALIZE, last, last);
    gather_finalize(to);
    gather_end_call(to);
}

/* Returns whether it has several. Their files are open together, which those in a tar file can be
 * only in memory. */
static bool prepare_for_several_threads(const file_list *files) {
    size_t threads = 0;
    ARRAY_EACH(const input_path *, file, *files) threads += holds_events(*file);
    ARRAY_EACH(const input_path *, file, *files) {
        archive_member *member = (*file)->member;
        if (member && threads > 1) hold_members(&member, 1);
    }
    return threads > 1;
}

/* A reader of events applies the location's definitions, but does not say if they are damaged. */
static void read_rank(gatherer *to) {
    decoder self = {.to = to, to->run->archive};
    bool *has_errors = &to->trace->facts.has_errors;
    read_settings reading = to->run->reading;
    const file_list *files = &self.archive->files[to->handles.world_rank];
    if (prepare_for_several_threads(files)) reading.threads = 1;
    ARRAY_EACH(const input_path *, file, *files) {
        input *in = input_open(*file, &reading);
        if (in && holds_events(*file)) {
            ARRAY_PUSH(self.threads, (thread){.in = in});
            continue;
        }
        if (in) input_map(in, &(tg_mapper){0});
        *has_errors |= !in || input_close(in).errors;
    }
    if (!*has_errors) decode_threads(&self);
    ARRAY_EACH(thread, each, self.threads) {
        *has_errors |= input_close(each->in).errors > 0;
        release(each->events.items);
    }
    if (!*has_errors && to->trace->start.position > to->next_position) {
        *has_errors = true;
        run_report(to->run, TG_ERROR, to->trace->name, 0, "cannot resume: the trace is shorter");
    }
    release(self.threads.items);
    release(self.requests.items);
    release(self.unused.items);
    tg_id_map_free(&self.request_of_id);
}

const tracer otf2_tracer = {&otf2_format, true, open_otf2, read_rank};
