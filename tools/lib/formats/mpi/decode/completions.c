#include "completions.h"

enum { OPEN_MPI_REQUEST_NULL, OPEN_MPI_REQUEST_DONE, MPICH_REQUEST_NULL = 0x2c000000 };
/* MPICH has a handle of this kind for each sort of operation that is done at once. */
enum { MPICH_KIND_SHIFT = 26, MPICH_DONE_KIND = 0x6c000000 >> MPICH_KIND_SHIFT };

/* Keeps the time linear. With more requests open, a status singles none out. */
enum { MOST_COMPARED_TO_A_STATUS = 256 };

typedef struct request {
    int64_t handle;
    int32_t source, tag;
    bool is_receive, is_persistent;
    uint32_t place;        /* in its list, or NO_INDEX if it is not active */
    uint64_t waits_before; /* it was last known to be active */
    uint64_t seen_in_call, seen_at;
    mpi_call posting;
    call_place posted_at;
} request;

typedef ARRAY(uint32_t) entry_list;

/* Requests that were done at once share their handles. */
enum { ORDINARY, PERSISTENT, DONE_AT_ONCE, LISTS };

struct completions {
    gatherer *to;
    ARRAY(request) entries;
    entry_list unused;
    entry_list lists[LISTS]; /* the active ones */
    tg_id_map entry_of_handle, entry_seen_at;
    uint64_t calls, waits;
    uint64_t unplaced; /* how many have ended, and it is not known which */

    /* Requests whose endings are unproven, in all and by the key of the array that ended them. */
    uint64_t unproven;
    tg_id_map array_of_unproven, unproven_of_array;
    bool has_counted_done; /* no handle will prove the ending of one that was done at once */
};

completions *completions_new(gatherer *to) {
    completions *self = allocate(1, sizeof *self);
    self->to = to;
    return self;
}

void completions_free(completions *self) {
    release(self->entries.items);
    release(self->unused.items);
    for (size_t i = 0; i < LISTS; i++) release(self->lists[i].items);
    tg_id_map_free(&self->entry_of_handle);
    tg_id_map_free(&self->entry_seen_at);
    tg_id_map_free(&self->array_of_unproven);
    tg_id_map_free(&self->unproven_of_array);
    release(self);
}

static bool is_null(int64_t handle) {
    return handle == OPEN_MPI_REQUEST_NULL || handle == MPICH_REQUEST_NULL;
}

static bool is_shared(int64_t handle) {
    return handle == OPEN_MPI_REQUEST_DONE || handle >> MPICH_KIND_SHIFT == MPICH_DONE_KIND;
}

static request *request_of(const completions *self, int64_t handle) {
    uint64_t known = tg_id_map_get(&self->entry_of_handle, (uint64_t)handle);
    request *found = known ? &self->entries.items[known - 1] : NULL;
    return found && found->handle == handle && !is_null(handle) ? found : NULL;
}

static request *active_request_of(const completions *self, int64_t handle) {
    request *found = request_of(self, handle);
    return found && found->place != NO_INDEX ? found : NULL;
}

static uint32_t entry_of(const completions *self, const request *own) {
    return (uint32_t)(own - self->entries.items);
}

static uint64_t address_of(const completions *self, const request *own) {
    return (uint64_t)entry_of(self, own) * NUMBERED_REQUEST_SIZE;
}

static entry_list *list_of(completions *self, const request *own) {
    if (own->is_persistent) return &self->lists[PERSISTENT];
    return &self->lists[is_shared(own->handle) ? DONE_AT_ONCE : ORDINARY];
}

static void activate(completions *self, request *own) {
    entry_list *list = list_of(self, own);
    own->place = (uint32_t)list->count;
    own->waits_before = self->waits;
    ARRAY_PUSH(*list, entry_of(self, own));
}

static void deactivate(completions *self, request *own) {
    if (own->place == NO_INDEX) return;
    entry_list *list = list_of(self, own);
    uint32_t last = list->items[--list->count];
    list->items[own->place] = last;
    self->entries.items[last].place = own->place;
    own->place = NO_INDEX;
}

