/* Reads one rank's trace. A tracer's decoder knows each MPI function's arguments, and says what the
 * function does in the terms of this file. gather.c checks that and turns it into calls. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_DECODE_GATHER_H
#define TRACEGRAM_LIB_FORMATS_MPI_DECODE_GATHER_H

#include "tools/lib/formats/mpi/model/run.h"

typedef struct gatherer {
    mpi_run *run;
    rank_trace *trace;
    call_block *block;
    uint64_t weight;
    handle_tracker handles;
    tg_id_map request_addresses;
    uint64_t recent_addresses[128]; /* some of those, by their low bits */
    uint64_t address_bits;          /* of all requests together */
    bool began, ended, is_running, was_misplaced, has_polls;
    double in_mpi_until; /* the latest end of a call */

    /* The call at hand, which the decoder sets. */
    unsigned kind;
    uint64_t line;
    uint64_t position, next_position; /* as in a resume_point */
    double start, end;
    size_t first_part; /* in the block */

    /* The last gather_wait(), and what ends in its block. */
    size_t wait_block;
    uint32_t wait_call; /* NO_INDEX if it lies before the resume point */
    uint64_t wait_line;
    call_block ended_requests;
} gatherer;

/* What wrote the traces. */
typedef struct tracer {
    const tg_format *format;
    bool logs_results;
    /* Names the run's calls, and leaves it with one path for each rank. */
    void (*open)(mpi_run *run);
    void (*read_rank)(gatherer *to);
} tracer;

extern const tracer liballprof_tracer, liballprof2_tracer, otf2_tracer;

/* Reads a rank's trace into the worker's spool. `context` is the mpi_run. */
void gather_rank(void *context, const input_path *file, unsigned worker);
/* Gives each use its communicator, where the run has an `archive` that defines them. */
void bind_defined_communicators(mpi_run *run);

/* For a tracer that writes a record for each call. */
typedef struct record_decoder {
    unsigned unknown_kind;
    size_t start_offset, end_offset; /* of a record's times */
    void (*decode)(void *decoder, const tg_record *record);
} record_decoder;

void name_calls_by_records(mpi_run *run);
void gather_records(gatherer *self, record_decoder how, void *decoder);

/* For any other: these two come around each call. */
void gather_begin_call(gatherer *self);
void gather_end_call(gatherer *self);

/* A count for each member. */
typedef struct count_list {
    const int64_t *counts;
    size_t length;
    bool is_logged;
    const int64_t *type_sizes; /* NULL if all have the payload's */
} count_list;

/* The arguments of one side of a transfer. `list` is NULL unless the function takes one. */
typedef struct payload {
    int64_t count, type_size;
    const count_list *list;
} payload;

/* Communicators are given as uses. */
typedef struct envelope {
    int64_t peer, tag;
    uint32_t comm;
} envelope;

/* An error at the call at hand. `why` follows its name. */
void gather_refuse(const gatherer *self, const char *why);

static inline handle_use *use_at(const gatherer *self, uint32_t index) {
    return &self->trace->handles.uses.items[index];
}

/* Counts the call at hand. */
static inline void gather_tally(const gatherer *self, tally *counted) {
    merge_tally(counted, (tally){1, self->line, self->handles.world_rank});
}

/* The use of a handle that is logged with the caller's rank and the size. */
uint32_t gather_handle(gatherer *self, uint64_t id, int64_t rank, int64_t size);

void gather_init(gatherer *self);
void gather_start_of_clock(gatherer *self, double time);
void gather_finalize(gatherer *self);

/* Each of these adds a part of the call at hand, which lasts until the next is added. */
mpi_call *gather_call(gatherer *self, call_action action);
mpi_call *gather_message(gatherer *self, call_action action, const payload *data,
                         const envelope *to);
/* `probed` is NULL if no probe is known to have found the message. */
mpi_call *gather_probed_receive(gatherer *self, payload data, const envelope *probed);
mpi_call *gather_requests(gatherer *self, call_action action, uint64_t address, int64_t count);
mpi_call *gather_unknown_collective(gatherer *self);
mpi_call *gather_collective(gatherer *self, call_action action, uint32_t comm, int64_t root,
                            payload data);
/* A gather or a scatter. */
mpi_call *gather_rooted(gatherer *self, call_action action, uint32_t comm, int64_t root,
                        payload of_root, payload of_others);
mpi_call *gather_alltoallv(gatherer *self, uint32_t comm, uint64_t send_buffer, payload sent,
                           payload received);

/* For a part whose arguments are logged only later. */
typedef struct call_place {
    size_t block;
    uint32_t index; /* NO_INDEX if it lies before the resume point */
} call_place;

/* Of the last part. */
call_place gather_place(const gatherer *self);
/* Once at most. The part keeps its times, its name and its request. */
void gather_amend(const gatherer *self, call_place place, const mpi_call *known);

/* What a status says of a receive. Returns whether that is news, as it is from any source. */
bool gather_source(const gatherer *self, mpi_call *receive, int64_t source);

/* Says that the call just added writes a request. */
void gather_request(gatherer *self, mpi_call *call, uint64_t address, bool is_persistent);
/* Counts a collective in its communicator's traffic. */
void gather_agreement(gatherer *self, const mpi_call *call, bool blocks);
/* The same for a creating call. */
void gather_creating_call(gatherer *self, uint32_t parent, bool blocks);

/* For a decoder that works out where requests end. Their addresses must be those of the entries of
 * one array at 0. gather_ending() ends one at the last gather_wait(). */
enum { NUMBERED_REQUEST_SIZE = 8 };
mpi_call *gather_wait(gatherer *self, call_action action);
void gather_ending(gatherer *self, uint32_t entry, bool is_guess);
/* Both, for the call at hand. Neighbouring ones share a part. */
void gather_completion(gatherer *self, uint32_t entry);

/* ---- datatypes.c: sizes by a Fortran handle of Open MPI or MPICH; negative if unknown ---- */

/* `derived` has the sizes that were set. */
int64_t size_of_datatype(const tg_id_map *derived, int64_t handle);
void set_size_of_datatype(tg_id_map *derived, int64_t handle, int64_t size);

/* Sums and products in which what is not known stays so. */
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

#endif
