#include "gather.h"

#include <inttypes.h>
#include <math.h>

/* A block ends at about this many operations, so that its text stays in the cache. */
enum { BLOCK_WEIGHT = 8192 };

TG_COLD void gather_refuse(const gatherer *self, const char *why) {
    self->trace->facts.has_errors = true;
    run_report(self->run, TG_ERROR, self->trace->name, self->line, "%s %s",
               self->run->call_names.items[self->kind], why);
}

/* Only the binding of the handle tells whether this is an error. */
static TG_COLD void note_fault(const gatherer *self, uint32_t index, const char *fault) {
    handle_use *use = use_at(self, index);
    if (use->fault) return;
    use->fault = fault;
    use->fault_line = self->line;
}

static TG_COLD void widen_times(const gatherer *self, double time) {
    rank_facts *facts = &self->trace->facts;
    if (!isfinite(time)) gather_refuse(self, "has a time that is not a finite number");
    if (time < facts->earliest && isfinite(time)) facts->earliest = time;
    if (time > facts->latest && isfinite(time)) facts->latest = time;
}

static inline void note_times(const gatherer *self, double start, double end) {
    rank_facts *facts = &self->trace->facts;
    if (TG_LIKELY(facts->earliest <= start && start <= end && end < INFINITY)) {
        if (end > facts->latest) facts->latest = end;
    } else {
        widen_times(self, start);
        widen_times(self, end);
    }
}

static bool is_before_resume_point(const gatherer *self) {
    return self->position < self->trace->start.position;
}

inline mpi_call *gather_call(gatherer *self, call_action action) {
    if (TG_UNLIKELY(!self->is_running) && !self->was_misplaced) {
        gather_refuse(self, self->ended ? "comes after MPI_Finalize" : "comes before MPI_Init");
        self->was_misplaced = true;
    }
    double end = action == DO_FINALIZE ? self->start : self->end;
    note_times(self, self->start, end);
    self->weight += 2;
    uint8_t flags = self->block->calls.count > self->first_part ? CALL_GOES_ON : 0;
    ARRAY_PUSH(self->block->calls,
               (mpi_call){self->start, end, self->line, .kind = (uint16_t)self->kind,
                          .action = (uint8_t)action, .flags = flags});
    return &self->block->calls.items[self->block->calls.count - 1];
}

void gather_init(gatherer *self) {
    if (self->began) gather_refuse(self, "comes a second time: the file holds more than one trace");
    self->began = self->is_running = true;
}

void gather_start_of_clock(gatherer *self, double time) {
    if (!is_before_resume_point(self)) self->trace->start.clock = time;
    widen_times(self, self->trace->start.clock);
    self->trace->facts.begin = time;
    self->trace->facts.time_in_mpi = 0;
    self->in_mpi_until = time;
}

void gather_finalize(gatherer *self) {
    gather_call(self, DO_FINALIZE);
    self->trace->stop = (resume_point){self->next_position, self->start};
    self->trace->facts.end = self->start;
    self->ended = true;
    self->is_running = false;
}

call_place gather_place(const gatherer *self) {
    uint32_t index = (uint32_t)self->block->calls.count - 1;
    return (call_place){self->trace->blocks.count, is_before_resume_point(self) ? NO_INDEX : index};
}

void gather_amend(const gatherer *self, call_place place, const mpi_call *known) {
    rank_trace *trace = self->trace;
    if (place.index == NO_INDEX) return;
    if (place.block < trace->blocks.count)
        spool_amend(trace->calls, &trace->blocks.items[place.block], place.index, known);
    else
        call_block_amend(self->block, place.index, known);
}

bool gather_source(const gatherer *self, mpi_call *receive, int64_t source) {
    if (receive->action != DO_RECV || receive->peer != ANY_SOURCE || source < 0 ||
        source >= self->run->size)
        return false;
    receive->peer = FOUND_SOURCE - (int32_t)source;
    return true;
}

/* ---- Communicators ---- */

