#include "binding.h"

/* These keep the time linear. What lies beyond them is bound by its rank and size alone. */
enum { MOST_USES_SEARCHED = 1024, MOST_STRETCHES_SUMMED = 256 };

result_chance chance_of_result(const handle_log *log, const handle_use *use,
                               const comm_creation *creation) {
    if (use->is_world || use->first_event >= creation->free_event) return IS_NOT_RESULT;
    if (use->previous == NO_INDEX) return IS_NEW_HANDLE;
    const handle_use *previous = &log->uses.items[use->previous];
    if (previous->last_event >= creation->event) return IS_NOT_RESULT;
    if (previous->creation == NO_INDEX) return previous->is_world ? IS_NOT_RESULT : IS_NEW_HANDLE;
    uint32_t freed = log->creations.items[previous->creation].free_event;
    bool has_own_free = freed != NO_INDEX && freed > previous->last_event;
    if (has_own_free && freed < creation->event) return IS_NEW_HANDLE;
    uint32_t other_free = previous->had_rivals ? creation->last_free
                          : has_own_free       ? 0
                                               : creation->stray_free;
    return other_free > previous->last_event ? MAY_BE_RESULT : IS_NOT_RESULT;
}

bool fits_creation(const handle_use *use, const comm_creation *creation) {
    const communicator *comm = creation->comm;
    if (!comm || use->rank != creation->rank) return false;
    /* A lone handle is more likely MPI_COMM_SELF than a grid of one. */
    return use->size == comm->size || (comm->is_prefix && use->size > 1 && use->size < comm->size);
}

static bool may_take(const creator *self, const handle_use *use) {
    const comm_creation *creation = self->creation;
    if (use->last_event >= creation->free_event) return false;
    if (creation->comm)
        return fits_creation(use, creation) && !(use->comm && creation->comm->is_prefix);
    return !use->comm && use->size > 1 && use->size <= self->log->uses.items[creation->parent].size;
}

static traffic traffic_until_freed(const creator *self, const handle_use *use) {
    uint32_t freed = self->creation->free_event;
    traffic sum = use->traffic;
    for (unsigned i = 0; use->next != NO_INDEX && i < MOST_STRETCHES_SUMMED; i++) {
        use = &self->log->uses.items[use->next];
        if (freed == NO_INDEX ? use->follows_stray_free : use->first_event >= freed) break;
        traffic_append(&sum, &use->traffic);
    }
    return sum;
}

/* Among equals the first used stays first, which gives it the oldest communicator. */
static uint64_t unlikeliness(const candidate *self) {
    unsigned silence = self->traffic.collectives ? 0 : self->traffic.has_messages ? 1 : 2;
    return (uint64_t)self->distance << 4 | (unsigned)self->use->is_tentative << 3 |
           (unsigned)self->is_doubtful << 2 | silence;
}

static void add_candidate(creator *self, handle_use *use, result_chance chance) {
    uint32_t creations = (uint32_t)(self->creation - self->log->creations.items) + 1;
    candidate added = {use, traffic_until_freed(self, use), use->creations_before - creations,
                       chance == MAY_BE_RESULT};
    unsigned at = self->count++;
    for (; at && unlikeliness(&self->candidates[at - 1]) > unlikeliness(&added); at--) {
        self->candidates[at] = self->candidates[at - 1];
    }
    self->candidates[at] = added;
}

void list_candidates(creator *self) {
    self->count = 0;
    uint32_t *link = self->unbound;
    for (unsigned searched = 0; *link < self->log->uses.count && searched < MOST_USES_SEARCHED;) {
        handle_use *use = &self->log->uses.items[*link];
        if (*link < self->creation->first_use || (use->comm && !use->is_tentative)) {
            *link = use->next_unbound;
            continue;
        }
        if (use->first_event >= self->creation->free_event || self->count == MOST_CANDIDATES) break;
        result_chance chance =
            may_take(self, use) ? chance_of_result(self->log, use, self->creation) : IS_NOT_RESULT;
        if (chance != IS_NOT_RESULT) add_candidate(self, use, chance);
        link = &use->next_unbound;
        searched++;
    }
    self->pick = self->count;
    for (unsigned i = 1; i < self->count; i++) {
        if (self->candidates[i].distance != self->candidates[0].distance) continue;
        self->candidates[0].use->had_rivals = self->candidates[i].use->had_rivals = true;
    }
}

bool has_twins(const creator *self) {
    for (unsigned i = 0; i < self->count; i++) {
        for (unsigned j = 0; j < i; j++) {
            if (self->candidates[i].traffic.sequence == self->candidates[j].traffic.sequence)
                return true;
        }
    }
    return false;
}

void bind_handle(handle_log *log, handle_use *use, comm_creation *creation, communicator *comm) {
    if (use->creation != NO_INDEX) log->creations.items[use->creation].is_bound = false;
    use->comm = comm;
    use->creation = (uint32_t)(creation - log->creations.items);
    use->is_tentative = !creation->comm || comm->is_prefix;
    creation->is_bound = true;
}

unsigned pair_level(const traffic *self) {
    return self->has_any_tag ? PAIR_BY_TARGET : self->has_any_source ? PAIR_BY_TAG : PAIR_BY_SOURCE;
}
