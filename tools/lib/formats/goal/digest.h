/* Neighbouring statements of a block, in the form that the schedule needs. A digest depends on
 * nothing before it, so any thread can make one. Its lines count from its first. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_DIGEST_H
#define TRACEGRAM_LIB_FORMATS_GOAL_DIGEST_H

#include "goal.h"
#include "schedule.h"

/* Its operations, edges and names follow it. */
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

const char *end_of_digest(const goal_digest *self);

/* Adds it to the latest block. Returns false if a label is defined twice, or used too early. */
bool add_digest(const goal_digest *digest, uint64_t block_line, schedule *plan,
                dependency_graph *graph);

/* The grammar has the statements last, and of those the dependencies. */
static inline bool is_statement(goal_kind kind) {
    return kind >= goal_kind_Calc;
}

#endif
