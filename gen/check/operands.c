#include "operands.h"

#include <tracegram/internal/digits.h>

const char *both(generation *run, const char *a, const char *b) {
    if (!*b || strstr(a, arena_text(run, "%s && ", b)) == a || !strcmp(a, b)) return a;
    return *a ? arena_text(run, "%s && %s", a, b) : b;
}

operand find_operand(generation *run, const field_set *within, const char *name) {
    const char *whole = arena_text(run, "%s%s", within->name_path, name);
    const char *code = "", *guard = "";
    const field *found = NULL;
    do {
        const char *wanted = arena_copy(run, name, strcspn(name, "."));
        name += strlen(wanted);
        const char *holder = found ? arena_text(run, "%s.", code) : within->own_path;
        bool is_first = !found;
        found = find_field(is_first ? within->own : found->type->fields, wanted);
        if (!found && is_first && (found = find_field(within->common, wanted))) holder = "record->";
        if (!found || found->hidden) return (operand){.guard = ""};
        if (found->optional)
            guard = both(run, guard, arena_text(run, "%shas.%s", holder, found->c_name));
        code = arena_text(run, "%s%s", holder, found->c_name);
    } while (*name++);
    const type *held = found->type;
    for (; held->shown_as; held = held->shown_as->type)
        code = arena_text(run, "%s.%s", code, held->shown_as->c_name);
    if (held->id && held->kind == TYPE_INTEGER) code = arena_text(run, "%s.value", code);
    return (operand){code, guard, held, whole, whole, found->per_second};
}

field_set record_fields(const grammar *self, const record *owner) {
    const char *own_path = owner ? arena_text(self->run, "record->as.%s.", owner->member) : "";
    return (field_set){owner ? owner->fields : NULL, self->common, own_path, "", ""};
}

void refuse_field(const grammar *self, const expression *name, const char *owner) {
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

static tally tally_of(grammar *self, const expression *names, const expression *end) {
    tally sum = {self, "", ""};
    for (; names != end; names = names->right) {
        word name = {.at = names->at, names->text};
        if (!each_named_record(self, &name, add_to_tally, &sum)) refuse_record_name(self, &name);
    }
    return sum;
}

static void remember(grammar *self, rule_code *code, operand value, const char *slot, operand *last,
                     const expression *name) {
    bool is_float = value.type->kind == TYPE_FLOAT;
    if ((!is_float && value.type->kind != TYPE_INTEGER && value.type->kind != TYPE_ENUM) ||
        (last->code && (last->type->kind == TYPE_FLOAT) != is_float)) {
        refuse(self->run, name->at, "name one record's field, as in last(Start.time)",
               "last() takes a number of one kind");
    }
    *last = (operand){arena_text(self->run, "state->%s", slot),
                      arena_text(self->run, "state->has_%s", slot), value.type,
                      .label = arena_text(self->run, "the last %s", name->text), value.per_second};
    const char *update =
        arena_text(self->run, "%s = %s, %s = true;", last->code, value.code, last->guard);
    add_once(self->run, &code->updates,
             *value.guard ? arena_text(self->run, "if (%s) %s", value.guard, update) : update);
}

static operand last_value(grammar *self, const expression *name) {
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
    field_set within = record_fields(self, NULL);
    operand last = {0}, shared = only ? last : find_operand(self->run, &within, wanted);
    if (shared.code) remember(self, &self->every_record, shared, slot, &last, name);
    for (record *each = self->records; each && !shared.code; each = each->next) {
        within = record_fields(self, each);
        operand value = find_operand(self->run, &within, wanted);
        if (value.code && (!only || only == each))
            remember(self, &each->rules, value, slot, &last, name);
    }
    if (!last.code) refuse_field(self, name, "there is no");
    add_once(self->run, &self->state_members,
             arena_text(self->run, "%s %s; bool has_%s;",
                        last.type->kind == TYPE_FLOAT ? "double" : "tg_wide", slot, slot));
    return last;
}

operand call_operand(grammar *self, const expression *call) {
    generation *run = self->run;
    const expression *first = call->left;
    if (!strcmp(call->text, "last")) return last_value(self, first);
    if (!strcmp(call->text, "seen")) {
        return (operand){arena_text(run, "(%s)", tally_of(self, first, NULL).counts), "",
                         .type = find_type(self, "u64")};
    }
    const char *opened = tally_of(self, first, first->right).latest;
    return (operand){
        arena_text(run, "(%s > %s)", opened, tally_of(self, first->right, NULL).latest), "",
        .type = find_type(self, "bool")};
}
