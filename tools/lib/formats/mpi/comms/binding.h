/* Which communicator does a handle mean? comms.c replays the creating calls of all ranks, which
 * tells the members of most. If the traces have each call's result, logged_comms.c does the rest.
 *
 * If not, the handles of a communicator must be found by their traffic. candidates.c lists the
 * handles that a call may have given one rank. search.c looks for a *group*: handles on several
 * ranks that one call may have given, whose collectives agree and whose messages pair. A schedule
 * depends only on the groups, and not on which call gave each. So inference.c binds a handle that
 * is in just one group, which leaves fewer to the others. Only when no such handle is left does it
 * guess, and warn.
 *
 * Handles fit if one call can have given them all, by ranks, sizes and the frees around them; if
 * they have the same collectives, and the first that blocks is in one epoch; and if their messages
 * pair, with none larger than its receive. What a fit would mean for other handles is not weighed.
 * The true group must always be among those found: a condition may be too weak, but never too
 * strong. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_COMMS_BINDING_H
#define TRACEGRAM_LIB_FORMATS_MPI_COMMS_BINDING_H

#include "comms.h"

/* A rank at a creating call. */
typedef struct creator {
    uint32_t world_rank, parent_rank;
    handle_log *log;
    comm_creation *creation;
} creator;

/* A creating call on all of its parent, or one color of it. */
typedef struct creating_call {
    creation_rule rule;
    const communicator *parent;
    creator *members; /* by key, and then by rank in the parent */
    uint32_t count;
    uint64_t number;     /* in the order of the replay */
    uint32_t first_open; /* the creations of the members before it are closed */
    communicator *comm;  /* once a group is surely its result */
} creating_call;

/* Whether the members of its result are its own, from the first on. */
static inline bool knows_members(const creating_call *self) {
    return self->rule <= CREATES_BY_COLOR;
}

/* A communicator of the call's first `size` members. */
communicator *communicator_of(mpi_run *run, const creating_call *call, uint32_t size);

/* A queue of indices, which are linked through the array `next`. */
typedef struct index_queue {
    uint32_t first, last, count;
} index_queue;

static inline void enqueue(index_queue *self, uint32_t *next, uint32_t index) {
    *(self->count++ ? &next[self->last] : &self->first) = index;
    self->last = index;
}

static inline uint32_t dequeue(index_queue *self, const uint32_t *next) {
    uint32_t index = self->first;
    self->first = next[index];
    self->count--;
    return index;
}

/* ---- Doubts: each is a warning, or an error under --strict ---- */

typedef enum doubt { SEVERAL_FIT, SEARCH_CUT_SHORT, NONE_FITS, NODES_UNCLEAR, DOUBTS } doubt;

typedef struct binder {
    mpi_run *run;
    tally doubts[DOUBTS];
    communicator *inter; /* stands for all intercommunicators */
    uint64_t calls, groups_bound;
    bool merge_reorders; /* a merged communicator has all ranks, but not in the world's order */
    struct search *search;
    KEYED_ARRAY(struct member_list *) member_lists; /* by the bytes of their ranks */
} binder;

void note_doubt(binder *self, doubt why, uint32_t rank, uint64_t line);

/* ---- logged_comms.c ---- */

/* Sets the colors that follow from other arguments. Returns false if the traces lack those. */
bool color_members(const communicator *parent, const creator *members, size_t count);
void give_results(binder *self, const creating_call *call);
/* This needs no other rank. */
void create_from_group(binder *self, uint32_t rank, const comm_creation *creation);
/* Compares what the calls on each handle tell or need with its communicator. */
void check_logged_uses(binder *self, uint32_t rank);

/* ---- groups.c: those of MPI_Group ---- */

typedef struct member_list {
    uint32_t *ranks, count;
    ARRAY(communicator *) comms; /* of these members, in the order of their creation */
    uint32_t *comms_of_member;   /* how many of them each has created so far */
} member_list;

/* Returns NULL if the trace does not tell the members. Equal lists are one. */
member_list *members_of_group(binder *self, handle_log *log, uint32_t step);

/* ---- inference.c ---- */

/* Binds the uses before `end` that leave no doubt, and returns whether that is all of them. */
bool bind_sure_uses(binder *self, uint32_t rank, size_t end);
/* Binds the first unbound use, come what may. */
void bind_likeliest(binder *self, uint32_t rank);

/* ---- candidates.c. Each step of work counts `steps` down. ---- */

/* Judges by ranks, sizes and the order of events. */
bool may_give(const handle_log *log, const comm_creation *creation, const handle_use *use);
/* The newest creation before `after`, or before the use if that is NULL, that may have given it. */
comm_creation *next_giver(handle_log *log, const handle_use *use, comm_creation *after,
                          int64_t *steps);

/* A handle that a creation may have given, as the uses from `first` to `last`. */
typedef struct candidate {
    const creator *from;
    bool may_be_part; /* it may end with any use, and not only at a free */
    uint32_t first, last;
    traffic traffic;
    uint64_t epoch;
    uint32_t next, end;      /* the uses that are still to be looked at */
    const handle_use *claim; /* one that no other creation can have given, or NULL */
} candidate;

/* Handles that are first used after `epoch` are left out, unless that is 0. */
candidate candidates_of(const creator *from, uint64_t epoch, int64_t steps_for_claim,
                        int64_t *steps);
/* Goes to the next handle of this size, and of this rank unless it is NO_INDEX. */
bool next_candidate(candidate *self, uint32_t rank, uint32_t size, int64_t *steps);
/* Goes to the handle of a use. */
bool begin_candidate(candidate *self, uint32_t first, int64_t *steps);
/* Goes on to the next place where the candidate may end. */
bool lengthen_candidate(candidate *self, int64_t *steps);

/* ---- slices.c ---- */

enum { MOST_AXES = 32 };

/* The axes that it keeps, the fastest first. */
typedef struct slice {
    uint32_t origin, axes;
    uint32_t strides[MOST_AXES], extents[MOST_AXES];
} slice;

typedef struct slice_query {
    uint32_t grid_size, size;                         /* the one is a multiple of the other */
    size_t grid_axes;                                 /* 0 for any number */
    uint32_t member, rank;                            /* that member has this rank in the slice */
    int64_t *steps;                                   /* it counts them down, and stops at 0 */
    bool (*visit)(void *context, const slice *found); /* returns whether to go on */
    void *context;
} slice_query;

void visit_slices(const slice_query *query);
uint32_t member_of_slice(const slice *self, uint32_t rank);

/* ---- search.c ---- */

typedef enum fit {
    FIT_IN_STEP, /* all below, and each rank has used as many other handles since the call */
    FIT_TRAFFIC,
    FIT_COLLECTIVES,
    FIT_SHAPE /* ranks and sizes */
} fit;

typedef struct group_member {
    const creator *from;
    uint32_t rank, first, last;
} group_member;

typedef struct search_result {
    ARRAY(group_member) group; /* the likeliest, with the wanted handle first; empty if none */
    creating_call *call;
    bool has_rival;      /* another group fits */
    bool has_other_call; /* another call may have given this group */
    bool may_continue;   /* it may be what the handle meant before */
    bool is_cut_short;
} search_result;

struct search *search_new(const mpi_run *run);
/* The result lasts until the next search. */
const search_result *find_groups(struct search *self, uint32_t rank, uint32_t use, fit wanted);
/* Whether searches may still take more than a time in proportion to their communicator. */
bool search_has_reserve(const struct search *self);

#endif
