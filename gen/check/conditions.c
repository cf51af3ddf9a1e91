/* Lowers the conditions of `check` and `finally` to C, once for each place that they apply to.
 * A condition holds where a value that it names is absent. */
#include "check.h"

#include "gen/emit/printer.h"

/* Fields that names may refer to, and the C that reaches them. */
typedef struct scope {
    field *own, *common;
    const char *own_path;  /* such as "record->as.Send." */
    const char *name_path; /* such as "comm.", within a struct */
    const char *guard;
} scope;

typedef struct operand {
    const char *code;
    const char *guard; /* when it is present; "" if always */
    const type *type;  /* NULL for a literal, a count or a truth */
    enum { IS_TRUTH, IS_INTEGER, IS_FLOAT, IS_STRING, IS_OTHER } kind;
} operand;

typedef struct translation {
    grammar *grammar;
    int rule;
    const clause *clause;
    scope scope;
    rule_check *check;
    size_t uses;
} translation;

static const char *both(generation *run, const char *a, const char *b) {
    if (!*b || strstr(a, arena_text(run, "%s && ", b)) == a || !strcmp(a, b)) return a;
    return *a ? arena_text(run, "%s && %s", a, b) : b;
}

static operand operand_of(const char *code, const char *guard, const type *held) {
    static const unsigned kinds[] = {[TYPE_INTEGER] = IS_INTEGER,
                                     [TYPE_FLOAT] = IS_FLOAT,
                                     [TYPE_BOOL] = IS_TRUTH,
                                     [TYPE_ENUM] = IS_INTEGER,
                                     [TYPE_STRING] = IS_STRING};
    return (operand){code, guard, held, held->kind <= TYPE_STRING ? kinds[held->kind] : IS_OTHER};
}

/* `code` is NULL if the scope has no such field. */
static operand find_operand(generation *run, const scope *within, const char *name) {
    const char *code = "", *guard = "";
    const field *found = NULL;
    do {
        const char *wanted = arena_copy(run, name, strcspn(name, "."));
        name += strlen(wanted);
        const char *holder = found ? arena_text(run, "%s.", code) : within->own_path;
        bool is_first = !found;
        found = find_field(is_first ? within->own : found->type->fields, wanted);
        if (!found && is_first && (found = find_field(within->common, wanted))) holder = "record->";
        if (!found || found->hidden) return (operand){.guard = "", .kind = IS_OTHER};
        if (found->optional)
            guard = both(run, guard, arena_text(run, "%shas.%s", holder, found->c_name));
        code = arena_text(run, "%s%s", holder, found->c_name);
    } while (*name++);
    const type *held = found->type;
    for (; held->shown_as; held = held->shown_as->type)
        code = arena_text(run, "%s.%s", code, held->shown_as->c_name);
    return operand_of(held->id && held->kind == TYPE_INTEGER ? arena_text(run, "%s.value", code)
                                                             : code,
                      guard, held);
}

static scope record_scope(const grammar *self, const record *owner) {
    const char *own_path = owner ? arena_text(self->run, "record->as.%s.", owner->member) : "";
    return (scope){owner ? owner->fields : NULL, self->common, own_path, "", ""};
}

static bool is_call(const expression *node, const char *name) {
    return node->kind == EXPRESSION_CALL && !strcmp(node->token->text, name);
}

/* The first field that `node` names and `within` lacks, or NULL. */
static const word *missing_field(generation *run, const scope *within, const expression *node) {
    if (!node) return NULL;
    const word *name = node->kind == EXPRESSION_FIELD                   ? node->token
                       : is_call(node, "count") || is_call(node, "has") ? node->arguments
                                                                        : NULL;
    if (name) return find_operand(run, within, name->text).code ? NULL : name;
    name = missing_field(run, within, node->left);
    return name ? name : missing_field(run, within, node->right);
}

static _Noreturn void refuse_field(const grammar *self, const word *name, const char *owner) {
    tg_suggestion near = {0};
    EACH(field, each, self->common) tg_suggest(&near, name->text, strlen(name->text), each->name);
    EACH(record, holder, self->records) {
        EACH(field, each, holder->fields) {
            if (strcmp(each->name, name->text) != 0)
                tg_suggest(&near, name->text, strlen(name->text), each->name);
        }
    }
    refuse(
        self->run, name->at,
        near_miss_hint(self->run, near, "a check applies where all the fields that it names are"),
        "%s field '%s' for this check", owner, name->text);
}

