/* What one rank did with communicators: the handles that it used, and the calls that created and
 * freed them. comms/ turns the logs of all ranks into communicators.
 *
 * Creations and frees are *events*, numbered from 1.
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_HANDLES_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_HANDLES_H

#include "calls.h"
#include "library.h"

#define NO_INDEX UINT32_MAX

/* A digest of the calls on a handle, by which the members of a communicator know each other. */
typedef struct traffic {
    uint64_t collectives;
    uint64_t sequence, scale; /* a polynomial hash of them, and its base to their number */
    uint64_t epoch;           /* of the first that blocks, or 0 */
    uint64_t surplus;         /* hashes of the targets of its sends, less those of its receives */
    uint64_t open_receives;   /* those from any source */
    int32_t lowest_tag, highest_tag;
    bool has_messages, has_any_tag, has_any_source;
    bool is_uncounted; /* a persistent or cancelled operation need not give one message */
} traffic;

/* Messages in one direction. */
typedef struct flow {
    uint64_t hash; /* the sum of one for each: of its source, its target and its tag */
    uint64_t bytes;
} flow;

/* The messages between a handle and one peer. */
typedef struct peer_traffic {
    uint32_t peer, next;
    flow sends, receives;
} peer_traffic;

/* A range of calls in which a handle must mean one communicator. */
typedef struct handle_use {
    uint64_t id;
    uint32_t rank, size; /* where the trace has none, the size is 0 until the handle is bound */
    uint32_t first_event, last_event; /* how many events precede its first and its last call */
    uint32_t creations_before;
    uint32_t previous, next; /* uses with the same id */
    uint64_t epoch, line;    /* of its first call */
    bool follows_stray_free; /* one of an unknown address, since the previous use */
    bool is_world;
    traffic traffic;
    uint32_t peers; /* the head of a list */
    /* The first call that is wrong unless this is an intercommunicator. */
    const char *fault;
    uint64_t fault_line;

    /* What the calls tell or need, if the size is 0. */
    uint32_t told_rank, told_size; /* NO_INDEX and 0 if the program never asks */
    uint32_t least_size, list_size;
    uint64_t least_size_line, list_line;
    bool is_freed;

    bool is_bound;
    struct communicator *comm; /* NULL if nothing explains it */
    uint32_t creation;         /* that gave it, if no other can have */
} handle_use;

typedef enum creation_rule {
    CREATES_COPY,
    CREATES_PREFIX,
    CREATES_BY_COLOR,
    CREATES_GRID_SLICE,
    CREATES_NODES,      /* in the order of the keys, but of unknown colors */
    CREATES_FROM_GROUP, /* any members, in any order */
    CREATES_INTERCOMM,
    CREATES_MERGED
} creation_rule;

/* A part of a log's `numbers`. */
typedef struct number_list {
    size_t first, count;
    bool is_logged;
} number_list;

typedef struct comm_creation {
    creation_rule rule;
    uint32_t parent; /* a use */
    int64_t color, key;
    number_list axes; /* a grid's extents, or whether a slice keeps each */
    uint64_t line;

    /* If the trace has the result. */
    uint32_t result; /* a use, or NO_INDEX for MPI_COMM_NULL */
    uint32_t group;  /* a step, or NO_INDEX */

    /* If not. */
    uint32_t event, free_event;     /* NO_INDEX if its address is never freed */
    uint32_t last_free, stray_free; /* the last of each before it, or 0 */
    uint32_t first_use;             /* the first that begins after it */
    uint32_t last_use;              /* the last that it surely gave, or NO_INDEX */
    uint32_t earlier;               /* the head of a list of the earlier ones that are not closed */
    bool is_closed;                 /* it gave no handle that is still unbound */
    bool is_inter;
    struct creating_call *call; /* once all members have reached it */
    uint32_t place;             /* among that call's members */
} comm_creation;

typedef enum group_rule {
    GROUP_OF_COMM,
    GROUP_INCLUDING,
    GROUP_EXCLUDING,
    GROUP_UNION,
    GROUP_INTERSECTION,
    GROUP_DIFFERENCE,
    GROUP_EMPTY
} group_rule;

typedef struct group_step {
    group_rule rule;
    uint32_t first, second; /* earlier steps or NO_INDEX; a use for GROUP_OF_COMM */
    number_list ranges;     /* each a first rank, a last one and a stride */
    struct member_list *members;
} group_step;

typedef struct handle_log {
    ARRAY(handle_use) uses;
    ARRAY(comm_creation) creations;
    ARRAY(uint32_t) stray_frees; /* the events of those of an unknown address */
    ARRAY(peer_traffic) peers;
    ARRAY(group_step) groups;
    ARRAY(int64_t) numbers;
    mpi_library library;
    bool is_fortran, has_cancels;
    uint32_t logged_rank; /* in the world; the file's own unless the trace says otherwise */

    /* How far the binding has come. */
    uint32_t first_unbound; /* of the uses */
    uint32_t strays_placed, creations_listed;
    ARRAY(uint32_t) unfreed; /* those listed that the next stray free may be of */
    uint32_t groups_done;
} handle_log;

/* Writes a log while its trace is read. */
typedef struct handle_tracker {
    handle_log *log;
    uint32_t world_rank, world_size;
    uint64_t line; /* of the record at hand */
    /* 1 more than the blocking collectives of all ranks so far. MPI lets any collective wait for
     * all its members, so a correct program calls each in one epoch on all of them. */
    uint64_t epoch;
    uint32_t events, last_free, stray_free;
    uint32_t reuse_event; /* a handle last used before this free may since have been given anew */
    tg_id_map use_of_id, creation_at_address, peer_of_key;
    tg_id_entry recent; /* of `use_of_id` */
} handle_tracker;

void handle_tracker_free(handle_tracker *self);

/* For a trace with the rank and size of each handle, and the address of each result.
 * Returns the index of the use that a call on this handle belongs to. */
uint32_t track_use(handle_tracker *self, uint64_t id, uint32_t rank, uint32_t size);
void track_creation(handle_tracker *self, comm_creation creation, uint64_t address);
void track_free(handle_tracker *self, uint64_t address);

/* The same for a trace with bare handles, results included. */
uint32_t track_logged_use(handle_tracker *self, uint64_t id);
void track_logged_creation(handle_tracker *self, comm_creation creation, uint64_t result);

/* For a trace that defines its communicators. Its first use of one gets no rank or size. */
uint32_t track_defined_use(handle_tracker *self, uint64_t id);

void track_message(handle_tracker *self, const mpi_call *call);
/* `size` is what all members agree on. */
void track_collective(handle_tracker *self, uint32_t use, unsigned kind, int32_t root,
                      uint64_t size, bool blocks);
void traffic_append(traffic *self, const traffic *later);

#endif
