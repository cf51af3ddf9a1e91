/* Where do the requests of a liballprof2 trace end? It logs a call's arguments after the call, when
 * a request that has ended is MPI_REQUEST_NULL. So a wait tells how many ended, and which did not.
 *
 * A request is known to have ended once a status or its place in an array singles it out, once as
 * many have ended as could, or once its handle is given again. It is then taken to end at the last
 * wait so far. That errs on the late side, since too early could make a deadlock. Only a wait for
 * a request that was null already can make the count wrong. So such an ending is *unproven* until
 * the handle is given again, and is doubted if a wait meanwhile has more to end than is open.
 * A send fits any status, and a later wait for all of the same array casts no doubt. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_DECODE_COMPLETIONS_H
#define TRACEGRAM_LIB_FORMATS_MPI_DECODE_COMPLETIONS_H

#include "gather.h"

typedef struct completions completions;

/* A call that waits or polls. */
typedef struct completing_call {
    bool always_joins;
    uint64_t array;         /* its address; 0 for a lone request */
    int64_t count;          /* of its entries */
    const int64_t *handles; /* NULL if they are not logged */
    int64_t ended;          /* how many of them; all unless there are `indices` */
    const int64_t *indices;
    bool has_status; /* of the one that ended */
    int64_t source, tag;
} completing_call;

completions *completions_new(gatherer *to);
void completions_free(completions *self);

/* `call` has just been added, and gave the handle. */
void open_logged_request(completions *self, mpi_call *call, int64_t handle, bool is_persistent);
/* `handles` is NULL if they are not logged. */
void start_logged_requests(completions *self, const int64_t *handles, size_t count);
/* For DO_CANCEL and DO_FREE_REQUEST. */
void drop_logged_request(completions *self, call_action action, int64_t handle);
void complete_logged_requests(completions *self, const completing_call *call);

#endif