/* ---- What earlier records left in `state` ---- */

static bool add_once(generation *run, rule_update **list, const char *code) {
    EACH(rule_update, each, *list) {
        if (!strcmp(each->code, code)) return false;
    }
    rule_update *added = NEW(run, rule_update);
    added->code = code;
    list_append(list, added);
    return true;
}

typedef struct tally {
    grammar *grammar;
    const char *counts, *latest;
} tally;

static void add_to_tally(void *context, record *counted) {
    tally *self = context;
    generation *run = self->grammar->run;
    const char *name = counted->name;
    add_once(run, &self->grammar->state_members, "uint64_t clock;");
    add_once(run, &self->grammar->state_members,
             arena_text(run, "uint64_t seen_%s, when_%s;", name, name));
    add_once(run, &counted->rules.updates,
             arena_text(run, "state->seen_%s++, state->when_%s = ++state->clock;", name, name));
    self->counts =
        arena_text(run, "%s%sstate->seen_%s", self->counts, *self->counts ? " + " : "", name);
    const char *when = arena_text(run, "state->when_%s", name);
    self->latest = *self->latest ? arena_text(run, "tg_later(%s, %s)", self->latest, when) : when;
}

static tally tally_of(grammar *self, const word *names, const word *end) {
    tally sum = {self, "", ""};
    for (; names != end; names = names->next) {
        if (!each_named_record(self, names, add_to_tally, &sum)) refuse_record_name(self, names);
    }
    return sum;
}

static void remember(grammar *self, rule_code *code, operand value, const char *slot, operand *last,
                     const word *name) {
    if ((value.kind != IS_INTEGER && value.kind != IS_FLOAT) ||
        (last->code && last->kind != value.kind)) {
        refuse(self->run, name->at, "name one record's field, as in last(Start.time)",
               "last() takes a number of one kind");
    }
    *last = (operand){arena_text(self->run, "state->%s", slot),
                      arena_text(self->run, "state->has_%s", slot), value.type, value.kind};
    const char *update =
        arena_text(self->run, "%s = %s, %s = true;", last->code, value.code, last->guard);
    add_once(self->run, &code->updates,
             *value.guard ? arena_text(self->run, "if (%s) %s", value.guard, update) : update);
}

static operand last_value(grammar *self, const word *name) {
    const char *slot = "last_";
    for (const char *at = name->text; *at; at++) {
        slot = tg_is_letter(*at) || tg_is_digit(*at)
                   ? arena_text(self->run, "%s%c", slot, *at)
                   : arena_text(self->run, "%s_%c", slot, *at == '_' ? '0' : '_');
    }
    size_t head = strcspn(name->text, ".");
    const record *only =
        name->text[head] ? find_record(self, arena_copy(self->run, name->text, head)) : NULL;
    const char *wanted = name->text + (only ? head + 1 : 0);
    scope within = record_scope(self, NULL);
    operand last = {0}, shared = only ? last : find_operand(self->run, &within, wanted);
    if (shared.code) remember(self, &self->every_record, shared, slot, &last, name);
    for (record *each = self->records; each && !shared.code; each = each->next) {
        within = record_scope(self, each);
        operand value = find_operand(self->run, &within, wanted);
        if (value.code && (!only || only == each))
            remember(self, &each->rules, value, slot, &last, name);
    }
    if (!last.code) refuse_field(self, name, "there is no");
    add_once(self->run, &self->state_members,
             arena_text(self->run, "%s %s; bool has_%s;",
                        last.kind == IS_FLOAT ? "double" : "tg_wide", slot, slot));
    return last;
}

/* ---- Expressions ---- */

static operand translate(translation *self, const expression *node);

/* Makes the operand's presence a precondition, and has a finding show its value. */
static operand shown(translation *self, operand value, const char *label) {
    generation *run = self->grammar->run;
    rule_check *check = self->check;
    check->guard = both(run, check->guard, value.guard);
    const char *phrase = arena_text(run, "%s%s is ", *check->values_format ? ", " : "", label);
    if (value.kind > IS_FLOAT || value.kind == IS_TRUTH ||
        strstr(check->values, arena_text(run, ")%s,", value.code)))
        return value;
    bool is_signed = value.type && value.type->is_signed;
    check->values_format = arena_text(run, "%s%s%s", check->values_format, phrase,
                                      value.kind == IS_FLOAT ? "%.16g"
                                      : is_signed            ? "%lld"
                                                             : "%llu");
    check->values = arena_text(run, "%s(%s)%s, ", check->values,
                               value.kind == IS_FLOAT ? "double"
                               : is_signed            ? "long long"
                                                      : "unsigned long long",
                               value.code);
    return value;
}

