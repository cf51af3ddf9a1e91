/* Turns the calls of one rank after another into statements: chain.c the time between calls,
 * patterns.c the collectives, and translate.c the rest. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_TRANSLATE_H
#define TRACEGRAM_LIB_FORMATS_MPI_TRANSLATE_H

#include "run.h"
#include "statements.h"

typedef enum omission { LACKS_ARGUMENTS, ON_INTERCOMM, ON_UNKNOWN_COMM, OMISSIONS } omission;

/* The tallies of a translator. After these come the calls left out: see omission_index(). */
enum {
    CALCS,
    SENDS,
    RECEIVES,
    GUESSED_POLLS,
    CANCELLED,
    NEGATIVE_TIMES,
    REOPENED,
    UNCLOSED,
    UNKNOWN_SIZES,
    FIRST_OMISSION
};

static inline size_t omission_index(size_t kind, omission why) {
    return FIRST_OMISSION + kind * OMISSIONS + why;
}

static inline size_t tally_count(const mpi_run *run) {
    return omission_index(run->tracer->format->record_type_count, 0);
}

/* What MPI pairs a message by. The ranks are the communicator's. */
typedef struct message_key {
    uint32_t comm, target;
    int32_t source, tag;
} message_key;

/* A point-to-point operation, as GOAL will pair it. */
typedef struct goal_message {
    uint64_t number; /* in its rank, from 1; 0 for none */
    int32_t source, target;
    uint32_t tag;
    bool is_send, is_buffered;
    bool meets_any_tag; /* its target receives with MPI_ANY_TAG on its communicator */
    message_key key;
} goal_message;

/* The messages above the eager limit to one target with one tag. */
typedef struct large_inbox {
    int32_t target;
    uint32_t tag;
    tally sends, receives;
} large_inbox;

typedef struct request_state {
    uint64_t label, line;
    goal_message message; /* while it can still be cancelled */
    mpi_call *persistent;
} request_state;

typedef struct dependency {
    uint64_t label;
    bool after_start;
} dependency;

typedef struct block_task {
    uint32_t rank;
    size_t index; /* within the rank */
} block_task;

typedef struct translator {
    mpi_run *run;
    output *out; /* NULL in a trial */
    ARRAY(block_task) tasks;
    goal_printer *printer;         /* of the task at hand */
    struct message_census *census; /* set in the trial pass that cancels need */
    bool lacks_root_lists;
    int64_t *surplus; /* all sends less all receives, by target */
    KEYED_ARRAY(large_inbox) large_inboxes;

    /* The rank at hand. */
    rank_trace *trace;
    uint32_t rank, copy;
    uint64_t label, messages, world_collectives;
    size_t cancelled_so_far;
    bool has_stopped;
    double clock;
    ARRAY(dependency) next_needs; /* what the next calc depends on */
    request_state *requests;
    slot_set open, remembered;
    tg_id_map messages_of_channel; /* so far, of those that share a tag */

    /* The call at hand. */
    const mpi_call *call;
    uint64_t calc;              /* the label of the one before it; 0 until it has an operation */
    ARRAY(uint64_t) loose_ends; /* of a collective: what nothing in it waits for */

    tally found[]; /* tally_count() of them */
} translator;

translator *translator_new(mpi_run *run);

/* A pass's `read_all`, with the translator as its context. */
void translate_ranks(void *context, const path_list *partitions);

/* A pass that translates each rank once, and prints nothing. `trial` says how its result is merged;
 * the context is the translator. */
void translate_on_trial(translator *self, pass trial);
void pack_findings(void *context, tg_buffer *out);
void merge_findings(void *context, tg_string in);

/* Adds the calc before the call at hand, and moves the clock past the call. */
void chain_begin_call(translator *self);
/* Leaves the time of the call at hand out of the next calc. */
void chain_skip_wait(translator *self);
void chain_add_background(translator *self);

/* Adds the pattern and its join. Returns the join's label, or 0 if there is no operation. */
uint64_t add_collective_pattern(translator *self, const uint64_t *values, uint32_t tag);

/* Decides which messages share the tag of a receive with MPI_ANY_TAG. Until then all do. */
void find_shared_tags(mpi_run *run);
/* To be asked once for each message that `meets_any_tag`, in the order of its rank. */
bool shares_tag(translator *self, message_key key, bool is_send);
void count_cancel(translator *self, const goal_message *message);

bool has_cancels(const mpi_run *run);
/* Decides which cancelled operations are left out. */
void resolve_cancels(mpi_run *run);
void census_add(struct message_census *self, const goal_message *message);
void census_cancel(struct message_census *self, const goal_message *message);

large_inbox *large_inbox_of(translator *self, int32_t target, uint32_t tag);
void report_mixed_protocols(const translator *self);

/* As "left out 2 calls of MPI_Put", where it first happened. `after` begins with its blank. */
void report_tally(const mpi_run *run, tally counted, tg_severity severity, const char *before,
                  const char *thing, const char *after);
void report_omissions(const translator *self);
/* Of the requests and probed messages of liballprof2. */
void report_guesses(const mpi_run *run);
/* All that the translator has found, and a summary. */
void report_findings(void *context);

/* Extra copies of a rank have nothing new to say. */
static inline void add_to_tally(const translator *self, tally *counted, uint64_t line) {
    if (self->copy || counted->count++) return;
    counted->rank = self->rank;
    counted->line = line;
}

/* Not 0, since the peer may know the size, and would not leave its end out. */
static inline uint64_t size_to_write(translator *self, uint64_t size) {
    if (TG_LIKELY(size != UNKNOWN_SIZE)) return size;
    add_to_tally(self, &self->found[UNKNOWN_SIZES], self->call->line);
    return 1;
}

static inline uint64_t calc_before(translator *self) {
    if (!self->calc) chain_begin_call(self);
    return self->calc;
}

/* Returns its label. */
TG_INLINE uint64_t add_operation(translator *self, statement operation) {
    self->found[CALCS].count += operation.kind < GOAL_SEND;
    self->found[SENDS].count += operation.kind == GOAL_SEND;
    self->found[RECEIVES].count += operation.kind == GOAL_RECV;
    goal_printer_add(self->printer, operation);
    return ++self->label;
}

/* To the last operation. */
TG_INLINE void add_dependency(translator *self, dependency on) {
    goal_printer_add(
        self->printer,
        (statement){.kind = GOAL_DEPENDENCY, .after = on.label, .after_start = on.after_start});
}

static inline void next_calc_needs(translator *self, uint64_t label, bool after_start) {
    ARRAY_PUSH(self->next_needs, (dependency){label, after_start});
}

#endif
