/* --limit and --top: the first rows, of all tables together or of each. */
#include "ops.h"

typedef struct limit {
    op op;
    uint64_t most, left;
    bool is_per_partition;
} limit;

static void begin(op_state *state) {
    limit *self = (limit *)state->op;
    if (self->is_per_partition) self->left = self->most;
    state->partition->is_ordered = true;
    state->partition->is_stopped = !self->left;
}

/* Ends the batch with the last row that is allowed. */
static void cut(op_state *state, batch *rows) {
    limit *self = (limit *)state->op;
    for (uint64_t left = rows->chosen; left && self->left;) {
        size_t index = batch_take_index(&left);
        if (!--self->left) rows->count = index + 1;
    }
    rows->chosen &= first_rows(rows->count);
    state->partition->is_stopped = !self->left;
    op_pass(state, rows);
}

static op *new_limit(uint64_t most, bool is_per_partition) {
    limit *self =
        op_new(sizeof *self,
               (op){.begin = begin, .push = cut, .order = FILES_ONE_BY_ONE, .obstacle = "--limit"});
    self->most = self->left = most;
    self->is_per_partition = is_per_partition;
    return &self->op;
}

op *limit_op(const record_query *wanted) {
    return wanted->has_limit ? new_limit(wanted->limit, false) : NULL;
}

op *top_op(const record_query *wanted) {
    return wanted->top ? new_limit(wanted->top, true) : NULL;
}