static operand field_operand(translation *self, const word *name) {
    generation *run = self->grammar->run;
    if (!self->check->field)
        self->check->field = arena_text(run, "%s%s", self->scope.name_path, name->text);
    return find_operand(run, &self->scope, name->text);
}

static operand translate_call(translation *self, const expression *node) {
    grammar *owner = self->grammar;
    generation *run = owner->run;
    const word *first = node->arguments;
    if (is_call(node, "seen")) {
        return (operand){arena_text(run, "(%s)", tally_of(owner, first, NULL).counts), "", NULL,
                         IS_INTEGER};
    }
    if (is_call(node, "inside") && first->next && !first->next->next) {
        const char *opened = tally_of(owner, first, first->next).latest;
        return (operand){
            arena_text(run, "(%s > %s)", opened, tally_of(owner, first->next, NULL).latest), "",
            NULL, IS_TRUTH};
    }
    if (is_call(node, "last") && !first->next)
        return shown(self, last_value(owner, first), arena_text(run, "the last %s", first->text));
    operand value = (is_call(node, "has") || is_call(node, "count")) && !first->next
                        ? field_operand(self, first)
                        : (operand){0};
    if (value.code && is_call(node, "has"))
        return (operand){arena_text(run, "(%s)", *value.guard ? value.guard : "true"), "", NULL,
                         IS_TRUTH};
    if (value.code && value.type->kind == TYPE_LIST) { /* an absent list is an empty one */
        return shown(self, (operand){arena_text(run, "%s.count", value.code), "", NULL, IS_INTEGER},
                     arena_text(run, "count(%s%s)", self->scope.name_path, first->text));
    }
    refuse(
        run, node->token->at,
        "there are has(field), count(list), last(field), seen(Record, ...) and inside(Open, Close)",
        "'%s' is no function of these arguments", node->token->text);
}

static const char *compare_with_string(translation *self, const expression *node, operand value) {
    generation *run = self->grammar->run;
    const word *text = node->right->token;
    const char *how = node->token->text;
    if (how[0] != '=' && how[0] != '!')
        refuse(run, node->token->at, "use == or !=", "strings have no order");
    if (value.kind == IS_STRING && value.type) {
        return arena_text(run, "%stg_string_is(%s, %s)", how[0] == '!' ? "!" : "", value.code,
                          c_string(run, text->text));
    }
    EACH(word, each, value.type && value.type->kind == TYPE_ENUM ? value.type->values : NULL) {
        if (!strcmp(each->text, text->text))
            return arena_text(run, "(%s %s %s_%s)", value.code, how, value.type->c_type,
                              each->text);
    }
    refuse(run, text->at, "compare it with a string field, or name a value of an enum field",
           "this string cannot be compared here");
}

static const char *translate_comparison(translation *self, const expression *node) {
    generation *run = self->grammar->run;
    operand left = translate(self, node->left);
    if (node->right->kind == EXPRESSION_STRING) return compare_with_string(self, node, left);
    operand right = translate(self, node->right);
    if (left.kind > IS_FLOAT || right.kind > IS_FLOAT) {
        refuse(run, node->token->at, "compare two numbers, or a field with a string after it",
               "these cannot be compared");
    }
    const char *as = left.kind == IS_FLOAT || right.kind == IS_FLOAT ? "double" : "tg_wide";
    return arena_text(run, "((%s)%s %s (%s)%s)", as, left.code, node->token->text, as, right.code);
}

static const char *translate_truth(translation *self, const expression *node) {
    operand value = translate(self, node);
    if (value.kind == IS_TRUTH) return value.code;
    refuse(self->grammar->run, node->token->at, "compare it with something",
           "this is not true or false");
}

