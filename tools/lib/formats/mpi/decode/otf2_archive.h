/* What the definitions of an OTF2 archive say of its MPI run. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_DECODE_OTF2_ARCHIVE_H
#define TRACEGRAM_LIB_FORMATS_MPI_DECODE_OTF2_ARCHIVE_H

#include "gather.h"

#include "otf2.h"

/* What a function's name adds to its events. */
typedef enum function_role {
    IS_ORDINARY,
    IS_INIT,
    IS_FINALIZE,
    IS_BUFFERED_SEND,
    IS_REQUEST_FREE,
    /* These matter where it has no events. */
    IS_WAIT,
    IS_PROBE,
    IS_SENDRECV,
    IS_COLLECTIVE,
    IS_ONE_SIDED
} function_role;

/* The kinds of the calls of a writer that logs MPI's events without their regions. */
enum { BARE_MESSAGE, BARE_COLLECTIVE, BARE_FINALIZE };

typedef struct member_group {
    uint32_t *ranks; /* of the world */
    uint32_t size;
    bool is_self;
    bool has_world_ranks; /* in its events */
} member_group;

/* An intercommunicator has the members of both its groups. */
typedef struct defined_comm {
    member_group group;
    uint32_t second_group; /* where that begins, or 0 */
    communicator *comm;    /* NULL if it `is_self`, or its group is not MPI's */
} defined_comm;

typedef ARRAY(const input_path *) file_list;

typedef struct otf2_archive {
    uint64_t ticks_per_second;
    bool is_eztrace;
    tg_id_map kind_of_region, kind_of_context; /* plus 1, for MPI's functions */
    ARRAY(function_role) roles;                /* by kind */
    KEYED_ARRAY(defined_comm) comms;
    tg_id_map rank_of_events; /* plus 1, by the index of a file */
    file_list *files;         /* by rank: those of its threads */
} otf2_archive;

/* A tracer's `open`. */
void open_otf2(mpi_run *run);

static inline const defined_comm *comm_with_id(const otf2_archive *self, uint64_t id) {
    return KEYED_FIND(self->comms, id);
}

static inline bool holds_events(const input_path *file) {
    return !strcmp(strrchr(file->name, '.'), ".evt");
}

static inline tg_wide nanoseconds_at(const otf2_archive *self, uint64_t ticks) {
    return (tg_wide)(((tg_u128)ticks * 1000000000 + self->ticks_per_second / 2) /
                     self->ticks_per_second);
}

#endif
