#include "walk.h"

static size_t tally_count(const mpi_run *run) {
    return omission_index(run->call_names.count, 0);
}

walker walker_of(mpi_run *run, const visitor *visit) {
    return (walker){run, visit, .found = allocate(tally_count(run), sizeof(tally))};
}

void leave_out(walker *self, omission why) {
    if (self->is_left_out) return;
    self->is_left_out = true;
    add_to_tally(self, &self->found[omission_index(self->call->kind, why)], self->call->line);
}

static void leave_out_on(walker *self, const communicator *comm) {
    leave_out(self, comm && comm->is_inter ? ON_INTERCOMM : ON_UNKNOWN_COMM);
}

/* ---- Requests ---- */

static inline void close_request(walker *self, size_t slot) {
    slot_set_remove(&self->open, slot);
    if (self->visit->complete) self->visit->complete(self, slot);
}

/* Returns whether it was open. */
static inline bool abandon_request(walker *self, size_t slot) {
    if (TG_LIKELY(!slot_set_has(&self->open, slot))) return false;
    slot_set_remove(&self->open, slot);
    if (self->visit->abandon) self->visit->abandon(self, slot);
    return true;
}

/* The operation at hand takes the slot over. */
static inline void begin_request(walker *self, size_t slot) {
    if (abandon_request(self, slot)) add_to_tally(self, &self->found[REOPENED], self->call->line);
    self->slot = slot;
    self->requests[slot].line = self->call->line;
    self->requests[slot].message = (mpi_message){0};
}

static inline void open_request(walker *self, uint64_t token) {
    if (token) slot_set_add(&self->open, self->slot);
    self->requests[self->slot].token = token;
}

static void forget_persistent(walker *self, size_t slot) {
    if (TG_LIKELY(!self->requests[slot].persistent)) return;
    release(self->requests[slot].persistent);
    self->requests[slot].persistent = NULL;
    slot_set_remove(&self->remembered, slot);
}

static void write_request(walker *self, uint64_t token) {
    const mpi_call *call = self->call;
    size_t slot = self->slot;
    open_request(self, token);
    forget_persistent(self, slot);
    if (!(call->flags & CALL_IS_PERSISTENT)) return;
    self->requests[slot].persistent = allocate(1, sizeof *call);
    *self->requests[slot].persistent = *call;
    slot_set_add(&self->remembered, slot);
}

static void free_or_cancel(walker *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, 1);
    if (range.first == range.end) return;
    mpi_message *message = &self->requests[range.first].message;
    if (self->call->action == DO_FREE_REQUEST) {
        abandon_request(self, range.first);
        forget_persistent(self, range.first);
    } else if (message->number) {
        if (self->visit->cancel) self->visit->cancel(self, message);
        if (self->census) census_cancel(self->census, message);
    }
    message->number = 0;
}

static void wait_for(walker *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, self->call->size);
    for (size_t slot = range.first; slot < range.end; slot++) {
        if (!slot_set_has(&self->open, slot) &&
            (slot = slot_set_next(&self->open, slot)) >= range.end)
            break;
        close_request(self, slot);
        self->requests[slot].message.number = 0;
    }
}

/* `left` counts the block's endings that are still to come. */
static void poll_requests(walker *self, size_t *left) {
    const request_ending *endings = self->block->endings.items;
    size_t index = (size_t)(self->call - self->block->calls.items);
    for (; *left && endings[*left - 1].call == index; --*left) {
        size_t slot = endings[*left - 1].slot;
        if (!slot_set_has(&self->open, slot)) continue;
        close_request(self, slot);
        if (!self->run->logs_results)
            add_to_tally(self, &self->found[GUESSED_POLLS], self->call->line);
    }
}

/* ---- Operations ---- */

static bool is_cancelled(walker *self, uint64_t number) {
    const rank_trace *trace = self->trace;
    if (self->cancelled_so_far == trace->cancelled.count ||
        trace->cancelled.items[self->cancelled_so_far] != number)
        return false;
    self->cancelled_so_far++;
    add_to_tally(self, &self->found[CANCELLED], self->call->line);
    return true;
}

TG_INLINE uint64_t visit_message(walker *self, const mpi_call *call, mpi_message *message) {
    if (call->peer == NO_PEER || self->run->settings.skips_messages) return 0;
    const handle_use *use = &self->trace->handles.uses.items[call->use];
    const communicator *comm = use->comm;
    if (TG_UNLIKELY(!is_translatable(comm) ||
                    (call->peer >= 0 && comm->members[call->peer] == NO_INDEX))) {
        leave_out_on(self, comm);
        return 0;
    }
    if (TG_UNLIKELY(is_cancelled(self, ++self->messages))) return 0;
    bool sends = call->action == DO_SEND;
    int32_t own = (int32_t)self->rank;
    int32_t peer = call->peer < 0 ? ANY_SOURCE : (int32_t)comm->members[call->peer];
    *message = (mpi_message){self->messages,
                             comm,
                             sends ? own : peer,
                             sends ? peer : own,
                             call->tag,
                             .is_send = sends,
                             .is_buffered = call->flags & CALL_IS_BUFFERED,
                             .meets_any_tag =
                                 comm->takes_any_tag &&
                                 comm->takes_any_tag[sends ? (uint32_t)call->peer : use->rank]};
    uint32_t found = (uint32_t)(FOUND_SOURCE - call->peer);
    message->found_source =
        call->peer <= FOUND_SOURCE && found < comm->size && comm->members[found] != NO_INDEX
            ? (int32_t)comm->members[found]
            : message->source;
    uint64_t token = self->visit->message ? self->visit->message(self, message, call) : 0;
    if (TG_UNLIKELY(self->census)) census_add(self->census, message);
    return token;
}

