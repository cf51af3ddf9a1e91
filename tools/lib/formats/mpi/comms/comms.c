/* Replays the ranks' creating calls. A rank waits at each until all members of the parent are
 * there, as it did in the run, and passes none while one of its earlier handles is unbound. */
#include "binding.h"

#include <inttypes.h>

/* A guess may leave other handles without doubt, but to try them all again after each is slow. */
enum { RANKS_RETRIED_PER_GUESS = 16 };

typedef struct replayed_rank {
    size_t creations; /* how many are behind it */
    bool is_done;
} replayed_rank;

typedef struct replay {
    binder binder;
    replayed_rank *ranks;
    uint32_t *next;             /* by rank: in its queue, or among those that wait at one parent */
    index_queue ready, stalled; /* the latter have a handle that is still in doubt */
} replay;

communicator *communicator_of(mpi_run *run, const creating_call *call, uint32_t size) {
    communicator comm = {call->parent->members, size, .origin = call->number};
    if (call->rule == CREATES_COPY) comm.axes = call->parent->axes;
    if (call->rule == CREATES_PREFIX) {
        number_list axes = call->members->creation->axes;
        comm.axes.count = axes.count;
        if (axes.is_logged && axes.count)
            comm.axes.extents = call->members->log->numbers.items + axes.first;
    }
    if (call->rule > CREATES_PREFIX || call->count < call->parent->size) {
        uint32_t *members = allocate(size, sizeof *members);
        for (uint32_t i = 0; i < size; i++) members[i] = call->members[i].world_rank;
        comm.members = members;
    }
    return add_communicator(run, comm);
}

void note_doubt(binder *self, doubt why, uint32_t rank, uint64_t line) {
    merge_tally(&self->doubts[why], (tally){1, line, rank});
}

static void report_doubts(const binder *self) {
    static const char *const texts[] = {
        [SEVERAL_FIT] = "more than one communicator fits a handle, and the calls on it do not tell "
                        "which: took the likeliest",
        [SEARCH_CUT_SHORT] = "too many communicators may fit a handle to try them all: took the "
                             "likeliest",
        [NONE_FITS] = "the calls on a handle fit no communicator: took the likeliest",
        [NODES_UNCLEAR] = "the ranks do not tell who shares a node: took the likeliest",
    };
    for (size_t why = 0; why < DOUBTS; why++) {
        const tally *each = &self->doubts[why];
        if (!each->count) continue;
        run_report(self->run, doubt_severity(self->run), self->run->ranks[each->rank].name,
                   each->line, "%s (%" PRIu64 " time%s)", texts[why], each->count,
                   plural(each->count));
    }
}

/* ---- Ranks ---- */

static handle_log *log_of(const replay *self, uint32_t rank) {
    return &self->binder.run->ranks[rank].handles;
}

static comm_creation *creation_of(const replay *self, uint32_t rank) {
    return &log_of(self, rank)->creations.items[self->ranks[rank].creations];
}

static const handle_use *parent_of(const replay *self, uint32_t rank) {
    return &log_of(self, rank)->uses.items[creation_of(self, rank)->parent];
}

/* ---- Creating ---- */

static int compare_creators(const void *left, const void *right) {
    const creator *a = left, *b = right;
    if (a->creation->color != b->creation->color)
        return COMPARE(a->creation->color, b->creation->color);
    if (a->creation->key != b->creation->key) return COMPARE(a->creation->key, b->creation->key);
    return COMPARE(a->parent_rank, b->parent_rank);
}

/* Makes a call of each color. */
static void create(binder *self, const communicator *parent, creator *members, size_t count) {
    bool is_logged = self->run->logs_results;
    creation_rule rule = members->creation->rule;
    if (is_logged && !color_members(parent, members, count)) return;
    qsort(members, count, sizeof *members, compare_creators);
    for (size_t first = 0, end; first < count; first = end) {
        int64_t color = members[first].creation->color;
        for (end = first + 1; end < count && members[end].creation->color == color;) end++;
        if (color < 0) continue;
        creating_call *call = allocate(1, sizeof *call);
        *call = (creating_call){
            .rule = rule, parent, members + first, (uint32_t)(end - first), ++self->calls};
        for (uint32_t i = 0; i < call->count; i++) {
            call->members[i].creation->call = call;
            call->members[i].creation->place = i;
        }
        if (is_logged) give_results(self, call);
    }
}

static int compare_parent_ranks(const void *left, const void *right) {
    const creator *a = left, *b = right;
    return COMPARE(a->parent_rank, b->parent_rank);
}

/* The call explains no handle unless all members are there, for one function. */
static void let_through(replay *self, communicator *parent) {
    size_t count = parent->arrivals;
    creator *members = allocate(count, sizeof *members);
    bool is_whole = count == parent->size;
    for (uint32_t i = 0, rank = parent->last_arrival; i < count; i++) {
        members[i] = (creator){rank, parent_of(self, rank)->rank, log_of(self, rank),
                               creation_of(self, rank)};
        is_whole &= members[i].creation->rule == members->creation->rule;
        rank = self->next[rank];
    }
    parent->arrivals = 0;
    qsort(members, count, sizeof *members, compare_parent_ranks);
    for (const creator *each = members; each < members + count; each++) {
        each->creation->is_closed |= !is_whole;
        self->ranks[each->world_rank].creations++;
        enqueue(&self->ready, self->next, each->world_rank);
    }
    if (is_whole) create(&self->binder, parent, members, count);
}

