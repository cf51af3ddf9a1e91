#include "dry_run.h"

#include "match_queues.h"

typedef ARRAY(ranked_operation) operation_list;

/* Until the run stops, the link of a blocked operation counts its unmet dependencies. */
typedef struct runner {
    dry_run run;
    match_queues queues;
    operation_list freed;
    size_t finished, unmatched;
} runner;

TG_INLINE void announce(runner *self, ranked_operation which, operation_stage news) {
    const schedule *plan = self->run.plan;
    if (news == STAGE_FINISHED) {
        self->run.stages[which.index] = STAGE_FINISHED;
        self->finished++;
    }
    EACH_DEPENDENT(each, plan, which.index) {
        if (each->needs_only_start != (news == STAGE_STARTED) || --self->run.links[each->index])
            continue;
        self->run.stages[each->index] = STAGE_STARTED;
        ARRAY_PUSH(self->freed, (ranked_operation){each->index, which.rank});
    }
}

static void report_mismatch(const dry_run *self, uint32_t send, uint32_t receive) {
    const schedule *plan = self->plan;
    const tg_rule *rule = self->size_mismatch;
    bool is_send_large = plan->operations.items[send].is_large;
    tg_diagnostic note = {TG_NOTE, plan->file, line_of(plan, send),
                          .message = is_send_large
                                         ? "the send is above it, and LogGOPSim never finishes it "
                                           "if the message comes before the receive starts"
                                         : "the send is within it, and LogGOPSim finishes it twice "
                                           "if the message comes before the receive starts"};
    job_report(&(tg_diagnostic){rule->severity, plan->file, line_of(plan, receive),
                                .message = rule->message, .rule = rule->name, .note = &note});
}

TG_INLINE void start(runner *self, ranked_operation which) {
    const operation *operations = self->run.plan->operations.items, *own = &operations[which.index];
    /* Ranks interleave, so the processor cannot see that each reads its block in order. */
    __builtin_prefetch(own + 16);
    __builtin_prefetch(self->run.plan->dependents.items + own->dependents_end + 32);
    __builtin_prefetch(self->run.links + which.index + 32);
    ranked_operation partner = {0};
    if (own->kind != OPERATION_CALC) {
        partner = match(&self->queues, which, true);
        self->unmatched += partner.index ? SIZE_MAX : 1;
    }
    announce(self, which, STAGE_STARTED);
    if (partner.index || !awaits_partner(&self->run, own)) announce(self, which, STAGE_FINISHED);
    if (!partner.index) return;
    self->run.links[which.index] = partner.index;
    if (self->run.stages[partner.index] != STAGE_FINISHED) announce(self, partner, STAGE_FINISHED);
    if (TG_UNLIKELY(own->is_large != operations[partner.index].is_large) &&
        self->run.size_mismatch) {
        bool is_send = own->kind == OPERATION_SEND;
        report_mismatch(&self->run, is_send ? which.index : partner.index,
                        is_send ? partner.index : which.index);
    }
}

/* Of the operations that one event frees, LogGOPSim starts sends, then receives, then calcs. */
static const operation_kind order[] = {OPERATION_SEND, OPERATION_RECEIVE, OPERATION_CALC};

static void sort_freed(runner *self, size_t first) {
    operation_list *freed = &self->freed;
    size_t end = freed->count;
    for (size_t pass = 0; pass < TG_COUNT(order); pass++) {
        for (size_t i = first; i < end; i++) {
            ranked_operation each = freed->items[i];
            if (self->run.plan->operations.items[each.index].kind == order[pass])
                ARRAY_PUSH(*freed, each);
        }
    }
    memcpy(freed->items + first, freed->items + end, (end - first) * sizeof *freed->items);
    freed->count = end;
}

TG_INLINE void start_and_sort(runner *self, ranked_operation which) {
    size_t first = self->freed.count;
    start(self, which);
    if (self->freed.count > first + 1) sort_freed(self, first);
}

static bool is_unblocked(const dry_run *self, uint32_t index) {
    return !self->links[index] && self->stages[index] == STAGE_BLOCKED;
}

