/* What other ranks have sent to one rank, taken out by MPI's rules: of the entries that fit a
 * receive, it gets the first of their source.
 *
 * Each source is read only as far as it must be. So memory holds the entries that were passed over.
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_INBOX_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_INBOX_H

#include "tools/lib/formats/mpi/model/calls.h"
#include "tools/lib/run/shuffle.h"

/* A receive's may have ANY_SOURCE and ANY_TAG. */
typedef struct match_key {
    int32_t source, tag; /* a world rank */
    uint32_t comm;
} match_key;

/* A send, or a rank's part in a collective. Times are corrected, and in nanoseconds. */
typedef struct entry {
    match_key key;
    uint16_t kind; /* of the call */
    uint8_t action;
    bool has_ended;
    int64_t start;
    uint64_t size;
    union {
        uint64_t line;   /* of a send */
        int64_t blocked; /* when the call began that ended a collective */
    };
    int64_t end;
} entry;

typedef struct inbox inbox;

inbox *inbox_open(shuffle_blocks entries, uint32_t owner);
void inbox_close(inbox *self);

/* If a rank has wildcards, it must tell all its receives before it takes the first entry. A
 * wildcard then gets the earliest entry that no later receive needs. */
void inbox_expect(inbox *self, match_key receive);

/* These return false if there is none. `is_guess` is set if it may have got another. */
bool inbox_take(inbox *self, match_key receive, entry *found, bool *is_guess);
/* Whatever is left. After this no receive may have a wildcard. */
bool inbox_take_any(inbox *self, entry *found, bool *is_guess);

#endif
