/* An MPI run, whatever traced it: the calls of each rank, and the communicators that they use. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_RUN_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_RUN_H

#include "handles.h"
#include "requests.h"
#include "tools/lib/run/driver.h"
#include "tools/lib/table/value.h"

enum { MOST_RANKS = INT32_MAX };

typedef struct run_settings {
    unsigned request_size; /* 0 to work it out */
    bool skips_messages, skips_collectives, ignores_polls;
    bool strict;   /* a guess or an omission is an error */
    bool is_quiet; /* another pass says what is wrong with the files */
} run_settings;

/* How often something happened, and where first. */
typedef struct tally {
    uint64_t count, line;
    uint32_t rank;
} tally;

static inline void merge_tally(tally *self, tally later) {
    if (self->count)
        self->count += later.count;
    else
        *self = later;
}

/* For those that come in any order. */
static inline void merge_tally_by_place(tally *self, tally other) {
    tally first = *self;
    if (!first.count || (other.count && (other.rank != first.rank ? other.rank < first.rank
                                                                  : other.line < first.line)))
        first = other;
    *self = (tally){self->count + other.count, first.line, first.rank};
}

/* What a tracer may leave in doubt. */
enum { GUESSED_ENDINGS, GUESSED_PROBES, MAYBE_IN_PLACE, RANK_DOUBTS };

/* Times are in microseconds, by the rank's own clock. */
typedef struct rank_facts {
    bool was_read, has_errors, has_root_without_list;
    bool has_persistent, has_collective_requests;
    double earliest, latest; /* of its calls */
    double begin, end;       /* of the time between MPI_Init and MPI_Finalize */
    double time_in_mpi;
    double first_offset, last_offset; /* to add to its clock at `begin` and at `end` */
    uint64_t known_cancels;           /* operations that are in no call for that reason */
    tally doubts[RANK_DOUBTS];
} rank_facts;

typedef struct resume_point {
    uint64_t position; /* 0 is the start of the trace, whatever `clock` is */
    double clock;
} resume_point;

typedef struct rank_trace {
    const char *name;
    rank_facts facts;
    handle_log handles;
    ARRAY(uint64_t) cancelled; /* the messages to leave out, by their number in the rank */
    resume_point start, stop;

    /* These stay with the partition that has read the rank. */
    spool *calls;
    ARRAY(stored_block) blocks; /* at least one */
    slot_table slots;
} rank_trace;

typedef struct communicator {
    const uint32_t *members; /* world ranks; NO_INDEX for one that never showed itself */
    uint32_t size;
    bool is_inter, has_unknown_members;
    struct {
        const int64_t *extents; /* NULL if the trace has none */
        size_t count;           /* 0 if it is not known to be a grid */
    } axes;
    const char *name; /* NULL if the trace has none */
    uint32_t index;

    /* For the binding: the members that wait at its next creating call, and what orders it. */
    uint32_t arrivals, last_arrival;
    uint64_t origin, first_use;

    bool *takes_any_tag; /* by member; NULL if none does */
} communicator;

/* One for each thread. */
typedef struct worker_state {
    spool calls; /* of the ranks that it has read */
    call_block block;
} worker_state;

typedef struct mpi_run {
    run_settings settings;
    read_settings reading;
    path_list paths; /* one for each rank */
    const struct tracer *tracer;
    const struct otf2_archive *archive;
    bool logs_results; /* of calls: the handles that they give, and the requests that they end */
    ARRAY(const char *) call_names; /* by kind */
    tg_wide epoch;                  /* the nanoseconds at time 0 */

    worker_state *workers;
    rank_trace *ranks;
    uint32_t size;
    ARRAY(communicator *) comms;           /* the world first */
    _Atomic bool has_errors, has_warnings; /* that this process has met */
} mpi_run;

communicator *add_communicator(mpi_run *self, communicator comm);
/* Gives the room of the calls back, before the job ends. */
void drop_calls(mpi_run *self);

/* As job_report_at(), unless the run `is_quiet`. It takes note of them either way. */
TG_PRINTF(5, 6)
void run_report(mpi_run *self, tg_severity severity, const char *file, uint64_t line,
                const char *format, ...);
/* As "left out 2 calls of MPI_Put", where it first happened. `after` begins with its blank. */
void report_tally(mpi_run *self, tally counted, tg_severity severity, const char *before,
                  const char *thing, const char *after);

/* Of a guess or an omission. */
static inline tg_severity doubt_severity(const mpi_run *self) {
    return self->settings.strict ? TG_ERROR : TG_WARNING;
}

static inline bool is_translatable(const communicator *comm) {
    return comm && !comm->is_inter;
}

#endif