uint32_t gather_handle(gatherer *self, uint64_t id, int64_t rank, int64_t size) {
    if (TG_LIKELY(rank >= 0 && rank < size && size <= MOST_RANKS))
        return track_use(&self->handles, id, (uint32_t)rank, (uint32_t)size);
    gather_refuse(self, "logs a rank that is outside its communicator");
    return track_use(&self->handles, id, 0, 1);
}

void gather_creating_call(gatherer *self, uint32_t parent, bool blocks) {
    track_collective(&self->handles, parent, self->kind, 0, 0, blocks);
}

/* If the size is not known yet, the rank is checked when it is. */
static inline bool may_have_rank(const gatherer *self, uint32_t index, int64_t rank) {
    handle_use *use = use_at(self, index);
    if (TG_LIKELY(rank >= 0 && rank < use->size)) return true;
    if (use->size || rank < 0 || rank >= MOST_RANKS) return false;
    if (rank >= use->least_size) {
        use->least_size = (uint32_t)rank + 1;
        use->least_size_line = self->line;
    }
    return true;
}

static bool may_have_size(const gatherer *self, uint32_t index, size_t size) {
    handle_use *use = use_at(self, index);
    if (!use->size && !use->list_size) {
        use->list_size = (uint32_t)size;
        use->list_line = self->line;
    }
    return size && size == (use->size ? use->size : use->list_size);
}

/* ---- Messages ---- */

static inline uint64_t product_of(int64_t count, int64_t type_size) {
    uint64_t bytes;
    if (!count) return 0;
    return count > 0 && type_size >= 0 && !__builtin_mul_overflow(count, type_size, &bytes)
               ? bytes
               : UNKNOWN_SIZE;
}

static inline uint64_t bytes_of(const gatherer *self, uint32_t use, int64_t count,
                                int64_t type_size) {
    uint64_t bytes = product_of(count, type_size);
    if (TG_UNLIKELY(bytes == UNKNOWN_SIZE) &&
        (count < 0 || type_size >= 0 || !self->run->logs_results))
        note_fault(self, use, "the size of the message is negative, or needs more than 64 bits");
    return bytes;
}

static inline int32_t peer_of(const gatherer *self, const mpi_call *call, int64_t peer) {
    if (TG_LIKELY(may_have_rank(self, call->use, peer))) return (int32_t)peer;
    mpi_library library = self->trace->handles.library;
    if (peer == constants_of[library].any_source && call->action == DO_RECV) return ANY_SOURCE;
    if (is_special_peer(library, peer)) return NO_PEER;
    note_fault(self, call->use, "the peer is outside the communicator");
    return 0;
}

mpi_call *gather_message(gatherer *self, call_action action, const payload *data,
                         const envelope *to) {
    mpi_call *call = gather_call(self, action);
    call->use = to->comm;
    call->peer = peer_of(self, call, to->peer);
    if (call->peer == NO_PEER) return call;
    call->size = bytes_of(self, to->comm, data->count, data->type_size);
    call->tag = (int32_t)to->tag;
    if (call->tag != to->tag) note_fault(self, to->comm, "the tag needs more than 32 bits");
    if (to->tag == constants_of[self->trace->handles.library].any_tag) call->tag = ANY_TAG;
    track_message(&self->handles, call);
    return call;
}

mpi_call *gather_probed_receive(gatherer *self, payload data, const envelope *probed) {
    if (probed) return gather_message(self, DO_RECV, &data, probed);
    return gather_call(self, DO_UNKNOWN_MESSAGE);
}

/* ---- Requests ---- */

void gather_request(gatherer *self, mpi_call *call, uint64_t address, bool is_persistent) {
    call->flags |= is_persistent ? CALL_WRITES_REQUEST | CALL_IS_PERSISTENT : CALL_WRITES_REQUEST;
    call->request = address;
    if (is_persistent) use_at(self, call->use)->traffic.is_uncounted = true;
    self->trace->facts.has_persistent |= is_persistent;
    self->trace->facts.has_collective_requests |= call->action >= DO_UNKNOWN_COLLECTIVE;
    self->address_bits |= address;
    uint64_t *recent = &self->recent_addresses[address / 4 % TG_COUNT(self->recent_addresses)];
    if (*recent != address || !address) *id_map_put(&self->request_addresses, address) = 1;
    *recent = address;
}

