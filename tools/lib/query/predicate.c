#include "predicate.h"

#include "runtime/base/text.h"

typedef struct compiler {
    predicate *out;
    const tg_record_type *type;
    uint32_t kind;
    const tg_field *name_field;
    filter_problem *problem; /* of the condition at hand */
} compiler;

typedef enum value_sort {
    SORT_NUMBER,
    SORT_STRING,
    SORT_BOOL,
    SORT_ENUM,
    SORT_LIST,
    SORT_STRUCT
} value_sort;

static const char *const sort_names[] = {"a number", "a string", "a bool",
                                         "an enum",  "a list",   "a struct"};

/* ---- Values ---- */

static value_sort sort_of_type(const tg_type *type) {
    switch (type->kind) {
    case TG_TYPE_STRING: return SORT_STRING;
    case TG_TYPE_BOOL: return SORT_BOOL;
    case TG_TYPE_ENUM: return SORT_ENUM;
    case TG_TYPE_LIST: return SORT_LIST;
    case TG_TYPE_STRUCT: return SORT_STRUCT;
    default: return SORT_NUMBER;
    }
}

static value_sort sort_of(const term *value) {
    if (value->kind == WHERE_NAME) return sort_of_type(value->field.type);
    if (value->kind == WHERE_STRING) return SORT_STRING;
    return value->kind == WHERE_BOOL ? SORT_BOOL : SORT_NUMBER;
}

/* A list is compared item by item. NULL unless `value` is a field. */
static const tg_type *compared_type(const term *value) {
    if (!value || value->kind != WHERE_NAME) return NULL;
    const tg_type *type = value->field.type;
    return type->kind == TG_TYPE_LIST ? type->element : type;
}

static value_sort compared_sort(const term *value) {
    const tg_type *type = compared_type(value);
    return type ? sort_of_type(type) : sort_of(value);
}

static const term *add_term(compiler *self, term value) {
    term *added = allocate(1, sizeof *added);
    *added = value;
    (void)self;
    return added;
}

static const term *add_integer(compiler *self, where_kind kind, wide_int value) {
    return add_term(self, (term){kind, .constant = {SCALAR_INTEGER, .integer = value}});
}

/* This and the next few return NULL if a field is missing or a type is wrong. */
static const term *compile_field(compiler *self, where_node *name) {
    term value = {.kind = WHERE_NAME};
    if (!fields_find(self->type, name->token, &value.field)) {
        if (!name_equals(name->token, self->name_field->name)) return NULL;
        value.field = *self->name_field;
    }
    name->is_known = true;
    return add_term(self, value);
}

static const term *require_sort(compiler *self, const term *value, value_sort sort,
                                const where_node *user) {
    if (!value || sort_of(value) == sort) return value;
    note_problem(self->problem, user->token.data, "'%.*s' takes %s, not %s", (int)user->token.size,
                 user->token.data, sort_names[sort], sort_names[sort_of(value)]);
    return NULL;
}

static const term *compile_value(compiler *self, where_node *node);

static const term *compile_arithmetic(compiler *self, where_node *node) {
    const term *left = require_sort(self, compile_value(self, node->left), SORT_NUMBER, node);
    if (node->kind == WHERE_NEGATE) {
        if (!left) return NULL;
        if (left->kind == WHERE_INTEGER)
            return add_integer(self, WHERE_INTEGER, -left->constant.integer);
        return add_term(self,
                        (term){WHERE_SUBTRACT, .left = add_integer(self, WHERE_INTEGER, 0), left});
    }
    const term *right = require_sort(self, compile_value(self, node->right), SORT_NUMBER, node);
    return left && right ? add_term(self, (term){node->kind, .left = left, right}) : NULL;
}

static test_label compile_condition(compiler self, where_node *node, test_label if_true,
                                    test_label if_false);

static const term *compile_value(compiler *self, where_node *node) {
    switch (node->kind) {
    case WHERE_NAME: return compile_field(self, node);
    case WHERE_INTEGER:
    case WHERE_BOOL: return add_integer(self, node->kind, node->integer);
    case WHERE_REAL:
        return add_term(self, (term){node->kind, .constant = {SCALAR_REAL, .real = node->real}});
    case WHERE_STRING:
        return add_term(self,
                        (term){node->kind, .constant = {SCALAR_STRING, .string = node->string}});
    case WHERE_COUNT: {
        const term *list = require_sort(self, compile_field(self, node->left), SORT_LIST, node);
        return list ? add_term(self, (term){WHERE_COUNT, .field = list->field}) : NULL;
    }
    case WHERE_NEGATE:
    case WHERE_ADD:
    case WHERE_SUBTRACT:
    case WHERE_MULTIPLY:
    case WHERE_DIVIDE: return compile_arithmetic(self, node);
    default:
        compile_condition(*self, node, REJECT, REJECT); /* so that its names count as known */
        note_problem(self->problem, node->token.data,
                     "expected a value, found a condition; join conditions with 'and' or 'or'");
        return NULL;
    }
}

