#include "handles.h"

/* Digests need not resist a forger: at worst a handle gets another communicator that fits. */
static const uint64_t digest_seed = 0xd6e8feb86659fd93, sequence_base = 0x9e3779b97f4a7c15;

/* In `creation_at_address`: handles are copied from here, so it may hold any of them. */
static const uint64_t passing_place = UINT64_MAX;

void handle_tracker_free(handle_tracker *self) {
    tg_id_map_free(&self->use_of_id);
    tg_id_map_free(&self->creation_at_address);
    tg_id_map_free(&self->peer_of_key);
}

/* ---- Uses ---- */

/* The index of the handle's latest use plus 1, or 0. Most calls have the handle of the one before.
 */
static inline uint64_t known_use(handle_tracker *self, uint64_t id) {
    if (TG_UNLIKELY(self->recent.id != id))
        self->recent = (tg_id_entry){id, tg_id_map_get(&self->use_of_id, id)};
    return self->recent.value;
}

static handle_use *begin_use(handle_tracker *self, uint64_t id) {
    handle_log *log = self->log;
    if (log->uses.count == NO_INDEX - 1) out_of_memory();
    uint32_t index = (uint32_t)log->uses.count;
    uint64_t *known = id_map_put(&self->use_of_id, id);
    if (!index || library_of(id) == MPICH) log->library = library_of(id);
    handle_use use = {.id = id,
                      .first_event = self->events,
                      .last_event = self->events,
                      .creations_before = (uint32_t)log->creations.count,
                      .previous = (uint32_t)*known - 1,
                      .next = NO_INDEX,
                      .epoch = self->epoch,
                      .line = self->line,
                      .traffic = {.scale = 1, .lowest_tag = INT32_MAX, .highest_tag = INT32_MIN},
                      .peers = NO_INDEX,
                      .told_rank = NO_INDEX,
                      .creation = NO_INDEX};
    if (*known) {
        log->uses.items[use.previous].next = index;
        use.follows_stray_free = self->stray_free > log->uses.items[use.previous].last_event;
    }
    *known = index + 1;
    self->recent = (tg_id_entry){id, *known};
    ARRAY_PUSH(log->uses, use);
    return &log->uses.items[index];
}

static TG_COLD uint32_t begin_sized_use(handle_tracker *self, uint64_t id, uint32_t rank,
                                        uint32_t size) {
    handle_log *log = self->log;
    handle_use *use = begin_use(self, id);
    use->is_world = size == self->world_size && !log->creations.count;
    use->rank = use->is_world ? self->world_rank : rank;
    use->size = size;
    if (use->is_world) log->logged_rank = rank;
    log->is_fortran |= use->is_world && id == FORTRAN_WORLD;
    return (uint32_t)log->uses.count - 1;
}

uint32_t track_use(handle_tracker *self, uint64_t id, uint32_t rank, uint32_t size) {
    uint64_t known = known_use(self, id);
    if (!known) return begin_sized_use(self, id, rank, size);
    handle_use *use = &self->log->uses.items[known - 1];
    /* The world cannot be freed, and some writers log rank 0 for it in every file. */
    if (use->size != size ||
        (!use->is_world && (use->rank != rank || use->last_event < self->reuse_event)))
        return begin_sized_use(self, id, rank, size);
    use->last_event = self->events;
    return (uint32_t)known - 1;
}

uint32_t track_logged_use(handle_tracker *self, uint64_t id) {
    uint64_t known = known_use(self, id);
    if (known && !self->log->uses.items[known - 1].is_freed) return (uint32_t)known - 1;
    handle_use *use = begin_use(self, id);
    use->is_world = id == FORTRAN_WORLD || id == MPICH_WORLD;
    if (use->is_world) use->rank = self->world_rank;
    if (id == FORTRAN_SELF || id == MPICH_SELF) use->size = 1;
    return (uint32_t)self->log->uses.count - 1;
}

uint32_t track_defined_use(handle_tracker *self, uint64_t id) {
    uint64_t known = known_use(self, id);
    if (known) return (uint32_t)known - 1;
    begin_use(self, id);
    self->log->library = OPEN_MPI; /* the id is no handle */
    return (uint32_t)self->log->uses.count - 1;
}

/* ---- Events ---- */

static uint32_t next_event(handle_tracker *self) {
    if (self->events == NO_INDEX - 1) out_of_memory();
    return ++self->events;
}

static void add_creation(handle_tracker *self, comm_creation creation) {
    handle_log *log = self->log;
    creation.line = self->line;
    creation.event = next_event(self);
    creation.free_event = creation.last_use = NO_INDEX;
    creation.last_free = self->reuse_event = self->last_free;
    creation.stray_free = self->stray_free;
    creation.first_use = (uint32_t)log->uses.count;
    creation.earlier = (uint32_t)log->creations.count - 1;
    creation.is_closed = creation.color < 0;
    ARRAY_PUSH(log->creations, creation);
}

