/* Fills the cells that later operators have asked for by a dot or an index; see names.h. */
#include "ops.h"

static void begin(op_state *state) {
    state->is_idle = !state->partition->table->has_lookups;
}

static void fill_cells(op_state *state, batch *rows) {
    const schema *table = rows->schema;
    tg_origin origin = origin_of(state->partition->file);
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *row = rows->rows[i];
        const row_type *type = &table->types.items[row->kind];
        for (const lookup *each = type->lookups.items; each < ARRAY_END(type->lookups); each++)
            cell_set(&each->cell, row, tg_path_value(each->path, origin, row));
    }
    op_pass(state, rows);
}

op *lookup_op(const record_query *wanted) {
    (void)wanted;
    return op_new(sizeof(op), (op){.begin = begin, .push = fill_cells});
}
