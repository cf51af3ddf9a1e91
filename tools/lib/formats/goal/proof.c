/* Whether an operation that hangs in a dry run does so in every order of events.
 *
 * Time decides which of two receives gets a message if both fit it and neither depends on the
 * other. So a waiting operation is hopeless only if each partner that fits it is hopeless too, or
 * was taken by a rival that is served first in any order. A blocked operation is hopeless if one
 * that it depends on is. The proof collects such a closed set, and fails at a rival that might
 * lose. Such a rival does no harm to a blocked operation that requires both: one of them hangs.
 */
#include "deadlock.h"

/* To use them up takes thousands of waiting operations that reuse tags or race. */
enum { STEPS_PER_ITEM = 32, FREE_STEPS = 1 << 24 };

typedef enum verdict { UNSEEN, HOPELESS, DOUBTFUL } verdict;
typedef enum ancestry { UNKNOWN, ANCESTOR, UNRELATED } ancestry;

typedef struct search_step {
    uint32_t index, next_dependent;
} search_step;

/* Which operations one operation depends on, as far as that was asked. */
typedef struct ancestors {
    uint32_t of;
    uint8_t *ancestries;
    ARRAY(uint32_t) visited; /* those whose ancestry is known */
} ancestors;

/* The sends and receives, in chains by a hash of their envelope. */
typedef struct channel_index {
    uint32_t *last;   /* by hash */
    uint32_t *before; /* by operation */
} channel_index;

enum { IGNORES_SOURCE = 1, IGNORES_TAG = 2, INDEX_COUNT = 4, OPERATIONS_PER_CHAIN = 4 };

struct prover {
    const dry_run *run;
    const schedule *plan;
    int64_t steps_left;
    channel_index indices[INDEX_COUNT]; /* by what they ignore; each is made when first needed */
    tg_id_map unrivalled; /* by hash: a waiting operation whose partners are all blocked */
    uint8_t *verdicts;
    ancestors waiter;        /* of the started operation in hand */
    ancestors blocked;       /* of one that it holds up */
    bool is_waiter_hopeless; /* and not only the blocked one */
    ARRAY(uint32_t) closed;  /* the set of this proof, taken as hopeless until it fails */
    ARRAY(search_step) path;
};

prover *prover_new(const dry_run *run) {
    const schedule *plan = run->plan;
    size_t count = plan->operations.count;
    prover *self = allocate(1, sizeof *self);
    *self = (prover){run,
                     plan,
                     FREE_STEPS + STEPS_PER_ITEM * (int64_t)(count + plan->dependents.count),
                     .unrivalled = new_id_map(),
                     .verdicts = allocate(count, 1),
                     .waiter.ancestries = allocate(count, 1),
                     .blocked.ancestries = allocate(count, 1)};
    return self;
}

void prover_delete(prover *self) {
    for (size_t i = 0; i < INDEX_COUNT; i++) {
        release(self->indices[i].last);
        release(self->indices[i].before);
    }
    tg_id_map_free(&self->unrivalled);
    release(self->verdicts);
    release(self->waiter.ancestries);
    release(self->waiter.visited.items);
    release(self->blocked.ancestries);
    release(self->blocked.visited.items);
    release(self->closed.items);
    release(self->path.items);
    release(self);
}

/* ---- Channels ---- */

static uint64_t hash_of(const prover *self, envelope key) {
    uint64_t seed = self->unrivalled.seed,
             route = tg_id_mix(pair_key(key.source, key.target), seed);
    return tg_id_mix(route ^ pair_key(key.kind, key.tag), seed);
}

static size_t chain_count(const prover *self) {
    return self->plan->operations.count / OPERATIONS_PER_CHAIN + 1;
}

static const channel_index *index_that(prover *self, unsigned ignores) {
    channel_index *made = &self->indices[ignores];
    if (made->last) return made;
    made->last = allocate(chain_count(self), sizeof *made->last);
    made->before = allocate(self->plan->operations.count, sizeof *made->before);
    for (uint32_t index = 1; index < self->plan->operations.count; index++) {
        if (self->plan->operations.items[index].kind == OPERATION_CALC) continue;
        envelope key = envelope_at(self->plan, index);
        if (ignores & IGNORES_SOURCE) key.source = PAIRS_WITH_ANY;
        if (ignores & IGNORES_TAG) key.tag = PAIRS_WITH_ANY;
        uint32_t *last = &made->last[hash_of(self, key) % chain_count(self)];
        made->before[index] = *last;
        *last = index;
    }
    return made;
}

/* ---- Rivals ---- */

static void begin_ancestors(ancestors *self, uint32_t of) {
    while (self->visited.count)
        self->ancestries[self->visited.items[--self->visited.count]] = UNKNOWN;
    ARRAY_PUSH(self->visited, self->of = of);
    self->ancestries[of] = ANCESTOR;
}

static void enter(prover *self, ancestors *known, uint32_t index) {
    const uint8_t *stages = self->run->stages;
    ARRAY_PUSH(known->visited, index);
    if (stages[index] == STAGE_BLOCKED && stages[known->of] != STAGE_BLOCKED) {
        known->ancestries[index] = UNRELATED;
    } else {
        ARRAY_PUSH(self->path,
                   (search_step){index, self->plan->operations.items[index - 1].dependents_end});
    }
}

