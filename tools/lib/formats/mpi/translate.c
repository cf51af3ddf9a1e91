#include "translate.h"

#include "tools/lib/job/tasks.h"

translator *translator_new(mpi_run *run) {
    translator *self = allocate(1, sizeof *self + tally_count(run) * sizeof(tally));
    self->run = run;
    self->surplus = allocate(run->size, sizeof(int64_t));
    for (uint32_t rank = 0; rank < run->size; rank++)
        self->lacks_root_lists |= run->ranks[rank].has_root_without_list;
    return self;
}

static void leave_out(translator *self, omission why) {
    add_to_tally(self, &self->found[omission_index(self->call->kind, why)], self->call->line);
}

static void leave_out_on(translator *self, const communicator *comm) {
    leave_out(self, comm && comm->is_inter ? ON_INTERCOMM : ON_UNKNOWN_COMM);
}

/* ---- Requests ---- */

/* The call at hand puts a new request into the slot. `label` is 0 if it has no operation. */
static void open_request(translator *self, size_t slot, uint64_t label,
                         const goal_message *message) {
    request_state *request = &self->requests[slot];
    if (TG_UNLIKELY(slot_set_has(&self->open, slot))) {
        add_to_tally(self, &self->found[REOPENED], self->call->line);
        slot_set_remove(&self->open, slot);
    }
    if (label) slot_set_add(&self->open, slot);
    request->label = label;
    request->line = self->call->line;
    request->message = *message;
}

static void forget_persistent(translator *self, size_t slot) {
    if (TG_LIKELY(!self->requests[slot].persistent)) return;
    release(self->requests[slot].persistent);
    self->requests[slot].persistent = NULL;
    slot_set_remove(&self->remembered, slot);
}

static void write_request(translator *self, uint64_t label, const goal_message *message) {
    const mpi_call *call = self->call;
    size_t slot = slots_at(&self->trace->slots, call->request, 1).first;
    open_request(self, slot, label, message);
    forget_persistent(self, slot);
    if (!(call->flags & CALL_IS_PERSISTENT)) return;
    self->requests[slot].persistent = allocate(1, sizeof *call);
    *self->requests[slot].persistent = *call;
    slot_set_add(&self->remembered, slot);
}

static void free_or_cancel(translator *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, 1);
    if (range.first == range.end) return;
    goal_message *message = &self->requests[range.first].message;
    if (self->call->action == DO_FREE_REQUEST) {
        slot_set_remove(&self->open, range.first);
        forget_persistent(self, range.first);
    } else if (message->number) {
        count_cancel(self, message);
        if (self->census) census_cancel(self->census, message);
    }
    message->number = 0;
}

static void begin_join(translator *self) {
    uint64_t calc = calc_before(self);
    next_calc_needs(self, add_operation(self, (statement){.kind = GOAL_JOIN, .after = calc}),
                    false);
}

static void close_request(translator *self, size_t slot) {
    if (!self->calc) begin_join(self);
    const request_state *request = &self->requests[slot];
    if (!request->message.is_buffered) add_dependency(self, (dependency){request->label, false});
    slot_set_remove(&self->open, slot);
}

static void wait_for(translator *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, self->call->size);
    for (size_t slot = range.first; (slot = slot_set_next(&self->open, slot)) < range.end;) {
        close_request(self, slot);
        self->requests[slot].message.number = 0;
    }
}

/* `left` counts the block's endings that are still to come. */
static void poll_requests(translator *self, const call_block *block, size_t *left) {
    size_t index = (size_t)(self->call - block->calls.items);
    for (; *left && block->endings.items[*left - 1].call == index; --*left) {
        size_t slot = block->endings.items[*left - 1].slot;
        if (!slot_set_has(&self->open, slot)) continue;
        close_request(self, slot);
        self->found[GUESSED_POLLS].count += !self->copy && !self->run->tracer->logs_results;
    }
}

/* ---- Messages ---- */

static bool is_cancelled(translator *self, uint64_t number) {
    const rank_trace *trace = self->trace;
    if (self->cancelled_so_far == trace->cancelled.count ||
        trace->cancelled.items[self->cancelled_so_far] != number)
        return false;
    self->cancelled_so_far++;
    self->found[CANCELLED].count += !self->copy;
    return true;
}

static void set_tag(translator *self, goal_message *message, const mpi_call *call,
                    const handle_use *use) {
    const communicator *comm = use->comm;
    message->tag = message_tag(self->run, comm, call->tag);
    uint32_t target = message->is_send ? (uint32_t)call->peer : use->rank;
    if (TG_LIKELY(!comm->takes_any_tag) || !comm->takes_any_tag[target]) return;
    int32_t source = message->is_send ? (int32_t)use->rank : call->peer;
    message->meets_any_tag = true;
    message->key = (message_key){comm->index, target, source, call->tag};
    if (shares_tag(self, message->key, message->is_send)) message->tag = comm->shared_tag;
}

