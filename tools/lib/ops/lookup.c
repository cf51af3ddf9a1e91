/* Fills the cells that later operators have asked for by a dot or an index; see names.h. */
#include "ops.h"
#include "tools/lib/table/json_value.h"

typedef struct lookup_state {
    op_state state;
    arena texts; /* of the batch at hand */
} lookup_state;

static void begin(op_state *state) {
    state->is_idle = !state->partition->table->has_lookups;
}

static const void *look_up(lookup_state *self, const lookup *wanted, tg_origin origin,
                           const tg_record *row, any_value *room) {
    if (wanted->path) return tg_path_value(wanted->path, origin, row);
    const tg_string *text = tg_field_value(&wanted->json, row);
    return text && json_value_at(*text, wanted->within, &self->texts, room) ? room : NULL;
}

static void fill_cells(op_state *state, batch *rows) {
    lookup_state *self = (lookup_state *)state;
    const schema *table = rows->schema;
    tg_origin origin = origin_of(state->partition->file);
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *row = rows->rows[i];
        const row_type *type = &table->types.items[row->kind];
        if (!type->lookups.count) continue;
        for (const lookup *each = type->lookups.items; each < ARRAY_END(type->lookups); each++)
            cell_set(&each->cell, row, look_up(self, each, origin, row, &(any_value){0}));
    }
    op_pass(state, rows);
    arena_free(&self->texts);
}

op *lookup_op(const record_query *wanted) {
    (void)wanted;
    return op_new(sizeof(op),
                  (op){.begin = begin, .push = fill_cells, .state_size = sizeof(lookup_state)});
}
