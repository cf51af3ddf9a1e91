/* The messages of each collective, for one member. */
#include "translate.h"

typedef struct pattern {
    translator *translator;
    const mpi_call *call;
    const uint64_t *values;
    const uint32_t *members; /* NULL if it spans all copies of the world */
    uint64_t rank, size, root;
    uint32_t tag;
} pattern;

/* It requires `after`, or else the calc before the call. Returns 0 if it is left out. */
static inline uint64_t add_transfer(const pattern *self, statement_kind kind, uint64_t peer,
                                    uint64_t size, uint64_t after) {
    translator *owner = self->translator;
    if (!size && self->call->flags & CALL_VARIES) return 0;
    if (self->members) peer = owner->first_rank + self->members[peer];
    if (!after) after = calc_before(owner);
    size = size_to_write(owner, size);
    return add_operation(owner,
                         (statement){size, after, (int32_t)peer, self->tag, .kind = (uint8_t)kind});
}

static inline void add_loose_end(const pattern *self, uint64_t label) {
    if (label) ARRAY_PUSH(self->translator->loose_ends, label);
}

/* Of the data of so many ranks. */
static uint64_t combined_bytes(const pattern *self, uint64_t ranks) {
    uint64_t bytes = self->call->size;
    if (self->call->action != DO_ALLGATHER) return bytes;
    return __builtin_mul_overflow(bytes, ranks, &bytes) ? UNKNOWN_SIZE : bytes;
}

/* Messages that `grow` hold all that the sender has and the receiver lacks, as Bruck's do. */
static void disseminate(const pattern *self, bool grow) {
    uint64_t received = 0;
    for (uint64_t distance = 1; distance < self->size; distance *= 2) {
        uint64_t lacking = self->size - distance;
        uint64_t bytes = combined_bytes(self, !grow ? 1 : MIN(distance, lacking));
        uint64_t to = self->rank + distance, from = self->rank + lacking;
        add_loose_end(self, add_transfer(self, GOAL_SEND, to < self->size ? to : to - self->size,
                                         bytes, received));
        received =
            add_transfer(self, GOAL_RECV, from < self->size ? from : from - self->size, bytes, 0);
    }
    add_loose_end(self, received);
}

/* One round of an algorithm in which each passes on what the last one brought. */
static void add_round(const pattern *self, uint64_t to, uint64_t sent, uint64_t from,
                      uint64_t wanted, uint64_t *received) {
    add_loose_end(self, add_transfer(self, GOAL_SEND, to, sent, *received));
    *received = add_transfer(self, GOAL_RECV, from, wanted, *received);
}

/* An allreduce goes round twice, with a share of the data: to reduce it, and to spread it. */
static void ring(const pattern *self) {
    uint64_t bytes = self->call->size, rounds = self->size - 1, received = 0;
    if (self->call->action == DO_ALLREDUCE) {
        if (bytes != UNKNOWN_SIZE) bytes = bytes / self->size + (bytes % self->size > 0);
        rounds *= 2;
    }
    uint64_t to = (self->rank + 1) % self->size, from = (self->rank + self->size - 1) % self->size;
    while (rounds--) add_round(self, to, bytes, from, bytes, &received);
    add_loose_end(self, received);
}

/* The first `pairs` places have two ranks each. */
static uint64_t first_rank_at(uint64_t place, uint64_t pairs) {
    return place + MIN(place, pairs);
}

/* Of the `count` places around `place`. */
static uint64_t bytes_around(const pattern *self, uint64_t place, uint64_t count, uint64_t pairs) {
    uint64_t first = place & ~(count - 1);
    return combined_bytes(self, first_rank_at(first + count, pairs) - first_rank_at(first, pairs));
}

/* It needs a power of two of places, so the first ranks pair up, and the odd one acts for both. */
static void double_recursively(const pattern *self) {
    uint64_t places = 1ULL << (63 - __builtin_clzll(self->size)), pairs = self->size - places;
    uint64_t own = self->call->size, others = combined_bytes(self, self->size - 1), received = 0;
    bool is_paired = self->rank < 2 * pairs;
    if (is_paired && self->rank % 2 == 0) {
        add_round(self, self->rank + 1, own, self->rank + 1, others, &received);
        add_loose_end(self, received);
        return;
    }
    if (is_paired) received = add_transfer(self, GOAL_RECV, self->rank - 1, own, 0);
    uint64_t place = is_paired ? self->rank / 2 : self->rank - pairs;
    for (uint64_t distance = 1; distance < places; distance *= 2) {
        uint64_t other = place ^ distance, peer = first_rank_at(other + 1, pairs) - 1;
        add_round(self, peer, bytes_around(self, place, distance, pairs), peer,
                  bytes_around(self, other, distance, pairs), &received);
    }
    add_loose_end(self, is_paired ? add_transfer(self, GOAL_SEND, self->rank - 1, others, received)
                                  : received);
}

static void combine_on_all(const pattern *self, collective_algorithm algorithm) {
    if (algorithm == BY_RING)
        ring(self);
    else if (algorithm == BY_RECURSIVE_DOUBLING)
        double_recursively(self);
    else
        disseminate(self, algorithm != BY_DISSEMINATION);
}

/* From a rank to its place in the binomial tree, and back. */
static uint64_t swap_root(const pattern *self, uint64_t rank) {
    return rank == self->root ? 0 : rank ? rank : self->root;
}

