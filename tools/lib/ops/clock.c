/* Gives each batch the clock that holds for its rows. It splits a batch where the clock moves. */
#include "tools/lib/table/clock.h"
#include "ops.h"

typedef struct clock_state {
    op_state state;
    file_clock clock;
} clock_state;

/* A format whose times stand by themselves gets no plan, and may be read in any order. */
static schema *prepare(op *self, schema *table) {
    if (!format_needs_clock(table->format)) return table;
    op_table_plan(self, table)->whole = roles_of_format(table->format);
    table->is_ordered = true;
    return table;
}

static void pass_rows(op_state *state, const batch *rows, size_t first, size_t end) {
    if (first == end) return;
    op_pass(state, &(batch){rows->schema, rows->rows + first, end - first,
                            rows->chosen >> first & first_rows(end - first),
                            &((clock_state *)state)->clock});
}

static void follow_clock(op_state *state, batch *rows) {
    file_clock *clock = &((clock_state *)state)->clock;
    const record_roles *roles = op_table_plan(state->op, rows->schema)->whole;
    const tg_counts *read = &state->partition->counts;
    size_t first = 0;
    for (size_t i = 0; roles && i < rows->count; i++) {
        const tg_record *row = rows->rows[i];
        if (!roles[row->kind].moves_clock && !clock_has_comment_due(clock, read, row->line))
            continue;
        pass_rows(state, rows, first, i);
        clock_advance(clock, read, &roles[row->kind], row);
        first = i;
    }
    pass_rows(state, rows, first, rows->count);
}

op *clock_op(const record_query *wanted) {
    if (!wanted->needs_clock) return NULL;
    return op_new(sizeof(op),
                  (op){prepare, .push = follow_clock, .state_size = sizeof(clock_state)});
}
