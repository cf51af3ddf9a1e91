/* The clauses `opened` and `nested`, which hold a record that closes a span to one that opens it.
 */
#include "operands.h"

/* `Record.field`, or `Record` alone. */
typedef struct span_side {
    record *owner;
    const char *field; /* or NULL */
} span_side;

static span_side side_of(grammar *self, const word *name, bool needs_field) {
    const char *dot = strchrnul(name->text, '.');
    word head = {.at = name->at, arena_copy(self->run, name->text, (size_t)(dot - name->text))};
    record *owner = find_record(self, head.text);
    if (!owner) refuse_record_name(self, &head);
    const field *key = *dot ? find_field(owner->fields, dot + 1) : NULL;
    if ((*dot || needs_field) && (!key || key->hidden || key->type->kind != TYPE_INTEGER))
        refuse(self->run, name->at, "write Record.field", "'%s' is no integer field", name->text);
    return (span_side){owner, key ? key->name : NULL};
}

static operand operand_of(grammar *self, const record *owner, const char *name) {
    field_set fields = record_fields(self, owner);
    return name ? find_operand(self->run, &fields, name) : (operand){.guard = ""};
}

/* C for a field's bytes. */
static const char *bytes_of(grammar *self, const record *owner, const char *name) {
    operand value = operand_of(self, owner, name);
    if (!value.code) return "(tg_string){0}";
    if (value.type->kind == TYPE_STRING) return value.code;
    return arena_text(self->run, "(tg_string){(const char *)&(uint64_t){(uint64_t)%s}, 8}",
                      value.code);
}

static const char *count_call(grammar *self, const span_side *own, const span_side *other,
                              const char *arguments) {
    static const tg_role roles[] = {TG_ROLE_TRACK_PARENT, TG_ROLE_TRACK};
    for (size_t i = 0; i < TG_COUNT(roles); i++) {
        const field *mine = field_with_role(self, own->owner, roles[i]);
        const char *name =
            mine && field_with_role(self, other->owner, roles[i]) ? mine->name : NULL;
        arguments = arena_text(self->run, "%s, %s", arguments, bytes_of(self, own->owner, name));
    }
    return arena_text(self->run, "tg_rule_count_span(validator, %u, %s, %s)", self->stack_count,
                      arguments, bytes_of(self, own->owner, own->field));
}

void lower_span_clause(grammar *self, int rule, const clause *written) {
    generation *run = self->run;
    bool nests = !strcmp(written->scope->text, "nested");
    if (!nests && strcmp(written->scope->text, "opened") != 0)
        refuse(run, written->at, "as in: nested Enter.region, Leave.region;", "unknown clause '%s'",
               written->scope->text);
    span_side sides[] = {side_of(self, written->subjects, nests),
                         side_of(self, written->subjects->next, nests)};
    if (!sides[0].field != !sides[1].field)
        refuse(run, written->at, NULL, "name a field of both records, or of neither");
    for (size_t closes = 0; closes < 2; closes++) {
        const span_side *own = &sides[closes];
        operand key = operand_of(self, own->owner, own->field);
        const char *finding =
            closes ? arena_text(run, "%d, base, %s", rule,
                                own->field ? arena_text(run, "\"%s\"", own->field) : "NULL")
                   : "TG_NO_RULE, NULL, NULL";
        const char *call = !nests ? count_call(self, own, &sides[!closes], finding)
                           : closes
                               ? arena_text(run, "tg_rule_close(validator, %u, %s, (uint64_t)%s)",
                                            self->stack_count, finding, key.code)
                               : arena_text(run, "tg_rule_open(validator, %u, (uint64_t)%s)",
                                            self->stack_count, key.code);
        const char *guard =
            both(run, key.guard, written->condition ? lower_guard(self, written, own->owner) : "");
        rule_update *update = NEW(run, rule_update);
        update->code = arena_text(run, "if (%s) %s;", *guard ? guard : "true", call);
        list_append(&own->owner->rules.updates, update);
    }
    self->stack_count++;
}