/* Returns the label, or 0 if there is no operation. */
static uint64_t add_message(translator *self, const mpi_call *call, bool blocks,
                            goal_message *message) {
    if (call->peer == NO_PEER || self->run->settings->skips_messages) return 0;
    const handle_use *use = &self->trace->handles.uses.items[call->use];
    const communicator *comm = use->comm;
    if (TG_UNLIKELY(!is_translatable(comm) ||
                    (call->peer >= 0 && comm->members[call->peer] == NO_INDEX))) {
        leave_out_on(self, comm);
        return 0;
    }
    if (TG_UNLIKELY(is_cancelled(self, ++self->messages))) return 0;
    bool sends = call->action != DO_RECV;
    uint32_t first_rank = self->copy * self->run->size;
    int32_t own = (int32_t)(first_rank + self->rank);
    int32_t peer = call->peer < 0 ? ANY_SOURCE : (int32_t)(first_rank + comm->members[call->peer]);
    *message = (goal_message){self->messages, sends ? own : peer, sends ? peer : own,
                              .is_send = sends, .is_buffered = call->flags & CALL_IS_BUFFERED};
    set_tag(self, message, call, use);
    if (TG_UNLIKELY(self->census)) census_add(self->census, message);
    uint64_t size = size_to_write(self, call->size);
    if (!self->copy) {
        self->surplus[message->target] += sends ? 1 : -1;
        if (size > self->run->settings->eager_limit) {
            large_inbox *inbox = large_inbox_of(self, message->target, message->tag);
            add_to_tally(self, sends ? &inbox->sends : &inbox->receives, call->line);
        }
    }
    uint64_t calc = calc_before(self);
    uint64_t label = add_operation(
        self, (statement){size, calc, peer, message->tag, .kind = sends ? GOAL_SEND : GOAL_RECV});
    next_calc_needs(self, label, !blocks || message->is_buffered);
    return label;
}

static void start_requests(translator *self) {
    slot_range range = slots_at(&self->trace->slots, self->call->request, self->call->size);
    uint64_t started = 0;
    for (size_t slot = range.first; (slot = slot_set_next(&self->remembered, slot)) < range.end;
         slot++) {
        goal_message message = {0};
        uint64_t label = add_message(self, self->requests[slot].persistent, false, &message);
        open_request(self, slot, label, &message);
        started++;
    }
    if (started < self->call->size && !self->run->settings->skips_messages)
        leave_out(self, LACKS_ARGUMENTS);
}

/* ---- Collectives ---- */

static bool lacks_arguments(const translator *self, const handle_use *use) {
    const mpi_call *call = self->call;
    if (call->action == DO_LEAVE_OUT_COLLECTIVE) return true;
    if (!(call->flags & CALL_SKIPS_LIST)) return call->flags & CALL_LACKS_LIST;
    /* A handle that turned out to be the world may have changed this rank into the root. */
    if (use->rank == (uint32_t)call->peer) return true;
    return call->flags & CALL_LACKS_LIST && self->lacks_root_lists;
}

/* Returns the label of its join, or 0. */
static uint64_t add_collective(translator *self, const call_block *block) {
    const goal_settings *settings = self->run->settings;
    const mpi_call *call = self->call;
    const handle_use *use = &self->trace->handles.uses.items[call->use];
    communicator *comm = use->comm;
    if (settings->skips_collectives) return 0;
    if (!is_translatable(comm) || comm->has_unknown_members) {
        leave_out_on(self, comm);
        return 0;
    }
    uint32_t tag = comm->first_collective_tag + (uint32_t)comm->collectives_so_far++;
    if (lacks_arguments(self, use)) {
        leave_out(self, LACKS_ARGUMENTS);
        return 0;
    }
    const uint64_t *values = &block->values.items[call->values];
    uint64_t join = add_collective_pattern(self, values, tag);
    if (join) next_calc_needs(self, call->flags & CALL_WRITES_REQUEST ? self->calc : join, false);
    if (use->is_world && ++self->world_collectives == settings->most_collectives) {
        self->has_stopped = true;
        self->trace->stop = (resume_point){values[VALUE_NEXT_OFFSET], self->clock};
    }
    return join;
}

/* ---- Ranks ---- */