/* An operation counts as its own. */
static bool is_ancestor(prover *self, ancestors *known, uint32_t index) {
    if (known->ancestries[index] == UNKNOWN) enter(self, known, index);
    while (self->path.count) {
        search_step *top = &self->path.items[self->path.count - 1];
        self->steps_left--;
        ancestry found = UNRELATED;
        if (top->next_dependent < self->plan->operations.items[top->index].dependents_end) {
            uint32_t next = self->plan->dependents.items[top->next_dependent].index;
            found = known->ancestries[next];
            if (found == UNKNOWN) enter(self, known, next);
            if (found == UNRELATED) top->next_dependent++;
            if (found != ANCESTOR) continue;
        }
        known->ancestries[top->index] = (uint8_t)found;
        self->path.count--;
    }
    return known->ancestries[index] == ANCESTOR;
}

static bool finishes_before(prover *self, ancestors *known, uint32_t index) {
    EACH_DEPENDENT(each, self->plan, index) {
        self->steps_left--;
        if (!each->needs_only_start && is_ancestor(self, known, each->index)) return true;
    }
    return false;
}

/* A rival with the same envelope is ahead in the queue if it starts first. Any other receive must
 * have finished, with a message that the waiter could take too. */
static bool is_served_first(prover *self, uint32_t rival, const rank_block *block, envelope own) {
    if (rival < block->first || rival >= block->end) return false;
    envelope other = envelope_of(&self->plan->operations.items[rival], block->rank);
    if (other.source == own.source && other.tag == own.tag &&
        is_ancestor(self, &self->waiter, rival))
        return true;
    if (own.kind != OPERATION_RECEIVE ||
        (other.source != own.source && own.source != PAIRS_WITH_ANY) ||
        (other.tag != own.tag && own.tag != PAIRS_WITH_ANY))
        return false;
    if (finishes_before(self, &self->waiter, rival)) return true;
    self->is_waiter_hopeless = false;
    return finishes_before(self, &self->blocked, rival);
}

/* ---- The closed set ---- */

static bool include(prover *self, uint32_t index) {
    if (self->verdicts[index] == UNSEEN) {
        self->verdicts[index] = HOPELESS;
        ARRAY_PUSH(self->closed, index);
    }
    return self->verdicts[index] == HOPELESS;
}

/* Rules out the partners that are filed under `key`. */
static bool include_channel(prover *self, const rank_block *home, envelope own, envelope key,
                            bool *has_rivals) {
    const channel_index *chains =
        index_that(self, (own.source == PAIRS_WITH_ANY ? IGNORES_SOURCE : 0) |
                             (own.tag == PAIRS_WITH_ANY ? IGNORES_TAG : 0));
    for (uint32_t index = chains->last[hash_of(self, key) % chain_count(self)]; index;
         index = chains->before[index]) {
        if (!envelopes_fit(own, envelope_at(self->plan, index))) continue;
        bool is_taken = self->run->stages[index] != STAGE_BLOCKED;
        *has_rivals |= is_taken;
        if (--self->steps_left < 0 ||
            !(is_taken ? is_served_first(self, self->run->links[index], home, own)
                       : include(self, index)))
            return false;
    }
    return true;
}

static bool include_partners(prover *self, uint32_t waiter) {
    const rank_block *home = block_of(self->plan, waiter);
    envelope own = envelope_at(self->plan, waiter);
    /* Without rivals, one operation's proof serves for all that have its envelope. */
    uint32_t twin = (uint32_t)tg_id_map_get(&self->unrivalled, hash_of(self, own));
    if (twin && twin != waiter && self->verdicts[twin] == HOPELESS) {
        envelope other = envelope_at(self->plan, twin);
        if (!memcmp(&own, &other, sizeof own)) return true;
    }
    begin_ancestors(&self->waiter, waiter);

    /* A partner may have a wildcard where this has none. */
    uint32_t sources[] = {own.source, PAIRS_WITH_ANY}, tags[] = {own.tag, PAIRS_WITH_ANY};
    operation_kind kind = own.kind == OPERATION_SEND ? OPERATION_RECEIVE : OPERATION_SEND;
    bool has_rivals = false;
    for (int i = 0; i <= (self->plan->has_any_source && own.kind == OPERATION_SEND); i++) {
        for (int j = 0; j <= (self->plan->has_any_tag && own.tag != PAIRS_WITH_ANY); j++) {
            envelope key = {sources[i], own.target, tags[j], kind};
            if (!include_channel(self, home, own, key, &has_rivals)) return false;
        }
    }
    if (!has_rivals) *id_map_put(&self->unrivalled, hash_of(self, own)) = waiter;
    return true;
}

/* Follows the waits of `index` to an operation that has started, or is in the set already. */
static bool include_waits(prover *self, uint32_t index) {
    const uint32_t *links = self->run->links;
    uint32_t last = index;
    while (self->run->stages[last] == STAGE_BLOCKED &&
           (last == index || self->verdicts[last] == UNSEEN)) {
        last = links[last];
        self->steps_left--;
    }
    if (self->steps_left < 0 || self->verdicts[last] == DOUBTFUL) return false;
    self->is_waiter_hopeless = true;
    if (last == index || self->verdicts[last] == UNSEEN) {
        begin_ancestors(&self->blocked, index);
        if (!include_partners(self, last)) return false;
    }
    while (self->is_waiter_hopeless && index != last) include(self, index = links[index]);
    return true;
}

bool hangs_in_any_order(prover *self, uint32_t index) {
    /* The waiter itself may win a race, while the partner that it lacks hangs all the same. */
    if (self->run->links[index]) index = self->run->links[index];
    self->closed.count = 0;
    bool holds = include(self, index);
    uint32_t next = index;
    for (size_t i = 0; holds && i < self->closed.count; i++) {
        next = self->closed.items[i];
        if (!i || self->run->stages[next] == STAGE_BLOCKED) holds = include_waits(self, next);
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
