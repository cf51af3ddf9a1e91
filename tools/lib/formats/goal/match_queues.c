/* An operation waits under each key that a partner may look for: its own, and in a schedule with
 * wildcards up to three more. Once it has a partner its entries are stale, and are dropped by
 * whoever comes across them. */
#include "match_queues.h"

enum { FEWEST_ENTRIES = 1024, MOST_KEYS = 4 };

#define NO_ENTRY UINT32_MAX

/* The key that has the operations of all tags, for a partner with any tag. */
#define EVERY_TAG (1ULL << 32)

typedef struct queue_entry {
    ranked_operation waiter;
    uint32_t hash, next;
} queue_entry;

typedef struct queue_chain {
    uint32_t first, last;
} queue_chain;

TG_INLINE envelope address_of(const match_queues *self, ranked_operation which) {
    return envelope_of(&self->plan->operations.items[which.index], which.rank);
}

/* The sends and the receives of a key have neighbouring chains. */
TG_INLINE uint32_t hash_of(const match_queues *self, envelope key, uint64_t tag) {
    uint64_t sum = (tag * self->seed + key.source) * self->seed + key.target;
    return (uint32_t)tg_id_mix(sum, self->seed) ^ (key.kind == OPERATION_SEND);
}

static queue_chain *chain_of(const match_queues *self, uint32_t hash) {
    return &self->chains[hash & (self->capacity - 1)];
}

TG_INLINE void append(match_queues *self, ranked_operation waiter, uint32_t hash) {
    queue_chain *chain = chain_of(self, hash);
    self->entries[++self->count] = (queue_entry){waiter, hash, 0};
    *(chain->first ? &self->entries[chain->last].next : &chain->first) = self->count;
    chain->last = self->count;
}

/* Drops the stale entries, and leaves at least half of the room free. */
static void make_room(match_queues *self) {
    uint32_t kept = 0;
    for (uint32_t i = 1; i <= self->count; i++) {
        if (!self->partners[self->entries[i].waiter.index])
            self->entries[++kept] = self->entries[i];
    }
    size_t capacity = self->capacity;
    while (capacity < FEWEST_ENTRIES || capacity < 2 * (size_t)kept)
        self->entries = grow_array(self->entries, &capacity, sizeof *self->entries);
    if (capacity > UINT32_MAX) out_of_memory();
    self->capacity = (uint32_t)capacity;
    release(self->chains);
    self->chains = allocate(capacity, sizeof *self->chains);
    for (self->count = 0; self->count < kept;) {
        queue_entry next = self->entries[self->count + 1];
        append(self, next.waiter, next.hash);
    }
}

void match_queues_init(match_queues *self, const schedule *plan, uint32_t *partners) {
    *self = (match_queues){plan, partners, .seed = new_id_map().seed | 1};
    make_room(self);
}

void match_queues_free(match_queues *self) {
    release(self->entries);
    release(self->chains);
}

/* Returns the first entry under the key that fits `own`, or `best` if that came earlier. */
TG_INLINE uint32_t earliest(match_queues *self, envelope own, uint32_t hash, uint32_t best) {
    queue_chain *chain = chain_of(self, hash);
    for (uint32_t *link = &chain->first, before = 0; *link && *link < best;) {
        queue_entry *entry = &self->entries[*link];
        if (self->partners[entry->waiter.index]) {
            if (!(*link = entry->next)) chain->last = before;
            continue;
        }
        if (entry->hash == hash && envelopes_fit(own, address_of(self, entry->waiter)))
            return *link;
        before = *link;
        link = &entry->next;
    }
    return best;
}

TG_INLINE uint32_t find_by_tag(match_queues *self, envelope own, uint32_t source, uint32_t best) {
    envelope key = {source, own.target, .kind = own.kind ^ OPERATION_SEND ^ OPERATION_RECEIVE};
    if (own.tag == PAIRS_WITH_ANY) return earliest(self, own, hash_of(self, key, EVERY_TAG), best);
    best = earliest(self, own, hash_of(self, key, own.tag), best);
    return self->plan->has_any_tag ? earliest(self, own, hash_of(self, key, PAIRS_WITH_ANY), best)
                                   : best;
}

TG_INLINE void file_by_tag(match_queues *self, ranked_operation waiter, envelope key) {
    append(self, waiter, hash_of(self, key, key.tag));
    if (self->plan->has_any_tag) append(self, waiter, hash_of(self, key, EVERY_TAG));
}

static __attribute__((noinline)) uint32_t
find_or_file_widely(match_queues *self, ranked_operation newcomer, bool may_wait) {
    envelope own = address_of(self, newcomer);
    bool serves_any_source = self->plan->has_any_source && own.kind == OPERATION_SEND;
    uint32_t found = find_by_tag(self, own, own.source, NO_ENTRY);
    if (serves_any_source) found = find_by_tag(self, own, PAIRS_WITH_ANY, found);
    if (found != NO_ENTRY || !may_wait) return found;
    file_by_tag(self, newcomer, own);
    own.source = PAIRS_WITH_ANY;
    if (serves_any_source) file_by_tag(self, newcomer, own);
    return NO_ENTRY;
}

/* The same for a schedule without wildcards, where an operation has one key. */
TG_INLINE uint32_t find_or_file(match_queues *self, ranked_operation newcomer, bool may_wait) {
    envelope own = address_of(self, newcomer);
    uint32_t hash = hash_of(self, own, own.tag), found = earliest(self, own, hash ^ 1, NO_ENTRY);
    if (found == NO_ENTRY && may_wait) append(self, newcomer, hash);
    return found;
}

ranked_operation match(match_queues *self, ranked_operation newcomer, bool may_wait) {
    if (TG_UNLIKELY(self->count + MOST_KEYS >= self->capacity)) make_room(self);
    bool has_wildcards = self->plan->has_any_source || self->plan->has_any_tag;
    uint32_t found = has_wildcards ? find_or_file_widely(self, newcomer, may_wait)
                                   : find_or_file(self, newcomer, may_wait);
    if (found == NO_ENTRY) return (ranked_operation){0};
    ranked_operation partner = self->entries[found].waiter;
    self->partners[partner.index] = newcomer.index;
    return partner;
}
