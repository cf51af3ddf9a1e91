/* Rules, and the tables of ids that `unique` and `defined` need. */
#include "operands.h"

bool each_named_record(grammar *self, const word *name, void (*visit)(void *, record *),
                       void *context) {
    record *found = find_record(self, name->text);
    if (found) {
        visit(context, found);
        return true;
    }
    bool is_group = false;
    EACH(declaration, group, self->declarations) {
        if (group->kind != DECLARE_GROUP || strcmp(group->name->text, name->text) != 0) continue;
        is_group = true;
        EACH(word, each, group->words) {
            if (!(found = find_record(self, each->text))) refuse_record_name(self, each);
            visit(context, found);
        }
    }
    return is_group;
}

bool table_holds(const id_table *table, const type *candidate) {
    EACH(const word, name, table->types) {
        if (candidate->id && !strcmp(candidate->id->name, name->text)) return true;
    }
    return false;
}

static bool defines_any(const field *fields, const id_table *table) {
    EACH(const field, each, fields) {
        const type *single = single_type(each);
        if (each->defines ? table_holds(table, single) : defines_any(single->fields, table))
            return true;
    }
    return false;
}

static bool has_roles(const clause *defined) {
    return defined && defined->next && defined->next->kind == CLAUSE_ROLE;
}

static void check_id_types(const grammar *self, const clause *written, const id_table *table) {
    const type *first = find_type(self, written->subjects->text);
    EACH(word, name, written->subjects) {
        const type *named = find_type(self, name->text);
        if (!named || named->id != named || named->kind != first->kind) {
            refuse(self->run, name->at,
                   "name types that 'id' or 'token' declares, all integers or all strings",
                   "'%s' is no id type that fits here", name->text);
        }
    }
    EACH(word, exception, written->exceptions) {
        if (exception->quoted == (first->kind == TYPE_STRING)) continue;
        refuse(self->run, exception->at,
               "integer ids take numbers and ranges, and others take strings",
               "the exception is not of the id's type");
    }
    bool defined = has_roles(written) || defines_any(self->common, table);
    EACH(record, each, self->records) defined |= defines_any(each->fields, table);
    if (!defined)
        refuse(self->run, written->subjects->at, "write 'defines' after the field that does",
               "no field defines a '%s'", first->name);
}

static bool same_words(const word *a, const word *b) {
    for (; a && b && !strcmp(a->text, b->text); a = a->next) b = b->next;
    return !a && !b;
}

/* A `unique` and a `defined` share their table if they agree on what defines an id. */
static id_table *table_for(grammar *self, const clause *written) {
    id_table wanted = {NULL,           self->table_count,         written->subjects,
                       written->scope, .unique_rule = TG_NO_RULE, TG_NO_RULE};
    if (written->scope && strcmp(written->scope->text, "file") != 0) {
        wanted.scope = find_record(self, written->scope->text);
        if (!wanted.scope) refuse_record_name(self, written->scope);
    }
    check_id_types(self, written, &wanted);
    EACH(id_table, each, self->tables) {
        int taken = written->kind == CLAUSE_UNIQUE ? each->unique_rule : each->defined_rule;
        if (taken == TG_NO_RULE && !has_roles(written) && !has_roles(each->defined) &&
            same_words(each->types, wanted.types) && each->per_file == wanted.per_file &&
            each->scope == wanted.scope) {
            return each;
        }
    }
    id_table *added = memcpy(NEW(self->run, id_table), &wanted, sizeof wanted);
    list_append(&self->tables, added);
    self->table_count++;
    return added;
}

static void add_role(grammar *self, id_table *table, const clause *written) {
    const word *name = written->subjects;
    bool defines = !strcmp(written->scope->text, "definition");
    if (!defines && strcmp(written->scope->text, "reference") != 0) {
        refuse(
            self->run, written->at,
            "a clause begins with check, for, finally, unique, opened, nested, defined, definition or reference",
            "unknown clause '%s'", written->scope->text);
    }
    if (!table)
        refuse(self->run, written->at, "put it right after that", "this needs a 'defined' clause");

    const char *dot = strchrnul(name->text, '.');
    word head = {.at = name->at, arena_copy(self->run, name->text, (size_t)(dot - name->text))};
    record *owner = find_record(self, head.text);
    if (!owner) refuse_record_name(self, &head);
    const field *found = *dot ? find_field(owner->fields, dot + 1) : NULL;
    /* An extension may have replaced the record by one without the field. */
    if (!found && owner->declared->at.file != written->at.file) return;
    if (!found || found->hidden ||
        single_type(found)->kind != find_type(self, table->types->text)->kind) {
        refuse(self->run, name->at, "write Record.field",
               "'%s' is no field that can hold such an id", name->text);
    }
    id_role *added = NEW(self->run, id_role);
    *added = (id_role){NULL, owner, found, defines,
                       written->condition ? lower_guard(self, written, owner) : NULL};
    list_append(&table->roles, added);
}

static void lower_rule(grammar *self, const declaration *written) {
    for (int i = 0; i < self->rule_count; i++) {
        if (strcmp(self->rules[i]->name->text, written->name->text) != 0) continue;
        refuse_again(self->run, written->name->at, self->rules[i]->name->at,
                     "a rule may have several clauses", "the rule '%s' is declared twice",
                     written->name->text);
    }
    if (strcmp(written->target->text, "error") != 0 &&
        strcmp(written->target->text, "warning") != 0) {
        refuse(self->run, written->target->at, "write 'error' or 'warning'",
               "unknown severity '%s'", written->target->text);
    }
    if (!written->clauses) {
        refuse(self->run, written->name->at, "give it a clause, or remove it",
               "the rule '%s' checks nothing", written->name->text);
    }
    int rule = self->rule_count++;
    self->rules[rule] = written;
    id_table *table = NULL; /* of the `defined` clause right above */
    EACH(clause, each, written->clauses) {
        if (each->kind == CLAUSE_ROLE) {
            add_role(self, table, each);
            continue;
        }
        table = NULL;
        if (each->kind == CLAUSE_UNIQUE) {
            table_for(self, each)->unique_rule = rule;
        } else if (each->kind == CLAUSE_NESTED) {
            lower_span_clause(self, rule, each);
        } else if (each->kind == CLAUSE_DEFINED) {
            table = table_for(self, each);
            table->defined_rule = rule;
            table->defined = each;
        } else {
            lower_check(self, rule, each);
        }
    }
}

void lower_rules(grammar *self) {
    size_t count = 0;
    EACH(declaration, each, self->declarations) count += each->kind == DECLARE_RULE;
    self->rules = arena_take(self->run, count * sizeof(declaration *));
    EACH(declaration, each, self->declarations) {
        if (each->kind == DECLARE_RULE) lower_rule(self, each);
    }
}
