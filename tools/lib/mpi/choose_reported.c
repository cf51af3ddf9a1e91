/* Forms communicators from the ranks and sizes that their handles report: among the members that
 * report one size, the j-th with each rank belongs to the j-th communicator.
 *
 * A member may have got no communicator, so that its next handle is another call's. Each attempt
 * therefore lets the members offer one sort of handle, and keeps the groups that are whole and
 * whose traffic agrees. */
#include "binding.h"

enum { MOST_MODELS = 32 };

typedef struct attempt {
    uint32_t size;        /* of the handles, unless 0 */
    const traffic *alike; /* their collectives, unless NULL */
    bool only_sure;       /* no later call could have given them */
    bool only_freed;      /* from members that free the result, and so have one */
    bool needs_all;       /* keep all groups or none */
    bool unchecked;       /* keep a group whatever its traffic */
    bool again;           /* also from members that have a result */
} attempt;

typedef struct offer {
    creator *member;
    const candidate *handle;
    uint32_t group; /* among those of its size */
} offer;

typedef struct grouping {
    mpi_run *run;
    creator *members;
    size_t count;
    bool is_inter, is_grid;
    ARRAY(offer) offers;
    bool guessed;
} grouping;

static const candidate *offered_by(const creator *member, const attempt *how) {
    if (member->creation->is_bound && !how->again) return NULL;
    if (how->only_freed && member->creation->free_event == NO_INDEX) return NULL;
    const candidate *first = NULL;
    for (const candidate *each = member->candidates; each < member->candidates + member->count;
         each++) {
        if ((how->size && each->use->size != how->size) || (how->only_sure && each->distance))
            continue;
        if (how->alike && each->traffic.sequence != how->alike->sequence) continue;
        /* Members that do the same have their handles in the same order of first use. */
        if (!first || (each->use < first->use && each->is_doubtful <= first->is_doubtful))
            first = each;
    }
    return first;
}

static int compare_offers(const void *left, const void *right) {
    const offer *a = left, *b = right;
    const handle_use *x = a->handle->use, *y = b->handle->use;
    if (x->size != y->size) return x->size < y->size ? -1 : 1;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (x->rank != y->rank) return x->rank < y->rank ? -1 : 1;
    return (a->member > b->member) - (a->member < b->member);
}

/* Leaves the offers sorted by group, and by rank within each. */
static void collect_offers(grouping *self, const attempt *how) {
    self->offers.count = 0;
    for (size_t i = 0; i < self->count; i++) {
        const candidate *handle = offered_by(&self->members[i], how);
        if (handle) ARRAY_PUSH(self->offers, (offer){&self->members[i], handle, 0});
    }
    if (!self->offers.count) return;
    offer *offers = self->offers.items;
    qsort(offers, self->offers.count, sizeof *offers, compare_offers);
    for (size_t i = 1; i < self->offers.count; i++) {
        const handle_use *use = offers[i].handle->use, *before = offers[i - 1].handle->use;
        if (use->size == before->size && use->rank == before->rank)
            offers[i].group = offers[i - 1].group + 1;
    }
    qsort(offers, self->offers.count, sizeof *offers, compare_offers);
}

static size_t size_of_group(const grouping *self, size_t first) {
    const offer *offers = self->offers.items;
    size_t end = first + 1;
    while (end < self->offers.count && offers[end].group == offers[first].group &&
           offers[end].handle->use->size == offers[first].handle->use->size) {
        end++;
    }
    return end - first;
}

static bool is_sound(const offer *group, size_t count) {
    traffic sum = group->handle->traffic;
    for (size_t i = 1; i < count; i++) {
        if (group[i].handle->traffic.sequence != group->handle->traffic.sequence) return false;
        traffic_append(&sum, &group[i].handle->traffic);
    }
    return count == group->handle->use->size && !sum.balance[pair_level(&sum)];
}

static bool has_rival(const offer *self) {
    const candidate *own = self->handle;
    for (unsigned i = 0; i < self->member->count; i++) {
        const candidate *other = &self->member->candidates[i];
        if (other != own && other->distance == own->distance &&
            other->use->size == own->use->size && other->use->rank == own->use->rank &&
            other->traffic.sequence == own->traffic.sequence &&
            other->traffic.balance[PAIR_BY_SIZE] == own->traffic.balance[PAIR_BY_SIZE]) {
            return own->traffic.collectives || own->traffic.has_messages;
        }
    }
    return false;
}

