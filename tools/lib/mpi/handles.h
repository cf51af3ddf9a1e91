/* What one rank did with communicators: the handles that it used, and the calls that created and
 * freed them. The trace does not say which handle a creating call gave; comms.c works that out.
 *
 * Creations and frees are *events*, numbered from 1.
 */
#ifndef TRACEGRAM_TOOLS_TO_GOAL_HANDLES_H
#define TRACEGRAM_TOOLS_TO_GOAL_HANDLES_H

#include "calls.h"
#include "runtime/base/id_map.h"

#define NO_INDEX UINT32_MAX

enum { MPICH_WORLD = 1140850688, MPICH_SELF, FORTRAN_WORLD = 0 };

/* MPI_PROC_NULL. MPI_ANY_SOURCE is the other of the two. */
static inline int64_t null_rank(bool is_mpich) {
    return is_mpich ? -1 : -2;
}

/* How much of a message goes into a sum; each level leaves out one more thing. */
enum { PAIR_BY_SIZE, PAIR_BY_SOURCE, PAIR_BY_TAG, PAIR_BY_TARGET, PAIR_LEVELS };

/* A digest of the calls on a handle, by which the members of a communicator know each other. */
typedef struct traffic {
    uint64_t collectives;
    uint64_t sequence, scale; /* a polynomial hash of them, and its base to their number */
    /* Hashes of the sends less those of the receives: 0 over all members if the messages pair. */
    uint64_t balance[PAIR_LEVELS];
    int32_t lowest_tag, highest_tag;
    bool has_messages, has_any_source, has_any_tag;
} traffic;

/* A stretch of calls in which a handle must mean one communicator. */
typedef struct handle_use {
    uint64_t id;
    uint32_t rank, size;
    uint32_t first_event, last_event; /* how many events precede its first and its last call */
    uint32_t creations_before;
    uint32_t previous, next; /* stretches with the same id, rank and size */
    bool follows_stray_free; /* one of an unknown address, since the previous stretch */
    bool is_world;
    traffic traffic;
    /* The first call that is wrong unless this is an intercommunicator. */
    const char *fault;
    uint64_t fault_line;

    struct communicator *comm; /* NULL if nothing explains it */
    uint32_t creation;         /* that gave it */
    uint32_t next_unbound;
    bool is_tentative; /* a later creation with known members may take it over */
    bool had_rivals;   /* it may be credited to the wrong call, and so to the wrong free */
} handle_use;

typedef enum creation_rule {
    CREATES_COPY,
    CREATES_PREFIX,
    CREATES_BY_COLOR,
    CREATES_GRID_SLICE, /* members as reported, and all of one size */
    CREATES_AS_REPORTED,
    CREATES_INTERCOMM,
    CREATES_MERGED
} creation_rule;

typedef struct comm_creation {
    creation_rule rule;
    uint32_t parent; /* a use */
    int64_t color, key;
    uint64_t line;
    uint32_t event, free_event; /* NO_INDEX if its address is never freed */
    uint32_t last_free;         /* before it, or 0 */
    uint32_t first_use;         /* the first that begins after it */

    struct communicator *comm; /* if its members are known without a handle */
    uint32_t rank;             /* in `comm` */
    uint32_t stray_free;       /* the last free before it that unbound no handle, or 0 */
    bool is_bound;
} comm_creation;

typedef struct comm_free {
    uint32_t event, creation;
} comm_free;

typedef struct handle_log {
    ARRAY(handle_use) uses;
    ARRAY(comm_creation) creations;
    ARRAY(comm_free) frees;
    bool is_mpich, is_fortran;
    uint32_t logged_rank; /* in the world; the file's own unless the trace says otherwise */
} handle_log;

/* Writes a log while its trace is read. */
typedef struct handle_tracker {
    handle_log *log;
    uint32_t world_rank, world_size;
    uint32_t events;
    uint32_t stray_free;
    uint32_t reuse_event; /* a handle last used before this free may since have been given anew */
    tg_id_map use_of_id, creation_at_address;
} handle_tracker;

void handle_tracker_init(handle_tracker *self, handle_log *log, uint32_t rank, uint32_t size);
void handle_tracker_free(handle_tracker *self);
/* Returns the index of the use that a call on this handle belongs to. */
uint32_t track_use(handle_tracker *self, uint64_t id, uint32_t rank, uint32_t size);
void track_creation(handle_tracker *self, comm_creation creation, uint64_t address);
void track_free(handle_tracker *self, uint64_t address);

void traffic_add_message(handle_use *use, const mpi_call *call);
void traffic_add_collective(traffic *self, unsigned kind, int32_t root, uint64_t size);
void traffic_append(traffic *self, const traffic *later);

#endif
