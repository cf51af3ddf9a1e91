/* Replays the ranks' creating calls. A rank waits at each until all members of the parent are
 * there, as it did in the run; then the new communicators are made and their handles bound. */
#include "binding.h"
#include "tools/common/report.h"

#include <inttypes.h>

enum { MOST_CREATIONS_SEARCHED = 1024 };

typedef struct replay {
    size_t creations, uses, frees; /* how many of each are behind it */
    uint32_t unbound;
    uint32_t stray_free;
    uint32_t earlier_arrival; /* at the same parent */
    bool has_merged, is_done;
} replay;

typedef struct binder {
    mpi_run *run;
    replay *replays;
    ARRAY(uint32_t) ready;
    creator *members;
    bool merge_reorders; /* a merged communicator has all ranks, but not in the world's order */
    uint64_t guesses, guess_line;
    uint32_t guess_rank;
} binder;

communicator *add_communicator(mpi_run *self, communicator comm) {
    if (self->comms.count == NO_INDEX) out_of_memory();
    communicator *added = allocate(1, sizeof *added);
    *added = comm;
    added->index = (uint32_t)self->comms.count;
    ARRAY_PUSH(self->comms, added);
    return added;
}

static handle_log *log_of(const binder *self, uint32_t rank) {
    return &self->run->ranks[rank].handles;
}

static void note_guess(binder *self, uint32_t rank, const comm_creation *creation) {
    if (creation->comm && creation->comm->is_inter) return;
    if (self->guesses++) return;
    self->guess_rank = rank;
    self->guess_line = creation->line;
}

/* ---- Handles that no creating call has taken ---- */

static bool bind_to_oldest_fit(binder *self, uint32_t rank, handle_use *use) {
    handle_log *log = log_of(self, rank);
    comm_creation *oldest = NULL;
    size_t end = use->creations_before, fits = 0;
    for (size_t i = end; i-- && end - i <= MOST_CREATIONS_SEARCHED;) {
        comm_creation *each = &log->creations.items[i];
        if (use->previous != NO_INDEX && each->event <= log->uses.items[use->previous].last_event)
            break;
        if (each->is_bound || !fits_creation(use, each) || !chance_of_result(log, use, each))
            continue;
        oldest = each;
        fits++;
    }
    if (!oldest) return false;
    if (fits > 1 && (use->traffic.collectives || use->traffic.has_messages))
        note_guess(self, rank, oldest);
    bind_handle(log, use, oldest, oldest->comm);
    return true;
}

static void settle_use(binder *self, uint32_t rank, handle_use *use) {
    mpi_run *run = self->run;
    communicator *world = run->comms.items[0];
    if (use->comm || bind_to_oldest_fit(self, rank, use)) return;
    if (use->previous != NO_INDEX) {
        const handle_use *previous = &log_of(self, rank)->uses.items[use->previous];
        use->comm = previous->comm;
        use->creation = previous->creation;
    } else if (use->size == run->size) {
        if (!self->merge_reorders || !self->replays[rank].has_merged) use->comm = world;
    } else if (use->size == 1) {
        use->comm =
            add_communicator(run, (communicator){.members = &world->members[rank], .size = 1});
    }
    use->is_world = use->comm == world;
    if (use->is_world) use->rank = rank;
}

/* ---- Creating ---- */

static int compare_colors(const void *left, const void *right) {
    const creator *a = left, *b = right;
    if (a->creation->color != b->creation->color)
        return a->creation->color < b->creation->color ? -1 : 1;
    if (a->creation->key != b->creation->key) return a->creation->key < b->creation->key ? -1 : 1;
    return (a->parent_rank > b->parent_rank) - (a->parent_rank < b->parent_rank);
}

static bool create_known(binder *self, creator *members, size_t count, communicator shape) {
    shape.size = (uint32_t)count;
    communicator *comm = add_communicator(self->run, shape);
    for (uint32_t i = 0; i < count; i++) {
        members[i].creation->comm = comm;
        members[i].creation->rank = i;
        list_candidates(&members[i]);
    }
    return shape.is_prefix ? choose_prefix(members, count) : choose_known(members, count);
}

static bool create_by_color(binder *self, size_t count, bool is_inter) {
    creator *members = self->members;
    qsort(members, count, sizeof *members, compare_colors);
    bool guessed = false;
    for (size_t first = 0, end; first < count; first = end) {
        int64_t color = members[first].creation->color;
        for (end = first + 1; end < count && members[end].creation->color == color;) end++;
        if (color < 0) continue;
        uint32_t *ranks = allocate(end - first, sizeof *ranks);
        for (size_t i = first; i < end; i++) ranks[i - first] = members[i].world_rank;
        guessed |= create_known(self, members + first, end - first,
                                (communicator){ranks, ranks, .is_inter = is_inter});
    }
    return guessed;
}

