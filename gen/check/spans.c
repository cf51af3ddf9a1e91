/* The clause `opened End;`, which holds a record to its @end. */
#include "operands.h"

/* C for the bytes of the record's field with this role; NULL if it has none. */
static const char *bytes_of_role(grammar *self, const record *owner, tg_role role,
                                 const char **name) {
    field *const groups[] = {owner->annotated, owner->fields, self->common};
    for (size_t i = 0; i < TG_COUNT(groups); i++) {
        EACH(const field, each, groups[i]) {
            if (each->role != role) continue;
            field_set fields = record_fields(self, owner);
            operand value = find_operand(self->run, &fields, *name = each->name);
            if (value.type->kind == TYPE_STRING) return value.code;
            return arena_text(self->run, "(tg_string){(const char *)&(uint64_t){(uint64_t)%s}, 8}",
                              value.code);
        }
    }
    return NULL;
}

/* Whether each record with a field of the `first` or the `second` role has one of `role` too. */
static bool all_have(grammar *self, tg_role first, tg_role second, tg_role role) {
    const char *name;
    EACH(const record, each, self->records) {
        if ((bytes_of_role(self, each, first, &name) || bytes_of_role(self, each, second, &name)) &&
            !bytes_of_role(self, each, role, &name))
            return false;
    }
    return true;
}

/* `arguments` go before the span's track and key. Returns false if the record lacks the role. */
static bool count_span(grammar *self, record *owner, tg_role role, const char *arguments) {
    const char *name, *track = "(tg_string){0}", *parent = track;
    if (!bytes_of_role(self, owner, role, &name)) return false;
    if (all_have(self, TG_ROLE_BEGIN, TG_ROLE_END, TG_ROLE_TRACK)) { /* as on a timeline */
        track = bytes_of_role(self, owner, TG_ROLE_TRACK, &name);
        if (all_have(self, TG_ROLE_TRACK, TG_ROLE_TRACK, TG_ROLE_TRACK_PARENT))
            parent = bytes_of_role(self, owner, TG_ROLE_TRACK_PARENT, &name);
    }
    const char *key = bytes_of_role(self, owner, role, &name);
    rule_update *update = NEW(self->run, rule_update);
    update->code = arena_text(self->run, "tg_rule_count_span(validator, %s, \"%s\", %s, %s, %s);",
                              arguments, name, parent, track, key);
    list_append(&owner->rules.updates, update);
    return true;
}

void lower_opened(grammar *self, int rule, const clause *written) {
    record *closer = find_record(self, written->subjects->text);
    if (!closer) refuse_record_name(self, written->subjects);
    if (!count_span(self, closer, TG_ROLE_END, arena_text(self->run, "%d, base", rule)))
        refuse(self->run, written->at, "as in: opened End;", "expected a record with an @end");
    rule_update *added = closer->rules.updates;
    while (added->next) added = added->next;
    if (written->condition)
        added->code = arena_text(self->run, "if (%s) { %s }", lower_guard(self, written, closer),
                                 added->code);
    if (self->counts_spans) return;
    self->counts_spans = true;
    EACH(record, each, self->records) count_span(self, each, TG_ROLE_BEGIN, "TG_NO_RULE, NULL");
}
