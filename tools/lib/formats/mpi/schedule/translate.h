/* Turns the operations of one rank after another into statements: chain.c the time between calls,
 * patterns.c the collectives, and translate.c the rest. convert.c calls the stages in order. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_TRANSLATE_H
#define TRACEGRAM_LIB_FORMATS_MPI_SCHEDULE_TRANSLATE_H

#include "convert.h"
#include "statements.h"
#include "tools/lib/formats/mpi/model/walk.h"

enum { MOST_GOAL_TAGS = INT32_MAX };

/* A communicator's GOAL tags. User tags take a range from `first` if there is room for one. */
typedef struct comm_tags {
    int32_t lowest, highest;
    bool has_range;
    uint32_t first, shared, first_collective;
    uint64_t collectives; /* the most of any member */
} comm_tags;

/* What all passes of a conversion share. */
typedef struct conversion {
    mpi_run *run;
    const goal_settings *settings;
    goal_printer **printers;              /* by worker */
    comm_tags *tags;                      /* by communicator */
    KEYED_ARRAY(uint64_t) scattered_keys; /* communicators and tags that are in no range */
    uint64_t tag_count;                   /* without those */
    struct tag_census *tag_census;        /* NULL unless a rank receives with any tag */
} conversion;

/* The tallies that a translator adds to its walker's. */
enum { CALCS, SENDS, RECEIVES, NEGATIVE_TIMES, UNKNOWN_SIZES, TRANSLATION_TALLIES };

/* The messages above the eager limit to one target with one tag. */
typedef struct large_inbox {
    int32_t target;
    uint32_t tag;
    tally sends, receives;
} large_inbox;

typedef struct dependency {
    uint64_t label;
    bool after_start;
} dependency;

typedef struct block_task {
    uint32_t rank;
    size_t index; /* within the rank */
} block_task;

/* An operation's token is its label. */
typedef struct translator {
    walker walk;
    conversion *whole;
    const goal_settings *settings;
    output *out;   /* NULL in a trial */
    bool measures; /* its text, in a trial */
    _Atomic uint64_t measured;
    ARRAY(block_task) tasks;
    goal_printer *printer; /* of the task at hand */
    bool lacks_root_lists;
    int64_t *surplus; /* all sends less all receives, by target */
    KEYED_ARRAY(large_inbox) large_inboxes;
    tally found[TRANSLATION_TALLIES];

    /* The rank at hand. */
    uint32_t first_rank; /* of its copy */
    uint64_t label, world_collectives;
    double clock;
    ARRAY(dependency) next_needs;  /* what the next calc depends on */
    tg_id_map messages_of_channel; /* so far, of those that share a tag */

    /* The call at hand. */
    uint64_t calc;              /* the label of the one before it; 0 until it has an operation */
    ARRAY(uint64_t) loose_ends; /* of a collective: what nothing in it waits for */
} translator;

translator *translator_new(conversion *whole);

/* A pass's `read_all`, with the translator as its context. */
void translate_ranks(void *context, const path_list *partitions);

/* A pass that translates each rank once, and prints nothing. `trial` says how its result is merged;
 * the context is the translator. */
void translate_on_trial(translator *self, pass trial);

/* ---- chain.c ---- */

/* Adds the calc before the call at hand, and moves the clock past the call. */
void chain_begin_call(translator *self);
/* Leaves the time of the call at hand out of the next calc. */
void chain_skip_wait(translator *self);
void chain_add_background(translator *self);

/* ---- patterns.c ---- */

/* Adds the pattern and its join. Returns the join's label, or 0 if there is no operation. */
uint64_t add_collective_pattern(translator *self, const uint64_t *values, uint32_t tag);

/* ---- tags.c and any_tag.c ---- */

void assign_tags(conversion *self);
/* These come after all other tags. */
uint32_t scattered_tag(conversion *self, uint64_t key);

/* Decides which messages share the tag of a receive with MPI_ANY_TAG. Until then all do. */
void find_shared_tags(conversion *self);
bool shares_tag(translator *self, const mpi_message *message);
void count_cancel(walker *self, const mpi_message *message);

/* ---- protocols.c, findings.c and resume.c ---- */

large_inbox *large_inbox_of(translator *self, int32_t target, uint32_t tag);
void report_mixed_protocols(const translator *self);

void pack_findings(void *context, tg_buffer *out);
void merge_findings(void *context, tg_string in);
void report_losses(const translator *self);
/* All that the translator has found, and a summary. */
void report_findings(void *context);

void load_resume_points(mpi_run *self, const char *name);
void print_resume_points(const mpi_run *self, tg_buffer *out);

/* ---- Statements ---- */

/* Not 0, since the peer may know the size, and would not leave its end out. */
static inline uint64_t size_to_write(translator *self, uint64_t size) {
    if (TG_LIKELY(size != UNKNOWN_SIZE)) return size;
    add_to_tally(&self->walk, &self->found[UNKNOWN_SIZES], self->walk.call->line);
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
