/* Gives a condition its meaning in one scope. A function that makes a term returns NULL if a field
 * is missing or a sort is wrong. */
#include "typist.h"

#include <stdlib.h>

static const char *const sort_names[] = {"a number", "a string", "a bool",      "an enum",
                                         "a list",   "a struct", "a JSON value"};

const term *reject_term(typist *self, const expression *node, const char *hint, const char *format,
                        ...) {
    if (self->flaw->message) return NULL;
    va_list values;
    va_start(values, format);
    *self->flaw = (flaw){node->at, arena_vtext(self->run, format, values), hint};
    va_end(values);
    return NULL;
}

const term *keep_term(typist *self, term value) {
    return memcpy(NEW(self->run, term), &value, sizeof value);
}

/* ---- Values ---- */

static sort sort_of(const tg_type *type) {
    switch (type->kind) {
    case TG_TYPE_STRING: return SORT_STRING;
    case TG_TYPE_BOOL: return SORT_BOOL;
    case TG_TYPE_ENUM: return SORT_ENUM;
    case TG_TYPE_LIST: return SORT_LIST;
    case TG_TYPE_STRUCT: return SORT_STRUCT;
    default: return SORT_NUMBER;
    }
}

const term *integer_term(typist *self, sort of, tg_wide value) {
    return keep_term(self, (term){OP_CONSTANT, of, .constant = tg_integer_scalar(value)});
}

static const term *type_name(typist *self, expression *name) {
    term found = {.kind = OP_NAME};
    if (!self->within->find(self->within->context, name, &found)) return NULL;
    name->is_known = true;
    if (found.sort != SORT_ANY) found.sort = sort_of(found.field.type);
    const tg_type *single =
        found.field.type->element ? found.field.type->element : found.field.type;
    if (single->kind == TG_TYPE_SIGNED) found.time = single->meaning;
    if (!single->meaning) found.per_second = found.field.per_second;
    if (found.field.has_rate) found.rate = rate_of(self, found.field);
    return keep_term(self, found);
}

/* In a grammar, any word may be a field's name. */
static const term *type_word(typist *self, expression *name) {
    bool is_true = !strcmp(name->text, "true"), is_bool = is_true || !strcmp(name->text, "false");
    const term *found = is_bool && !self->in_grammar ? NULL : type_name(self, name);
    name->is_known |= is_bool;
    return !found && is_bool ? integer_term(self, SORT_BOOL, is_true) : found;
}

static const term *require_sort(typist *self, const term *value, sort wanted,
                                const expression *user) {
    if (!value || value->sort == wanted || (value->sort == SORT_ANY && wanted == SORT_NUMBER))
        return value;
    return reject_term(self, user, NULL, "'%s' takes %s, not %s", user->text, sort_names[wanted],
                       sort_names[value->sort]);
}

static const term *about_field(typist *self, const expression *call, const term *field, sort of) {
    return field ? keep_term(self, (term){call->kind, of, field->field, .binding = field->binding})
                 : NULL;
}

static const term *type_value(typist *self, expression *node);
static const term *type_logic(typist self, expression *node);

/* ---- Arithmetic ---- */

static const term *type_number(typist *self, expression *node, const expression *user) {
    const term *value = type_value(self, node);
    return require_sort(self, value ? as_its_time(self, value, value, true) : NULL, SORT_NUMBER,
                        user);
}

static const term *type_arithmetic(typist *self, expression *node) {
    const term *left = type_number(self, node->left, node);
    const term *right = left;
    if (node->kind == OP_NEGATE) {
        left = integer_term(self, SORT_NUMBER, 0);
    } else {
        right = type_number(self, node->right, node);
    }
    bool is_sum = strchr("+-%", *node->text);
    left = in_unit_of(self, node->left, left, right, is_sum);
    right = in_unit_of(self, node, right, left, is_sum);
    if (!left || !right) return NULL;
    if (left->time || right->time) return calculate_with_time(self, node, left, right);
    if (node->kind == OP_NEGATE && right->kind == OP_CONSTANT) {
        return keep_term(self, (term){OP_CONSTANT, .constant = tg_calculate(left->constant, '-',
                                                                            right->constant)});
    }
    char sign = (char)(self->is_count && *node->text == '/' ? TG_WHOLE_DIVISION : *node->text);
    return calculate_with_units(self, left, sign, right);
}

