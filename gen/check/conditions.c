/* Lowers the conditions of `check` and `finally` to C, once for each place that they apply to.
 * A condition holds where a value that it names is absent. */
#include "operands.h"

#include "gen/base/printer.h"

typedef struct translation {
    grammar *grammar;
    int rule;
    const clause *clause;
    field_set fields;
    rule_check *check;
    size_t uses;
    const char *needs; /* the first name that may be absent */
    const condition *formula;
} translation;

/* ---- Names ---- */

/* As much of its reflection as typing looks at. */
static const tg_type *outline_of(generation *run, const type *held) {
    while (held->shown_as) held = held->shown_as->type;
    tg_type *outline = NEW(run, tg_type);
    *outline = (tg_type){reflected_kind(held), .name = held->name, .meaning = meaning_of(held)};
    if (held->element) outline->element = outline_of(run, held->element);
    EACH(word, value, held->kind == TYPE_ENUM ? held->values : NULL) {
        if (value->number >= outline->count) outline->count = (size_t)value->number + 1;
    }
    const char **names = arena_take(run, outline->count * sizeof *names);
    outline->names = names;
    EACH(word, value, outline->count ? held->values : NULL) names[value->number] = value->text;
    return outline;
}

/* `record` is an enum of the record types. */
static operand kind_operand(const grammar *self) {
    type *kinds = NEW(self->run, type);
    *kinds = (type){.name = "record", TYPE_ENUM, .values = NEW(self->run, word)};
    word *last = kinds->values;
    last->text = "Unknown";
    EACH(record, each, self->records) {
        last->next = NEW(self->run, word);
        *last->next = (word){.text = each->name, .number = last->number + 1};
        last = last->next;
    }
    return (operand){"record->kind", "", .type = kinds};
}

static bool find_name(void *context, const expression *name, term *found) {
    translation *self = context;
    generation *run = self->grammar->run;
    operand *value = NEW(run, operand);
    *value = name->kind == OP_CALL ? call_operand(self->grammar, name)
                                   : find_operand(run, &self->fields, name->text);
    if (!value->code && self->fields.own_path && !strcmp(name->text, "record"))
        *value = kind_operand(self->grammar);
    if (!value->code) return false;
    found->field = (tg_field){name->text, .type = outline_of(run, value->type),
                              .per_second = value->per_second};
    found->binding = value;
    return true;
}

/* ---- Terms ---- */

/* Makes the operand's presence a precondition, and has a finding show its value. */
static const char *shown(translation *self, operand value) {
    generation *run = self->grammar->run;
    rule_check *check = self->check;
    if (!check->field) check->field = value.field;
    check->guard = both(run, check->guard, value.guard);
    type_kind kind = value.type->kind;
    if (!value.label || (kind != TYPE_INTEGER && kind != TYPE_ENUM && kind != TYPE_FLOAT) ||
        strstr(check->values, arena_text(run, ")%s,", value.code)))
        return value.code;
    static const struct {
        const char *format, *type;
    } ways[] = {{"%llu", "unsigned long long"}, {"%lld", "long long"}, {"%.16g", "double"}};
    size_t way = kind == TYPE_FLOAT ? 2 : value.type->is_signed;
    check->values_format =
        arena_text(run, "%s%s%s is %s%s", check->values_format, *check->values_format ? ", " : "",
                   value.label, ways[way].format, value.type->time ? " ns" : "");
    check->values = arena_text(run, "%s(%s)%s, ", check->values, ways[way].type, value.code);
    return value.code;
}

static const char *c_constant(generation *run, tg_scalar value) {
    if (value.kind == TG_SCALAR_REAL) return arena_text(run, "(%a)", value.real);
    if (value.kind == TG_SCALAR_STRING) {
        return arena_text(run, "((tg_string){%s, %zu})", c_bytes(run, value.string),
                          value.string.size);
    }
    if (value.integer >= INT64_MIN) return c_integer(run, value.integer);
    return arena_text(run, "(-(tg_wide)%s)", c_integer(run, -value.integer));
}

/* The C type of a value, as in tg_NAME_scalar(); NULL if it is a tg_scalar already. */
static const char *plain_kind(const term *value) {
    if (value->kind == OP_CALCULATE) return NULL;
    if (value->sort == SORT_STRING) return "string";
    bool is_real = value->kind == OP_NAME ? value->field.type->kind == TG_TYPE_FLOAT
                                          : value->constant.kind == TG_SCALAR_REAL;
    return is_real ? "real" : "integer";
}

