/* Finds the groups that one handle can be in, for each call that may have given it.
 *
 * A group grows from that handle, by backtracking. Each rank of the new communicator is a *seat*.
 * A seat is wanted once a seated handle has messages with it; a collective or a receive from any
 * source wants all. So members that have nothing to do with each other are in different groups. */
#include "binding.h"

/* In steps. All searches draw on one reserve. Once that is spent, each has only a budget for each
 * seat, and stops at the first group. */
enum { BUDGET_OF_SEAT = 64, LEAST_BUDGET = 1024, RESERVE_OF_USE = 512, LEAST_RESERVE = 1 << 25 };

typedef struct seat {
    const struct pick *taken_by; /* NULL until it is decided */
    bool is_wanted;
    uint32_t partners;    /* seated handles with messages to or from it */
    flow sends, receives; /* of those handles, where they are exact */
    uint32_t first, end;  /* the members that have a handle for it, if any may take it */
} seat;

/* One level of the backtracking. */
typedef struct pick {
    uint32_t rank;
    uint32_t member, member_end; /* those that are still to be tried */
    candidate candidate;         /* its `first` is NO_INDEX if the seat stays empty */
    bool is_seated, had_candidate;
    size_t wanted_before;
    uint64_t misfits_at_first, misfits_at_last;
} pick;

typedef struct search {
    const mpi_run *run;
    int64_t reserve, steps;
    ARRAY(comm_creation *) givers;
    seat *seats;
    pick *picks; /* one for each seat that is wanted */
    size_t wanted;
    bool *is_seated; /* by world rank */
    search_result result;

    /* The search at hand. */
    fit fit;
    uint32_t use, size;
    bool takes_parts; /* of the handles' lives, which is quicker and may find more rivals */
    bool has_one_giver;
    bool is_proven; /* no other call can have given any handle of the group that is kept */
    uint32_t kept_uncounted;
    uint64_t kept_open_receives;

    /* The call at hand, and sums over the seated handles. */
    creating_call *call;
    const creator *anchor; /* whose handle is searched for */
    const slice *slice;
    uint32_t seated, uncounted;
    uint64_t open_receives, surplus;
    uint64_t misfits; /* candidates that failed, but might not if some candidate were longer */
} search;

search *search_new(const mpi_run *run) {
    search *self = allocate(1, sizeof *self);
    *self = (search){run, LEAST_RESERVE, .seats = allocate(run->size, sizeof(seat)),
                     .picks = allocate(run->size, sizeof(pick)),
                     .is_seated = allocate(run->size, sizeof(bool))};
    for (uint32_t rank = 0; rank < run->size; rank++)
        self->reserve += RESERVE_OF_USE * (int64_t)run->ranks[rank].handles.uses.count;
    return self;
}

bool search_has_reserve(const search *self) {
    return self->reserve > 0;
}

static bool is_over(const search *self) {
    return self->steps <= 0 || self->result.has_rival || self->is_proven ||
           (!self->reserve && self->result.group.count);
}

/* The search for a claim must leave enough for the group itself. */
static int64_t steps_for_claim(const search *self) {
    return BUDGET_OF_SEAT / 2 + self->reserve / 16;
}

static const traffic *model_of(const search *self) {
    return &self->picks[0].candidate.traffic;
}

static bool is_empty(const pick *self) {
    return self->candidate.first == NO_INDEX;
}

/* ---- Who may take a seat ---- */

/* Ranks on a node rise with the members' order, so the nearest seated ones are bounds. */
static void bound_by_order(const search *self, pick *next) {
    creating_call *call = self->call;
    while (call->first_open < call->count && call->members[call->first_open].creation->is_closed)
        call->first_open++;
    next->member = call->first_open;
    next->member_end = call->count;
    const pick *known[] = {self->picks, next->rank ? self->seats[next->rank - 1].taken_by : NULL,
                           next->rank + 1 < self->size ? self->seats[next->rank + 1].taken_by
                                                       : NULL};
    for (size_t i = 0; i < TG_COUNT(known); i++) {
        if (!known[i] || is_empty(known[i])) continue;
        uint32_t place = known[i]->candidate.from->creation->place;
        if (known[i]->rank < next->rank && place >= next->member) next->member = place + 1;
        if (known[i]->rank > next->rank && place < next->member_end) next->member_end = place;
    }
}

