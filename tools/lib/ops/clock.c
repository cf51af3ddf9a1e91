/* Gives each batch the clock that holds for its rows. It splits a batch where the clock moves. */
#include "tools/lib/table/clock.h"
#include "ops.h"

typedef struct clock_state {
    op_state state;
    file_clock clock;
} clock_state;

static schema *prepare(op *self, schema *table) {
    table->is_ordered |= format_needs_clock(table->format);
    record_roles *roles = roles_of_format(table->format);
    for (size_t kind = 0; kind < table->types.count; kind++) {
        if (roles[kind].moves_clock) op_table_plan(self, table)->whole = roles;
    }
    return table;
}

/* A table has roles here only if some type moves the clock. Otherwise only a comment can, once. */
static void follow_clock(op_state *state, batch *rows) {
    static const record_roles none;
    file_clock *clock = &((clock_state *)state)->clock;
    const record_roles *roles = op_table_plan(state->op, rows->schema)->whole;
    const tg_counts *read = &state->partition->counts;
    bool has_comment = rows->schema->is_ordered &&
                       clock_has_comment_due(clock, read, rows->rows[rows->count - 1]->line);
    size_t first = 0;
    rows->clock = clock;
    for (size_t i = 0; (roles || has_comment) && i < rows->count; i++) {
        const tg_record *row = rows->rows[i];
        const record_roles *own = roles ? &roles[row->kind] : &none;
        if (!own->moves_clock && !(has_comment && clock_has_comment_due(clock, read, row->line)))
            continue;
        op_pass_range(state, rows, first, i);
        clock_advance(clock, read, own, row);
        first = i;
    }
    op_pass_range(state, rows, first, rows->count);
}

op *clock_op(const record_query *wanted) {
    if (!wanted->needs_clock) return NULL;
    return op_new(sizeof(op),
                  (op){prepare, .push = follow_clock, .state_size = sizeof(clock_state)});
}