/* Returns false if it needs the other members. */
static bool create_alone(replay *self, uint32_t rank) {
    binder *own = &self->binder;
    comm_creation *creation = creation_of(self, rank);
    const communicator *parent = parent_of(self, rank)->comm;
    bool is_logged = own->run->logs_results;
    if (creation->rule == CREATES_MERGED) return true;
    creation->is_inter = creation->rule == CREATES_INTERCOMM || (parent && parent->is_inter);
    if (creation->is_inter && is_logged && creation->result != NO_INDEX)
        log_of(self, rank)->uses.items[creation->result].comm = own->inter;
    if (creation->is_inter) return true;
    if (is_logged && creation->rule == CREATES_FROM_GROUP) {
        create_from_group(own, rank, creation);
        return true;
    }
    return !parent;
}

/* ---- The replay ---- */

/* A trace with results has only two handles that no call gives. */
static void bind_predefined(mpi_run *run, uint32_t rank) {
    handle_log *log = &run->ranks[rank].handles;
    communicator *world = run->comms.items[0];
    ARRAY_EACH(handle_use, use, log->uses) {
        if (use->size)
            use->comm = add_communicator(run, (communicator){.members = &world->members[rank], 1});
        if (!use->is_world) continue;
        use->comm = world;
        use->size = run->size;
    }
    log->first_unbound = (uint32_t)log->uses.count;
}

/* Runs a rank until it has to wait, or to its end. */
static void advance(replay *self, uint32_t rank) {
    const handle_log *log = log_of(self, rank);
    replayed_rank *own = &self->ranks[rank];
    for (;; own->creations++) {
        bool is_at_end = own->creations == log->creations.count;
        size_t uses = is_at_end ? log->uses.count : creation_of(self, rank)->first_use;
        if (!bind_sure_uses(&self->binder, rank, uses)) {
            enqueue(&self->stalled, self->next, rank);
            return;
        }
        own->is_done = is_at_end;
        if (is_at_end) return;
        if (!create_alone(self, rank)) break;
    }
    communicator *parent = parent_of(self, rank)->comm;
    self->next[rank] = parent->last_arrival;
    parent->last_arrival = rank;
    if (++parent->arrivals == parent->size) let_through(self, parent);
}

static void run_replay(replay *self) {
    binder *own = &self->binder;
    uint64_t bound_at_last_try = 0, guesses = 0;
    for (uint32_t first_waiting = 0; first_waiting < own->run->size;) {
        if (self->ready.count) {
            advance(self, dequeue(&self->ready, self->next));
        } else if (!self->stalled.count) {
            if (self->ranks[first_waiting].is_done)
                first_waiting++;
            else /* some member never makes the call */
                let_through(self, parent_of(self, first_waiting)->comm);
        } else if (own->groups_bound > bound_at_last_try && search_has_reserve(own->search) &&
                   (!guesses || guesses * RANKS_RETRIED_PER_GUESS >= self->stalled.count)) {
            bound_at_last_try = own->groups_bound;
            self->ready = self->stalled;
            self->stalled.count = 0;
            guesses = 0;
        } else {
            uint32_t rank = dequeue(&self->stalled, self->next);
            bind_likeliest(own, rank);
            guesses++;
            enqueue(&self->ready, self->next, rank);
        }
    }
}

static bool merge_reorders(const mpi_run *run, uint32_t rank) {
    const handle_log *log = &run->ranks[rank].handles;
    size_t merge = 0;
    while (merge < log->creations.count && log->creations.items[merge].rule != CREATES_MERGED)
        merge++;
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (use->creations_before > merge && use->size == run->size && use->rank != rank)
            return true;
    }
    return false;
}

static int compare_origins(const void *left, const void *right) {
    const communicator *a = *(communicator *const *)left, *b = *(communicator *const *)right;
    if (a->origin != b->origin) return COMPARE(a->origin, b->origin);
    if (a->first_use != b->first_use) return COMPARE(a->first_use, b->first_use);
    return COMPARE(a->index, b->index);
}

/* So that their numbers do not depend on the order in which the handles were bound. */
static void sort_by_origin(mpi_run *self) {
    for (size_t i = 0; i < self->comms.count; i++) self->comms.items[i]->first_use = UINT64_MAX;
    for (uint32_t rank = 0; rank < self->size; rank++) {
        const handle_log *log = &self->ranks[rank].handles;
        for (uint64_t i = 0; i < log->uses.count; i++) {
            communicator *comm = log->uses.items[i].comm;
            if (comm) comm->first_use = MIN(comm->first_use, pair_key(i, rank));
        }
    }
    qsort(self->comms.items + 1, self->comms.count - 1, sizeof *self->comms.items, compare_origins);
    for (size_t i = 0; i < self->comms.count; i++) self->comms.items[i]->index = (uint32_t)i;
}

void bind_communicators(mpi_run *self) {
    replay state = {{self, .search = search_new(self), .member_lists.numbers = new_id_map()},
                    .ranks = allocate(self->size, sizeof(replayed_rank)),
                    .next = allocate(self->size, sizeof(uint32_t))};
    uint32_t *all = allocate(self->size, sizeof *all);
    add_communicator(self, (communicator){.members = all, self->size});
    state.binder.inter = allocate(1, sizeof(communicator));
    state.binder.inter->is_inter = true;
    for (uint32_t rank = 0; rank < self->size; rank++) {
        all[rank] = rank;
        state.binder.merge_reorders |= merge_reorders(self, rank);
        if (self->logs_results) bind_predefined(self, rank);
        enqueue(&state.ready, state.next, rank);
    }
    run_replay(&state);
    for (uint32_t rank = 0; rank < self->size && self->logs_results; rank++)
        check_logged_uses(&state.binder, rank);
    report_doubts(&state.binder);
    sort_by_origin(self);
}