static void begin_pick(const search *self, pick *next) {
    *next = (pick){next->rank, next->rank, .candidate.first = NO_INDEX};
    if (self->call->rule == CREATES_GRID_SLICE)
        next->member = member_of_slice(self->slice, next->rank);
    next->member_end = next->member + 1;
    if (self->call->rule == CREATES_NODES) bound_by_order(self, next);
    if (self->call->rule != CREATES_FROM_GROUP) return;
    next->member = self->seats[next->rank].first;
    next->member_end = self->seats[next->rank].end;
}

/* One pass over the members, which saves one for each seat. */
static void survey_members(search *self) {
    const creating_call *call = self->call;
    for (uint32_t rank = 0; rank < self->size; rank++)
        self->seats[rank].first = self->seats[rank].end = 0;
    const traffic *own = &self->anchor->log->uses.items[self->use].traffic;
    uint64_t epoch = self->fit <= FIT_TRAFFIC ? own->epoch : 0;
    for (uint32_t i = 0; i < call->count && --self->steps > 0; i++) {
        candidate each =
            candidates_of(&call->members[i], epoch, steps_for_claim(self), &self->steps);
        each.may_be_part = true;
        while (next_candidate(&each, NO_INDEX, self->size, &self->steps)) {
            seat *its = &self->seats[each.from->log->uses.items[each.first].rank];
            if (!its->end) its->first = i;
            its->end = i + 1;
        }
    }
}

/* ---- Messages ---- */

static bool is_uncounted(const candidate *self) {
    return self->traffic.is_uncounted || self->from->log->has_cancels;
}

/* Whether its receives from each peer need not be that peer's sends to it. */
static bool receives_vaguely(const candidate *self) {
    return self->traffic.open_receives || self->traffic.has_any_tag || is_uncounted(self);
}

static void add_flow(flow *self, flow more, uint64_t times) {
    self->hash += times * more.hash;
    self->bytes += times * more.bytes;
}

/* A receive may be larger than its message. */
static bool flows_pair(flow sends, flow receives) {
    return sends.hash == receives.hash && sends.bytes <= receives.bytes;
}

typedef struct peer_walk {
    const candidate *candidate;
    uint32_t use, entry;
} peer_walk;

static peer_walk peers_of(const candidate *self) {
    return (peer_walk){self, self->first, self->from->log->uses.items[self->first].peers};
}

static const peer_traffic *next_peer(search *self, peer_walk *walk) {
    const handle_log *log = walk->candidate->from->log;
    for (self->steps--; walk->entry == NO_INDEX; self->steps--) {
        if (walk->use == walk->candidate->last) return NULL;
        walk->use = log->uses.items[walk->use].next;
        walk->entry = log->uses.items[walk->use].peers;
    }
    const peer_traffic *found = &log->peers.items[walk->entry];
    walk->entry = found->next;
    return found;
}

/* With the seated handles. */
static bool messages_pair(search *self, const pick *next) {
    flow sends = {0}, receives = {0};
    peer_walk walk = peers_of(&next->candidate);
    for (const peer_traffic *with; (with = next_peer(self, &walk));) {
        const pick *other = self->seats[with->peer].taken_by;
        if (!other) continue;
        if (is_empty(other)) return false;
        add_flow(&sends, with->sends, !receives_vaguely(&other->candidate));
        add_flow(&receives, with->receives, !is_uncounted(&other->candidate));
    }
    const seat *own = &self->seats[next->rank];
    return (is_uncounted(&next->candidate) || flows_pair(sends, own->receives)) &&
           (receives_vaguely(&next->candidate) || flows_pair(own->sends, receives));
}

/* ---- Seating ---- */