static void forget(completions *self, request *own) {
    deactivate(self, own);
    own->handle = OPEN_MPI_REQUEST_NULL;
    ARRAY_PUSH(self->unused, entry_of(self, own));
}

static void end_request(completions *self, request *own, bool is_guess) {
    gather_ending(self->to, entry_of(self, own), is_guess);
    if (own->is_persistent)
        deactivate(self, own);
    else
        forget(self, own);
}

/* Its handle is given or started again. */
static void end_earlier(completions *self, request *own) {
    if (own->place == NO_INDEX || own->waits_before == self->waits) return;
    self->unplaced -= self->unplaced > 0;
    end_request(self, own, self->waits - own->waits_before > 1);
}

/* ---- Endings that a wait for a null request would explain too ---- */

enum { NO_ARRAY = 1 };

/* The call at hand suggests that a request was ended too early. */
static void doubt_ending(const completions *self) {
    gather_tally(self->to, &self->to->trace->facts.doubts[GUESSED_ENDINGS]);
}

static void add_unproven(completions *self, int64_t handle, uint64_t array) {
    self->unproven++;
    ++*id_map_put(&self->unproven_of_array, array);
    if (!is_shared(handle)) *id_map_put(&self->array_of_unproven, (uint64_t)handle) = array;
}

/* Returns whether the handle was one of them. */
static bool drop_unproven(completions *self, int64_t handle) {
    uint64_t array = tg_id_map_get(&self->array_of_unproven, (uint64_t)handle);
    if (!array) return false;
    self->unproven--;
    --*id_map_put(&self->unproven_of_array, array);
    *id_map_put(&self->array_of_unproven, (uint64_t)handle) = 0;
    return true;
}

/* ---- Calls that name their requests ---- */

void open_logged_request(completions *self, mpi_call *call, int64_t handle, bool is_persistent) {
    request *own = request_of(self, handle);
    drop_unproven(self, handle);
    if (own) end_earlier(self, own);
    if (own && own->handle == handle) forget(self, own);
    if (!self->unused.count) {
        if (self->entries.count == NO_INDEX) out_of_memory();
        ARRAY_PUSH(self->unused, (uint32_t)self->entries.count);
        ARRAY_PUSH(self->entries, (request){0});
    }
    own = &self->entries.items[self->unused.items[--self->unused.count]];
    bool is_receive = call->action == DO_RECV && call->peer != NO_PEER;
    *own = (request){.handle = handle,
                     call->peer <= FOUND_SOURCE ? ANY_SOURCE : call->peer,
                     call->tag,
                     is_receive,
                     is_persistent,
                     NO_INDEX};
    if (!is_shared(handle) || is_persistent)
        *id_map_put(&self->entry_of_handle, (uint64_t)handle) = entry_of(self, own) + 1;
    if (!is_persistent) activate(self, own);
    gather_request(self->to, call, address_of(self, own), is_persistent);
    own->posting = *call;
    own->posted_at = gather_place(self->to);
}

void start_logged_requests(completions *self, const int64_t *handles, size_t count) {
    static const uint64_t nowhere = 1;
    if (!handles) gather_requests(self->to, DO_START, nowhere, 1);
    for (size_t i = 0; handles && i < count; i++) {
        request *own = request_of(self, handles[i]);
        if (own && !own->is_persistent) own = NULL;
        drop_unproven(self, handles[i]);
        if (own) end_earlier(self, own);
        if (own && own->place == NO_INDEX) activate(self, own);
        gather_requests(self->to, DO_START, own ? address_of(self, own) : nowhere, 1);
    }
}

