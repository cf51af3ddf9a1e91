/* The values that records set for later ones. Each has the name and the type of the fields that set
 * it, and may be used above the first of those. */
#include "check.h"

bool has_modifier(const item *written, const char *name) {
    EACH(const word, each, written->modifiers) {
        if (!strcmp(each->text, name)) return true;
    }
    return false;
}

/* The field's own name, unless it "sets as" another. */
static const char *value_name(const char *field_name, const word *modifier) {
    return modifier->argument ? modifier->argument->text : field_name;
}

static const item *find_setter(const item *items, const char *name) {
    EACH(const item, each, items) {
        EACH(const word, modifier, each->modifiers) {
            if (!strcmp(modifier->text, "sets") && !strcmp(value_name(each->text, modifier), name))
                return each;
        }
        const item *inner = find_setter(each->children, name);
        if (inner) return inner;
    }
    return NULL;
}

field *find_context(grammar *self, const char *name) {
    field *found = find_field(self->context, name);
    EACH(declaration, each, found ? NULL : self->declarations) {
        bool may_set = each->kind == DECLARE_RECORD || each->kind <= DECLARE_LINE;
        const item *setter = each->kind == DECLARE_FORMAT ? find_file_key(self, name)
                             : may_set                    ? find_setter(each->items, name)
                                                          : NULL;
        if (!setter) continue;
        found = NEW(self->run, field);
        *found = (field){NULL,
                         name,
                         c_member_name(self->run, name),
                         setter->at,
                         resolve_type(self, setter->type),
                         .optional = true};
        list_append(&self->context, found);
        break;
    }
    return found;
}

/* Fields of one name share their table. */
void keep_per_id(grammar *self, field *fields, field *kept, const word *id) {
    kept->kept_per = find_field(fields, id->text);
    const type *held = kept->kept_per ? kept->kept_per->type : NULL;
    if (!self->records || kept->common || kept->type->kind != TYPE_STRING || !held ||
        kept->kept_per->hidden || held->kind != TYPE_INTEGER || held->bits > 32) {
        refuse(self->run, id->at, "as in: id:u32 name?:word per id",
               "a record's own string is kept per an earlier integer of up to 32 bits");
    }
    word *table = self->name_tables;
    for (kept->name_table = 0; table && strcmp(table->text, kept->name) != 0; table = table->next)
        kept->name_table++;
    if (table) return;
    list_append(&self->name_tables, table = NEW(self->run, word));
    table->text = kept->name;
}

void link_to_context(grammar *self, field *linked, const word *modifier) {
    bool sets = !strcmp(modifier->text, "sets");
    /* Types are lowered before there are any records. */
    if (!self->records || (linked->common && (has_lines(self) || !sets)) ||
        linked->type->kind > TYPE_STRING || is_verbatim(linked->type) ||
        (sets ? linked->carried : linked->sets)) {
        refuse(self->run, modifier->at, "a field either sets a value or carries one",
               "'%s' is for a record's own number, enum or string", modifier->text);
    }
    const field *value = linked->linked = find_context(self, value_name(linked->name, modifier));
    if (!value) {
        refuse(self->run, linked->at, "write 'sets' after a field of this name in another record",
               "no record sets '%s'", linked->name);
    }
    if (strcmp(value->type->c_type, linked->type->c_type) != 0 ||
        meaning_of(value->type) != meaning_of(linked->type)) {
        refuse_again(self->run, linked->at, value->at, "give it one type, or two names",
                     "'%s' is set with another type", linked->name);
    }
    linked->sets = sets;
    linked->carried = !sets;
    linked->optional |= !sets;
}
