/* WHERE. The view knows which conditions each path meets. */
#include "operators.h"

static void push(op_state *state, batch *rows) {
    const cali_view *view = ((cali_op *)state->op)->view;
    for (uint64_t left = rows->chosen; left;) {
        uint64_t bit = left & -left;
        if (!cali_view_passes(view, view->query->filter, &cali_take_row(rows, &left)->entries))
            rows->chosen ^= bit;
    }
    op_pass(state, rows);
}

op *cali_where_op(cali_view *view) {
    return cali_op_new(sizeof(cali_op), view, (op){.push = push});
}
