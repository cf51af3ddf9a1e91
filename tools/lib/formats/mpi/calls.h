/* MPI calls, cut down to what the schedule needs, and the temporary file that holds them.
 *
 * No rank can be translated before all have been read, since a communicator's members follow from
 * the calls of its peers. Keeping the calls in a file means one parse, in bounded memory.
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_CALLS_H
#define TRACEGRAM_LIB_FORMATS_MPI_CALLS_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/job/files.h"

typedef enum call_action {
    DO_NOTHING, /* but overwrite a request */
    DO_SEND,
    DO_RECV,
    DO_SENDRECV, /* the send; the receive is the next call */
    DO_PROBE,    /* that blocks */
    DO_START,
    DO_WAIT,
    DO_WAITALL,
    DO_WAITANY,
    DO_TEST,
    DO_FREE_REQUEST,
    DO_CANCEL,
    DO_FINALIZE,
    DO_LEAVE_OUT,
    /* The collectives, by pattern. */
    DO_LEAVE_OUT_COLLECTIVE,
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
    CALL_GOES_ON = 32,    /* it is of the same record as the one before, and shares its calc */
    CALL_IS_BUFFERED = 64 /* a send that nothing waits for */
};

enum { ANY_SOURCE = -1, NO_PEER = -2, ANY_TAG = -1 };

/* Of a message whose datatype the trace does not describe. */
#define UNKNOWN_SIZE UINT64_MAX

/* What a collective keeps in its block's `values`. Lists are in bytes; receives follow sends. */
enum { VALUE_NEXT_OFFSET, VALUE_ROOT_SIZE, VALUE_LISTS };

typedef struct mpi_call {
    double start, end;
    uint64_t line;
    uint64_t size;    /* of a message in bytes, or of an array of requests in entries */
    uint64_t request; /* an address */
    int32_t peer;     /* or root */
    union {
        int32_t tag;
        uint32_t values; /* an index */
    };
    uint32_t use;  /* of a communicator's handle */
    uint16_t kind; /* of the record */
    uint8_t action, flags;
} mpi_call;

/* A poll at which a request is taken to end. */
typedef struct request_ending {
    uint32_t call, slot;
} request_ending;

/* Consecutive calls of a rank: the unit of reading, of translating and of printing. */
typedef struct call_block {
    ARRAY(mpi_call) calls;
    ARRAY(uint64_t) values;
    ARRAY(request_ending) endings; /* the last first */
} call_block;

typedef struct stored_block {
    uint64_t offset, endings_offset;
    size_t call_count, value_count, ending_count;
} stored_block;

/* Stores the calls and values, and empties the block. */
stored_block spool_store(spool *self, call_block *block);
void spool_store_endings(spool *self, const call_block *block, stored_block *stored);
void spool_load(const spool *self, const stored_block *stored, call_block *block);
void call_block_free(call_block *self);

#endif