/* The least power of two above a place: the distance to its first child. */
static uint64_t first_step(uint64_t place) {
    return place ? 2ULL << (63 - __builtin_clzll(place)) : 1;
}

static void broadcast(const pattern *self) {
    uint64_t place = swap_root(self, self->rank), step = first_step(place),
             bytes = self->call->size;
    uint64_t received =
        place ? add_transfer(self, GOAL_RECV, swap_root(self, place - step / 2), bytes, 0) : 0;
    if (place + step >= self->size) add_loose_end(self, received);
    for (; place + step < self->size; step *= 2) {
        add_loose_end(
            self, add_transfer(self, GOAL_SEND, swap_root(self, place + step), bytes, received));
    }
}

static void reduce(const pattern *self) {
    translator *owner = self->translator;
    uint64_t place = swap_root(self, self->rank), bytes = self->call->size;
    for (uint64_t step = first_step(place); place + step < self->size; step *= 2) {
        add_loose_end(self, add_transfer(self, GOAL_RECV, swap_root(self, place + step), bytes, 0));
    }
    if (!place) return;
    size_t children = owner->loose_ends.count;
    uint64_t parent = swap_root(self, place - first_step(place) / 2);
    uint64_t sent =
        add_transfer(self, GOAL_SEND, parent, bytes, children ? owner->loose_ends.items[0] : 0);
    for (size_t i = 1; i < children; i++)
        add_dependency(owner, (dependency){owner->loose_ends.items[i], false});
    owner->loose_ends.count = 0;
    add_loose_end(self, sent);
}

static void meet_root(const pattern *self, statement_kind of_root, statement_kind of_others) {
    if (self->rank != self->root) {
        /* A copy of the root is no root, and its own share may be in place. */
        bool is_copy = self->rank % self->translator->walk.run->size == self->root;
        uint64_t bytes = is_copy ? self->values[VALUE_ROOT_SIZE] : self->call->size;
        add_loose_end(self, add_transfer(self, of_others, self->root, bytes, 0));
        return;
    }
    for (uint64_t peer = 0; peer < self->size; peer++) {
        if (peer == self->rank) continue;
        uint64_t bytes =
            self->values[self->call->flags & CALL_VARIES ? VALUE_LISTS + peer : VALUE_ROOT_SIZE];
        add_loose_end(self, add_transfer(self, of_root, peer, bytes, 0));
    }
}

static void scan(const pattern *self) {
    uint64_t last = 0, bytes = self->call->size;
    if (self->rank) last = add_transfer(self, GOAL_RECV, self->rank - 1, bytes, 0);
    if (self->rank + 1 < self->size)
        last = add_transfer(self, GOAL_SEND, self->rank + 1, bytes, last);
    add_loose_end(self, last);
}

static uint64_t exchanged_bytes(const pattern *self, uint64_t peer, bool sends) {
    const uint64_t *list = self->values + VALUE_LISTS;
    switch (self->call->action) {
    case DO_ALLTOALLV: return list[sends ? peer : self->size + peer];
    case DO_ALLGATHERV: return list[sends ? self->rank : peer];
    case DO_REDUCE_SCATTER: return list[sends ? peer : self->rank];
    default: return self->call->size;
    }
}

/* In Schedgen's order, since LogGOPSim breaks ties by it: each rank begins with its neighbours. */
static void exchange(const pattern *self) {
    for (uint64_t distance = 1; distance < self->size; distance++) {
        uint64_t to = (self->rank + distance) % self->size;
        uint64_t from = (self->rank + self->size - distance) % self->size;
        add_loose_end(self, add_transfer(self, GOAL_SEND, to, exchanged_bytes(self, to, true), 0));
        add_loose_end(self,
                      add_transfer(self, GOAL_RECV, from, exchanged_bytes(self, from, false), 0));
    }
}

uint64_t add_collective_pattern(translator *self, const uint64_t *values, uint32_t tag) {
    const goal_settings *settings = self->settings;
    const mpi_call *call = self->walk.call;
    const handle_use *use = &self->walk.trace->handles.uses.items[call->use];
    pattern own = {
        self, call, values, use->comm->members, use->rank, use->size, (uint64_t)call->peer, tag};
    if (use->is_world && !(call->flags & CALL_VARIES)) {
        own.members = NULL;
        own.rank += self->first_rank;
        own.size *= settings->copies;
    }
    self->loose_ends.count = 0;
    switch (call->action) {
    case DO_BARRIER: disseminate(&own, false); break;
    case DO_ALLREDUCE: combine_on_all(&own, settings->allreduce); break;
    case DO_ALLGATHER: combine_on_all(&own, settings->allgather); break;
    case DO_BCAST:
        if (settings->bcast == BY_LINEAR)
            meet_root(&own, GOAL_SEND, GOAL_RECV);
        else
            broadcast(&own);
        break;
    case DO_REDUCE: reduce(&own); break;
    case DO_GATHER: meet_root(&own, GOAL_RECV, GOAL_SEND); break;
    case DO_SCATTER: meet_root(&own, GOAL_SEND, GOAL_RECV); break;
    case DO_SCAN: scan(&own); break;
    default: exchange(&own); break;
    }
    if (!self->loose_ends.count) return 0;
    uint64_t join =
        add_operation(self, (statement){.kind = GOAL_JOIN, .after = self->loose_ends.items[0]});
    for (size_t i = 1; i < self->loose_ends.count; i++)
        add_dependency(self, (dependency){self->loose_ends.items[i], false});
    return join;
}
