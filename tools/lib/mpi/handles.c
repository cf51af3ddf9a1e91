#include "handles.h"

#include "tools/lib/context/job.h"

/* Digests need not resist a forger: at worst a handle is bound to another communicator that fits.
 */
static const uint64_t digest_seed = 0xd6e8feb86659fd93, sequence_base = 0x9e3779b97f4a7c15;

void handle_tracker_init(handle_tracker *self, handle_log *log, uint32_t rank, uint32_t size) {
    *self = (handle_tracker){.log = log, .world_rank = rank, .world_size = size};
    log->logged_rank = rank;
    self->use_of_id = new_id_map();
    self->creation_at_address = new_id_map();
}

void handle_tracker_free(handle_tracker *self) {
    tg_id_map_free(&self->use_of_id);
    tg_id_map_free(&self->creation_at_address);
}

static uint32_t begin_use(handle_tracker *self, uint64_t id, uint32_t rank, uint32_t size,
                          uint32_t previous) {
    handle_log *log = self->log;
    if (log->uses.count == NO_INDEX - 1) out_of_memory();
    uint32_t index = (uint32_t)log->uses.count;
    bool is_world = size == self->world_size && !log->creations.count;
    if (is_world) log->logged_rank = rank;
    log->is_mpich |= id == MPICH_WORLD || id == MPICH_SELF;
    log->is_fortran |= is_world && id == FORTRAN_WORLD;
    handle_use use = {.id = id,
                      .rank = is_world ? self->world_rank : rank,
                      .size = size,
                      .first_event = self->events,
                      .last_event = self->events,
                      .creations_before = (uint32_t)log->creations.count,
                      .previous = previous,
                      .next = NO_INDEX,
                      .is_world = is_world,
                      .traffic = {.scale = 1, .lowest_tag = INT32_MAX, .highest_tag = INT32_MIN},
                      .creation = NO_INDEX,
                      .next_unbound = index + 1};
    if (previous != NO_INDEX) {
        log->uses.items[previous].next = index;
        use.follows_stray_free = self->stray_free > log->uses.items[previous].last_event;
    }
    ARRAY_PUSH(log->uses, use);
    return index;
}

uint32_t track_use(handle_tracker *self, uint64_t id, uint32_t rank, uint32_t size) {
    uint64_t *known = id_map_put(&self->use_of_id, id);
    uint32_t index = NO_INDEX;
    if (*known) {
        handle_use *use = &self->log->uses.items[*known - 1];
        /* The world cannot be freed, and some writers log rank 0 for it in every file. */
        if (use->size == size && (use->rank == rank || use->is_world)) index = (uint32_t)*known - 1;
        if (index != NO_INDEX && (use->is_world || use->last_event >= self->reuse_event)) {
            use->last_event = self->events;
            return index;
        }
    }
    index = begin_use(self, id, rank, size, index);
    *known = index + 1;
    return index;
}

static uint32_t next_event(handle_tracker *self) {
    if (self->events == NO_INDEX - 1) out_of_memory();
    return ++self->events;
}

void track_creation(handle_tracker *self, comm_creation creation, uint64_t address) {
    handle_log *log = self->log;
    creation.event = next_event(self);
    creation.free_event = NO_INDEX;
    if (log->frees.count) self->reuse_event = log->frees.items[log->frees.count - 1].event;
    creation.last_free = self->reuse_event;
    creation.first_use = (uint32_t)log->uses.count;
    ARRAY_PUSH(log->creations, creation);
    *id_map_put(&self->creation_at_address, address) = log->creations.count;
}

void track_free(handle_tracker *self, uint64_t address) {
    handle_log *log = self->log;
    comm_free freed = {next_event(self), NO_INDEX};
    uint64_t known = tg_id_map_get(&self->creation_at_address, address);
    if (known && log->creations.items[known - 1].free_event == NO_INDEX) {
        freed.creation = (uint32_t)known - 1;
        log->creations.items[freed.creation].free_event = freed.event;
    } else {
        self->stray_free = freed.event;
    }
    ARRAY_PUSH(log->frees, freed);
}

void traffic_add_message(handle_use *use, const mpi_call *call) {
    traffic *self = &use->traffic;
    bool receives = call->action == DO_RECV;
    self->has_messages = true;
    self->has_any_source |= call->peer == ANY_SOURCE;
    self->has_any_tag |= receives && call->tag == ANY_TAG;
    if (call->tag < self->lowest_tag) self->lowest_tag = call->tag;
    if (call->tag > self->highest_tag) self->highest_tag = call->tag;
    if (use->is_world) return;

    uint32_t peer = (uint32_t)call->peer;
    const uint64_t parts[PAIR_LEVELS] = {[PAIR_BY_SIZE] = call->size,
                                         [PAIR_BY_SOURCE] = receives ? peer : use->rank,
                                         [PAIR_BY_TAG] = (uint32_t)call->tag,
                                         [PAIR_BY_TARGET] = receives ? use->rank : peer};
    uint64_t hash = 0;
    for (size_t level = PAIR_LEVELS; level--;) {
        hash = tg_id_mix(hash + parts[level], digest_seed);
        self->balance[level] += receives ? 0 - hash : hash;
    }
}

void traffic_add_collective(traffic *self, unsigned kind, int32_t root, uint64_t size) {
    uint64_t hash = tg_id_mix((uint64_t)kind << 32 | (uint32_t)root, digest_seed);
    self->sequence = self->sequence * sequence_base + tg_id_mix(hash + size, digest_seed);
    self->scale *= sequence_base;
    self->collectives++;
}

void traffic_append(traffic *self, const traffic *later) {
    self->collectives += later->collectives;
    self->sequence = self->sequence * later->scale + later->sequence;
    self->scale *= later->scale;
    for (size_t level = 0; level < PAIR_LEVELS; level++)
        self->balance[level] += later->balance[level];
    if (later->lowest_tag < self->lowest_tag) self->lowest_tag = later->lowest_tag;
    if (later->highest_tag > self->highest_tag) self->highest_tag = later->highest_tag;
    self->has_messages |= later->has_messages;
    self->has_any_source |= later->has_any_source;
    self->has_any_tag |= later->has_any_tag;
}
