/* What match.c shares with messages.c and collectives.c. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_MATCHER_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_MATCHER_H

#include "inbox.h"
#include "match.h"
#include "tools/lib/formats/mpi/model/walk.h"
#include "tools/lib/table/times.h"

enum { UNRECEIVED, UNSENT, UNFINISHED, INCOMPLETE, TOO_EARLY, GUESSED_TOO_EARLY, MATCHING_TALLIES };

typedef struct findings {
    tally counted[MATCHING_TALLIES];
    int64_t worst_skew; /* by which `early_rank` ended an operation before `late_rank` began it */
    uint32_t early_rank, late_rank;
} findings;

/* An operation whose request is open. */
typedef struct open_operation {
    entry entry;
    uint32_t owner; /* of the inbox */
    bool is_guess;
} open_operation;

/* One for each thread. */
typedef struct matcher {
    walker walk;
    matching *whole;
    unsigned worker;
    findings found;
    ARRAY(open_operation) open; /* by slot; the last is for one without a request */

    /* The rank at hand. */
    double drift;
    inbox *inbox;
    row_handler *handle;
    void *context;
    message_row blank_row;        /* a copy is quicker than clearing one */
    ARRAY(message_row) completed; /* by the call at hand */
    ARRAY(entry) parts;           /* of one collective */
    ARRAY(entry) arrivals;
} matcher;

struct matching {
    mpi_run *run;
    bool of_collectives;
    shuffle *entries;
    matcher **matchers;
    row_handler *handle; /* of match_run() */
    void *context;
    tg_string *comm_names, *call_names;
};

extern const visitor posts_messages, posts_collectives;
void match_messages(matcher *self, uint32_t rank);
void match_collectives(matcher *self);

/* Walks the rank with another visitor. */
void matcher_walk(matcher *self, uint32_t rank, const visitor *visit);

/* Room for the operation at hand. `arguments` is as in a visitor's `message`. */
static inline open_operation *operation_of(const matcher *self, const mpi_call *arguments) {
    return &self->open.items[arguments->flags & CALL_WRITES_REQUEST ? self->walk.slot
                                                                    : self->open.count - 1];
}

void note_finding(matcher *self, size_t which, uint32_t rank, uint64_t line);
void note_skew(matcher *self, int64_t skew, uint32_t early_rank, uint32_t late_rank);

/* A time of the rank that is walked. The whole microseconds stay apart, so that none is rounded. */
static inline int64_t corrected_time(const matcher *self, double time) {
    const rank_facts *facts = &self->walk.trace->facts;
    int64_t whole = (int64_t)time;
    double rest = time - (double)whole + facts->first_offset + self->drift * (time - facts->begin);
    return (int64_t)self->walk.run->epoch + whole * 1000 + round_to_integer(rest * 1000);
}

/* Member by member: a copy of the whole would load, as vectors, bytes that were just stored. */
static inline void begin_entry(const matcher *self, entry *added, const communicator *comm,
                               int32_t tag, uint64_t size) {
    const mpi_call *call = self->walk.call;
    added->key = (match_key){(int32_t)self->walk.rank, tag, comm->index};
    added->kind = call->kind;
    added->action = call->action;
    added->has_ended = false;
    added->start = corrected_time(self, call->start);
    added->size = size;
    added->line = call->line;
    added->end = 0;
}

/* How much of a call passed before `time`. */
static inline int64_t wait_until(int64_t time, int64_t start, int64_t end) {
    return MAX(MIN(time, end) - start, 0);
}

#endif