void drop_logged_request(completions *self, call_action action, int64_t handle) {
    const entry_list *done = &self->lists[DONE_AT_ONCE];
    request *own = request_of(self, handle);
    if (drop_unproven(self, handle) && !own) doubt_ending(self);
    /* It is too late to cancel one that is done. */
    if (!own && is_shared(handle) && done->count && action == DO_FREE_REQUEST)
        own = &self->entries.items[done->items[done->count - 1]];
    if (!own) return;
    gather_requests(self->to, action, address_of(self, own), 1);
    own->is_receive = false; /* its status is undefined */
    if (action == DO_FREE_REQUEST) forget(self, own);
}

/* ---- Waits ---- */

/* How many of each list a call may have ended, since it did not show them as active. */
typedef struct suspects {
    size_t counts[LISTS];
} suspects;

static uint64_t place_key(const completing_call *call, int64_t index) {
    return tg_id_mix(call->array, 0xd6e8feb86659fd93) + (uint64_t)index;
}

static suspects note_survivors(completions *self, const completing_call *call) {
    suspects left;
    for (size_t i = 0; i < LISTS; i++) left.counts[i] = self->lists[i].count;
    for (int64_t i = 0; call->handles && i < call->count; i++) {
        left.counts[DONE_AT_ONCE] -= is_shared(call->handles[i]) && left.counts[DONE_AT_ONCE];
        request *own = active_request_of(self, call->handles[i]);
        if (!own || own->seen_in_call == self->calls) continue;
        left.counts[own->is_persistent ? PERSISTENT : ORDINARY]--;
        own->seen_in_call = self->calls;
        own->waits_before = self->waits;
        if (!call->array) continue;
        own->seen_at = place_key(call, i);
        *id_map_put(&self->entry_seen_at, own->seen_at) = entry_of(self, own) + 1;
    }
    /* A persistent request keeps its handle, so it ends unnamed only where none is logged. */
    if (call->handles && !self->unplaced) left.counts[PERSISTENT] = 0;
    return left;
}

/* The request that an entry holds, or held when its array was last logged. */
static request *request_at(completions *self, const completing_call *call, int64_t index) {
    if (!is_null(call->handles[index])) return active_request_of(self, call->handles[index]);
    uint64_t key = place_key(call, index), known = tg_id_map_get(&self->entry_seen_at, key);
    request *own = known && call->array ? &self->entries.items[known - 1] : NULL;
    return own && own->place != NO_INDEX && own->seen_at == key ? own : NULL;
}

static void note_source(const completions *self, const completing_call *call, request *own) {
    if (call->has_status && own->is_receive && !own->is_persistent &&
        gather_source(self->to, &own->posting, call->source))
        gather_amend(self->to, own->posted_at, &own->posting);
}

/* Returns how many ended that it cannot name. */
static uint64_t end_named(completions *self, const completing_call *call) {
    if (!call->handles) return (uint64_t)call->ended;
    uint64_t unnamed = 0;
    for (int64_t i = 0; i < call->ended; i++) {
        int64_t index = call->indices ? call->indices[i] : i;
        if (index < 0 || index >= call->count) continue;
        request *own = request_at(self, call, index);
        if (own) note_source(self, call, own);
        if (own) end_request(self, own, false);
        unnamed += !own && !request_of(self, call->handles[index]) &&
                   (is_null(call->handles[index]) || is_shared(call->handles[index]));
    }
    return unnamed;
}

/* Only a receive's status is defined, but Open MPI has one for all that are done at once. */
static bool fits_status(const request *own, const completing_call *call) {
    if (own->handle == OPEN_MPI_REQUEST_DONE)
        return call->source == constants_of[OPEN_MPI].proc_null;
    return !own->is_receive ||
           (call->source >= 0 && (own->source == ANY_SOURCE || own->source == call->source) &&
            (own->tag == ANY_TAG || own->tag == call->tag));
}

/* Not 0. A wait for all of an array leaves nothing in it for the next. */
static uint64_t array_key(const completing_call *call) {
    return call->array && !call->indices ? place_key(call, call->count) | 2 : NO_ARRAY;
}

