/* LET: values that are computed from a row, and added to it. */
#include "operators.h"

#include <math.h>

enum { MOST_OPERANDS = 8 };

typedef struct cali_let {
    const cali_call *call;
    const cali_name *result, *operands[MOST_OPERANDS];
    size_t count;
} cali_let;

typedef struct let_op {
    cali_op base;
    ARRAY(cali_let) lets;
} let_op;

/* The last of a name in the first entry that has it. Without a name, the last region. */
static cali_pair find(const cali_entries *row, const cali_name *name) {
    ARRAY_EACH(const cali_entry, entry, *row) {
        if (name && entry->pair.attribute->meaning == name && entry->pair.value.type)
            return entry->pair;
        for (const cali_node *node = entry->node; node; node = node->parent) {
            const cali_attribute *attribute = node->pair.attribute;
            if (name ? attribute->meaning == name : attribute->flags & CALI_NESTED) {
                if (name || node->pair.value.type == CALI_STRING) return node->pair;
                break;
            }
        }
    }
    return (cali_pair){0};
}

static any_value truncated(const any_value *value, double step) {
    tg_scalar number = cali_is_number(value->type) ? scalar_value(value->type, &value->as)
                                                   : tg_real_scalar(cali_as_real(value));
    double real = tg_as_real(number);
    if (number.kind == TG_SCALAR_REAL) return cali_real_value(real - fmod(real, step));
    bool is_whole = fabs(step) < 0x1p63 && step == trunc(step);
    number.integer = is_whole ? number.integer - number.integer % (int64_t)step
                              : (tg_wide)(real - fmod(real, step));
    return cali_number_value(number, value->type);
}

/* With `adds_up`, numbers after the first are added to it. */
static cali_pair first_of(const cali_let *self, const cali_entries *row, bool adds_up) {
    cali_pair first = {0};
    for (size_t i = 0; i < self->count; i++) {
        cali_pair next = find(row, self->operands[i]);
        if (!first.value.type) {
            first = next;
        } else if (adds_up && cali_is_number(first.value.type) && cali_is_number(next.value.type)) {
            tg_scalar sum = tg_calculate(scalar_value(first.value.type, &first.value.as), '+',
                                         scalar_value(next.value.type, &next.value.as));
            first.value = cali_number_value(sum, first.value.type);
        }
    }
    return first;
}

/* The value is untyped if the row lacks an operand. The attribute is that of the first. */
static cali_pair compute(const cali_let *self, const cali_entries *row) {
    cali_operation operation = self->call->function->operation;
    if (operation == CALI_FIRST || operation == CALI_SUM)
        return first_of(self, row, operation == CALI_SUM);
    cali_pair pair = find(row, self->operands[0]);
    if (operation == CALI_LEAF || !pair.value.type) return pair;
    double real = cali_as_real(&pair.value);
    if (operation == CALI_RATIO) {
        any_value divisor = find(row, self->operands[1]).value;
        if (!(fabs(cali_as_real(&divisor)) > 0)) return (cali_pair){0};
        real /= cali_as_real(&divisor);
    }
    pair.value = operation == CALI_TRUNCATE ? truncated(&pair.value, self->call->scale)
                                            : cali_real_value(self->call->scale * real);
    return pair;
}

/* cali-query makes it before there is a result, and like the operand. */
static void define_leaf(const cali_let *self, cali_view *view) {
    static const cali_attribute any_region = {.type = CALI_STRING};
    const cali_attribute *model = self->count ? self->operands[0]->attribute : &any_region;
    if (model)
        cali_view_define(view, self->result, model->type, model->flags & ~(unsigned)CALI_NESTED);
}

void cali_define_leaves(op *lets) {
    let_op *self = (let_op *)lets;
    ARRAY_EACH(const cali_let, let, self->lets) {
        if (let->call->function->operation == CALI_LEAF) define_leaf(let, self->base.view);
    }
}

/* A result's attribute is made when it is first needed. Unless it `may_define`, this then returns
 * false instead. */
static bool apply(const let_op *self, bool may_define, cali_entries *row) {
    cali_view *view = self->base.view;
    ARRAY_EACH(const cali_let, let, self->lets) {
        if (let->call->condition && !cali_view_passes(view, let->call->condition, row)) continue;
        cali_pair pair = compute(let, row);
        bool is_leaf = let->call->function->operation == CALI_LEAF;
        if (!let->result->attribute && (pair.value.type || is_leaf)) {
            if (!may_define) return false;
            if (is_leaf) {
                define_leaf(let, view);
            } else {
                cali_view_define(view, let->result, pair.value.type, 0);
            }
        }
        if (pair.value.type) cali_add_own(row, let->result->attribute, pair.value);
    }
    return true;
}

/* Only a batch's first row may make an attribute, since later operators may make theirs for the
 * rows before it, and the order shows. */
static void push(op_state *state, batch *rows) {
    bool may_define = !state->worker;
    for (uint64_t left = rows->chosen; left; may_define = false) {
        cali_row *row = cali_take_row(rows, &left);
        size_t count = row->entries.count;
        row->has_lets = row->has_lets || apply((let_op *)state->op, may_define, &row->entries);
        if (row->has_lets) continue;
        row->entries.count = count;
        cali_cut(rows, row);
        break;
    }
    op_pass(state, rows);
}

op *cali_let_op(cali_view *view) {
    let_op *self = (let_op *)cali_op_new(sizeof *self, view, (op){.push = push});
    ARRAY_EACH(const cali_call, call, view->query->lets) {
        cali_let let = {call, .result = cali_view_use(view, call->result)};
        for (; let.count < cali_operand_count(call); let.count++)
            let.operands[let.count] = cali_view_use(view, call->arguments.items[let.count]);
        ARRAY_PUSH(self->lets, let);
    }
    return &self->base.op;
}