static void want(search *self, uint32_t rank) {
    if (self->seats[rank].is_wanted) return;
    self->seats[rank].is_wanted = true;
    self->picks[self->wanted++].rank = rank;
}

/* `sign` is 1 to seat the candidate, and -1 to take it back. */
static void count_candidate(search *self, const candidate *counted, int sign) {
    uint64_t times = (uint64_t)(int64_t)sign;
    self->is_seated[counted->from->world_rank] = sign > 0;
    self->seated += (uint32_t)times;
    self->open_receives += times * counted->traffic.open_receives;
    self->uncounted += (uint32_t)times * is_uncounted(counted);
    self->surplus += times * counted->traffic.surplus;
    peer_walk walk = peers_of(counted);
    for (const peer_traffic *with; (with = next_peer(self, &walk));) {
        seat *other = &self->seats[with->peer];
        other->partners += (uint32_t)times;
        add_flow(&other->sends, with->sends, is_uncounted(counted) ? 0 : times);
        add_flow(&other->receives, with->receives, receives_vaguely(counted) ? 0 : times);
        if (sign > 0) want(self, with->peer);
    }
}

static void seat_pick(search *self, pick *next) {
    next->is_seated = true;
    next->wanted_before = self->wanted;
    next->misfits_at_last = self->misfits;
    self->seats[next->rank].taken_by = next;
    if (is_empty(next)) return;
    const traffic *own = &next->candidate.traffic;
    bool wants_all =
        own->collectives || own->open_receives || (own->has_messages && self->fit > FIT_TRAFFIC);
    for (uint32_t rank = 0; wants_all && self->wanted < self->size; rank++, self->steps--)
        want(self, rank);
    count_candidate(self, &next->candidate, 1);
}

static void unseat_pick(search *self, pick *last) {
    last->is_seated = false;
    self->seats[last->rank].taken_by = NULL;
    if (!is_empty(last)) count_candidate(self, &last->candidate, -1);
    while (self->wanted > last->wanted_before)
        self->seats[self->picks[--self->wanted].rank].is_wanted = false;
}

/* ---- Choosing ---- */

typedef enum verdict { FITS, MAY_FIT_LONGER, OVERSHOOTS, NEVER_FITS } verdict;

static uint32_t uses_since_call(const candidate *self) {
    return self->first - self->from->creation->first_use;
}

static verdict judge(search *self, const pick *next) {
    const traffic *model = model_of(self), *own = &next->candidate.traffic;
    if (self->fit == FIT_SHAPE) return FITS;
    if (self->fit == FIT_IN_STEP &&
        uses_since_call(&next->candidate) != uses_since_call(&self->picks[0].candidate))
        return NEVER_FITS;
    if (self->fit <= FIT_TRAFFIC && own->epoch && model->epoch && own->epoch != model->epoch)
        return NEVER_FITS;
    if (own->collectives > model->collectives) return OVERSHOOTS;
    if (own->collectives < model->collectives) return MAY_FIT_LONGER;
    if (own->sequence != model->sequence) return NEVER_FITS;
    /* An idle handle says no more than an empty seat. */
    bool is_idle = !own->collectives && !own->has_messages;
    if (is_idle && next != self->picks && !next->candidate.claim) return MAY_FIT_LONGER;
    return self->fit > FIT_TRAFFIC || messages_pair(self, next) ? FITS : MAY_FIT_LONGER;
}

/* Takes the candidate at hand, or a longer one. */
static bool choose_length(search *self, pick *next) {
    verdict found;
    do {
        found = judge(self, next);
        self->misfits += found == MAY_FIT_LONGER || found == OVERSHOOTS;
    } while (found == MAY_FIT_LONGER && lengthen_candidate(&next->candidate, &self->steps));
    return found == FITS;
}

