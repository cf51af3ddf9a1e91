#include "predicate.h"

/* ---- The usual comparisons, made quick ---- */

/* Leaves the test as it is if the constant is none of the field's values, or none would pass. */
static void make_range(row_test *self) {
    const tg_field *field = &self->left->field;
    unsigned bits = 8 * (unsigned)field->type->size;
    tg_wide count = (tg_wide)1 << bits, constant = self->right->constant.integer;
    tg_wide min = field->type->kind == TG_TYPE_SIGNED ? -count / 2 : 0, max = min + count - 1;
    bool or_equal = self->outcomes & TG_EQUAL;
    tg_wide first = self->outcomes & TG_LESS ? min : constant + !or_equal;
    tg_wide last = self->outcomes & TG_GREATER ? max : constant - !or_equal;
    if (constant < min || constant > max || first > last) return;
    if (self->outcomes & TG_UNORDERED) { /* != goes round from just above to just below */
        first = constant + 1;
        last = constant - 1;
    }
    self->kind = TEST_RANGE;
    self->range = (integer_range){field->offset + bits / 8 - 8, field->has_offset,
                                  (uint64_t)first << (64 - bits),
                                  ((uint64_t)(last - first + 1) << (64 - bits)) - 1};
}

static bool is_float_field(const term *value) {
    return value->kind == OP_NAME && value->field.type->kind == TG_TYPE_FLOAT;
}

static void make_quick(row_test *self) {
    const term *left = self->left;
    tg_scalar bound = self->right->constant;
    bool is_real = left->sign == '-' ? is_float_field(left->left) && is_float_field(left->right)
                                     : is_float_field(left);
    if (is_real && bound.kind) {
        self->bound = bound.kind == TG_SCALAR_REAL ? bound.real : (double)bound.integer;
        if (bound.kind == TG_SCALAR_REAL || (tg_wide)self->bound == bound.integer)
            self->kind = TEST_REAL;
    } else if (left->kind == OP_NAME && left->sort != SORT_LIST && left->sort != SORT_ANY &&
               bound.kind == TG_SCALAR_INTEGER) {
        make_range(self);
    }
}

/* ---- From a tree to tests ---- */

typedef struct compiler {
    predicate *out;
    uint32_t kind;
    const tg_type *name_type;
} compiler;

static row_test test_of(const term *node) {
    static const term truth = {OP_CONSTANT, SORT_BOOL,
                               .constant = {TG_SCALAR_INTEGER, .integer = 1}};
    if (node->kind == OP_HAS) return (row_test){TEST_HAS, .left = node};
    if (node->kind == OP_MATCH) return (row_test){TEST_MATCH, .left = node->left, node->right};
    row_test made = node->kind == OP_COMPARE
                        ? (row_test){TEST_COMPARE, node->outcomes, .left = node->left, node->right}
                        : (row_test){TEST_COMPARE, TG_EQUAL, .left = node, &truth};
    make_quick(&made);
    return made;
}

/* Works from the last test to the first, so that each knows where it leads. */
static test_label compile(const compiler *self, const term *node, test_label if_true,
                          test_label if_false) {
    if (node->kind == OP_CONSTANT) return node->constant.integer ? if_true : if_false;
    if (node->kind == OP_NOT) {
        test_label if_it_holds = if_false, otherwise = if_true;
        return compile(self, node->left, if_it_holds, otherwise);
    }
    if (node->kind == OP_AND || node->kind == OP_OR) {
        test_label second = compile(self, node->right, if_true, if_false);
        return node->kind == OP_AND ? compile(self, node->left, second, if_false)
                                    : compile(self, node->left, if_true, second);
    }
    row_test added = test_of(node);
    /* A test of `record` has the same result for the whole type. */
    if (added.left->field.type == self->name_type && added.right && added.right->constant.kind) {
        return test_passes(&added, &(tg_record){.kind = self->kind}) ? if_true : if_false;
    }
    /* Only a field of the record's own counts as one that it has. */
    if (added.kind == TEST_HAS && added.left->field.type == &file_type) return if_false;
    if (if_true == if_false || (added.kind == TEST_HAS && !added.left->field.has_offset))
        return if_true;
    added.if_true = if_true;
    added.if_false = if_false;
    ARRAY_PUSH(self->out->tests, added);
    return (test_label)(self->out->tests.count - 1 + FIRST_TEST);
}

void predicate_require(predicate *self, const term *wanted, uint32_t kind,
                       const tg_type *name_type) {
    self->start = compile(&(compiler){self, kind, name_type}, wanted, self->start, REJECT);
}

void predicate_finish(predicate *self) {
    const row_test *first =
        self->start >= FIRST_TEST ? &self->tests.items[self->start - FIRST_TEST] : NULL;
    row_test any = {TEST_RANGE, .if_true = self->start, .range.span = UINT64_MAX};
    self->opening = first && first->kind == TEST_RANGE ? *first : any;
}