/* ---- Comparisons ---- */

/* Beside an enum, a string or a name that is no field stands for one of its values. */
static const term *resolve_enum(compiler *self, where_node *node, const term *value,
                                const term *other) {
    const tg_type *type = compared_type(other);
    bool is_word = node->kind == WHERE_STRING || (node->kind == WHERE_NAME && !value);
    if (!type || type->kind != TG_TYPE_ENUM || !is_word) return value;
    tg_string word = node->kind == WHERE_STRING ? node->string : node->token;
    node->is_known = true;
    for (size_t i = 0; i < type->count; i++) {
        if (name_equals(word, type->names[i])) return add_integer(self, WHERE_INTEGER, (wide_int)i);
    }
    if (self->problem->at) return NULL;
    tg_suggestion near = {0};
    for (size_t i = 0; i < type->count; i++)
        tg_suggest(&near, word.data, word.size, type->names[i]);
    note_problem(self->problem, node->token.data, "%s has no such value%s%s%s", type->name,
                 near.best ? "; did you mean '" : "", near.best ? near.best : "",
                 near.best ? "'?" : "");
    return NULL;
}

/* JSON has hex numbers in quotes, and people copy them from there. */
static const term *resolve_hex(compiler *self, const term *value, const term *other) {
    const tg_type *type = compared_type(other);
    if (!value || value->kind != WHERE_STRING || !type || type->kind != TG_TYPE_HEX) return value;
    tg_string text = value->constant.string;
    if (text.size < 3 || text.size > 18 || memcmp(text.data, "0x", 2) != 0) return value;
    char *end;
    uint64_t number = strtoull(text.data, &end, 16);
    return end == text.data + text.size ? add_integer(self, WHERE_INTEGER, number) : value;
}

static bool can_compare(const term *left, const term *right) {
    value_sort sort = compared_sort(left);
    if (sort == SORT_LIST || sort == SORT_STRUCT || sort_of(right) == SORT_LIST) return false;
    if (sort == SORT_ENUM && sort_of(right) == SORT_ENUM)
        return compared_type(left) == compared_type(right);
    if (sort == SORT_ENUM) return right->kind == WHERE_INTEGER;
    return sort == sort_of(right);
}

static void refuse_comparison(compiler *self, const where_node *node, const term *left,
                              const term *right) {
    const tg_type *type = sort_of(left) == SORT_STRUCT ? left->field.type : NULL;
    if (type && type->count) {
        note_problem(self->problem, node->token.data,
                     "cannot compare a struct; name one of its fields, such as '%s.%s'",
                     left->field.name, type->fields[0].name);
    }
    note_problem(self->problem, node->token.data, "cannot compare %s%s with %s",
                 sort_names[compared_sort(left)], sort_of(left) == SORT_LIST ? " in a list" : "",
                 sort_names[sort_of(right)]);
}

/* The better place for a term is on the left: a list, then any other field. */
static int rank_of(const term *value) {
    return (value->kind == WHERE_NAME) + (sort_of(value) == SORT_LIST);
}

/* Leaves the test as it is if the constant is none of the field's values, or none would pass. */
static void make_range(test *self) {
    const tg_field *field = &self->left->field;
    unsigned bits = 8 * (unsigned)field->type->size;
    wide_int count = (wide_int)1 << bits, constant = self->right->constant.integer;
    wide_int min = field->type->kind == TG_TYPE_SIGNED ? -count / 2 : 0, max = min + count - 1;
    bool or_equal = self->outcomes & IS_EQUAL;
    wide_int first = self->outcomes & IS_LESS ? min : constant + !or_equal;
    wide_int last = self->outcomes & IS_GREATER ? max : constant - !or_equal;
    if (constant < min || constant > max || first > last) return;
    if (self->outcomes & IS_UNORDERED) { /* != goes round from just above to just below */
        first = constant + 1;
        last = constant - 1;
    }
    self->kind = TEST_RANGE;
    self->range = (integer_range){field->offset + bits / 8 - 8, field->has_offset,
                                  (uint64_t)first << (64 - bits),
                                  ((uint64_t)(last - first + 1) << (64 - bits)) - 1};
}

static bool is_float_field(const term *value) {
    return value->kind == WHERE_NAME && value->field.type->kind == TG_TYPE_FLOAT;
}

static void make_quick(test *self) {
    const term *left = self->left;
    scalar bound = self->right->constant;
    bool is_real = left->kind == WHERE_SUBTRACT
                       ? is_float_field(left->left) && is_float_field(left->right)
                       : is_float_field(left);
    if (is_real && bound.kind) {
        self->bound = bound.kind == SCALAR_REAL ? bound.real : (double)bound.integer;
        if (bound.kind == SCALAR_REAL || (wide_int)self->bound == bound.integer)
            self->kind = TEST_REAL;
    } else if (rank_of(left) == 1 && bound.kind == SCALAR_INTEGER) {
        make_range(self);
    }
}