mpi_call *gather_requests(gatherer *self, call_action action, uint64_t address, int64_t count) {
    if (count < 0) gather_refuse(self, "has a negative count");
    mpi_call *call = gather_call(self, action);
    call->request = address;
    call->size = (uint64_t)count;
    if (count) self->address_bits |= address;
    self->has_polls |= action == DO_WAITANY || action == DO_TEST;
    self->trace->handles.has_cancels |= action == DO_CANCEL;
    return call;
}

/* Their block must be stored already. */
static void store_endings(gatherer *self) {
    call_block *ended = &self->ended_requests;
    request_ending *items = ended->endings.items;
    if (!ended->endings.count) return;
    for (size_t low = 0, high = ended->endings.count - 1; low < high; low++, high--) {
        request_ending kept = items[low];
        items[low] = items[high];
        items[high] = kept;
    }
    spool_store_endings(self->trace->calls, ended, &self->trace->blocks.items[self->wait_block]);
    ended->endings.count = 0;
}

mpi_call *gather_wait(gatherer *self, call_action action) {
    if (self->wait_block != self->trace->blocks.count) store_endings(self);
    self->wait_block = self->trace->blocks.count;
    self->wait_call = is_before_resume_point(self) ? NO_INDEX : (uint32_t)self->block->calls.count;
    self->wait_line = self->line;
    return gather_call(self, action);
}

void gather_ending(gatherer *self, uint32_t entry, bool is_guess) {
    if (self->wait_call == NO_INDEX) return;
    ARRAY_PUSH(self->ended_requests.endings, (request_ending){self->wait_call, entry});
    if (is_guess)
        merge_tally(&self->trace->facts.doubts[GUESSED_ENDINGS],
                    (tally){1, self->wait_line, self->handles.world_rank});
}

void gather_completion(gatherer *self, uint32_t entry) {
    size_t count = self->block->calls.count;
    if (count == self->first_part || self->block->calls.items[count - 1].action != DO_TEST)
        gather_wait(self, DO_TEST);
    gather_ending(self, entry, false);
}

/* ---- Collectives ---- */

mpi_call *gather_unknown_collective(gatherer *self) {
    mpi_call *call = gather_call(self, DO_UNKNOWN_COLLECTIVE);
    call->values = (uint32_t)self->block->values.count;
    ARRAY_PUSH(self->block->values, self->next_position);
    ARRAY_PUSH(self->block->values, 0);
    return call;
}

static mpi_call *add_collective(gatherer *self, call_action action, uint32_t comm, int64_t root) {
    mpi_call *call = gather_unknown_collective(self);
    call->action = (uint8_t)action;
    call->use = comm;
    if (!may_have_rank(self, comm, root))
        note_fault(self, comm, "the root is outside the communicator");
    call->peer = (int32_t)root;
    uint64_t size = use_at(self, comm)->size ? use_at(self, comm)->size : self->run->size;
    self->weight += action >= DO_ALLTOALL ? 2 * size : 8;
    return call;
}

/* A list that `may_be_ignored` by MPI can hold anything. */
static void add_list(gatherer *self, mpi_call *call, payload data, bool may_be_ignored) {
    const count_list *list = data.list;
    call->flags |= list->is_logged ? CALL_VARIES : CALL_VARIES | CALL_LACKS_LIST;
    if (!list->is_logged) return;
    if (!may_have_size(self, call->use, list->length))
        note_fault(self, call->use, "the list does not have a value for each rank");
    for (size_t i = 0; i < list->length; i++) {
        int64_t count = list->counts[i],
                size = list->type_sizes ? list->type_sizes[i] : data.type_size;
        ARRAY_PUSH(self->block->values, may_be_ignored ? product_of(count, size)
                                                       : bytes_of(self, call->use, count, size));
    }
    self->weight += list->length;
}