static bool next_handle(search *self, pick *next) {
    uint64_t epoch = self->fit <= FIT_TRAFFIC ? model_of(self)->epoch : 0;
    while (!next->candidate.from ||
           !next_candidate(&next->candidate, next->rank, self->size, &self->steps)) {
        if (next->member >= next->member_end || --self->steps <= 0) return false;
        const creator *member = &self->call->members[next->member++];
        if (self->is_seated[member->world_rank]) continue;
        next->candidate = candidates_of(member, epoch, steps_for_claim(self), &self->steps);
        next->candidate.may_be_part = self->picks->candidate.may_be_part;
    }
    return true;
}

static bool may_stay_empty(const search *self, const pick *next) {
    if (model_of(self)->collectives && self->fit != FIT_SHAPE) return false;
    if (self->fit <= FIT_TRAFFIC && self->seats[next->rank].partners) return false;
    return !knows_members(self->call) || !next->candidate.claim || !next->had_candidate;
}

/* Goes to the next way to fill the seat, or to leave it empty. */
static bool advance_pick(search *self, pick *next) {
    if (next->is_seated) {
        unseat_pick(self, next);
        if (is_empty(next) || is_over(self)) return false;
        /* If nothing failed for want of length, longer candidates give no other groups. */
        if (self->misfits == next->misfits_at_last && !next->candidate.traffic.open_receives) {
            self->misfits = next->misfits_at_first;
        } else if (lengthen_candidate(&next->candidate, &self->steps) &&
                   choose_length(self, next)) {
            return true;
        }
        if (next == self->picks) return false;
    }
    while (next_handle(self, next)) {
        next->had_candidate = true;
        next->misfits_at_first = self->misfits;
        if (choose_length(self, next)) return true;
    }
    return !is_over(self) && may_stay_empty(self, next);
}

/* ---- Groups ---- */

static void keep_group(search *self) {
    search_result *result = &self->result;
    result->call = self->call;
    result->group.count = 0;
    self->kept_uncounted = self->uncounted;
    self->kept_open_receives = self->open_receives;
    bool are_all_claims = true;
    for (const pick *each = self->picks; each < self->picks + self->wanted; each++) {
        if (is_empty(each)) continue;
        are_all_claims &= each == self->picks || each->candidate.claim;
        ARRAY_PUSH(result->group, (group_member){each->candidate.from, each->rank,
                                                 each->candidate.first, each->candidate.last});
    }
    self->is_proven =
        are_all_claims && !self->uncounted && self->has_one_giver && knows_members(self->call);
}

/* A group within another is no rival, since what the larger has beyond it is a group too. But
 * uncounted messages, and receives from any source, could be parted from their partners. */
static void compare_groups(search *self) {
    search_result *result = &self->result;
    size_t shared = 0;
    bool is_longer = false, is_shorter = false;
    ARRAY_EACH(const group_member, kept, result->group) {
        const pick *found = self->seats[kept->rank].taken_by;
        if (!found || is_empty(found) || found->candidate.from->log != kept->from->log ||
            found->candidate.first != kept->first)
            continue;
        shared++;
        is_longer |= found->candidate.last > kept->last;
        is_shorter |= found->candidate.last < kept->last;
    }
    bool has_more = self->seated > shared, has_fewer = result->group.count > shared;
    bool keeps_senders = !self->open_receives || !self->kept_open_receives ||
                         self->open_receives == self->kept_open_receives;
    bool is_exact =
        self->fit <= FIT_TRAFFIC && keeps_senders && !(self->uncounted && self->kept_uncounted);
    bool is_larger = has_more || is_longer, is_smaller = has_fewer || is_shorter;
    result->has_other_call |= result->call != self->call;
    result->has_rival = is_exact ? is_larger && is_smaller : is_larger || is_smaller;
    if (!result->has_rival && is_smaller) keep_group(self);
}

static void note_group(search *self) {
    if (self->fit <= FIT_TRAFFIC && !self->uncounted && self->surplus) {
        self->misfits++;
        return;
    }
    self->misfits += self->uncounted > 0; /* nothing shows that its candidates are long enough */
    const handle_use *uses = self->anchor->log->uses.items;
    uint32_t previous = uses[self->use].previous;
    self->result.may_continue |=
        previous != NO_INDEX && uses[previous].last_event >= self->anchor->creation->event;
    self->steps -= (int64_t)self->wanted;
    if (self->result.group.count)
        compare_groups(self);
    else
        keep_group(self);
}

