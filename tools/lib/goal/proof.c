#include "proof.h"

enum { STEPS_PER_ITEM = 32, FREE_STEPS = 1 << 24 };

typedef enum verdict { UNSEEN, HOPELESS, DOUBTFUL } verdict;
typedef enum ancestry { UNKNOWN, ANCESTOR, UNRELATED } ancestry;

typedef struct search_step {
    uint32_t index, next_dependent;
} search_step;

struct prover {
    const dry_run *run;
    const schedule *plan;
    int64_t steps_left;
    tg_id_map block_of_rank; /* counted from 1 */
    tg_id_map last_send_to;  /* by target, and only for receives from any source */
    uint32_t *send_before;   /* by send: the one before it to the same target, or 0 */
    uint8_t *verdicts;
    uint8_t *ancestries;    /* as to the waiting operation in hand, within its block */
    ARRAY(uint32_t) closed; /* the set of this proof, taken as hopeless until it fails */
    ARRAY(search_step) path;
};

static void list_sends_by_target(prover *self) {
    const schedule *plan = self->plan;
    self->send_before = allocate(plan->operations.count, sizeof *self->send_before);
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        if (plan->operations.items[index].kind != OPERATION_SEND) continue;
        uint64_t *last = id_map_put(&self->last_send_to, plan->operations.items[index].peer);
        self->send_before[index] = (uint32_t)*last;
        *last = index;
    }
}

prover *prover_new(const dry_run *run) {
    const schedule *plan = run->plan;
    size_t count = plan->operations.count;
    prover *self = allocate(1, sizeof *self);
    *self = (prover){run,
                     plan,
                     FREE_STEPS + STEPS_PER_ITEM * (int64_t)(count + plan->dependents.count),
                     new_id_map(),
                     new_id_map(),
                     .verdicts = allocate(count, 1),
                     .ancestries = allocate_raw(count)};
    for (size_t i = 0; i < plan->blocks.count; i++)
        *id_map_put(&self->block_of_rank, plan->blocks.items[i].rank) = i + 1;
    return self;
}

void prover_delete(prover *self) {
    tg_id_map_free(&self->block_of_rank);
    tg_id_map_free(&self->last_send_to);
    release(self->send_before);
    release(self->verdicts);
    release(self->ancestries);
    release(self->closed.items);
    release(self->path.items);
    release(self);
}

/* ---- Rivals ---- */

static void enter(prover *self, uint32_t index) {
    self->ancestries[index] = self->run->stages[index] == STAGE_BLOCKED ? UNRELATED : UNKNOWN;
    if (self->ancestries[index] == UNRELATED) return;
    ARRAY_PUSH(self->path,
               (search_step){index, self->plan->operations.items[index - 1].dependents_end});
}

/* Whether `index` is the waiting operation, or that depends on it through any others. */
static bool is_ancestor(prover *self, uint32_t index) {
    if (self->ancestries[index] == UNKNOWN) enter(self, index);
    while (self->path.count) {
        search_step *top = &self->path.items[self->path.count - 1];
        self->steps_left--;
        ancestry found = UNRELATED;
        if (top->next_dependent < self->plan->operations.items[top->index].dependents_end) {
            uint32_t next = self->plan->dependents.items[top->next_dependent].index;
            found = self->ancestries[next];
            if (found == UNKNOWN) enter(self, next);
            if (found == UNRELATED) top->next_dependent++;
            if (found != ANCESTOR) continue;
        }
        self->ancestries[top->index] = (uint8_t)found;
        self->path.count--;
    }
    return self->ancestries[index] == ANCESTOR;
}

/* A rival with the same envelope is ahead in the queue if it starts first. A receive that fits
 * fewer messages must have finished, or they might all go to others. */
static bool is_served_first(prover *self, uint32_t rival, const rank_block *block, envelope own) {
    if (rival < block->first || rival >= block->end) return false;
    envelope other = envelope_of(self->plan, (ranked_operation){rival, block->rank});
    if (other.source == own.source && other.tag == own.tag) return is_ancestor(self, rival);
    if (own.kind != OPERATION_RECEIVE ||
        (other.source != own.source && own.source != PAIRS_WITH_ANY) ||
        (other.tag != own.tag && own.tag != PAIRS_WITH_ANY))
        return false;
    EACH_DEPENDENT(i, self->plan, rival) {
        dependent each = self->plan->dependents.items[i];
        self->steps_left--;
        if (!each.needs_only_start && is_ancestor(self, each.index)) return true;
    }
    return false;
}

/* ---- The closed set ---- */

static bool include(prover *self, uint32_t index) {
    if (self->verdicts[index] == UNSEEN) {
        self->verdicts[index] = HOPELESS;
        ARRAY_PUSH(self->closed, index);
    }
    return self->verdicts[index] == HOPELESS;
}

static bool rule_out(prover *self, ranked_operation other, const rank_block *home, envelope own) {
    if (!envelopes_fit(own, envelope_of(self->plan, other))) return true;
    return self->run->stages[other.index] == STAGE_BLOCKED
               ? include(self, other.index)
               : is_served_first(self, self->run->links[other.index], home, own);
}

static bool include_senders(prover *self, const rank_block *home, envelope own) {
    if (!self->send_before) list_sends_by_target(self);
    for (uint32_t index = (uint32_t)tg_id_map_get(&self->last_send_to, own.target); index;
         index = self->send_before[index]) {
        ranked_operation send = {index, block_of(self->plan, index)->rank};
        if (--self->steps_left < 0 || !rule_out(self, send, home, own)) return false;
    }
    return true;
}

static bool include_partners(prover *self, uint32_t waiter) {
    const schedule *plan = self->plan;
    const rank_block *home = block_of(plan, waiter);
    envelope own = envelope_of(plan, (ranked_operation){waiter, home->rank});
    if ((self->steps_left -= (home->end - home->first) / 16) < 0) return false;
    memset(self->ancestries + home->first, UNKNOWN, home->end - home->first);
    self->ancestries[waiter] = ANCESTOR;

    uint32_t peer = plan->operations.items[waiter].peer;
    if (peer == PAIRS_WITH_ANY) return include_senders(self, home, own);
    size_t end = tg_id_map_get(&self->block_of_rank, peer), first = end ? end - 1 : 0;
    /* A rank has several blocks only if that rule is allowed. */
    if (self->block_of_rank.count < plan->blocks.count) first = 0, end = plan->blocks.count;
    for (size_t i = first; i < end; i++) {
        rank_block block = plan->blocks.items[i];
        if ((self->steps_left -= block.end - block.first) < 0) return false;
        for (uint32_t index = block.first; index < block.end; index++) {
            if (!rule_out(self, (ranked_operation){index, block.rank}, home, own)) return false;
        }
    }
    return true;
}

bool hangs_in_any_order(prover *self, uint32_t index) {
    self->closed.count = 0;
    bool holds = include(self, index);
    uint32_t next = index;
    for (size_t i = 0; holds && i < self->closed.count; i++) {
        next = self->closed.items[i];
        holds = --self->steps_left >= 0 &&
                (self->run->stages[next] == STAGE_BLOCKED ? include(self, self->run->links[next])
                                                          : include_partners(self, next));
    }
    if (holds) return true;
    /* The rest of the set may be part of another cycle, which can be proved. */
    for (size_t i = 0; i < self->closed.count; i++) self->verdicts[self->closed.items[i]] = UNSEEN;
    self->verdicts[index] = self->verdicts[next] = DOUBTFUL;
    return false;
}

bool has_given_up(const prover *self) {
    return self->steps_left < 0;
}