static uint64_t *root_size_of(const gatherer *self, const mpi_call *call) {
    return &self->block->values.items[call->values + VALUE_ROOT_SIZE];
}

void gather_agreement(gatherer *self, const mpi_call *call, bool blocks) {
    const handle_use *use = use_at(self, call->use);
    uint64_t size = use->rank == (uint32_t)call->peer ? *root_size_of(self, call) : call->size;
    bool is_known = !(call->flags & CALL_VARIES) && !self->run->logs_results;
    track_collective(&self->handles, call->use, call->kind, call->peer, is_known ? size : 0,
                     blocks);
}

mpi_call *gather_collective(gatherer *self, call_action action, uint32_t comm, int64_t root,
                            payload data) {
    mpi_call *call = add_collective(self, action, comm, root);
    *root_size_of(self, call) = call->size = bytes_of(self, comm, data.count, data.type_size);
    if (data.list) add_list(self, call, data, false);
    return call;
}

/* MPI ignores the root's arguments on other ranks, and may ignore the others' on the root. Both are
 * kept, since it may turn out only later who the root is. */
mpi_call *gather_rooted(gatherer *self, call_action action, uint32_t comm, int64_t root,
                        payload of_root, payload of_others) {
    mpi_call *call = add_collective(self, action, comm, root);
    const handle_use *use = use_at(self, comm);
    bool is_root = use->size && root == use->rank;
    payload own = is_root ? of_root : of_others;
    if (use->size) bytes_of(self, comm, own.count, own.type_size);
    *root_size_of(self, call) = product_of(of_root.count, of_root.type_size);
    call->size = product_of(of_others.count, of_others.type_size);
    const count_list *list = of_root.list;
    if (!list) return call;
    if (is_root || (!use->size && (list->length || !list->is_logged))) {
        add_list(self, call, of_root, !is_root);
        self->trace->facts.has_root_without_list |= !list->is_logged;
    } else {
        call->flags |= CALL_VARIES | CALL_SKIPS_LIST;
        if (!list->is_logged) call->flags |= CALL_LACKS_LIST;
    }
    return call;
}

mpi_call *gather_alltoallv(gatherer *self, uint32_t comm, uint64_t send_buffer, payload sent,
                           payload received) {
    mpi_call *call = add_collective(self, DO_ALLTOALLV, comm, 0);
    bool is_in_place = send_buffer == constants_of[self->trace->handles.library].in_place;
    add_list(self, call, is_in_place ? received : sent, false);
    add_list(self, call, received, false);
    return call;
}

/* ---- A whole trace ---- */

static void end_block(gatherer *self) {
    ARRAY_PUSH(self->trace->blocks, spool_store(self->trace->calls, self->block));
    self->weight = 0;
}

inline void gather_begin_call(gatherer *self) {
    self->handles.line = self->line;
    self->first_part = self->block->calls.count;
}

/* The calls of several threads may overlap. */
static inline void add_time_in_mpi(gatherer *self) {
    double from = MAX(self->start, self->in_mpi_until);
    if (!self->is_running || !(self->end > from)) return;
    self->trace->facts.time_in_mpi += self->end - from;
    self->in_mpi_until = self->end;
}

/* Of the calls before the resume point, only what defines persistent requests still matters. */
inline void gather_end_call(gatherer *self) {
    call_block *block = self->block;
    add_time_in_mpi(self);
    if (TG_UNLIKELY(is_before_resume_point(self)) && block->calls.count > self->first_part) {
        const mpi_call *call = &block->calls.items[self->first_part];
        if (!(call->flags & CALL_IS_PERSISTENT) && call->action != DO_FREE_REQUEST)
            block->calls.count = self->first_part;
        block->values.count = 0;
    }
    if (self->weight >= BLOCK_WEIGHT) end_block(self);
}

