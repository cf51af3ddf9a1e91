/* The rule checker. For each record it tests the conditions, then the references, then the
 * definitions, so that nothing is defined by referring to itself; last it updates the state. */
#include "emit.h"

typedef struct id_walk {
    printer *out;
    const grammar *grammar;
    const record *record;
    bool definitions;
    unsigned count;
} id_walk;

static void emit_checks(printer *out, const rule_check *checks, const char *subject) {
    EACH(const rule_check, each, checks) {
        bool shows = *each->values;
        put_line(out, "if (TG_UNLIKELY(%s%s!%s)) {", each->guard, *each->guard ? " && " : "",
                 each->condition);
        put_line(out, "tg_rule_broken(validator, %d, %s, %s, \"%s%s%s\"%s%.*s);", each->rule,
                 subject, c_string_or_null(out->run, each->field), shows ? " (" : "",
                 each->values_format, shows ? ")" : "", shows ? ", " : "",
                 (int)strlen(each->values) - 2 * shows, each->values);
        put_line(out, "}");
    }
}

static const char *exempt_condition(generation *run, const id_table *table, const char *value) {
    const char *exempt = "";
    EACH(word, each, table->defined->exceptions) {
        const char *test =
            each->quoted ? arena_text(run, "tg_string_is(%s, %s)", value, c_string(run, each->text))
                         : arena_text(run, "(uint64_t)%s - (uint64_t)%s <= %s", value,
                                      c_integer(run, each->number),
                                      c_integer(run, each->last - each->number));
        exempt = arena_text(run, "%s%s%s", exempt, *exempt ? " || " : "", test);
    }
    return *exempt ? arena_text(run, "if (!(%s)) ", exempt) : "";
}

static void emit_id_use(id_walk *self, const id_table *table, const type *single,
                        const char *target, const char *name) {
    printer *out = self->out;
    const char *value = arena_text(out->run, "%s%s", target, unwrap(single));
    const char *id =
        single->kind == TYPE_STRING
            ? arena_text(out->run, "tg_rule_name_id(validator, %u, %s)", table->index, value)
            : arena_text(out->run, "(uint64_t)%s", value);
    put_line(out, "static const tg_id_site site_%u = {\"%s\", %s, %u, %d, %s};", ++self->count,
             name, c_type_kind(single), table->index,
             self->definitions ? table->unique_rule : table->defined_rule,
             !self->definitions && table->defined->above ? "true" : "false");
    put_line(out, "%stg_rule_%s(validator, &site_%u, base, %s);",
             self->definitions ? "" : exempt_condition(out->run, table, value),
             self->definitions ? "define" : "refer", self->count, id);
}

/* C for when the field counts in this pass: "" for always, and NULL for never. */
static const char *use_in_table(const id_walk *self, const field *each, const id_table *table) {
    const char *when = NULL;
    bool has_role = false;
    EACH(const id_role, role, table->roles) {
        if (role->record != self->record || role->field != each) continue;
        has_role = true;
        if (role->defines == self->definitions) when = role->condition ? role->condition : "";
    }
    if (has_role) return when;
    bool counts = each->defines == self->definitions && table_holds(table, single_type(each));
    return counts && (each->defines || table->defined) ? "" : NULL;
}

static bool has_ids(const id_walk *self, const field *each) {
    const type *single = single_type(each);
    bool found = false;
    EACH(id_table, table, self->grammar->tables) found |= use_in_table(self, each, table) != NULL;
    EACH(field, inner, single->fields) found |= has_ids(self, inner);
    return found && !each->hidden;
}

static void walk_ids(id_walk *self, const field *each, const char *route, const char *name_path) {
    printer *out = self->out;
    if (!has_ids(self, each)) return;
    const char *target = arena_text(out->run, "%s%s", route, each->c_name);
    const char *name = arena_text(out->run, "%s%s", name_path, each->name);
    const type *single = single_type(each);
    if (each->type->element) {
        const char *index = arena_text(out->run, "i_%u", ++self->count);
        put_line(out, "for (size_t %s = 0; %s < %s.count; %s++) {", index, index, target, index);
        target = arena_text(out->run, "%s.items[%s]", target, index);
    } else if (each->optional) {
        put_line(out, "if (%shas.%s) {", route, each->c_name);
    }
    EACH(id_table, table, self->grammar->tables) {
        const char *when = use_in_table(self, each, table);
        if (when && *when) put_line(out, "if (%s) {", when);
        if (when) emit_id_use(self, table, single, target, name);
        if (when && *when) put_line(out, "}");
    }
    EACH(field, inner, single->fields)
        walk_ids(self, inner, arena_text(out->run, "%s.", target),
                 arena_text(out->run, "%s.", name));
    if (each->type->element || each->optional) put_line(out, "}");
}

static void emit_record_rules(printer *out, const grammar *self, const record *each) {
    emit_checks(out, each->rules.checks, "base");
    EACH(id_table, table, self->tables) {
        if (table->scope == each) put_line(out, "tg_rule_end_scope(validator, %u);", table->index);
    }
    id_walk walk = {out, self, each, false, 0};
    for (int pass = 0; pass < 2; pass++, walk.definitions = true) {
        EACH(field, shared, self->common) {
            if (is_shared_in(each->file, shared)) walk_ids(&walk, shared, "record->", "");
        }
        EACH(field, own, each->fields)
            walk_ids(&walk, own, arena_text(out->run, "record->as.%s.", each->member), "");
    }
    EACH(rule_update, update, each->rules.updates) put_line(out, "%s", update->code);
}

static void emit_check_records(printer *out, const grammar *self) {
    put_line(
        out,
        "static void check_records(tg_validator *validator, void *own, const tg_record *records, size_t count) {");
    put_line(out, "struct rule_state *state = own;");
    put_line(out, "for (const %s_record *record = (const %s_record *)records; count--; record++) {",
             self->prefix, self->prefix);
    put_line(out, "const tg_record *base = &record->base;");
    put_line(out, "if (record->kind == %s_kind_Unknown) continue;", self->prefix);
    emit_checks(out, self->every_record.checks, "base");
    put_line(out, "switch (record->kind) {");
    EACH(record, each, self->records) {
        printer body = {out->run, .depth = out->depth + 1};
        emit_record_rules(&body, self, each);
        if (!body.size) continue;
        put_line(out, "case %s: {", each->kind);
        put_text(out, body.text);
        put_line(out, "break;");
        put_line(out, "}");
    }
    put_line(out, "default: break;");
    put_line(out, "}");
    EACH(rule_update, update, self->every_record.updates) put_line(out, "%s", update->code);
    put_line(out, "}");
    put_line(out, "}\n");
}

void emit_rules(printer *out, const grammar *self) {
    put_line(out, "/* What the records so far in a file have left for later ones. */");
    put_line(out, "struct rule_state {");
    EACH(rule_update, each, self->state_members) put_line(out, "%s", each->code);
    if (!self->state_members) put_line(out, "char nothing;");
    put_line(out, "};\n");
    emit_check_records(out, self);
    put_line(out, "static void check_end_of_file(tg_validator *validator, void *own) {");
    put_line(out, "struct rule_state *state = own;");
    EACH(id_table, table, self->tables) {
        if (table->per_file) put_line(out, "tg_rule_end_scope(validator, %u);", table->index);
    }
    emit_checks(out, self->final_checks, "NULL");
    put_line(out, "}\n");
}