/* Whether the call may be the true end of a request that an earlier one was taken to end. */
static bool may_end_unproven(const completions *self, const completing_call *call) {
    /* Open MPI's empty status. MPICH leaves the status of a send as it was. */
    if (call->has_status && call->source == ANY_SOURCE && self->to->handles.log->library != MPICH)
        return false;
    uint64_t array = array_key(call);
    return self->unproven >
           (array == NO_ARRAY ? 0 : tg_id_map_get(&self->unproven_of_array, array));
}

/* `has_rival` is may_end_unproven() from before the call. */
static void end_unnamed(completions *self, const completing_call *call, request *own,
                        bool has_rival, bool is_guess) {
    bool may_be_null = !call->indices && (!call->has_status || call->source < 0);
    if (has_rival || (may_be_null && !is_shared(own->handle)))
        add_unproven(self, own->handle, array_key(call));
    end_request(self, own, is_guess);
}

/* Returns whether the status decides it. If none fits, the wait was for no open request. */
static bool end_by_status(completions *self, const completing_call *call, bool has_rival) {
    if (self->lists[ORDINARY].count + self->lists[DONE_AT_ONCE].count > MOST_COMPARED_TO_A_STATUS)
        return false;
    request *found = NULL;
    for (size_t list = ORDINARY; list <= DONE_AT_ONCE; list += DONE_AT_ONCE) {
        for (size_t i = 0; i < self->lists[list].count; i++) {
            request *own = &self->entries.items[self->lists[list].items[i]];
            if (own->seen_in_call == self->calls || !fits_status(own, call)) continue;
            if (found) return false;
            found = own;
        }
    }
    bool is_guess = self->unplaced && call->source < 0; /* an earlier wait may have ended it */
    if (found) note_source(self, call, found);
    if (found)
        end_unnamed(self, call, found, has_rival, is_guess);
    else if (has_rival)
        doubt_ending(self);
    return true;
}

/* Ends up to `count` of a list that the call did not show. */
static void end_some(completions *self, const completing_call *call, size_t list, size_t count,
                     bool has_rival, bool is_guess) {
    for (size_t i = self->lists[list].count; count && i--;) {
        request *own = &self->entries.items[self->lists[list].items[i]];
        if (own->seen_in_call == self->calls) continue;
        end_unnamed(self, call, own, has_rival, is_guess);
        count--;
    }
}

void complete_logged_requests(completions *self, const completing_call *call) {
    self->calls++;
    for (int64_t i = 0; self->unproven && call->handles && i < call->count; i++) {
        if (drop_unproven(self, call->handles[i])) doubt_ending(self);
    }
    if (call->ended <= 0) {
        if (call->always_joins) gather_call(self->to, DO_WAITANY);
        note_survivors(self, call);
        return;
    }
    mpi_call *added = gather_wait(self->to, call->always_joins ? DO_WAITANY : DO_TEST);
    self->waits++;
    uint64_t unnamed = end_named(self, call);
    suspects left = note_survivors(self, call);
    size_t done = left.counts[DONE_AT_ONCE];
    size_t all = left.counts[ORDINARY] + left.counts[PERSISTENT] + done;
    bool says_null = call->has_status && call->source < 0;
    bool has_rival = may_end_unproven(self, call);
    if (unnamed && !all && self->has_counted_done && !says_null && !has_rival) doubt_ending(self);
    if (!unnamed || (unnamed == 1 && call->has_status && end_by_status(self, call, has_rival)))
        return;

    if (self->unplaced + unnamed >= all) {
        if (has_rival && self->unplaced + unnamed > all) doubt_ending(self);
        for (size_t list = 0; list < LISTS; list++)
            end_some(self, call, list, left.counts[list], has_rival, self->unplaced);
        self->unplaced = 0;
        self->has_counted_done |= done > 0;
        return;
    }
    if (has_rival) doubt_ending(self);
    /* No handle will tell the end of one that was done at once, and ending it blocks nothing. */
    done = MIN(done, unnamed);
    end_some(self, call, DONE_AT_ONCE, done, has_rival, true);
    self->unplaced += unnamed - done;
    added->action = DO_WAITANY; /* its time is no computation, whatever ends here */
}