static void start_requests(walker *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, self->call->size);
    uint64_t started = 0;
    for (size_t slot = range.first; (slot = slot_set_next(&self->remembered, slot)) < range.end;
         slot++) {
        request_state *request = &self->requests[slot];
        begin_request(self, slot);
        open_request(self, visit_message(self, request->persistent, &request->message));
        started++;
    }
    if (started < self->call->size && !self->run->settings.skips_messages)
        leave_out(self, LACKS_ARGUMENTS);
}

static uint64_t visit_collective(walker *self) {
    if (self->run->settings.skips_collectives || !self->visit->collective) return 0;
    const handle_use *use = &self->trace->handles.uses.items[self->call->use];
    if (!is_translatable(use->comm) || use->comm->has_unknown_members) {
        leave_out_on(self, use->comm);
        return 0;
    }
    uint64_t number = (*id_map_put(&self->collectives_of_comm, use->comm->index))++;
    return self->visit->collective(self, use, number);
}

/* ---- Ranks ---- */

static void walk_call(walker *self, size_t *endings) {
    const mpi_call *call = self->call;
    const run_settings *settings = &self->run->settings;
    bool writes = call->flags & CALL_WRITES_REQUEST && self->follows_requests;
    if (writes) begin_request(self, first_slot_from(&self->trace->slots, call->request));
    mpi_message own, *message = writes ? &self->requests[self->slot].message : &own;
    uint64_t token = 0;
    switch (call->action) {
    case DO_SEND:
    case DO_RECV:
        if (!(call->flags & CALL_IS_PERSISTENT)) token = visit_message(self, call, message);
        break;
    case DO_START: start_requests(self); break;
    case DO_WAIT:
    case DO_WAITALL:
        if (self->follows_requests) wait_for(self);
        break;
    case DO_WAITANY:
    case DO_TEST: poll_requests(self, endings); break;
    case DO_FREE_REQUEST:
    case DO_CANCEL: free_or_cancel(self); break;
    case DO_UNKNOWN_MESSAGE:
        if (!settings->skips_messages) leave_out(self, LACKS_ARGUMENTS);
        break;
    case DO_UNKNOWN_COLLECTIVE:
        if (!settings->skips_collectives) leave_out(self, LACKS_ARGUMENTS);
        break;
    default:
        if (is_collective(call)) token = visit_collective(self);
        break;
    }
    if (writes) write_request(self, token);
}

void walk_block(walker *self, const call_block *block) {
    const visitor visit = *self->visit;
    size_t endings = block->endings.count;
    self->block = block;
    for (size_t i = 0; i < block->calls.count && !self->has_stopped; i++) {
        self->call = &block->calls.items[i];
        if (!(self->call->flags & CALL_GOES_ON)) {
            self->is_left_out = false;
            if (visit.begin_call) visit.begin_call(self);
        }
        walk_call(self, &endings);
        if (visit.end_part) visit.end_part(self);
    }
}

void walk_begin_rank(walker *self, uint32_t rank) {
    rank_trace *trace = &self->run->ranks[rank];
    self->trace = trace;
    self->rank = rank;
    self->messages = self->cancelled_so_far = 0;
    self->has_stopped = false;
    bool has_tokens = !self->run->settings.skips_messages || trace->facts.has_collective_requests;
    self->follows_requests =
        (self->visit->complete && has_tokens) || self->census || trace->facts.has_persistent;
    self->requests = allocate(trace->slots.count, sizeof *self->requests);
    slot_set_init(&self->open, trace->slots.count);
    slot_set_init(&self->remembered, trace->slots.count);
    if (!self->is_repeat) self->found[CANCELLED].count += trace->facts.known_cancels;
}

void walk_end_rank(walker *self) {
    for (size_t slot = 0; slot < self->trace->slots.count; slot++) {
        if (abandon_request(self, slot) && !self->has_stopped)
            add_to_tally(self, &self->found[UNCLOSED], self->requests[slot].line);
        release(self->requests[slot].persistent);
    }
    release(self->requests);
    slot_set_free(&self->open);
    slot_set_free(&self->remembered);
    tg_id_map_free(&self->collectives_of_comm);
}

void walk_rank(walker *self, uint32_t rank, call_block *block) {
    walk_begin_rank(self, rank);
    ARRAY_EACH(const stored_block, each, self->trace->blocks) {
        spool_load(self->trace->calls, each, block);
        walk_block(self, block);
        job_advance(0);
    }
    walk_end_rank(self);
}

/* ---- Tallies ---- */

void pack_tallies(walker *self, tg_buffer *out) {
    pack(out, self->found, tally_count(self->run) * sizeof(tally));
    memset(self->found, 0, tally_count(self->run) * sizeof(tally));
}

void merge_tallies(walker *self, tg_string *in) {
    for (size_t i = 0; i < tally_count(self->run); i++)
        merge_tally_by_place(&self->found[i], *(const tally *)unpack(in, sizeof(tally)));
}

void report_omissions(const walker *self) {
    mpi_run *run = self->run;
    static const char *const reasons[] = {
        [LACKS_ARGUMENTS] = "the trace does not hold enough to translate it",
        [ON_INTERCOMM] = "the communicator is an intercommunicator",
        [ON_UNKNOWN_COMM] = "the traces do not tell the communicator's members",
    };
    for (size_t kind = 0; kind < run->call_names.count; kind++) {
        for (unsigned why = 0; why < OMISSIONS; why++) {
            tally each = self->found[omission_index(kind, why)];
            if (!each.count) continue;
            report_tally(run, each, doubt_severity(run), "left out ", "call",
                         format_text(" of %s: %s", run->call_names.items[kind], reasons[why]));
        }
    }
}
