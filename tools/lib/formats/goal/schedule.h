/* A whole schedule without its times, sizes and labels: 16 bytes an operation, and 4 a dependency.
 *
 * Operations are numbered from 1 in the order of the file, so that 0 is none. One does not hold its
 * rank, which whoever walks the schedule carries along. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_SCHEDULE_H
#define TRACEGRAM_LIB_FORMATS_GOAL_SCHEDULE_H

#include "cycles.h"

/* As a source or a tag. */
#define PAIRS_WITH_ANY UINT32_MAX

typedef enum operation_kind { OPERATION_CALC, OPERATION_SEND, OPERATION_RECEIVE } operation_kind;

typedef struct operation {
    uint32_t peer, tag;
    uint32_t dependents_end; /* they begin where those of the operation before it end */
    unsigned kind : 2;
    unsigned is_large : 1; /* above the eager limit */
    unsigned line : BLOCK_LINE_BITS;
} operation;

typedef struct dependent {
    unsigned needs_only_start : 1;
    unsigned index : 31;
} dependent;

typedef struct rank_block {
    uint32_t rank, first, end;
    uint64_t line; /* from which those of its operations are counted */
} rank_block;

typedef struct schedule {
    const char *file;
    ARRAY(operation) operations;
    ARRAY(dependent) dependents; /* `items` is never NULL */
    ARRAY(rank_block) blocks;    /* that have operations */
    bool has_any_source, has_any_tag;
} schedule;

typedef struct ranked_operation {
    uint32_t index, rank;
} ranked_operation;

/* What a send and a receive are matched by. */
typedef struct envelope {
    uint32_t source, target, tag;
    operation_kind kind;
} envelope;

void schedule_init(schedule *self, const char *file);
void schedule_free(schedule *self);
/* The graph is resolved, and has only labels that are defined. */
void schedule_end_block(schedule *self, uint32_t rank, uint64_t line,
                        const dependency_graph *graph);

const rank_block *block_of(const schedule *self, uint32_t index);
uint64_t line_of(const schedule *self, uint32_t index);

/* For a label of the block being read, and counted from its start. */
TG_INLINE uint32_t line_of_label(const schedule *self, const dependency_graph *graph,
                                 size_t index) {
    return self->operations.items[graph->operations.items[index]].line;
}

/* The operations that depend on the one with the index `of`. */
#define EACH_DEPENDENT(each, plan, of)                                                             \
    for (const dependent *                                                                         \
             each = (plan)->dependents.items + (plan)->operations.items[(of)-1].dependents_end,    \
            *each##_end = (plan)->dependents.items + (plan)->operations.items[of].dependents_end;  \
         (each) < each##_end; (each)++)

TG_INLINE envelope envelope_of(const operation *own, uint32_t rank) {
    bool is_send = own->kind == OPERATION_SEND;
    return (envelope){is_send ? rank : own->peer, is_send ? own->peer : rank, own->tag, own->kind};
}

/* The same where the rank is not at hand, which costs a search. */
TG_INLINE envelope envelope_at(const schedule *self, uint32_t index) {
    return envelope_of(&self->operations.items[index], block_of(self, index)->rank);
}

TG_INLINE bool agree_or_any(uint32_t a, uint32_t b) {
    return a == b || a == PAIRS_WITH_ANY || b == PAIRS_WITH_ANY;
}

/* Whether one is a send and the other a receive that can take it. */
TG_INLINE bool envelopes_fit(envelope a, envelope b) {
    return (a.kind | b.kind) == (OPERATION_SEND | OPERATION_RECEIVE) && a.target == b.target &&
           agree_or_any(a.source, b.source) && agree_or_any(a.tag, b.tag);
}

#endif
