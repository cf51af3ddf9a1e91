/* Tries every way to pair the messages of a small schedule. What has started follows from what has
 * a partner. So a state is the set of those that have one, and a step pairs two started ones. */
#include "deadlock.h"

enum { MOST_MESSAGES = 64, MOST_STATES = 1 << 17 };

typedef uint64_t message_set;

/* A send or a receive. */
typedef struct message {
    uint32_t index;
    envelope address;
    message_set partners; /* that fit */
    message_set earlier;  /* that start before it in any order */
    message_set awaited;  /* that have a partner before it starts */
} message;

typedef struct search {
    const dry_run *run;
    message messages[MOST_MESSAGES];
    unsigned count;
    message_set sends, waiters;
    tg_id_map seen;
} search;

static message_set only(unsigned member) {
    return 1ULL << member;
}

static unsigned first_of(message_set set) {
    return (unsigned)__builtin_ctzll(set);
}

/* ---- The messages ---- */

static bool list_messages(search *self) {
    const schedule *plan = self->run->plan;
    for (uint32_t index = 1; index < plan->operations.count; index++) {
        const operation *own = &plan->operations.items[index];
        if (own->kind == OPERATION_CALC) continue;
        if (self->count == MOST_MESSAGES) return false;
        if (own->kind == OPERATION_SEND) self->sends |= only(self->count);
        if (awaits_partner(self->run, own)) self->waiters |= only(self->count);
        self->messages[self->count++] = (message){index, .address = envelope_at(plan, index)};
    }
    return true;
}

/* Flags all that depend on `first`, through any others, or only those that need its end. */
static bool *descendants_of(const schedule *plan, uint32_t first, bool needs_end) {
    bool *is_reached = allocate(plan->operations.count, sizeof *is_reached);
    ARRAY(uint32_t) pending = {0};
    ARRAY_PUSH(pending, first);
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        EACH_DEPENDENT(each, plan, index) {
            if (is_reached[each->index] || (needs_end && index == first && each->needs_only_start))
                continue;
            is_reached[each->index] = true;
            ARRAY_PUSH(pending, (uint32_t)each->index);
        }
    }
    release(pending.items);
    return is_reached;
}

static void relate_to_others(search *self, unsigned own) {
    const schedule *plan = self->run->plan;
    const message *first = &self->messages[own];
    bool *follows = descendants_of(plan, first->index, false);
    bool *needs_end = descendants_of(plan, first->index, true);
    for (message *other = self->messages; other < self->messages + self->count; other++) {
        if (envelopes_fit(first->address, other->address)) other->partners |= only(own);
        if (follows[other->index]) other->earlier |= only(own);
        if (needs_end[other->index]) other->awaited |= only(own) & self->waiters;
    }
    release(follows);
    release(needs_end);
}

/* ---- The search ---- */

/* Messages do not overtake each other, and nor do receives. */
static bool can_pair(const message *send, const message *receive, message_set unpaired) {
    return !(unpaired & (send->awaited | receive->awaited | (send->earlier & receive->partners) |
                         (receive->earlier & send->partners)));
}

/* Also true once the search is given up. */
static bool may_finish(search *self, message_set unpaired) {
    if (!(unpaired & self->waiters) || self->seen.count == MOST_STATES) return true;
    if ((*id_map_put(&self->seen, unpaired))++) return false;
    for (message_set sends = unpaired & self->sends; sends; sends &= sends - 1) {
        const message *send = &self->messages[first_of(sends)];
        for (message_set left = unpaired & send->partners; left; left &= left - 1) {
            const message *receive = &self->messages[first_of(left)];
            if (!can_pair(send, receive, unpaired)) continue;
            message_set pair = only(first_of(sends)) | only(first_of(left));
            if (may_finish(self, unpaired ^ pair)) return true;
            /* Two that have no other choice gain nothing by waiting. */
            if ((unpaired & (send->partners | receive->partners)) == pair) return false;
        }
    }
    return false;
}

bool hangs_in_all_orders(const dry_run *run) {
    search self = {.run = run};
    if (!list_messages(&self)) return false;
    for (unsigned i = 0; i < self.count; i++) relate_to_others(&self, i);
    bool hangs = !may_finish(&self, self.sends | self.waiters);
    tg_id_map_free(&self.seen);
    return hangs;
}
