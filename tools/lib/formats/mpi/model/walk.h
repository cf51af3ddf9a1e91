/* Goes through the calls of one rank after another. It follows requests, persistent ones too, drops
 * what was cancelled, and tells a visitor of each operation in world ranks. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_WALK_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_WALK_H

#include "run.h"

/* One end of a point-to-point message. */
typedef struct mpi_message {
    uint64_t number; /* in its rank, from 1; 0 for none */
    const communicator *comm;
    int32_t source, target, tag; /* a receive may have wildcards */
    bool is_send, is_buffered;
    bool meets_any_tag;   /* its target receives with MPI_ANY_TAG on its communicator */
    int32_t found_source; /* the same as `source`, unless a status tells more */
    uint64_t pairing; /* the visitor may set it: the same for ends that may pair at one target */
} mpi_message;

typedef struct request_state {
    uint64_t token, line;
    mpi_message message; /* its number is 0 once it cannot be cancelled */
    mpi_call *persistent;
} request_state;

typedef struct walker walker;

/* An operation gives a token, by which its request is known later; 0 if it leaves nothing to wait
 * for. Any of these may be NULL. */
typedef struct visitor {
    void (*begin_call)(walker *self);
    /* `arguments` is the call at hand, or the one that has set up its persistent request. */
    uint64_t (*message)(walker *self, mpi_message *message, const mpi_call *arguments);
    /* `number` counts the collectives of the communicator from 0. */
    uint64_t (*collective)(walker *self, const handle_use *use, uint64_t number);
    /* The call at hand ends the request; or no call does, as it is freed, overwritten or left. */
    void (*complete)(walker *self, size_t slot);
    void (*abandon)(walker *self, size_t slot);
    void (*cancel)(walker *self, const mpi_message *message);
    /* After the operations of each part of a call. */
    void (*end_part)(walker *self);
} visitor;

typedef enum omission { LACKS_ARGUMENTS, ON_INTERCOMM, ON_UNKNOWN_COMM, OMISSIONS } omission;

/* A walker's tallies. After these come the calls left out: see omission_index(). */
enum { GUESSED_POLLS, CANCELLED, REOPENED, UNCLOSED, FIRST_OMISSION };

static inline size_t omission_index(size_t kind, omission why) {
    return FIRST_OMISSION + kind * OMISSIONS + why;
}

/* A visitor's struct begins with this. */
struct walker {
    mpi_run *run;
    const visitor *visit;
    struct message_census *census; /* set in the walk that resolves cancels */
    tally *found;
    bool is_repeat; /* of ranks that have been walked, so that it has nothing new to say */

    /* The rank at hand. */
    rank_trace *trace;
    uint32_t rank;
    bool has_stopped;      /* the visitor wants no more of it */
    bool follows_requests; /* unless nothing depends on them */
    uint64_t messages;
    size_t cancelled_so_far;
    tg_id_map collectives_of_comm;
    request_state *requests; /* by slot */
    slot_set open, remembered;

    /* The call at hand. */
    const call_block *block;
    const mpi_call *call;
    size_t slot; /* of the operation's request, if it has one */
    bool is_left_out;
};

walker walker_of(mpi_run *run, const visitor *visit);

void walk_begin_rank(walker *self, uint32_t rank);
void walk_block(walker *self, const call_block *block);
void walk_end_rank(walker *self);
/* All three. `block` is scratch space. */
void walk_rank(walker *self, uint32_t rank, call_block *block);

static inline void add_to_tally(const walker *self, tally *counted, uint64_t line) {
    if (self->is_repeat || counted->count++) return;
    counted->rank = self->rank;
    counted->line = line;
}

/* Counts the call at hand, once. */
void leave_out(walker *self, omission why);

/* The first empties the tallies. */
void pack_tallies(walker *self, tg_buffer *out);
void merge_tallies(walker *self, tg_string *in);
void report_omissions(const walker *self);

/* ---- cancels.c ---- */

bool has_cancels(const mpi_run *run);
/* Decides which cancelled operations are left out, by a walk of all ranks with `trial`. */
void resolve_cancels(walker *trial, void (*walk_ranks)(void *trial, const path_list *partitions));
void census_add(struct message_census *self, const mpi_message *message);
void census_cancel(struct message_census *self, const mpi_message *message);

#endif
