/* The traces of an MPI run on their way to a GOAL schedule. convert.c calls the stages in order. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_RUN_H
#define TRACEGRAM_LIB_FORMATS_MPI_RUN_H

#include "handles.h"
#include "mpi.h"
#include "requests.h"
#include "tools/lib/run/driver.h"

enum { MOST_GOAL_TAGS = INT32_MAX };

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

struct gatherer;

/* What wrote the traces. */
typedef struct tracer {
    const tg_format *format;
    bool logs_results; /* and bare handles, without their ranks and sizes */
    unsigned unknown_kind;
    size_t start_offset, end_offset; /* of a record's times */
    void *(*new_decoder)(struct gatherer *to);
    void (*decode)(void *decoder, const tg_record *record);
    void (*free_decoder)(void *decoder);
} tracer;

extern const tracer liballprof_tracer, liballprof2_tracer;

typedef struct resume_point {
    uint64_t offset; /* 0 is the start of the trace, whatever `clock` is */
    double clock;
} resume_point;

typedef struct rank_trace {
    const char *name;
    bool has_summary; /* all but its calls, which stay with the partition that has read them */
    resume_point start, stop;
    spool *calls;
    ARRAY(stored_block) blocks; /* at least one */
    slot_table slots;
    handle_log handles;
    bool has_root_without_list;
    tally guessed_endings, guessed_messages;
    ARRAY(uint64_t) cancelled; /* the messages to leave out, by their number in the rank */
} rank_trace;

typedef struct communicator {
    const uint32_t *members; /* world ranks; NO_INDEX for one that never showed itself */
    uint32_t size;
    bool is_inter, has_unknown_members;
    struct {
        const int64_t *extents; /* NULL if the trace has none */
        size_t count;           /* 0 if it is not known to be a grid */
    } axes;

    /* The members that wait at its next creating call. */
    uint32_t arrivals, last_arrival;

    /* GOAL tags. User tags take a range from `first_tag` if there is room for one. */
    int32_t lowest_tag, highest_tag;
    bool has_tag_range;
    uint64_t origin, first_use; /* order the tags: its creating call, and then its handles */
    uint32_t index, first_tag, shared_tag, first_collective_tag;
    uint64_t collectives; /* the most of any member */
    uint64_t collectives_so_far;

    bool *takes_any_tag; /* by member; NULL if none does */
} communicator;

/* One for each thread. */
typedef struct worker_state {
    spool calls; /* of the ranks that it has read */
    call_block block;
    struct goal_printer *printer;
} worker_state;

typedef struct mpi_run {
    const goal_settings *settings;
    const path_list *paths;
    const tracer *tracer;
    read_settings reading;
    worker_state *workers;
    rank_trace *ranks;
    uint32_t size;
    ARRAY(communicator *) comms;          /* the world first */
    KEYED_ARRAY(uint64_t) scattered_keys; /* communicators and tags that are in no range */
    uint64_t tag_count;                   /* without those */
    struct tag_census *tag_census;        /* NULL unless a rank receives with any tag */
} mpi_run;

void load_resume_points(mpi_run *self);
void print_resume_points(const mpi_run *self, tg_buffer *out);

/* Parses a rank's trace into the worker's spool. `context` is the mpi_run. */
void gather_rank(void *context, const input_path *file, unsigned worker);

/* What binding needs to know of the ranks that have been read. `run` is the mpi_run. */
void pack_summaries(void *run, tg_buffer *out);
void merge_summaries(void *run, tg_string later);

/* Gives each use of a handle its communicator. */
void bind_communicators(mpi_run *self);
/* Warns of those whose members log different collectives. */
void check_communicators(const mpi_run *self);
communicator *add_communicator(mpi_run *self, communicator comm);

void assign_tags(mpi_run *self);
void assign_scattered_tags(mpi_run *self);
/* Sets `collectives_so_far` to 0 in a rank's communicators. */
void reset_collective_counts(const handle_log *log);
uint32_t scattered_tag(mpi_run *self, uint64_t key);

/* Of a guess or an omission. */
static inline tg_severity doubt_severity(const mpi_run *self) {
    return self->settings->strict ? TG_ERROR : TG_WARNING;
}

static inline const char *mpi_call_name(const mpi_run *self, unsigned kind) {
    return self->tracer->format->record_types[kind].name;
}

static inline bool is_translatable(const communicator *comm) {
    return comm && !comm->is_inter;
}

/* The GOAL tag of a point-to-point message, unless it shares that of a wildcard. */
static inline uint32_t message_tag(mpi_run *self, const communicator *comm, int32_t tag) {
    if (!comm->has_tag_range) return scattered_tag(self, pair_key(comm->index, (uint32_t)tag));
    return comm->first_tag + ((uint32_t)tag - (uint32_t)comm->lowest_tag);
}

#endif