/* Whether it has surely given this rank a handle that is not known to be freed. */
static bool holds_handle(const comm_creation *self) {
    return self->free_event == NO_INDEX && !self->is_closed && self->rule != CREATES_PREFIX &&
           self->rule != CREATES_FROM_GROUP;
}

void track_creation(handle_tracker *self, comm_creation creation, uint64_t address) {
    handle_log *log = self->log;
    add_creation(self, creation);
    uint64_t *known = id_map_put(&self->creation_at_address, address);
    if (*known == passing_place) return;
    *known = *known && holds_handle(&log->creations.items[*known - 1]) ? passing_place
                                                                       : log->creations.count;
}

void track_logged_creation(handle_tracker *self, comm_creation creation, uint64_t result) {
    bool is_null = result == FORTRAN_NULL || result == MPICH_NULL;
    creation.result = is_null ? NO_INDEX : (uint32_t)self->log->uses.count;
    if (is_null) creation.color = -1;
    add_creation(self, creation);
    if (!is_null) begin_use(self, result);
}

/* It frees the result of the call that wrote to the address, unless that is a passing place. */
void track_free(handle_tracker *self, uint64_t address) {
    comm_creation *creations = self->log->creations.items;
    self->last_free = next_event(self);
    uint64_t known = tg_id_map_get(&self->creation_at_address, address);
    if (known && known != passing_place && !creations[known - 1].is_closed &&
        creations[known - 1].free_event == NO_INDEX) {
        creations[known - 1].free_event = self->last_free;
    } else {
        self->stray_free = self->last_free;
        ARRAY_PUSH(self->log->stray_frees, self->stray_free);
    }
}

/* ---- Traffic ---- */

static void add_to_peer(handle_tracker *self, handle_use *use, const mpi_call *call) {
    handle_log *log = self->log;
    uint32_t peer = (uint32_t)call->peer;
    size_t index = number_of_key(&self->peer_of_key, pair_key(call->use, peer));
    if (index == log->peers.count) {
        if (index == NO_INDEX - 1) out_of_memory();
        ARRAY_PUSH(log->peers, (peer_traffic){.peer = peer, use->peers});
        use->peers = (uint32_t)index;
    }
    peer_traffic *with = &log->peers.items[index];
    bool receives = call->action == DO_RECV;
    uint64_t route = receives ? pair_key(peer, use->rank) : pair_key(use->rank, peer);
    flow *own = receives ? &with->receives : &with->sends;
    own->hash += tg_id_mix(tg_id_mix(route, digest_seed) + (uint32_t)call->tag, digest_seed);
    own->bytes += MIN(call->size, UINT32_MAX); /* so that no sum wraps */
}

void track_message(handle_tracker *self, const mpi_call *call) {
    handle_use *use = &self->log->uses.items[call->use];
    traffic *own = &use->traffic;
    bool receives = call->action == DO_RECV;
    own->has_any_tag |= receives && call->tag == ANY_TAG;
    own->has_any_source |= call->peer == ANY_SOURCE;
    if (call->tag < own->lowest_tag) own->lowest_tag = call->tag;
    if (call->tag > own->highest_tag) own->highest_tag = call->tag;
    if (use->is_world || !use->size) return;

    own->has_messages = true;
    uint64_t target = tg_id_mix(receives ? use->rank : (uint32_t)call->peer, digest_seed);
    own->surplus += receives ? 0 - target : target;
    own->open_receives += call->peer == ANY_SOURCE;
    if (call->peer != ANY_SOURCE) add_to_peer(self, use, call);
}

void track_collective(handle_tracker *self, uint32_t use, unsigned kind, int32_t root,
                      uint64_t size, bool blocks) {
    traffic *own = &self->log->uses.items[use].traffic;
    uint64_t hash = tg_id_mix((uint64_t)kind << 32 | (uint32_t)root, digest_seed);
    own->sequence = own->sequence * sequence_base + tg_id_mix(hash + size, digest_seed);
    own->scale *= sequence_base;
    own->collectives++;
    if (!blocks) return;
    if (!own->epoch) own->epoch = self->epoch;
    self->epoch += self->log->uses.items[use].size == self->world_size;
}

void traffic_append(traffic *self, const traffic *later) {
    self->collectives += later->collectives;
    self->sequence = self->sequence * later->scale + later->sequence;
    self->scale *= later->scale;
    if (!self->epoch) self->epoch = later->epoch;
    self->surplus += later->surplus;
    self->has_messages |= later->has_messages;
    self->open_receives += later->open_receives;
    self->has_any_tag |= later->has_any_tag;
    self->is_uncounted |= later->is_uncounted;
}