static void bind_group(grouping *self, const offer *group, size_t count) {
    uint32_t size = group->handle->use->size;
    uint32_t *members = allocate(size, sizeof *members);
    for (uint32_t i = 0; i < size; i++) members[i] = NO_INDEX;
    communicator *comm = add_communicator(
        self->run, (communicator){members, members, size, .is_inter = self->is_inter,
                                  .has_unknown_members = count < size});
    for (const offer *each = group; each < group + count; each++) {
        members[each->handle->use->rank] = each->member->world_rank;
        bind_handle(each->member->log, each->handle->use, each->member->creation, comm);
        self->guessed |= has_rival(each);
    }
}

static bool are_all_sound(const grouping *self, const attempt *how) {
    const offer *offers = self->offers.items;
    size_t count = self->offers.count;
    if (!count) return false;
    if (self->is_grid && (count != self->count ||
                          offers[0].handle->use->size != offers[count - 1].handle->use->size))
        return false;
    for (size_t first = 0, size; first < count; first += size) {
        size = size_of_group(self, first);
        if (how->unchecked ? size != offers[first].handle->use->size
                           : !is_sound(&offers[first], size))
            return false;
    }
    return true;
}

/* Returns whether it bound any handle. */
static bool try_grouping(grouping *self, attempt how) {
    collect_offers(self, &how);
    if (how.needs_all && !are_all_sound(self, &how)) return false;
    bool bound = false;
    for (size_t first = 0, size; first < self->offers.count; first += size) {
        const offer *group = &self->offers.items[first];
        size = size_of_group(self, first);
        /* A group that is mostly unknown says nothing, and would cost memory for each member. */
        bool keep = how.unchecked ? size * 64 >= group->handle->use->size : is_sound(group, size);
        if (keep) bind_group(self, group, size);
        bound |= keep;
    }
    return bound;
}

static bool try_whole_grid(grouping *self) {
    const creator *first = &self->members[0];
    if (try_grouping(self, (attempt){.needs_all = true})) return true;
    for (const candidate *model = first->candidates; model < first->candidates + first->count;
         model++) {
        if (try_grouping(self, (attempt){model->use->size, .needs_all = true})) return true;
        if (try_grouping(self, (attempt){model->use->size, &model->traffic, .needs_all = true}))
            return true;
    }
    return try_grouping(self, (attempt){.needs_all = true, .unchecked = true});
}

static void try_each_sort(grouping *self) {
    uint32_t nearest = UINT32_MAX;
    for (const creator *member = self->members; member < self->members + self->count; member++) {
        if (member->count && member->candidates[0].distance < nearest)
            nearest = member->candidates[0].distance;
    }
    unsigned models = 0;
    for (const creator *member = self->members; member < self->members + self->count; member++) {
        for (unsigned i = 0; i < member->count && !member->creation->is_bound; i++) {
            const candidate *model = &member->candidates[i];
            if (model->distance > nearest) continue;
            if (models++ == MOST_MODELS) return;
            try_grouping(self, (attempt){model->use->size, .alike = &model->traffic});
        }
    }
}

static grouping grouping_of(mpi_run *run, creator *members, size_t count) {
    const communicator *parent = members->log->uses.items[members->creation->parent].comm;
    return (grouping){run, members, count, parent->is_inter,
                      .is_grid = members->creation->rule == CREATES_GRID_SLICE};
}

void choose_like(mpi_run *run, creator *members, size_t count, const handle_use *use) {
    grouping self = grouping_of(run, members, count);
    for (const creator *member = members; member < members + count; member++) {
        for (const candidate *each = member->candidates; each < member->candidates + member->count;
             each++) {
            if (each->use == use)
                try_grouping(&self, (attempt){use->size, &each->traffic, .again = true});
        }
    }
    release(self.offers.items);
}

void choose_unchecked(mpi_run *run, creator *members, size_t count, const handle_use *use) {
    grouping self = grouping_of(run, members, count);
    try_grouping(&self, (attempt){use->size, .unchecked = true});
    release(self.offers.items);
}

bool choose_reported(mpi_run *run, creator *members, size_t count) {
    grouping self = grouping_of(run, members, count);
    bool is_done =
        self.is_grid ? try_whole_grid(&self)
                     : try_grouping(&self, (attempt){.only_sure = true, .needs_all = true}) ||
                           try_grouping(&self, (attempt){.only_freed = true, .needs_all = true}) ||
                           try_grouping(&self, (attempt){.needs_all = true});
    if (!is_done) try_each_sort(&self);
    release(self.offers.items);
    return self.guessed;
}
