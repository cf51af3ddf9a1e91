#include "translate.h"

#include "tools/lib/job/tasks.h"

/* ---- Operations ---- */

/* To be asked once for each message, in the order of its rank. */
static uint32_t tag_of_message(translator *self, const mpi_message *message) {
    uint32_t comm = message->comm->index, tag = (uint32_t)message->tag;
    const comm_tags *tags = &self->whole->tags[comm];
    tag = tags->has_range ? tags->first + (tag - (uint32_t)tags->lowest)
                          : scattered_tag(self->whole, pair_key(comm, tag));
    return message->meets_any_tag && shares_tag(self, message) ? tags->shared : tag;
}

static uint64_t add_message(walker *walk, mpi_message *message, const mpi_call *arguments) {
    translator *self = (translator *)walk;
    uint32_t tag = tag_of_message(self, message);
    uint64_t size = size_to_write(self, arguments->size);
    bool sends = message->is_send;
    message->pairing = tag;
    if (!walk->is_repeat) {
        self->surplus[message->target] += sends ? 1 : -1;
        if (size > self->settings->eager_limit) {
            large_inbox *inbox = large_inbox_of(self, message->target, tag);
            add_to_tally(walk, sends ? &inbox->sends : &inbox->receives, arguments->line);
        }
    }
    int32_t peer = sends ? message->target : message->source;
    if (peer != ANY_SOURCE) peer += (int32_t)self->first_rank;
    uint64_t calc = calc_before(self);
    uint64_t label = add_operation(
        self, (statement){size, calc, peer, tag, .kind = sends ? GOAL_SEND : GOAL_RECV});
    next_calc_needs(self, label, arguments->flags & CALL_WRITES_REQUEST || message->is_buffered);
    return label;
}

static bool lacks_arguments(const translator *self, const handle_use *use) {
    const mpi_call *call = self->walk.call;
    if (call->action == DO_OTHER_COLLECTIVE) return true;
    if (!(call->flags & CALL_SKIPS_LIST)) return call->flags & CALL_LACKS_LIST;
    /* A handle that turned out to be the world may have changed this rank into the root. */
    if (use->rank == (uint32_t)call->peer) return true;
    return call->flags & CALL_LACKS_LIST && self->lacks_root_lists;
}

static uint64_t add_collective(walker *walk, const handle_use *use, uint64_t number) {
    translator *self = (translator *)walk;
    const mpi_call *call = walk->call;
    if (lacks_arguments(self, use)) {
        leave_out(walk, LACKS_ARGUMENTS);
        return 0;
    }
    const uint64_t *values = &walk->block->values.items[call->values];
    uint32_t tag = self->whole->tags[use->comm->index].first_collective + (uint32_t)number;
    uint64_t join = add_collective_pattern(self, values, tag);
    if (join) next_calc_needs(self, call->flags & CALL_WRITES_REQUEST ? self->calc : join, false);
    if (use->is_world && ++self->world_collectives == self->settings->most_collectives) {
        walk->has_stopped = true;
        walk->trace->stop = (resume_point){values[VALUE_NEXT_POSITION], self->clock};
    }
    return join;
}

/* ---- Calls ---- */

static void begin_join(translator *self) {
    uint64_t calc = calc_before(self);
    next_calc_needs(self, add_operation(self, (statement){.kind = GOAL_JOIN, .after = calc}),
                    false);
}

static void join_request(walker *walk, size_t slot) {
    const request_state *request = &walk->requests[slot];
    translator *self = (translator *)walk;
    if (!self->calc) begin_join(self);
    if (!request->message.is_buffered) add_dependency(self, (dependency){request->token, false});
}

static void begin_call(walker *walk) {
    ((translator *)walk)->calc = 0;
}

