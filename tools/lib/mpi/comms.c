/* Replays the ranks' creating calls. A rank waits at each until all members of the parent are
 * there, as it did in the run; then the new communicators are made and their handles bound. */
#include "binding.h"
#include "tools/lib/context/job.h"

#include <inttypes.h>

enum { MOST_CREATIONS_SEARCHED = 1024, MOST_TRIES = 32 };

/* A member's part in a call whose result only the handles tell. That is worked out as late as can
 * be, when the calls with known members have taken their handles. */
typedef struct postponed_part {
    uint32_t world_rank;
    comm_creation *creation;
    size_t count;   /* of the call's parts */
    unsigned tries; /* kept in the first of them */
} postponed_part;

typedef struct replay {
    size_t creations, uses, frees; /* how many of each are behind it */
    uint32_t unbound;
    uint32_t stray_free;
    uint32_t earlier_arrival; /* at the same parent */
    ARRAY(size_t) postponed;  /* the first part of each of its calls */
    size_t postponed_done;
    bool has_merged, is_done;
} replay;

typedef struct binder {
    mpi_run *run;
    replay *replays;
    ARRAY(uint32_t) ready;
    creator *members, *late_members;
    ARRAY(postponed_part) parts;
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

static creator creator_of(const binder *self, uint32_t rank, comm_creation *creation) {
    handle_log *log = log_of(self, rank);
    return (creator){rank, log->uses.items[creation->parent].rank, log, creation,
                     .unbound = &self->replays[rank].unbound};
}

/* ---- Communicators that are known by their handles ---- */

static void postpone(binder *self, size_t count) {
    size_t first = self->parts.count;
    for (const creator *member = self->members; member < self->members + count; member++) {
        ARRAY_PUSH(self->parts, (postponed_part){member->world_rank, member->creation, count, 0});
        ARRAY_PUSH(self->replays[member->world_rank].postponed, first);
    }
}

static creator *line_up_again(binder *self, const postponed_part *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        self->late_members[i] = creator_of(self, parts[i].world_rank, parts[i].creation);
        list_candidates(&self->late_members[i]);
    }
    return self->late_members;
}

static void create_late(binder *self, postponed_part *parts) {
    if (parts->tries) return;
    parts->tries++;
    creator *members = line_up_again(self, parts);
    bool guessed = members->creation->comm ? choose_prefix(members, parts->count)
                                           : choose_reported(self->run, members, parts->count);
    if (guessed) note_guess(self, members->world_rank, members->creation);
}

/* Grids and their slices go first: their shapes are fixed, so they seldom take what is not theirs.
 */
static void create_postponed(binder *self, uint32_t rank) {
    replay *own = &self->replays[rank];
    for (size_t i = own->postponed_done; i < own->postponed.count; i++) {
        postponed_part *parts = &self->parts.items[own->postponed.items[i]];
        if (parts->creation->rule != CREATES_AS_REPORTED) create_late(self, parts);
    }
    while (own->postponed_done < own->postponed.count) {
        create_late(self, &self->parts.items[own->postponed.items[own->postponed_done++]]);
    }
}

typedef void chooser(mpi_run *run, creator *members, size_t count, const handle_use *use);

/* A call may have been credited with the handle of another one nearby, and so have left its own. */
static bool choose_again(binder *self, uint32_t rank, handle_use *use, chooser *choose) {
    const replay *own = &self->replays[rank];
    for (size_t i = own->postponed.count;
         i-- && own->postponed.count - i <= MOST_TRIES && !use->comm;) {
        postponed_part *parts = &self->parts.items[own->postponed.items[i]];
        if (parts->tries == MOST_TRIES) continue;
        parts->tries++;
        choose(self->run, line_up_again(self, parts), parts->count, use);
    }
    return use->comm;
}

/* ---- Handles that no creating call has taken ---- */