void name_calls_by_records(mpi_run *run) {
    const tg_format *format = run->reading.format;
    for (size_t kind = 0; kind < format->record_type_count; kind++)
        ARRAY_PUSH(run->call_names, format->record_types[kind].name);
}

static void check_whole(const gatherer *self, tg_counts counts, uint64_t unknown_calls) {
    mpi_run *run = self->run;
    rank_trace *trace = self->trace;
    if (unknown_calls) {
        run_report(run, doubt_severity(run), trace->name, 0,
                   "left out %" PRIu64 " call%s of unknown functions", unknown_calls,
                   plural(unknown_calls));
    }
    bool is_short = trace->start.position > counts.bytes + 1;
    trace->facts.has_errors |=
        counts.errors || !self->ended || is_short || (unknown_calls && run->settings.strict);
    if (!counts.records) return; /* the reader has said so */
    if (!self->ended) {
        run_report(run, TG_ERROR, trace->name, 0,
                   "the trace of rank %" PRIu32 " ends before MPI_Finalize: it was cut off",
                   self->handles.world_rank);
    } else if (is_short) {
        run_report(run, TG_ERROR, trace->name, 0,
                   "cannot resume at byte %" PRIu64 ": the trace is shorter",
                   trace->start.position);
    }
}

void gather_records(gatherer *self, record_decoder how, void *decoder) {
    input *in = input_open(&self->run->paths.items[self->handles.world_rank], &self->run->reading);
    self->trace->facts.has_errors = !in;
    if (!in) return;
    uint64_t unknown_calls = 0;
    size_t count, size = in->format->record_size;
    for (const char *at; (at = (const char *)input_next_batch(in, &count));) {
        for (; count--; at += size) {
            const tg_record *record = (const tg_record *)at;
            tg_string raw = record->raw;
            self->kind = record->kind;
            self->line = record->line;
            self->position = record->offset;
            self->next_position = record->offset + raw.size + (raw.data[raw.size] == '\r') + 1;
            memcpy(&self->start, at + how.start_offset, sizeof self->start);
            memcpy(&self->end, at + how.end_offset, sizeof self->end);
            gather_begin_call(self);
            if (TG_UNLIKELY(record->kind == how.unknown_kind))
                unknown_calls++;
            else
                how.decode(decoder, record);
            gather_end_call(self);
        }
    }
    tg_counts counts = input_close(in);
    self->trace->facts.first_offset = counts.clock_offset * 1e6;
    self->trace->facts.last_offset = counts.last_clock_offset * 1e6;
    check_whole(self, counts, unknown_calls);
}

static unsigned request_size_of(const gatherer *self) {
    const handle_log *log = &self->trace->handles;
    if (self->run->logs_results) return NUMBERED_REQUEST_SIZE;
    if (self->run->settings.request_size) return self->run->settings.request_size;
    return self->address_bits % 8 || log->library == MPICH || log->is_fortran ? 4 : 8;
}

void gather_rank(void *context, const input_path *file, unsigned worker) {
    mpi_run *run = context;
    uint32_t rank = (uint32_t)file->index;
    rank_trace *trace = &run->ranks[rank];
    trace->facts = (rank_facts){true, .earliest = INFINITY, .latest = -INFINITY};
    trace->calls = &run->workers[worker].calls;
    trace->handles.logged_rank = rank;
    call_block *block = &run->workers[worker].block;
    block->calls.count = block->values.count = 0;
    gatherer self = {run, trace, block, .handles = {&trace->handles, rank, run->size, .epoch = 1}};

    run->tracer->read_rank(&self);
    end_block(&self);
    store_endings(&self);
    trace->slots = slot_table_of(&self.request_addresses, request_size_of(&self));
    if (self.has_polls && !run->settings.ignores_polls)
        find_request_endings(&trace->slots, trace->calls, trace->blocks.items, trace->blocks.count,
                             block);

    handle_tracker_free(&self.handles);
    tg_id_map_free(&self.request_addresses);
    call_block_free(&self.ended_requests);
}