/* What a call does to the chain beside its operations. */
static void end_part(walker *walk) {
    translator *self = (translator *)walk;
    switch (walk->call->action) {
    case DO_PROBE: chain_skip_wait(self); break;
    case DO_FINALIZE: calc_before(self); break;
    case DO_ONE_SIDED: leave_out(walk, LACKS_ARGUMENTS); break;
    case DO_WAITALL:
    case DO_WAITANY:
        if (!self->calc && !walk->run->settings.skips_messages) begin_join(self);
        break;
    default: break;
    }
}

translator *translator_new(conversion *whole) {
    static const visitor translation = {
        begin_call, add_message, add_collective, join_request, .cancel = count_cancel, end_part};
    mpi_run *run = whole->run;
    translator *self = allocate(1, sizeof *self);
    *self = (translator){walker_of(run, &translation), whole, whole->settings,
                         .surplus = allocate(run->size, sizeof(int64_t))};
    for (uint32_t rank = 0; rank < run->size; rank++)
        self->lacks_root_lists |= run->ranks[rank].facts.has_root_without_list;
    return self;
}

/* ---- Ranks ---- */

static void begin_rank(translator *self, uint32_t rank) {
    walk_begin_rank(&self->walk, rank);
    self->label = self->printer->label = self->world_collectives = self->next_needs.count = 0;
    self->clock = self->walk.trace->start.clock;
    goal_printer_add(self->printer, (statement){self->first_rank + rank, .kind = GOAL_RANK});
    if (self->settings->has_background) chain_add_background(self);
}

static void end_rank(translator *self) {
    goal_printer_add(self->printer, (statement){.kind = GOAL_END});
    walk_end_rank(&self->walk);
    tg_id_map_free(&self->messages_of_channel);
}

static goal_printer *printer_of(translator *self, unsigned worker) {
    goal_printer **own = &self->whole->printers[worker];
    if (!*own) {
        *own = allocate(1, sizeof **own);
        (*own)->call_names = self->walk.run->call_names.items;
        (*own)->cpu = self->settings->cpu;
        (*own)->text = new_buffer();
    }
    (*own)->out = self->out;
    (*own)->measured = self->measures ? &self->measured : NULL;
    return *own;
}

static void translate_block(translator *self, block_task task, const call_block *block,
                            goal_printer *printer) {
    self->printer = printer;
    printer->label = self->label;
    if (!task.index) begin_rank(self, task.rank);
    walk_block(&self->walk, block);
    if (task.index + 1 == self->walk.run->ranks[task.rank].blocks.count) end_rank(self);
}

/* Tasks hand the translator on in order, and print side by side. So a rank of any length keeps all
 * threads busy, and none holds more than a block's text. */
static void run_block_task(void *context, size_t number, unsigned worker) {
    translator *self = context;
    const mpi_run *run = self->walk.run;
    block_task task = self->tasks.items[number];
    const rank_trace *trace = &run->ranks[task.rank];
    call_block *block = &run->workers[worker].block;
    goal_printer *printer = printer_of(self, worker);
    spool_load(trace->calls, &trace->blocks.items[task.index], block);

    task_begin_ordered();
    translate_block(self, task, block, printer);
    task_end_ordered();

    goal_printer_end_task(printer);
    if (self->out) job_advance(run->paths.items[task.rank].size / trace->blocks.count);
}

void translate_ranks(void *context, const path_list *partitions) {
    translator *self = context;
    const mpi_run *run = self->walk.run;
    self->tasks.count = 0;
    ARRAY_EACH(const input_path, file, *partitions) {
        for (size_t i = 0; i < run->ranks[file->index].blocks.count; i++)
            ARRAY_PUSH(self->tasks, (block_task){(uint32_t)file->index, i});
    }
    run_tasks(self->tasks.count, self->out || self->measures ? run->reading.threads : 1,
              run_block_task, self);
}

void translate_on_trial(translator *self, pass trial) {
    trial.context = self;
    trial.unit = PARTITION_FILES;
    trial.read_all = translate_ranks;
    run_pass(&self->walk.run->paths, NULL, &trial);
}