static const char *as_scalar(generation *run, const term *value, const char *code) {
    return plain_kind(value) ? arena_text(run, "tg_%s_scalar(%s)", plain_kind(value), code) : code;
}

static const char *c_comparison(generation *run, const term *test, const char *left,
                                const char *right) {
    const char *kind = plain_kind(test->left), *other = plain_kind(test->right);
    if (!kind || !other || test->left->sort == SORT_STRING) {
        return arena_text(run, "(tg_order(%s, %s) & %uu)", as_scalar(run, test->left, left),
                          as_scalar(run, test->right, right), test->outcomes);
    }
    static const char *const signs[] = {"", "<", "==", "<=", ">", "!=", ">="};
    const char *as = strcmp(kind, "real") != 0 && strcmp(other, "real") != 0 ? "tg_wide" : "double";
    return arena_text(run, "((%s)%s %s (%s)%s)", as, left,
                      signs[test->outcomes & ~(unsigned)TG_UNORDERED], as, right);
}

/* The values of an enum that match are known now. */
static const char *c_match(generation *run, const term *test, const char *left, const char *right) {
    if (test->left->sort == SORT_STRING) return arena_text(run, "tg_matches(%s, %s)", left, right);
    const tg_type *values = test->left->field.type;
    const char *code = "false";
    for (size_t i = 0; i < values->count; i++) {
        const char *name = values->names[i];
        if (name && tg_matches((tg_string){name, strlen(name)}, test->right->constant.string))
            code = arena_text(run, "%s || %s == %zu", code, left, i);
    }
    return arena_text(run, "(%s)", code);
}

static const char *translate_name(translation *self, const term *name) {
    generation *run = self->grammar->run;
    operand value = *(const operand *)name->binding;
    if (name->kind == OP_HAS) {
        if (!self->check->field) self->check->field = value.field;
        return arena_text(run, "(%s)", *value.guard ? value.guard : "true");
    }
    if (name->kind == OP_COUNT) { /* an absent list is an empty one */
        return shown(self, (operand){arena_text(run, "%s.count", value.code), "",
                                     find_type(self->grammar, "u64"), value.field,
                                     .label = arena_text(run, "count(%s)", value.field)});
    }
    if (is_verbatim(value.type) && name->sort == SORT_NUMBER) {
        value.code = arena_text(run, "%s_ns", value.code);
        value.type = find_type(self->grammar, "duration");
    }
    if (name->sort != SORT_LIST) return shown(self, value);
    refuse(run, self->clause->at, "a rule can test count() and has() of a list",
           "the items of '%s' cannot be compared in a rule", name->field.name);
}

static const char *translate(translation *self, const term *node) {
    generation *run = self->grammar->run;
    if (node->binding) return translate_name(self, node);
    if (node->kind == OP_CONSTANT) return c_constant(run, node->constant);
    /* A finding shows the values in the order of the text. */
    const char *right = node->is_swapped ? translate(self, node->right) : NULL;
    const char *left = translate(self, node->left);
    if (node->kind == OP_NOT) return arena_text(run, "(!%s)", left);
    if (!right) right = translate(self, node->right);
    switch (node->kind) {
    case OP_COMPARE: return c_comparison(run, node, left, right);
    case OP_MATCH: return c_match(run, node, left, right);
    case OP_CALCULATE:
        return arena_text(run, "tg_calculate(%s, '%c', %s)", as_scalar(run, node->left, left),
                          node->sign, as_scalar(run, node->right, right));
    default: return arena_text(run, "(%s %s %s)", left, node->kind == OP_AND ? "&&" : "||", right);
    }
}

/* ---- Where a clause applies ---- */

/* `owner` is the name of what has these fields. */
static void add_check(translation *self, field_set within, const char *owner, rule_check **checks) {
    generation *run = self->grammar->run;
    condition *written = self->clause->condition;
    self->fields = within;
    forget_scopes(written);
    const term *typed = type_condition(run, written, &(scope){find_name, self, owner});
    const expression *unknown = first_unknown_name(written);
    if (unknown) {
        refuse_field(self->grammar, unknown,
                     self->clause->subjects || !within.own_path
                         ? arena_text(run, "%s has no", owner)
                         : "no record has the");
    }
    flaw found = first_flaw(written);
    if (found.message) refuse(run, found.at, found.hint, "%s", found.message);

    self->check = NEW(run, rule_check);
    *self->check = (rule_check){NULL, self->rule, within.guard, .values_format = "", .values = ""};
    self->check->condition = translate(self, typed);
    list_append(checks, self->check);
    self->uses++;
}