static const term *type_value(typist *self, expression *node) {
    switch (node->kind) {
    case OP_NAME: return type_word(self, node);
    case OP_CALL: return type_name(self, node);
    case OP_CONSTANT:
        return keep_term(self,
                         (term){OP_CONSTANT,
                                node->constant.kind == TG_SCALAR_STRING ? SORT_STRING : SORT_NUMBER,
                                .constant = node->constant,
                                .time = node->has_unit ? TG_MEANS_DURATION : TG_MEANS_ITSELF,
                                .has_unit = node->has_unit});
    case OP_COUNT:
        return about_field(self, node,
                           require_sort(self, type_name(self, node->left), SORT_LIST, node),
                           SORT_NUMBER);
    case OP_NEGATE:
    case OP_CALCULATE: return type_arithmetic(self, node);
    default:
        if (node->kind == OP_HAS && self->in_grammar)
            return about_field(self, node, type_name(self, node->left), SORT_BOOL);
        type_logic(*self, node); /* so that its names count as known */
        return reject_term(self, node, "join conditions with 'and' or 'or'",
                           "expected a value, found a condition");
    }
}

/* ---- Comparisons ---- */

/* A list is compared item by item. NULL unless `value` is a field. */
static const tg_type *compared_type(const term *value) {
    if (!value || value->kind != OP_NAME) return NULL;
    return value->sort == SORT_LIST ? value->field.type->element : value->field.type;
}

static sort compared_sort(const term *value) {
    return value->sort == SORT_LIST ? sort_of(compared_type(value)) : value->sort;
}

static bool is_text(const term *value) {
    return value && value->constant.kind == TG_SCALAR_STRING;
}

/* Beside an enum, a string or a name that is no field stands for one of its values. */
static const term *resolve_enum(typist *self, expression *node, const term *value,
                                const term *other) {
    const tg_type *type = compared_type(other);
    bool is_word = is_text(value) || (node->kind == OP_NAME && !value);
    if (!type || type->kind != TG_TYPE_ENUM || !is_word) return value;
    tg_string word = value ? value->constant.string : (tg_string){node->text, strlen(node->text)};
    node->is_known = true;
    for (size_t i = 0; i < type->count; i++) {
        if (type->names[i] && tg_string_is(word, type->names[i]))
            return integer_term(self, SORT_NUMBER, (tg_wide)i);
    }
    if (self->flaw->message) return NULL;
    tg_suggestion near = {0};
    for (size_t i = 0; i < type->count; i++) {
        if (type->names[i]) tg_suggest(&near, word.data, word.size, type->names[i]);
    }
    return reject_term(self, node, near_miss_hint(self->run, near, NULL), "%s has no such value",
                       type->name);
}

/* JSON has hex numbers in quotes, and people copy them from there. */
static const term *resolve_hex(typist *self, const term *value, const term *other) {
    const tg_type *type = compared_type(other);
    if (!is_text(value) || !type || type->kind != TG_TYPE_HEX) return value;
    tg_string text = value->constant.string;
    if (text.size < 3 || text.size > 18 || memcmp(text.data, "0x", 2) != 0) return value;
    char *end;
    uint64_t number = strtoull(text.data, &end, 16);
    return end == text.data + text.size ? integer_term(self, SORT_NUMBER, number) : value;
}

static bool counts_as_number(sort of) {
    return of == SORT_NUMBER || of == SORT_BOOL || of == SORT_ENUM;
}

static bool can_compare(const typist *self, const term *left, const term *right) {
    sort of = compared_sort(left);
    if (of == SORT_LIST || of == SORT_STRUCT || right->sort == SORT_LIST) return false;
    if (of == SORT_ANY || right->sort == SORT_ANY)
        return of != SORT_ENUM && right->sort != SORT_ENUM && right->sort != SORT_STRUCT;
    if (self->in_grammar && counts_as_number(of) && counts_as_number(right->sort)) return true;
    if (of != SORT_ENUM) return of == right->sort;
    if (right->sort == SORT_ENUM) return compared_type(left) == compared_type(right);
    return right->sort == SORT_NUMBER && right->constant.kind == TG_SCALAR_INTEGER;
}

static const term *reject_comparison(typist *self, const expression *node, const term *left,
                                     const term *right) {
    if (left->sort == SORT_STRUCT && left->field.type->count && !self->flaw->message) {
        return reject_term(self, node,
                           arena_text(self->run, "name one of its fields, such as '%s.%s'",
                                      left->field.name, left->field.type->fields[0].name),
                           "cannot compare a struct");
    }
    return reject_term(self, node, NULL, "cannot compare %s%s with %s",
                       sort_names[compared_sort(left)], left->sort == SORT_LIST ? " in a list" : "",
                       sort_names[right->sort]);
}

/* The better place for a term is on the left: a list, then any other field. */
static int rank_of(const term *value) {
    return (value->kind == OP_NAME) + (value->sort == SORT_LIST);
}