static void fill_seats(search *self) {
    pick *first = self->picks;
    *first = (pick){self->anchor->log->uses.items[self->use].rank, .candidate.from = self->anchor};
    /* A long life need not be read to its end to see that it begins with the group at hand. */
    first->candidate.may_be_part =
        self->takes_parts && (self->result.group.count || !self->reserve);
    if (!begin_candidate(&first->candidate, self->use, &self->steps) || !choose_length(self, first))
        return;
    want(self, first->rank);
    seat_pick(self, first);
    /* All picks before `depth` are seated. */
    for (size_t depth = 1; depth;) {
        if (depth < self->wanted)
            begin_pick(self, &self->picks[depth++]);
        else
            note_group(self);
        while (depth && !advance_pick(self, &self->picks[depth - 1])) depth--;
        if (depth) seat_pick(self, &self->picks[depth - 1]);
    }
    self->seats[first->rank].is_wanted = false;
    self->wanted = 0;
}

/* ---- Calls ---- */

static bool try_slice(void *context, const slice *found) {
    search *self = context;
    self->slice = found;
    fill_seats(self);
    return !is_over(self);
}

static void try_call(search *self, const comm_creation *creation) {
    creating_call *call = self->call = creation->call;
    self->anchor = &call->members[creation->place];
    if (call->rule == CREATES_FROM_GROUP) survey_members(self);
    if (call->rule != CREATES_GRID_SLICE) {
        fill_seats(self);
        return;
    }
    visit_slices(&(slice_query){
        call->count, self->size, call->parent->axes.count, self->anchor->parent_rank,
        self->anchor->log->uses.items[self->use].rank, &self->steps, try_slice, self});
}

/* A handle most likely comes from the calls since the last new one, and from the oldest of them. */
static int compare_givers(const void *left, const void *right) {
    const comm_creation *a = *(comm_creation *const *)left, *b = *(comm_creation *const *)right;
    if (a->first_use != b->first_use) return COMPARE(b->first_use, a->first_use);
    if (knows_members(a->call) != knows_members(b->call)) return knows_members(a->call) ? -1 : 1;
    return COMPARE(a->event, b->event);
}

static void try_givers(search *self, bool takes_parts) {
    search_result *result = &self->result;
    *result = (search_result){.group = {result->group.items, 0, result->group.capacity}};
    self->takes_parts = takes_parts;
    self->is_proven = false;
    for (size_t i = 0; i < self->givers.count && !is_over(self); i++)
        try_call(self, self->givers.items[i]);
}

const search_result *find_groups(search *self, uint32_t rank, uint32_t use, fit wanted) {
    handle_log *log = &self->run->ranks[rank].handles;
    const handle_use *own = &log->uses.items[use];
    self->fit = wanted;
    self->use = use;
    self->size = own->size;
    int64_t budget =
        LEAST_BUDGET + BUDGET_OF_SEAT * (int64_t)own->size + 8 * (int64_t)self->run->size;
    int64_t loan = self->reserve / 8, listing = (budget + loan) / 8;
    self->steps = budget + loan - listing;

    self->givers.count = 0;
    size_t givers = 0;
    for (comm_creation *each = NULL; (each = next_giver(log, own, each, &listing)); givers++) {
        if (each->call) ARRAY_PUSH(self->givers, each);
    }
    ARRAY_SORT(self->givers, compare_givers);
    self->steps += listing;
    self->has_one_giver = givers == 1 && listing > 0;
    try_givers(self, true);
    if (self->result.has_rival && self->reserve) try_givers(self, false);

    bool is_hurried = !self->reserve && self->result.group.count;
    self->result.is_cut_short =
        !self->is_proven && (listing <= 0 || self->steps <= 0 || is_hurried);
    self->reserve -= budget + loan - self->steps;
    if (self->reserve < budget) self->reserve = 0;
    return &self->result;
}