static operand translate(translation *self, const expression *node) {
    generation *run = self->grammar->run;
    const char *text = node->token->text, *code;
    switch (node->kind) {
    case EXPRESSION_LOGIC:
        code = translate_truth(self, node->left);
        code = arena_text(run, "(%s %s %s)", code, text, translate_truth(self, node->right));
        break;
    case EXPRESSION_NOT: code = arena_text(run, "(!%s)", translate_truth(self, node->left)); break;
    case EXPRESSION_COMPARE: code = translate_comparison(self, node); break;
    case EXPRESSION_INTEGER:
        return (operand){c_integer(run, node->token->number), "", NULL, IS_INTEGER};
    case EXPRESSION_FLOAT:
        if (strlen(text) > 100)
            refuse(run, node->token->at, NULL, "the number has too many digits");
        return (operand){text, "", NULL, IS_FLOAT};
    case EXPRESSION_STRING: return (operand){"", "", NULL, IS_OTHER};
    case EXPRESSION_FIELD:
        return shown(self, field_operand(self, node->token),
                     arena_text(run, "%s%s", self->scope.name_path, text));
    default: return translate_call(self, node);
    }
    return (operand){code, "", NULL, IS_TRUTH};
}

/* ---- Where a clause applies ---- */

static void add_check(translation *self, scope within, rule_check **checks) {
    self->scope = within;
    self->check = NEW(self->grammar->run, rule_check);
    *self->check = (rule_check){NULL, self->rule, within.guard, .values_format = "", .values = ""};
    self->check->condition = translate_truth(self, self->clause->condition);
    list_append(checks, self->check);
    self->uses++;
}

static void require_fields(const translation *self, const scope *within, const char *owner) {
    const word *missing = missing_field(self->grammar->run, within, self->clause->condition);
    if (missing)
        refuse_field(self->grammar, missing, arena_text(self->grammar->run, "%s has no", owner));
}

static void check_in_record(void *context, record *subject) {
    translation *self = context;
    scope within = record_scope(self->grammar, subject);
    require_fields(self, &within, subject->name);
    add_check(self, within, &subject->rules.checks);
}

static void check_in_structs(translation *self, const type *subject, scope outer,
                             rule_check **checks) {
    generation *run = self->grammar->run;
    EACH(field, each, outer.own) {
        if (each->hidden || !each->type->fields) continue;
        const char *present =
            each->optional ? arena_text(run, "%shas.%s", outer.own_path, each->c_name) : "";
        scope within = {
            each->type->fields, NULL, arena_text(run, "%s%s.", outer.own_path, each->c_name),
            arena_text(run, "%s%s.", outer.name_path, each->name), both(run, outer.guard, present)};
        if (each->type->fields != subject->fields) {
            check_in_structs(self, subject, within, checks);
            continue;
        }
        require_fields(self, &within, subject->name);
        add_check(self, within, checks);
    }
}

static void check_in_subject(translation *self, const word *name) {
    grammar *owner = self->grammar;
    if (each_named_record(owner, name, check_in_record, self)) return;
    const type *subject = find_type(owner, name->text);
    if (!subject || !subject->fields) refuse_record_name(owner, name);
    size_t before = self->uses;
    check_in_structs(self, subject, (scope){owner->common, NULL, "record->", "", ""},
                     &owner->every_record.checks);
    EACH(record, each, owner->records)
        check_in_structs(self, subject, record_scope(owner, each), &each->rules.checks);
    if (self->uses == before)
        refuse(owner->run, name->at, "a check does not reach into lists",
               "no record has a field of the type '%s'", name->text);
}

const char *lower_guard(grammar *self, const clause *written, record *subject) {
    translation state = {self, TG_NO_RULE, written, .uses = 0};
    scope within = record_scope(self, subject);
    rule_check *guard = NULL;
    require_fields(&state, &within, subject->name);
    add_check(&state, within, &guard);
    return both(self->run, guard->guard, guard->condition);
}

void lower_check(grammar *self, int rule, const clause *written) {
    translation state = {self, rule, written, .uses = 0};
    scope within = record_scope(self, NULL);
    if (written->kind == CLAUSE_FINALLY) {
        within.common = NULL;
        require_fields(&state, &within, "the end of a file");
        add_check(&state, within, &self->final_checks);
    } else if (written->subjects) {
        EACH(word, name, written->subjects) check_in_subject(&state, name);
    } else if (!missing_field(self->run, &within, written->condition)) {
        add_check(&state, within, &self->every_record.checks);
    } else {
        const word *missing = NULL;
        EACH(record, each, self->records) {
            within = record_scope(self, each);
            const word *lacked = missing_field(self->run, &within, written->condition);
            if (!lacked) add_check(&state, within, &each->rules.checks);
            if (lacked && (!missing || lacked->at.offset > missing->at.offset)) missing = lacked;
        }
        if (missing && !state.uses) refuse_field(self, missing, "no record has the");
    }
}