static bool bind_to_oldest_fit(binder *self, uint32_t rank, handle_use *use) {
    handle_log *log = log_of(self, rank);
    /* One member alone must not leave a communicator that may never have been freed. */
    if (use->previous != NO_INDEX && log->uses.items[use->previous].had_rivals) return false;
    comm_creation *oldest = NULL;
    size_t end = use->creations_before, fits = 0;
    for (size_t i = end; i-- && end - i <= MOST_CREATIONS_SEARCHED;) {
        comm_creation *each = &log->creations.items[i];
        if (use->previous != NO_INDEX && each->event <= log->uses.items[use->previous].last_event)
            break;
        if (each->is_bound || !fits_creation(use, each)) continue;
        result_chance chance = chance_of_result(log, use, each);
        if (chance == IS_NOT_RESULT || (chance == MAY_BE_RESULT && !use->follows_stray_free))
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

static bool may_be_new(const handle_log *log, const handle_use *use) {
    if (use->is_world || use->size == 1 || !use->creations_before) return false;
    if (use->previous == NO_INDEX) return true;
    const handle_use *previous = &log->uses.items[use->previous];
    return previous->creation != NO_INDEX && !previous->had_rivals &&
           log->creations.items[previous->creation].free_event <= use->first_event;
}

static void settle_use(binder *self, uint32_t rank, handle_use *use) {
    mpi_run *run = self->run;
    communicator *world = run->comms.items[0];
    if (!use->comm && !use->is_world && use->size > 1) create_postponed(self, rank);
    if (use->comm) return;
    bool is_new = may_be_new(log_of(self, rank), use);
    if (is_new && choose_again(self, rank, use, choose_like)) return;
    if (bind_to_oldest_fit(self, rank, use)) return;
    if (is_new && use->previous == NO_INDEX && choose_again(self, rank, use, choose_unchecked))
        return;
    if (use->previous != NO_INDEX) {
        const handle_use *previous = &log_of(self, rank)->uses.items[use->previous];
        use->comm = previous->comm;
        use->creation = previous->creation;
        use->had_rivals = previous->had_rivals;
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
    }
    if (shape.is_prefix) {
        postpone(self, count);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) list_candidates(&members[i]);
    /* Of two handles that nothing tells apart, the first belongs to the older call. */
    bool is_stale = false;
    for (uint32_t i = 0; i < count; i++) {
        const replay *own = &self->replays[members[i].world_rank];
        if (own->postponed_done == own->postponed.count || !has_twins(&members[i])) continue;
        create_postponed(self, members[i].world_rank);
        is_stale = true;
    }
    for (uint32_t i = 0; i < count && is_stale; i++) list_candidates(&members[i]);
    return choose_known(members, count);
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
    case CREATES_AS_REPORTED: postpone(self, count); return false;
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
        self->members[use->rank] = creator_of(self, rank, creation);
        rank = self->replays[rank].earlier_arrival;
    }
    return true;
}

static void let_through(binder *self, communicator *parent) {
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
        /* The handle of a call with unknown members may have been credited to another call. */
        const comm_creation *creation =
            freed.creation == NO_INDEX ? NULL : &log->creations.items[freed.creation];
        if (!creation || (!creation->is_bound && !creation->comm)) own->stray_free = freed.event;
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
        if (++use->comm->arrivals == use->size) let_through(self, use->comm);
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
                    .members = allocate(self->size, sizeof(creator)),
                    .late_members = allocate(self->size, sizeof(creator))};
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
            let_through(&state, parent_of(&state, first_waiting)->comm);
        }
    }
    if (state.guesses) {
        job_report_at(
            TG_WARNING, self->ranks[state.guess_rank].name, state.guess_line,
            "more than one communicator fits a handle, and the calls on it do not tell which: took the oldest (%" PRIu64
            " time%s)",
            state.guesses, plural(state.guesses));
    }
    for (uint32_t rank = 0; rank < self->size; rank++) release(state.replays[rank].postponed.items);
    release(state.replays);
    release(state.late_members);
    release(state.parts.items);
    release(state.members);
    release(state.ready.items);
}
