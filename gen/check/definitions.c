/* Where a dot after an id leads: the records that define or describe each kind of id. */
#include "check.h"

/* After `describes as`, it is not the field's own. */
static const type *defined_type(const grammar *self, const field *id) {
    const word *other = id->describes ? id->describes->argument : NULL;
    if (!other) return single_type(id);
    const type *named = find_type(self, other->text);
    if (!named || named->kind != single_type(id)->kind)
        refuse(self->run, other->at, "name an integer type for an integer, or a string type",
               "'%s' is no type like that of '%s'", other->text, id->name);
    return named;
}

bool apply_definition_modifier(const grammar *self, field *modified, const word *modifier) {
    const char *text = modifier->text;
    if (!strcmp(text, "describes")) {
        modified->describes = modifier;
        const type *single = defined_type(self, modified);
        if (!single->declared || (single->kind != TYPE_INTEGER && single->kind != TYPE_STRING))
            refuse(self->run, modifier->at, "declare a type such as: id Job = u64;",
                   "'%s' is not a declared integer or string", single->name);
    } else if (modifier->argument) {
        return !strcmp(text, "per") && modified->describes; /* see add_definer() */
    } else if (!strcmp(text, "first") && (modified->defines || modified->describes)) {
        modified->first_counts = true;
    } else if (!strcmp(text, "overrides")) {
        modified->overrides = modifier;
    } else if (!strcmp(text, "shown")) {
        modified->shown = modifier;
    } else {
        return false;
    }
    return true;
}

/* ---- Kinds of id ---- */

/* Another name for an id is the same id. */
static const type *named_type(const type *held) {
    return held->id ? held->id : held;
}

static id_space *find_space(const grammar *self, const type *held) {
    EACH(id_space, each, self->spaces) {
        if (each->type->declared == named_type(held)->declared) return each;
    }
    return NULL;
}

/* Its scope is that of the first rule on it that has one. */
static id_space *space_for(grammar *self, const type *held) {
    id_space *space = find_space(self, held);
    if (space) return space;
    list_append(&self->spaces, space = NEW(self->run, id_space));
    space->type = named_type(held);
    space->c_name = arena_text(self->run, "ids_%u", self->space_count++);
    EACH(id_table, table, self->tables) {
        if (space->per_file || !table_holds(table, held)) continue;
        space->per_file = table->per_file;
        space->block = table->scope;
    }
    return space;
}

/* A type that nothing defines leads where the type does that it is declared as. */
static const id_space *space_of(const grammar *self, const type *held) {
    while (held->shown_as || held->element)
        held = held->shown_as ? held->shown_as->type : held->element;
    while (held && held->declared) {
        const id_space *found = find_space(self, held);
        if (found) return found;
        const word *base = held->declared->base.name;
        const type *earlier = NULL;
        for (const type *each = self->types; base && each->declared != held->declared;
             each = each->next) {
            if (!strcmp(each->name, base->text)) earlier = each;
        }
        held = earlier;
    }
    return NULL;
}

/* ---- Definers ---- */

static field *field_of(const grammar *self, const record *owner, const char *name) {
    field *found = find_field(owner->fields, name);
    if (!found) found = find_field(self->common, name);
    return found && !found->hidden ? found : NULL;
}

static void add_key(grammar *self, id_space *space, definer *added, const word *name) {
    const field *key = field_of(self, added->record, name->text);
    const record *block = find_record(self, name->text);
    if (!key && (block || !strcmp(name->text, "file"))) {
        space->per_file = true;
        space->block = block;
        return;
    }
    if (!key || !key->type->declared || added->key_count == TG_MOST_KEYS ||
        (key->type->kind != TYPE_INTEGER && key->type->kind != TYPE_STRING)) {
        refuse(self->run, name->at,
               "name 'file', a record, or up to three fields whose types are declared ids",
               "'%s' is no key and no scope", name->text);
    }
    added->keys[added->key_count++] = key->name;
}

static void add_definer(grammar *self, const record *owner, const field *id, const char *name) {
    id_space *space = space_for(self, defined_type(self, id));
    definer *added = NEW(self->run, definer);
    *added = (definer){NULL, owner, {name}, 1, .first_counts = id->first_counts};
    list_append(&space->definers, added);
    EACH(const word, modifier, id->describes) {
        if (!strcmp(modifier->text, "per")) add_key(self, space, added, modifier->argument);
    }
    EACH(field, each, owner->fields) {
        if (each->overrides && each->type->kind == TYPE_BOOL && id->first_counts)
            added->overrides = each->name;
        if (!each->shown || each == id) continue;
        if (space->shown && strcmp(space->shown, each->name) != 0)
            refuse(self->run, each->shown->at, "give both fields one name",
                   "'%s' is shown as '%s' already", space->type->name, space->shown);
        space->shown = each->name;
    }
}