static void translate_call(translator *self, const call_block *block, size_t *endings) {
    const mpi_call *call = self->call;
    goal_message message = {0};
    uint64_t label = 0;
    switch (call->action) {
    case DO_NOTHING: break;
    case DO_SEND:
    case DO_RECV:
    case DO_SENDRECV:
        if (call->flags & CALL_IS_PERSISTENT) break;
        label = add_message(self, call, !(call->flags & CALL_WRITES_REQUEST), &message);
        break;
    case DO_PROBE: chain_skip_wait(self); break;
    case DO_START: start_requests(self); break;
    case DO_WAIT:
    case DO_WAITALL: wait_for(self); break;
    case DO_WAITANY:
    case DO_TEST: poll_requests(self, block, endings); break;
    case DO_FREE_REQUEST:
    case DO_CANCEL: free_or_cancel(self); break;
    case DO_FINALIZE: calc_before(self); break;
    case DO_LEAVE_OUT: leave_out(self, LACKS_ARGUMENTS); break;
    default: label = add_collective(self, block); break;
    }
    if (call->flags & CALL_WRITES_REQUEST) write_request(self, label, &message);
    bool always_joins = call->action == DO_WAITALL || call->action == DO_WAITANY;
    if (always_joins && !self->calc && !self->run->settings->skips_messages) begin_join(self);
}

static void begin_rank(translator *self, uint32_t rank) {
    rank_trace *trace = &self->run->ranks[rank];
    self->trace = trace;
    self->rank = rank;
    self->label = self->messages = self->world_collectives = 0;
    self->cancelled_so_far = self->next_needs.count = 0;
    self->has_stopped = false;
    self->clock = trace->start.clock;
    self->requests = allocate(trace->slots.count, sizeof *self->requests);
    slot_set_init(&self->open, trace->slots.count);
    slot_set_init(&self->remembered, trace->slots.count);
    reset_collective_counts(&trace->handles);
    self->printer->label = 0;
    goal_printer_add(self->printer,
                     (statement){self->copy * self->run->size + rank, .kind = GOAL_RANK});
    if (self->run->settings->has_background) chain_add_background(self);
}

static void end_rank(translator *self) {
    goal_printer_add(self->printer, (statement){.kind = GOAL_END});
    for (size_t slot = 0; slot < self->trace->slots.count; slot++) {
        if (slot_set_has(&self->open, slot) && !self->has_stopped)
            add_to_tally(self, &self->found[UNCLOSED], self->requests[slot].line);
        release(self->requests[slot].persistent);
    }
    release(self->requests);
    slot_set_free(&self->open);
    slot_set_free(&self->remembered);
    tg_id_map_free(&self->messages_of_channel);
}

static void translate_block(translator *self, block_task task, const call_block *block) {
    self->printer->label = self->label;
    if (!task.index) begin_rank(self, task.rank);
    size_t endings = block->endings.count;
    for (size_t i = 0; i < block->calls.count && !self->has_stopped; i++) {
        self->call = &block->calls.items[i];
        if (!(self->call->flags & CALL_GOES_ON)) self->calc = 0;
        translate_call(self, block, &endings);
        if (self->call->action != DO_SENDRECV) continue;
        /* The receive shares the calc of the send, and its place in any count of calls left out. */
        const mpi_call *receive = &block->calls.items[++i];
        bool is_counted = self->call->peer != NO_PEER &&
                          !is_translatable(self->trace->handles.uses.items[receive->use].comm);
        if (!is_counted) add_message(self, receive, true, &(goal_message){0});
    }
    if (task.index + 1 == self->trace->blocks.count) end_rank(self);
}

/* Tasks hand the translator on in order, and print side by side. So a rank of any length keeps all
 * threads busy, and none holds more than a block's text. */
static void run_block_task(void *context, size_t number, unsigned worker) {
    translator *self = context;
    const mpi_run *run = self->run;
    worker_state *own = &run->workers[worker];
    block_task task = self->tasks.items[number];
    const rank_trace *trace = &run->ranks[task.rank];
    spool_load(trace->calls, &trace->blocks.items[task.index], &own->block);
    if (!own->printer) {
        own->printer = allocate(1, sizeof *own->printer);
        own->printer->format = run->tracer->format;
        own->printer->cpu = run->settings->cpu;
        own->printer->text = new_buffer();
    }
    own->printer->out = self->out;

    task_begin_ordered();
    self->printer = own->printer;
    translate_block(self, task, &own->block);
    task_end_ordered();

    goal_printer_end_task(own->printer);
    if (self->out) job_advance(run->paths->items[task.rank].size / trace->blocks.count);
}

void translate_ranks(void *context, const path_list *partitions) {
    translator *self = context;
    self->tasks.count = 0;
    ARRAY_EACH(const input_path, file, *partitions) {
        for (size_t i = 0; i < self->run->ranks[file->index].blocks.count; i++)
            ARRAY_PUSH(self->tasks, (block_task){(uint32_t)file->index, i});
    }
    run_tasks(self->tasks.count, self->out ? self->run->reading.threads : 1, run_block_task, self);
}

void translate_on_trial(translator *self, pass trial) {
    trial.context = self;
    trial.unit = PARTITION_FILES;
    trial.read_all = translate_ranks;
    run_pass(self->run->paths, NULL, &trial);
}
