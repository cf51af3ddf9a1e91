/* Which handle did a creating call give? Once all members of a parent have reached the call, each
 * lists the handles that could be its result (candidates.c). A choice is made under which the
 * members' traffic agrees: choose_known.c if the call's arguments tell the new members, and
 * choose_reported.c if only the handles do. comms.c drives it. */
#ifndef TRACEGRAM_TOOLS_TO_GOAL_BINDING_H
#define TRACEGRAM_TOOLS_TO_GOAL_BINDING_H

#include "run.h"

enum { MOST_CANDIDATES = 8 };

typedef struct candidate {
    handle_use *use;
    traffic traffic;   /* until the handle would be freed */
    uint32_t distance; /* how many later creating calls could have given it too */
    bool is_doubtful;  /* the handle may well still mean what it did */
} candidate;

/* A member of the parent, at the creating call. */
typedef struct creator {
    uint32_t world_rank, parent_rank;
    handle_log *log;
    comm_creation *creation;
    uint32_t *unbound; /* the head of the rank's list of uses that no creation has for sure */
    candidate candidates[MOST_CANDIDATES]; /* the likeliest first */
    unsigned count;
    unsigned pick; /* `count` for none */
} creator;

typedef enum result_chance { IS_NOT_RESULT, MAY_BE_RESULT, IS_NEW_HANDLE } result_chance;

/* Judges by the order of events alone. The use's previous stretch must be bound already. */
result_chance chance_of_result(const handle_log *log, const handle_use *use,
                               const comm_creation *creation);
/* Whether the use logs the rank and size that the creation has given this rank. */
bool fits_creation(const handle_use *use, const comm_creation *creation);
void list_candidates(creator *self);
/* Whether two of the candidates have the same collectives. */
bool has_twins(const creator *self);
void bind_handle(handle_log *log, handle_use *use, comm_creation *creation, communicator *comm);

/* The finest level at which messages with these wildcards can still be summed. */
unsigned pair_level(const traffic *self);

/* Each of these returns whether it had to guess. `members` are in the order of their ranks: in the
 * new communicator for the first, and in the parent for the others. */
bool choose_known(creator *members, size_t count);
bool choose_prefix(creator *members, size_t count);
bool choose_reported(mpi_run *run, creator *members, size_t count);

/* Forms the sound groups of handles like `use`, even for members that have a result already. */
void choose_like(mpi_run *run, creator *members, size_t count, const handle_use *use);

/* The last resort: groups handles of its size whatever their traffic, and though members are
 * missing. */
void choose_unchecked(mpi_run *run, creator *members, size_t count, const handle_use *use);

#endif
