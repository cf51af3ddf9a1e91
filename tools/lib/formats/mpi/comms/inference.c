/* Binds handles to the groups that search.c finds. */
#include "binding.h"

/* Calls whose members the traces do not tell, and that may have given a handle. */
typedef struct blind_givers {
    comm_creation *inter, *merge;
    uint32_t count, of_any_kind;
} blind_givers;

enum { MOST_GIVERS_SURVEYED = 256 };

static blind_givers survey_givers(handle_log *log, const handle_use *use) {
    blind_givers found = {0};
    int64_t steps = MOST_GIVERS_SURVEYED;
    for (comm_creation *each = NULL; (each = next_giver(log, use, each, &steps));) {
        found.of_any_kind++;
        if (each->call) continue;
        found.count++;
        *(each->is_inter ? &found.inter : &found.merge) = each;
    }
    found.of_any_kind += steps <= 0;
    return found;
}

/* Keeps the time linear. With more communicators never seen freed, it is not worked out. */
enum { MOST_UNFREED = 256 };

/* A free of an unknown address is that of the one communicator that is not known to outlive it. */
static void place_stray_frees(handle_log *log) {
    for (; log->strays_placed < log->stray_frees.count; log->strays_placed++) {
        uint32_t event = log->stray_frees.items[log->strays_placed], *freed = NULL;
        for (; log->creations_listed < log->creations.count; log->creations_listed++) {
            const comm_creation *each = &log->creations.items[log->creations_listed];
            if (each->event > event) break;
            if (each->free_event == NO_INDEX && each->color >= 0)
                ARRAY_PUSH(log->unfreed, log->creations_listed);
        }
        if (log->unfreed.count > MOST_UNFREED) return;
        for (size_t i = 0; i < log->unfreed.count; i++) {
            uint32_t last = log->creations.items[log->unfreed.items[i]].last_use;
            if (last != NO_INDEX && log->uses.items[last].last_event >= event) continue;
            if (freed) return;
            freed = &log->unfreed.items[i];
        }
        if (!freed) return;
        log->creations.items[*freed].free_event = event;
        *freed = log->unfreed.items[--log->unfreed.count];
    }
}

/* `giver` is NULL unless it is the only creation that can have given the uses. */
static void bind_uses(handle_log *log, uint32_t first, uint32_t last, comm_creation *giver,
                      communicator *comm) {
    handle_use *uses = log->uses.items;
    for (uint32_t i = first; i <= last; i = uses[i].next) {
        uses[i].is_bound = true;
        uses[i].comm = comm;
        if (giver) uses[i].creation = (uint32_t)(giver - log->creations.items);
    }
    if (!giver) return;
    uint32_t previous = uses[first].previous;
    if (previous != NO_INDEX && uses[previous].creation != NO_INDEX)
        log->creations.items[uses[previous].creation].is_closed = true;
    giver->last_use = last;
    giver->is_closed = uses[last].next == NO_INDEX;
    place_stray_frees(log);
}

/* ---- Handles that have a group ---- */

static bool is_idle(const group_member *self) {
    const handle_use *uses = self->from->log->uses.items;
    for (uint32_t i = self->first; i <= self->last; i = uses[i].next) {
        if (uses[i].traffic.collectives || uses[i].traffic.has_messages) return false;
    }
    return true;
}

static bool has_members(const communicator *comm, uint32_t size, const search_result *found) {
    if (!is_translatable(comm) || comm->size != size) return false;
    ARRAY_EACH(const group_member, each, found->group) {
        if (comm->members[each->rank] != each->from->world_rank) return false;
    }
    return true;
}

static communicator *communicator_for(mpi_run *run, const search_result *found, bool is_sure) {
    const group_member *anchor = found->group.items;
    const handle_use *uses = anchor->from->log->uses.items, *use = &uses[anchor->first];
    creating_call *call = found->call;
    if (found->may_continue && has_members(uses[use->previous].comm, use->size, found))
        return uses[use->previous].comm;
    if (is_sure && knows_members(call)) {
        if (!call->comm || call->comm->size != use->size)
            call->comm = communicator_of(run, call, use->size);
        return call->comm;
    }
    if (is_idle(anchor)) return NULL;
    if (knows_members(call)) {
        communicator *comm = communicator_of(run, call, use->size);
        comm->axes.count = 0; /* they depend on the call */
        return comm;
    }
    uint32_t *members = allocate(use->size, sizeof *members);
    for (uint32_t i = 0; i < use->size; i++) members[i] = NO_INDEX;
    for (size_t i = 0; i < found->group.count; i++)
        members[anchor[i].rank] = anchor[i].from->world_rank;
    return add_communicator(run,
                            (communicator){members, use->size, .origin = call->number,
                                           .has_unknown_members = found->group.count < use->size});
}