static void check_in_record(void *context, record *subject) {
    translation *self = context;
    add_check(self, record_fields(self->grammar, subject), subject->name, &subject->rules.checks);
}

static void check_in_structs(translation *self, const type *subject, field_set outer,
                             rule_check **checks) {
    generation *run = self->grammar->run;
    EACH(field, each, outer.own) {
        if (each->hidden || !each->type->fields) continue;
        const char *present =
            each->optional ? arena_text(run, "%shas.%s", outer.own_path, each->c_name) : "";
        field_set within = {
            each->type->fields, NULL, arena_text(run, "%s%s.", outer.own_path, each->c_name),
            arena_text(run, "%s%s.", outer.name_path, each->name), both(run, outer.guard, present)};
        if (each->type->fields != subject->fields) {
            check_in_structs(self, subject, within, checks);
            continue;
        }
        add_check(self, within, subject->name, checks);
    }
}

static void check_in_subject(translation *self, const word *name) {
    grammar *owner = self->grammar;
    if (each_named_record(owner, name, check_in_record, self)) return;
    const type *subject = find_type(owner, name->text);
    if (!subject || !subject->fields) refuse_record_name(owner, name);
    size_t before = self->uses;
    check_in_structs(self, subject, (field_set){owner->common, NULL, "record->", "", ""},
                     &owner->every_record.checks);
    EACH(record, each, owner->records)
        check_in_structs(self, subject, record_fields(owner, each), &each->rules.checks);
    if (self->uses == before)
        refuse(owner->run, name->at, "a check does not reach into lists",
               "no record has a field of the type '%s'", name->text);
}

static bool is_field_of_some_record(const grammar *self, const char *name) {
    EACH(record, each, self->records) {
        field_set fields = record_fields(self, each);
        if (find_operand(self->run, &fields, name).code) return true;
    }
    return false;
}

/* The first of `names` that `within` lacks, or NULL. */
static const expression *first_missing(generation *run, const field_set *within,
                                       const expression *const *names) {
    while (*names && find_operand(run, within, (*names)->text).code) names++;
    return *names;
}

/* Any other name than a field's, such as an enum's value, is left to typing. */
static void check_wherever_it_fits(translation *self) {
    grammar *owner = self->grammar;
    generation *run = owner->run;
    size_t count = 0;
    EACH(expression, node, self->clause->condition->nodes) count++;
    const expression **names = arena_take(run, (count + 1) * sizeof(expression *)), **end = names;
    EACH(expression, node, self->clause->condition->nodes) {
        if (node->kind == OP_NAME && is_field_of_some_record(owner, node->text)) *end++ = node;
    }
    field_set within = record_fields(owner, NULL);
    const expression *missing = first_missing(run, &within, names);
    if (!missing) {
        add_check(self, within, "every record", &owner->every_record.checks);
        return;
    }
    EACH(record, each, owner->records) {
        within = record_fields(owner, each);
        const expression *lacked = first_missing(run, &within, names);
        if (!lacked) add_check(self, within, each->name, &each->rules.checks);
        if (lacked && lacked->at.offset > missing->at.offset) missing = lacked;
    }
    if (self->uses) return;
    refuse(run, missing->at, "split the check; or if this is a value of an enum, put it in quotes",
           "no record has the field '%s' and the others of this check", missing->text);
}

const char *lower_guard(grammar *self, const clause *written, record *subject) {
    translation state = {self, TG_NO_RULE, written, .uses = 0};
    rule_check *guard = NULL;
    add_check(&state, record_fields(self, subject), subject->name, &guard);
    return both(self->run, state.check->guard, state.check->condition);
}

/* ---- Conditions and counts within a record ---- */

static bool is_in_has(const condition *written, const expression *name) {
    EACH(const expression, node, written->nodes) {
        if (node->kind == OP_HAS && node->left == name) return true;
    }
    return false;
}

static operand variable_operand(generation *run, const field *kept) {
    bool wraps = kept->type->id && kept->type->kind == TYPE_INTEGER;
    return (operand){arena_text(run, "%s%s", kept->variable, wraps ? ".value" : ""),
                     kept->optional ? arena_text(run, "has_%s", kept->variable) : "", kept->type,
                     .field = kept->name};
}