static const term *type_comparison(typist *self, expression *node) {
    const term *left = type_value(self, node->left), *right = type_value(self, node->right);
    left = resolve_enum(self, node->left, left, right);
    right = resolve_enum(self, node->right, right, left);
    left = resolve_hex(self, left, right);
    right = resolve_hex(self, right, left);
    left = in_unit_of(self, node->left, left, right, true);
    right = in_unit_of(self, node->right, right, left, true);
    if (!left || !right) return NULL;
    bool is_ordered = !(node->outcomes & TG_LESS) != !(node->outcomes & TG_GREATER);
    const term *timed = as_its_time(self, left, right, is_ordered);
    right = as_its_time(self, right, left, is_ordered);
    left = beside_time(self, node->left, timed, right);
    right = beside_time(self, node->right, right, timed);
    if (!left || !right) return NULL;
    term test = {OP_COMPARE, SORT_BOOL, .outcomes = node->outcomes, .left = left, right};
    if (rank_of(right) > rank_of(left)) {
        test.is_swapped = true;
        test.left = right;
        test.right = left;
        if (!(test.outcomes & TG_LESS) != !(test.outcomes & TG_GREATER))
            test.outcomes ^= TG_LESS | TG_GREATER;
    }
    if (can_compare(self, test.left, test.right)) return keep_term(self, test);
    return reject_comparison(self, node, test.left, test.right);
}

static const term *type_match(typist *self, expression *node) {
    const term *left = type_value(self, node->left), *right = type_value(self, node->right);
    if (!left || !right) return NULL;
    sort of = compared_sort(left);
    if ((of == SORT_STRING || of == SORT_ENUM || of == SORT_ANY) && is_text(right))
        return keep_term(self, (term){OP_MATCH, SORT_BOOL, .left = left, right});
    if (left->kind != OP_NAME || !is_text(right))
        return reject_term(self, node, NULL,
                           "'~' takes a string or an enum, then a pattern in quotes");
    return reject_term(self, node, NULL,
                       "%s '%.80s'%s: '~' takes a string or an enum, and in %s it is %s",
                       self->in_grammar ? "cannot match" : "unknown field", left->field.name,
                       self->in_grammar ? "" : " with text", self->within->name, sort_names[of]);
}

/* ---- Conditions ---- */

static const term *type_test(typist *self, expression *node) {
    if (node->kind == OP_COMPARE) return type_comparison(self, node);
    if (node->kind == OP_MATCH) return type_match(self, node);
    if (node->kind == OP_HAS)
        return about_field(self, node, type_name(self, node->left), SORT_BOOL);
    const term *value = type_value(self, node);
    if (!value || value->sort == SORT_BOOL || value->sort == SORT_ANY) return value;
    return reject_term(self, node, "compare it with something", "expected a condition, found %s",
                       sort_names[value->sort]);
}

static const term *type_logic(typist self, expression *node) {
    if (node->kind == OP_NOT || node->kind == OP_AND || node->kind == OP_OR) {
        const term *left = type_logic(self, node->left);
        const term *right = node->right ? type_logic(self, node->right) : NULL;
        return keep_term(&self, (term){node->kind, SORT_BOOL, .left = left, right});
    }
    self.flaw = &node->flaw;
    const term *test = type_test(&self, node);
    node->is_test = true;
    node->is_typed |= test != NULL;
    return test ? test : integer_term(&self, SORT_BOOL, false);
}

const term *type_condition(generation *run, condition *self, const scope *within) {
    return type_logic((typist){run, within, .in_grammar = self->in_grammar}, self->root);
}

static const term *type_root(typist self, expression *root, const char *user) {
    self.flaw = &root->flaw;
    bool was_typed = root->is_typed; /* a condition here would count as typed */
    const term *value = require_sort(&self, type_value(&self, root), SORT_NUMBER,
                                     &(expression){.at = root->at, user});
    root->is_test = true;
    root->is_typed = was_typed || value;
    return value;
}

const term *type_amount(generation *run, condition *self, const scope *within) {
    return type_root((typist){run, within, self->in_grammar, .is_count = true}, self->root, "[ ]");
}

const term *type_formula(generation *run, condition *self, const scope *within) {
    return type_root((typist){run, .within = within}, self->root, self->root->at.file->name);
}

const expression *first_unknown_name(const condition *self) {
    EACH(const expression, node, self->nodes) {
        if (node->kind == OP_NAME && !node->is_known) return node;
    }
    return NULL;
}

flaw first_flaw(const condition *self) {
    EACH(const expression, node, self->nodes) {
        if (!node->is_test || node->is_typed) continue;
        if (node->flaw.message) return node->flaw;
        return (flaw){node->at,
                      node->kind == OP_CALCULATE
                          ? "no record type has all the fields of this formula"
                          : "no record type has all the fields of this comparison",
                      NULL};
    }
    return (flaw){0};
}

void forget_scopes(condition *self) {
    EACH(expression, node, self->nodes) node->is_known = node->is_typed = false;
}