static bool compile_comparison(compiler *self, where_node *node, test *out) {
    const term *left = compile_value(self, node->left), *right = compile_value(self, node->right);
    left = resolve_enum(self, node->left, left, right);
    right = resolve_enum(self, node->right, right, left);
    left = resolve_hex(self, left, right);
    right = resolve_hex(self, right, left);
    if (!left || !right) return false;
    unsigned outcomes = node->outcomes;
    if (rank_of(right) > rank_of(left)) {
        const term *first = left;
        left = right;
        right = first;
        if (!(outcomes & IS_LESS) != !(outcomes & IS_GREATER)) outcomes ^= IS_LESS | IS_GREATER;
    }
    if (!can_compare(left, right)) {
        refuse_comparison(self, node, left, right);
        return false;
    }
    *out = (test){TEST_COMPARE, outcomes, .left = left, right};
    make_quick(out);
    return true;
}

static bool compile_match(compiler *self, where_node *node, test *out) {
    const term *left = compile_value(self, node->left), *right = compile_value(self, node->right);
    if (!left || !right) return false;
    value_sort sort = compared_sort(left);
    *out = (test){TEST_MATCH, .left = left, right};
    if ((sort == SORT_STRING || sort == SORT_ENUM) && right->kind == WHERE_STRING) return true;
    if (left->kind == WHERE_NAME && right->kind == WHERE_STRING) {
        note_problem(
            self->problem, node->token.data,
            "unknown field '%.80s' with text: '~' takes a string or an enum, and in %s it is %s",
            left->field.name, self->type->name, sort_names[sort]);
    }
    note_problem(self->problem, node->token.data,
                 "'~' takes a string or an enum, then a pattern in quotes");
    return false;
}

/* ---- Conditions ---- */

static bool compile_bool(compiler *self, where_node *node, test *out) {
    const term *value = compile_value(self, node);
    if (!value) return false;
    *out = (test){TEST_COMPARE, IS_EQUAL, .left = value, add_integer(self, WHERE_BOOL, 1)};
    if (sort_of(value) == SORT_BOOL) return true;
    note_problem(self->problem, node->token.data,
                 "expected a condition, found %s; compare it with something",
                 sort_names[sort_of(value)]);
    return false;
}

static bool compile_test(compiler *self, where_node *node, test *out) {
    if (node->kind == WHERE_COMPARE) return compile_comparison(self, node, out);
    if (node->kind == WHERE_MATCH) return compile_match(self, node, out);
    if (node->kind != WHERE_HAS) return compile_bool(self, node, out);
    *out = (test){TEST_HAS, .left = compile_field(self, node->left)};
    return out->left;
}

/* Works from the last test to the first, so that each knows where it leads. */
static test_label compile_condition(compiler self, where_node *node, test_label if_true,
                                    test_label if_false) {
    if (node->kind == WHERE_NOT) {
        test_label if_it_holds = if_false, otherwise = if_true;
        return compile_condition(self, node->left, if_it_holds, otherwise);
    }
    if (node->kind == WHERE_AND || node->kind == WHERE_OR) {
        test_label second = compile_condition(self, node->right, if_true, if_false);
        return node->kind == WHERE_AND ? compile_condition(self, node->left, second, if_false)
                                       : compile_condition(self, node->left, if_true, second);
    }
    test added;
    self.problem = &node->problem;
    node->is_test = true;
    if (!compile_test(&self, node, &added)) return if_false;
    node->has_compiled = true;
    /* A test of `record` has the same result for the whole type. */
    if (added.left->field.type == self.name_field->type && added.right &&
        added.right->constant.kind) {
        return test_passes(&added, &(tg_record){.kind = self.kind}) ? if_true : if_false;
    }
    if (if_true == if_false || (added.kind == TEST_HAS && !added.left->field.has_offset))
        return if_true;
    added.if_true = if_true;
    added.if_false = if_false;
    ARRAY_PUSH(self.out->tests, added);
    return (test_label)(self.out->tests.count - 1 + FIRST_TEST);
}

void predicate_require(predicate *self, where_node *condition, const tg_format *format,
                       uint32_t kind, const tg_field *name_field) {
    self->start =
        compile_condition((compiler){self, &format->record_types[kind], kind, name_field, NULL},
                          condition, self->start, REJECT);
}

void predicate_finish(predicate *self) {
    const test *first =
        self->start >= FIRST_TEST ? &self->tests.items[self->start - FIRST_TEST] : NULL;
    test any = {TEST_RANGE, .if_true = self->start, .range.span = UINT64_MAX};
    self->opening = first && first->kind == TEST_RANGE ? *first : any;
}