static bool find_earlier(void *context, const expression *name, term *found) {
    translation *self = context;
    generation *run = self->grammar->run;
    operand *value = NEW(run, operand);
    if (name->kind == OP_CALL)
        refuse(run, name->at, "use a field that 'sets' a value", "%s() is only for rules",
               name->text);
    *value = find_operand(run, &self->fields, name->text);
    const field *own = find_field(self->fields.own, name->text);
    if (!own) own = find_field(self->fields.common, name->text);
    if (own && own->variable) *value = variable_operand(run, own);
    if (own && !own->taken) *value = (operand){0}; /* it is another branch's */
    const field *set = value->code ? NULL : find_context(self->grammar, name->text);
    if (set) {
        *value =
            find_operand(run, &(field_set){(field *)set, NULL, "context->", "", ""}, name->text);
        if (set->type->kind == TYPE_STRING) value->code = arena_text(run, "%s.view", value->code);
    }
    if (!value->code || (value->type->element && !is_in_has(self->formula, name))) return false;
    if (*value->guard && !self->needs) self->needs = name->text;
    found->field = (tg_field){name->text, .type = outline_of(run, value->type),
                              .per_second = value->per_second};
    found->binding = value;
    return true;
}

static bool is_plain_integer(const term *value) {
    if (value->kind == OP_CONSTANT)
        return value->constant.kind == TG_SCALAR_INTEGER && value->constant.integer >= INT64_MIN;
    return value->kind == OP_NAME && value->sort == SORT_NUMBER && !value->time &&
           value->field.type->kind != TG_TYPE_FLOAT;
}

/* The processor's own arithmetic takes a fraction of the time of a tg_scalar's. */
static void find_operation(translation *self, const term *value, formula *lowered) {
    generation *run = self->grammar->run;
    if (is_plain_integer(value)) {
        lowered->operation = "add";
        lowered->operands = arena_text(run, "%s, 0", translate(self, value));
    } else if (value->kind == OP_CALCULATE && strchr("+-*", value->sign) &&
               is_plain_integer(value->left) && is_plain_integer(value->right)) {
        lowered->operation = value->sign == '+' ? "add" : value->sign == '-' ? "sub" : "mul";
        lowered->operands =
            arena_text(run, "%s, %s", translate(self, value->left), translate(self, value->right));
    }
}

const formula *lower_formula(grammar *self, condition *written, formula_use use, field *earlier,
                             field *common) {
    generation *run = self->run;
    rule_check check = {.guard = "", .values_format = "", .values = ""};
    translation state = {self, .fields = {earlier, common, "self->", "", ""}, &check,
                         .formula = written};
    forget_scopes(written);
    const term *typed = (use == FOR_TEST    ? type_condition
                         : use == FOR_FLOAT ? type_formula
                                            : type_amount)(
        run, written, &(scope){find_earlier, &state, "this record"});
    const expression *unknown = first_unknown_name(written);
    if (unknown) {
        refuse(
            run, unknown->at,
            "name a field before the list or the 'when' that is no list, or one that some record 'sets'",
            use == FOR_COUNT ? "'%s' cannot count this list" : "'%s' is not known here",
            unknown->text);
    }
    flaw found = first_flaw(written);
    if (found.message) refuse(run, found.at, found.hint, "%s", found.message);
    formula *lowered = NEW(run, formula);
    const char *code = translate(&state, typed);
    /* Who asks has() sees to absent values. */
    EACH(expression, node, written->nodes) {
        if (node->kind == OP_HAS) check.guard = "";
    }
    if (use != FOR_TEST) code = as_scalar(run, typed, code);
    if (use == FOR_COUNT) code = arena_text(run, "tg_as_count(%s)", code);
    *lowered = (formula){
        code, check.guard,
        .needs = arena_text(run, "an earlier value of '%s'", state.needs ? state.needs : "")};
    if (use == FOR_INTEGER) find_operation(&state, typed, lowered);
    return lowered;
}

void lower_check(grammar *self, int rule, const clause *written) {
    translation state = {self, rule, written, .uses = 0};
    if (written->kind == CLAUSE_FINALLY) {
        add_check(&state, (field_set){.name_path = "", ""}, "the end of a file",
                  &self->final_checks);
    } else if (written->subjects) {
        EACH(word, name, written->subjects) check_in_subject(&state, name);
    } else {
        check_wherever_it_fits(&state);
    }
}