/* Returns whether it had to guess. */
static bool create(binder *self, const communicator *parent, size_t count) {
    creator *members = self->members;
    creation_rule rule = members->creation->rule;
    bool is_inter = parent->is_inter || rule == CREATES_INTERCOMM;
    switch (rule) {
    case CREATES_MERGED: return false;
    case CREATES_BY_COLOR: return create_by_color(self, count, is_inter);
    case CREATES_GRID_SLICE:
    case CREATES_AS_REPORTED:
        for (size_t i = 0; i < count; i++) list_candidates(&members[i]);
        return choose_reported(self->run, members, count, is_inter);
    default:
        return create_known(self, members, count,
                            (communicator){parent->members, .is_prefix = rule == CREATES_PREFIX,
                                           .is_inter = is_inter});
    }
}

/* ---- The replay ---- */

static comm_creation *creation_of(const binder *self, uint32_t rank) {
    return &log_of(self, rank)->creations.items[self->replays[rank].creations];
}

static const handle_use *parent_of(const binder *self, uint32_t rank) {
    return &log_of(self, rank)->uses.items[creation_of(self, rank)->parent];
}

/* Lines up those that wait at `parent`. Returns false unless they are all there, for one call. */
static bool line_up(binder *self, const communicator *parent) {
    creation_rule rule = creation_of(self, parent->last_arrival)->rule;
    for (uint32_t i = 0, rank = parent->last_arrival; i < parent->arrivals; i++) {
        const handle_use *use = parent_of(self, rank);
        comm_creation *creation = creation_of(self, rank);
        if (use->size != parent->arrivals || creation->rule != rule) return false;
        self->members[use->rank] = (creator){rank, use->rank, log_of(self, rank), creation,
                                             .unbound = &self->replays[rank].unbound};
        rank = self->replays[rank].earlier_arrival;
    }
    return true;
}

static void release(binder *self, communicator *parent) {
    if (line_up(self, parent) && create(self, parent, parent->arrivals)) {
        note_guess(self, self->members->world_rank, self->members->creation);
    }
    for (uint32_t rank = parent->last_arrival; parent->arrivals; parent->arrivals--) {
        self->replays[rank].creations++;
        ARRAY_PUSH(self->ready, rank);
        rank = self->replays[rank].earlier_arrival;
    }
}

static void catch_up(binder *self, uint32_t rank, size_t uses, uint32_t event) {
    handle_log *log = log_of(self, rank);
    replay *own = &self->replays[rank];
    while (own->uses < uses) settle_use(self, rank, &log->uses.items[own->uses++]);
    for (; own->frees < log->frees.count && log->frees.items[own->frees].event < event;
         own->frees++) {
        comm_free freed = log->frees.items[own->frees];
        if (freed.creation == NO_INDEX || !log->creations.items[freed.creation].is_bound)
            own->stray_free = freed.event;
    }
}

/* Runs a rank until it has to wait, or to its end. */
static void advance(binder *self, uint32_t rank) {
    handle_log *log = log_of(self, rank);
    replay *own = &self->replays[rank];
    for (; own->creations < log->creations.count; own->creations++) {
        comm_creation *creation = creation_of(self, rank);
        catch_up(self, rank, creation->first_use, creation->event);
        creation->stray_free = own->stray_free;
        own->has_merged |= creation->rule == CREATES_MERGED;
        const handle_use *use = parent_of(self, rank);
        if (!use->comm) continue;
        own->earlier_arrival = use->comm->last_arrival;
        use->comm->last_arrival = rank;
        if (++use->comm->arrivals == use->size) release(self, use->comm);
        return;
    }
    catch_up(self, rank, log->uses.count, 0);
    own->is_done = true;
}

static bool merge_reorders(const mpi_run *run, uint32_t rank) {
    const handle_log *log = &run->ranks[rank].handles;
    size_t merge = 0;
    while (merge < log->creations.count && log->creations.items[merge].rule != CREATES_MERGED)
        merge++;
    for (const handle_use *use = log->uses.items;
         merge < log->creations.count && use < log->uses.items + log->uses.count; use++) {
        if (use->creations_before > merge && use->size == run->size && use->rank != rank)
            return true;
    }
    return false;
}

void bind_communicators(mpi_run *self) {
    binder state = {self, allocate(self->size, sizeof(replay)),
                    .members = allocate(self->size, sizeof(creator))};
    uint32_t *all = allocate(self->size, sizeof *all);
    for (uint32_t rank = self->size; rank--;) {
        all[rank] = rank;
        state.merge_reorders |= merge_reorders(self, rank);
        ARRAY_PUSH(state.ready, rank);
    }
    add_communicator(self, (communicator){all, all, .size = self->size});
    for (uint32_t first_waiting = 0; first_waiting < self->size;) {
        if (state.ready.count) {
            advance(&state, state.ready.items[--state.ready.count]);
        } else if (state.replays[first_waiting].is_done) {
            first_waiting++;
        } else {
            /* Some member never makes the call, so it explains no handle. */
            release(&state, parent_of(&state, first_waiting)->comm);
        }
    }
    if (state.guesses) {
        report_at(
            TG_WARNING, self->ranks[state.guess_rank].name, state.guess_line,
            "more than one communicator fits a handle, and the calls on it do not tell which: took the oldest (%" PRIu64
            " time%s)",
            state.guesses, plural(state.guesses));
    }
    free(state.replays);
    free(state.members);
    free(state.ready.items);
}
