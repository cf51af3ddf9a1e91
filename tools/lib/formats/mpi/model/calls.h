/* MPI calls, cut down to their operations and times, and the temporary file that holds them.
 *
 * No rank can be walked before all have been read, since a communicator's members follow from
 * the calls of its peers. Keeping the calls in a file means one parse, in bounded memory.
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_CALLS_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_CALLS_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/job/files.h"

typedef enum call_action {
    DO_NOTHING, /* but overwrite a request */
    DO_SEND,
    DO_RECV,
    DO_PROBE, /* that blocks */
    DO_START,
    DO_WAIT,
    DO_WAITALL,
    DO_WAITANY,
    DO_TEST,
    DO_FREE_REQUEST,
    DO_CANCEL,
    DO_FINALIZE,
    DO_ONE_SIDED,
    /* The trace lacks their envelopes or communicators. */
    DO_UNKNOWN_MESSAGE,
    DO_UNKNOWN_COLLECTIVE,
    /* The collectives, by pattern. */
    DO_OTHER_COLLECTIVE,
    DO_BARRIER,
    DO_ALLREDUCE,
    DO_ALLGATHER,
    DO_BCAST,
    DO_REDUCE,
    DO_GATHER,
    DO_SCATTER,
    DO_SCAN,
    DO_ALLTOALL,
    DO_ALLTOALLV,
    DO_ALLGATHERV,
    DO_REDUCE_SCATTER
} call_action;

enum {
    CALL_WRITES_REQUEST = 1,
    CALL_IS_PERSISTENT = 2,
    CALL_VARIES = 4,      /* its sizes differ by rank, and a message of 0 bytes is left out */
    CALL_LACKS_LIST = 8,  /* and this rank did not log them */
    CALL_SKIPS_LIST = 16, /* or it is not the root, so that they are not kept */
    CALL_GOES_ON = 32,    /* it is a further part of the call before, as in MPI_Sendrecv */
    CALL_IS_BUFFERED = 64 /* a send that nothing waits for */
};

/* A receive from any source whose status names rank r has the peer FOUND_SOURCE - r. */
enum { ANY_SOURCE = -1, NO_PEER = -2, FOUND_SOURCE = -3, ANY_TAG = -1 };

/* Of a message whose datatype the trace does not describe. */
#define UNKNOWN_SIZE UINT64_MAX

/* What a collective keeps in its block's `values`. Lists are in bytes; receives follow sends. */
enum { VALUE_NEXT_POSITION, VALUE_ROOT_SIZE, VALUE_LISTS };

typedef struct mpi_call {
    double start, end; /* in microseconds */
    uint64_t line;
    uint64_t size;    /* of a message in bytes, or of an array of requests in entries */
    uint64_t request; /* an address */
    int32_t peer;     /* or root */
    union {
        int32_t tag;
        uint32_t values; /* an index */
    };
    uint32_t use;  /* of a communicator's handle */
    uint16_t kind; /* an index into the run's call_names */
    uint8_t action, flags;
} mpi_call;

static inline bool is_collective(const mpi_call *call) {
    return call->action >= DO_OTHER_COLLECTIVE;
}

static inline bool has_root(call_action action) {
    return action >= DO_BCAST && action <= DO_SCATTER;
}

/* A poll at which a request is taken to end. */
typedef struct request_ending {
    uint32_t call, slot;
} request_ending;

/* Consecutive calls of a rank: the unit of reading, of translating and of printing. */
typedef struct call_block {
    ARRAY(mpi_call) calls;
    ARRAY(uint64_t) values;
    ARRAY(request_ending) endings; /* the last first */
    ARRAY(char) packed;            /* scratch space */
} call_block;

typedef struct stored_block {
    uint64_t offset, endings_offset;
    uint64_t last_amendment; /* its offset, or 0 */
    size_t call_count, shape_count, value_count, ending_count;
} stored_block;

/* Stores the calls and values, and empties the block. */
stored_block spool_store(spool *self, call_block *block);
void spool_store_endings(spool *self, const call_block *block, stored_block *stored);
/* Gives a call the action and the arguments of another. A collective's size becomes the root's too.
 */
void call_block_amend(call_block *self, size_t index, const mpi_call *call);
/* The same for one that is stored, and has not been amended before. */
void spool_amend(spool *self, stored_block *stored, size_t index, const mpi_call *call);
void spool_load(const spool *self, const stored_block *stored, call_block *block);
void call_block_free(call_block *self);

#endif
