#include "binding.h"

/* A claim only saves work and doubts, so it need not be found. */
enum { MOST_USES_TO_A_CLAIM = 64 };

static bool has_shape(const handle_log *log, const comm_creation *creation, const handle_use *use) {
    const handle_use *parent = &log->uses.items[creation->parent];
    switch (creation->rule) {
    case CREATES_MERGED: return true;
    case CREATES_COPY:
    case CREATES_INTERCOMM: return use->rank == parent->rank && use->size == parent->size;
    case CREATES_PREFIX: return use->rank == parent->rank && use->size <= parent->size;
    case CREATES_GRID_SLICE: return parent->size % use->size == 0;
    case CREATES_BY_COLOR:
        if (creation->call)
            return use->rank == creation->place && use->size == creation->call->count;
        return use->size <= parent->size;
    default: return use->size <= parent->size;
    }
}

bool may_give(const handle_log *log, const comm_creation *creation, const handle_use *use) {
    if (creation->is_closed || use->is_world) return false;
    if (use->first_event < creation->event || use->last_event >= creation->free_event) return false;
    if (creation->last_use != NO_INDEX && log->uses.items[creation->last_use].id != use->id)
        return false;
    if (!has_shape(log, creation, use)) return false;
    if (use->previous == NO_INDEX) return true;

    /* Two communicators that live at once have two handles. */
    const handle_use *previous = &log->uses.items[use->previous];
    const comm_creation *owner =
        previous->creation == NO_INDEX ? NULL : &log->creations.items[previous->creation];
    if (previous->last_event >= creation->event) {
        return previous->first_event >= creation->event && previous->rank == use->rank &&
               previous->size == use->size && (!owner || owner == creation);
    }
    if (!owner) return creation->last_free > previous->last_event;
    if (owner->free_event != NO_INDEX) return owner->free_event < creation->event;
    return creation->stray_free > previous->last_event;
}

comm_creation *next_giver(handle_log *log, const handle_use *use, comm_creation *after,
                          int64_t *steps) {
    uint32_t newest = use->creations_before - 1, *link = after ? &after->earlier : &newest;
    uint32_t now = log->uses.items[log->first_unbound].first_event;
    while (*link != NO_INDEX && --*steps > 0) {
        comm_creation *each = &log->creations.items[*link];
        if (may_give(log, each, use)) return each;
        /* The newest stays, since other uses begin their way at it. */
        if (link != &newest && (each->is_closed || each->free_event <= now))
            *link = each->earlier;
        else
            link = &each->earlier;
    }
    return NULL;
}

/* A handle of one rank may be MPI_COMM_SELF. */
static bool is_claim(const creator *from, const handle_use *use, int64_t *steps) {
    if (use->is_bound || use->size == 1 || !may_give(from->log, from->creation, use)) return false;
    return next_giver(from->log, use, NULL, steps) == from->creation &&
           !next_giver(from->log, use, from->creation, steps) && *steps > 0;
}

static bool is_too_late(const candidate *self, const handle_use *use) {
    return use->first_event >= self->from->creation->free_event ||
           (self->epoch && use->epoch > self->epoch);
}

candidate candidates_of(const creator *from, uint64_t epoch, int64_t steps_for_claim,
                        int64_t *steps) {
    const handle_log *log = from->log;
    const comm_creation *creation = from->creation;
    candidate self = {from, .first = NO_INDEX, .epoch = epoch, .end = (uint32_t)log->uses.count};
    self.next = MAX(creation->first_use, log->first_unbound);
    if (creation->is_closed)
        self.next = NO_INDEX;
    else if (creation->last_use != NO_INDEX) {
        self.next = creation->last_use;
        while (self.next != NO_INDEX && log->uses.items[self.next].is_bound && --*steps > 0)
            self.next = log->uses.items[self.next].next;
        if (self.next != NO_INDEX) self.end = self.next + 1;
    }
    int64_t left = MIN(steps_for_claim, *steps);
    *steps -= left;
    for (uint32_t i = self.next; i < self.end && i - self.next < MOST_USES_TO_A_CLAIM; i++) {
        const handle_use *use = &log->uses.items[i];
        if (--left <= 0 || is_too_late(&self, use)) break;
        if (!is_claim(from, use, &left)) continue;
        self.claim = use;
        self.end = i + 1;
    }
    *steps += left;
    return self;
}

static bool may_end(const candidate *self) {
    const handle_use *uses = self->from->log->uses.items;
    uint32_t next = uses[self->last].next, freed = self->from->creation->free_event;
    if (next == NO_INDEX || (self->may_be_part && !self->traffic.open_receives)) return true;
    return freed == NO_INDEX ? uses[next].follows_stray_free : uses[next].first_event >= freed;
}

bool lengthen_candidate(candidate *self, int64_t *steps) {
    const handle_log *log = self->from->log;
    do {
        uint32_t next = log->uses.items[self->last].next;
        if (next == NO_INDEX || --*steps <= 0) return false;
        const handle_use *use = &log->uses.items[next];
        if (use->is_bound || !may_give(log, self->from->creation, use)) return false;
        traffic_append(&self->traffic, &use->traffic);
        self->last = next;
    } while (!may_end(self));
    return true;
}

bool begin_candidate(candidate *self, uint32_t first, int64_t *steps) {
    self->first = self->last = first;
    self->traffic = self->from->log->uses.items[first].traffic;
    return may_end(self) || lengthen_candidate(self, steps);
}

/* Whether an earlier use would be part of the same candidate. */
static bool is_sequel(const candidate *self, const handle_use *use) {
    if (use->previous == NO_INDEX) return false;
    const handle_use *previous = &self->from->log->uses.items[use->previous];
    return !previous->is_bound && previous->last_event >= self->from->creation->event;
}

bool next_candidate(candidate *self, uint32_t rank, uint32_t size, int64_t *steps) {
    const handle_log *log = self->from->log;
    while (self->next < self->end && --*steps > 0) {
        const handle_use *use = &log->uses.items[self->next];
        if (is_too_late(self, use)) break;
        self->next++;
        if (use->is_bound || use->size != size || (rank != NO_INDEX && use->rank != rank)) continue;
        if ((self->claim && self->claim->id != use->id) || is_sequel(self, use)) continue;
        if (may_give(log, self->from->creation, use) &&
            begin_candidate(self, self->next - 1, steps))
            return true;
    }
    self->first = NO_INDEX;
    return false;
}