/* Unless it `is_sure` which call gave the group, all stay open to other handles. */
static void bind_group(binder *self, const search_result *found, bool is_sure) {
    communicator *comm = communicator_for(self->run, found, is_sure);
    ARRAY_EACH(const group_member, each, found->group) {
        bind_uses(each->from->log, each->first, each->last, is_sure ? each->from->creation : NULL,
                  comm);
    }
    self->groups_bound++;
}

/* ---- Handles that have none ---- */

static void bind_alone(binder *self, uint32_t rank, uint32_t index, blind_givers givers) {
    mpi_run *run = self->run;
    handle_log *log = &run->ranks[rank].handles;
    handle_use *use = &log->uses.items[index];
    const handle_use *previous = use->previous == NO_INDEX ? NULL : &log->uses.items[use->previous];
    communicator *world = run->comms.items[0], *comm = NULL;
    comm_creation *giver = givers.inter ? givers.inter : givers.merge;
    if (use->size == 1 && !use->is_world && !givers.inter) {
        bool goes_on = previous && is_translatable(previous->comm) && previous->size == 1;
        comm = goes_on ? previous->comm
                       : add_communicator(run, (communicator){.members = &world->members[rank], 1});
    } else if (givers.inter) {
        comm = self->inter;
    } else if (use->size == run->size && (use->is_world || !giver || !self->merge_reorders)) {
        if (!giver && givers.of_any_kind) note_doubt(self, NONE_FITS, rank, use->line);
        comm = world;
        use->is_world = true;
        use->rank = rank;
    }
    bind_uses(log, index, index, givers.count == 1 && use->size > 1 ? giver : NULL, comm);
    self->groups_bound++;
}

/* ---- Ranks ---- */

static bool needs_search(const binder *self, const handle_use *use) {
    return !use->is_world && use->size > 1 && use->size <= self->run->size;
}

/* Returns NULL if it is bound, and else what was found. */
static const search_result *bind_if_sure(binder *self, uint32_t rank, uint32_t index) {
    handle_log *log = &self->run->ranks[rank].handles;
    const handle_use *use = &log->uses.items[index];
    blind_givers givers = survey_givers(log, use);
    if (!needs_search(self, use) || givers.count == givers.of_any_kind) {
        bind_alone(self, rank, index, givers);
        return NULL;
    }
    const search_result *found = find_groups(self->search, rank, index, FIT_TRAFFIC);
    if (found->is_cut_short || found->has_rival) return found;
    if (!found->group.count && givers.count)
        bind_alone(self, rank, index, givers);
    else if (found->group.count && (!givers.count || is_idle(found->group.items)))
        bind_group(self, found, !found->has_other_call && !givers.count);
    return use->is_bound ? NULL : found;
}

static void skip_bound_uses(handle_log *log) {
    while (log->first_unbound < log->uses.count && log->uses.items[log->first_unbound].is_bound)
        log->first_unbound++;
}

/* A search without reserve stops at the first group, which proves nothing if several calls may have
 * given the handle. It would only be repeated for each member. */
static bool must_be_guessed(const binder *self, handle_log *log, const handle_use *use) {
    if (search_has_reserve(self->search) || !needs_search(self, use)) return false;
    blind_givers givers = survey_givers(log, use);
    return !givers.count && givers.of_any_kind > 1;
}

bool bind_sure_uses(binder *self, uint32_t rank, size_t end) {
    handle_log *log = &self->run->ranks[rank].handles;
    place_stray_frees(log);
    for (uint32_t i = log->first_unbound; i < end; i++) {
        const handle_use *use = &log->uses.items[i];
        if (!use->is_bound && must_be_guessed(self, log, use)) break;
        if (!use->is_bound && bind_if_sure(self, rank, i) && !search_has_reserve(self->search))
            break;
        skip_bound_uses(log);
    }
    return log->first_unbound >= end;
}

void bind_likeliest(binder *self, uint32_t rank) {
    handle_log *log = &self->run->ranks[rank].handles;
    uint32_t index = log->first_unbound;
    const handle_use *use = &log->uses.items[index];
    const search_result *found = use->is_bound ? NULL : bind_if_sure(self, rank, index);
    if (!found) return;

    doubt why = found->is_cut_short && !found->has_rival ? SEARCH_CUT_SHORT : SEVERAL_FIT;
    bool is_guess = found->group.count || found->is_cut_short;
    for (fit each = is_guess ? FIT_IN_STEP : FIT_COLLECTIVES; each <= FIT_SHAPE; each++) {
        found = find_groups(self->search, rank, index, each);
        if (!found->group.count) continue;
        bool is_sure = !found->has_other_call && !found->is_cut_short;
        if (!is_guess && !found->has_rival) why = NONE_FITS;
        /* A message that was never received is no reason to doubt the only fit. */
        if (is_guess || each == FIT_SHAPE || found->has_rival || !is_sure)
            note_doubt(self, why, rank, use->line);
        bind_group(self, found, is_sure);
        return;
    }
    bind_alone(self, rank, index, survey_givers(log, use));
}