/* In the same order, but by a pass for each kind: a list of them could be as long as the file. */
static void start_unblocked(runner *self, rank_block block) {
    while (block.end > block.first && !is_unblocked(&self->run, block.end - 1)) block.end--;
    for (size_t pass = 0; pass < TG_COUNT(order); pass++) {
        for (uint32_t index = block.first; index < block.end; index++) {
            if (!is_unblocked(&self->run, index) ||
                self->run.plan->operations.items[index].kind != order[pass])
                continue;
            self->run.stages[index] = STAGE_STARTED;
            start_and_sort(self, (ranked_operation){index, block.rank});
        }
    }
}

static void start_all(runner *self) {
    ARRAY_EACH(const rank_block, block, self->run.plan->blocks) start_unblocked(self, *block);
    operation_list wave = {0};
    while (self->freed.count) {
        operation_list spent = {wave.items, 0, wave.capacity};
        wave = self->freed;
        self->freed = spent;
        for (size_t i = 0; i < wave.count; i++) start_and_sort(self, wave.items[i]);
    }
    release(wave.items);
    release(self->freed.items);
}

/* ---- After a hang ---- */

/* Gives each waiting operation the blocked partner that it would get, and returns the reverse. */
static tg_id_map link_partners(runner *self) {
    const schedule *plan = self->run.plan;
    tg_id_map waiter_for = new_id_map();
    ARRAY_EACH(const rank_block, block, plan->blocks) {
        for (uint32_t index = block->first; index < block->end; index++) {
            if (self->run.stages[index] != STAGE_BLOCKED ||
                plan->operations.items[index].kind == OPERATION_CALC)
                continue;
            uint32_t waiter =
                match(&self->queues, (ranked_operation){index, block->rank}, false).index;
            if (waiter && self->run.stages[waiter] == STAGE_STARTED)
                *id_map_put(&waiter_for, index) = waiter;
        }
    }
    return waiter_for;
}

static bool holds_up(const dry_run *self, uint32_t index, const dependent *each) {
    return self->stages[index] == STAGE_BLOCKED || !each->needs_only_start;
}

/* A dead end is an operation all of whose waits lead to one that has no partner. */
static bool *link_dead_ends(const dry_run *self, const tg_id_map *waiter_for) {
    const schedule *plan = self->plan;
    bool *is_dead_end = allocate(plan->operations.count, sizeof *is_dead_end);
    ARRAY(uint32_t) found = {0};
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        if (self->stages[index] == STAGE_STARTED && !self->links[index]) ARRAY_PUSH(found, index);
    }
    while (found.count) {
        uint32_t index = found.items[--found.count];
        uint32_t waiter = (uint32_t)tg_id_map_get(waiter_for, index);
        is_dead_end[index] = true;
        if (waiter) ARRAY_PUSH(found, waiter);
        EACH_DEPENDENT(each, plan, index) {
            if (!holds_up(self, index, each) || --self->links[each->index]) continue;
            self->links[each->index] = index;
            ARRAY_PUSH(found, (uint32_t)each->index);
        }
    }
    release(found.items);
    return is_dead_end;
}

/* An operation has one link, which would hide a cycle if it led to a dead end. */
static void link_waits(runner *self) {
    const dry_run *run = &self->run;
    const schedule *plan = run->plan;
    tg_id_map waiter_for = link_partners(self);
    bool *is_dead_end = link_dead_ends(run, &waiter_for);
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        if (run->stages[index] == STAGE_FINISHED || is_dead_end[index]) continue;
        EACH_DEPENDENT(each, plan, index) {
            if (holds_up(run, index, each)) run->links[each->index] = index;
        }
    }
    release(is_dead_end);
    tg_id_map_free(&waiter_for);
}

void dry_run_perform(dry_run *self) {
    const schedule *plan = self->plan;
    self->stages = allocate(plan->operations.count, sizeof *self->stages);
    self->links = allocate(plan->operations.count, sizeof *self->links);
    ARRAY_EACH(const dependent, each, plan->dependents) self->links[each->index]++;
    runner state = {.run = *self};
    match_queues_init(&state.queues, plan, self->links);
    start_all(&state);
    self->hangs = state.finished < plan->operations.count - 1;
    self->leaves_unmatched = self->hangs || state.unmatched;
    if (self->hangs) link_waits(&state);
    match_queues_free(&state.queues);
}

void dry_run_free(dry_run *self) {
    release(self->stages);
    release(self->links);
}