/* Returns whether there are any. `*first_counts` is set if that is said of one. */
static bool add_definers(grammar *self, const record *owner, const field *fields, const char *route,
                         bool *first_counts) {
    bool found = false;
    EACH(const field, each, fields) {
        if (each->hidden) continue;
        const char *name = arena_text(self->run, "%s%s", route, each->name);
        const field *id = each;
        while (id->type->shown_as) id = id->type->shown_as;
        if (id->defines || id->describes) {
            add_definer(self, owner, id, name);
            *first_counts |= id->first_counts;
            found = true;
        } else if (id->type->fields) {
            found |= add_definers(self, owner, id->type->fields, arena_text(self->run, "%s.", name),
                                  first_counts);
        }
    }
    return found;
}

static void add_record_definers(grammar *self, const record *owner) {
    bool first_counts = false;
    bool defines = add_definers(self, owner, self->common, "", &first_counts);
    defines |= add_definers(self, owner, owner->fields, "", &first_counts);
    EACH(const field, each, owner->fields) {
        if (each->overrides && (!first_counts || each->hidden || each->type->kind != TYPE_BOOL))
            refuse(self->run, each->overrides->at,
                   "as in: id:Task defines first  again:bool overrides",
                   "'overrides' is for a bool beside an id with 'first'");
        if (each->shown && (!defines || each->hidden || each->defines || each->describes))
            refuse(self->run, each->shown->at, "as in: id:Text defines  text:rest shown",
                   "'shown' is for another field of a record that defines an id");
    }
}

/* A further key is found by its kind of id, even if nothing defines those. */
static void add_key_spaces(grammar *self, const definer *user) {
    for (unsigned i = 1; i < user->key_count; i++) {
        const type *key = field_of(self, user->record, user->keys[i])->type;
        if (!space_of(self, key)) space_for(self, key);
    }
}

/* ---- References ---- */

/* A rule's `reference` clauses say which id a field holds, and when. A condition on earlier records
 * cannot be known by a lookup. */
static void link_by_rules(grammar *self, const record *owner, field *linked) {
    bool has_role = false;
    EACH(id_table, table, self->tables) {
        EACH(const id_role, role, table->roles) {
            if (role->record != owner || role->field != linked || role->defines) continue;
            if (!has_role) linked->ids = NULL;
            has_role = true;
            const id_space *space = space_of(self, find_type(self, table->types->text));
            if (!space || table->types->next ||
                (role->condition && strstr(role->condition, "state->")))
                continue;
            id_space *own = memcpy(NEW(self->run, id_space), space, sizeof *own);
            own->next = NULL;
            own->c_name = arena_text(self->run, "ids_%u", self->space_count++);
            own->original = space;
            own->condition = role->condition;
            own->otherwise = linked->ids;
            list_append(&self->spaces, own);
            linked->ids = own;
        }
    }
}

const field *field_behind(const grammar *self, const field *from, const char *name,
                          tg_suggestion *near) {
    if (from->type->fields) return find_field(from->type->fields, name);
    if (!from->ids || from->type->element) return NULL;
    EACH(const definer, each, from->ids->definers) {
        const field *found = field_of(self, each->record, name);
        if (found) return found;
        EACH(const field, other, each->record->fields)
            tg_suggest(near, name, strlen(name), other->name);
    }
    return NULL;
}

static void check_role_path(const grammar *self, const field *annotated) {
    const field *end = annotated;
    for (const char *rest = annotated->role_path; *rest; rest += *rest == '.') {
        const char *name = arena_copy(self->run, rest, strcspn(rest, "."));
        tg_suggestion near = {0};
        const field *next = field_behind(self, end, name, &near);
        if (!next) {
            refuse(self->run, annotated->at,
                   near_miss_hint(self->run, near, "name a field of the record that defines it"),
                   "no definition of '%s' has the field '%s'", end->name, name);
        }
        end = next;
        rest += strlen(name);
    }
    if (end->type->kind > TYPE_STRING || end->type->kind == TYPE_FLOAT) {
        refuse(self->run, annotated->at, "name an integer, an enum or a string",
               "@%s does not fit the type '%s'", annotated->role_name, end->type->name);
    }
}

static void link_fields(grammar *self, const record *owner, field *fields) {
    EACH(field, each, fields) {
        each->ids = space_of(self, each->type);
        if (owner) link_by_rules(self, owner, each);
    }
}

static void check_role_paths(grammar *self, const record *owner, field *fields) {
    EACH(field, each, fields) {
        if (each->role_path) check_role_path(self, each);
        const word *misplaced = each->shown ? each->shown : each->overrides;
        if (misplaced && !owner)
            refuse(self->run, misplaced->at, NULL, "'%s' is for a record's own field",
                   misplaced->text);
    }
}

static void each_field_list(grammar *self, void (*visit)(grammar *, const record *, field *)) {
    visit(self, NULL, self->common);
    EACH(type, each, self->types) visit(self, NULL, each->fields);
    EACH(record, each, self->records) visit(self, each, each->fields);
}

void lower_definitions(grammar *self) {
    EACH(record, each, self->records) add_record_definers(self, each);
    EACH(id_space, space, self->spaces) {
        EACH(definer, each, space->definers) add_key_spaces(self, each);
    }
    each_field_list(self, link_fields);
    each_field_list(self, check_role_paths);
}
