/* Neighbouring statements of a block, in the form that the schedule needs. A digest depends on
 * nothing before it, so any thread can make one. Its lines count from its first. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_DIGEST_H
#define TRACEGRAM_LIB_FORMATS_GOAL_DIGEST_H

#include "goal.h"
#include "schedule.h"

typedef struct labelled_operation {
    operation operation;
    uint64_t label; /* its id; 0 for none; or with TG_LONG_NAME an index of the names */
} labelled_operation;

/* A short name is its own id, so its text, in another core's cache, need not be read. */
typedef struct label_name {
    uint64_t id; /* 0 for a long one */
    tg_string text;
} label_name;

/* Operations, edges and names follow it. An edge holds the number of one of the digest's labels,
 * or with DEFERRED_LABEL an index of the names. */
typedef struct goal_digest {
    tg_record place; /* of the first statement; `raw` goes on to the end of the last */
    uint32_t last_line;
    uint32_t ranks_needed; /* 1 more than the highest peer */
    uint16_t count, operation_count, edge_count, name_count;
    bool has_any_source, has_any_tag, has_high_unit; /* a cpu or a nic */
} goal_digest;

/* Sums up the statements at the start of the records, or the first few of them, after what `out`
 * has. The result lasts until that grows. */
const goal_digest *digest_statements(const goal_record *records, size_t count, uint64_t eager_limit,
                                     tg_buffer *out);

static inline bool is_statement(goal_kind kind) {
    return kind >= goal_kind_Calc;
}

static inline labelled_operation *operations_in(const goal_digest *self) {
    return (labelled_operation *)(self + 1);
}

static inline dependency_edge *edges_in(const goal_digest *self) {
    return (dependency_edge *)(operations_in(self) + self->operation_count);
}

/* An even number of edges keeps them aligned. */
static inline label_name *names_in(const goal_digest *self) {
    return (void *)(edges_in(self) + self->edge_count + self->edge_count % 2);
}

static inline const char *end_of_digest(const goal_digest *self) {
    return (const char *)(names_in(self) + self->name_count);
}

#endif
