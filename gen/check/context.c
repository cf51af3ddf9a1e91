/* The values that records set for later ones. Each has the name and the type of the fields that set
 * it, and may be used above the first of those. */
#include "check.h"

bool has_modifier(const item *written, const char *name) {
    EACH(const word, each, written->modifiers) {
        if (!strcmp(each->text, name)) return true;
    }
    return false;
}

static const item *find_setter(const item *items, const char *name) {
    EACH(const item, each, items) {
        if (has_modifier(each, "sets") && !strcmp(each->text, name)) return each;
        const item *inner = find_setter(each->children, name);
        if (inner) return inner;
    }
    return NULL;
}

field *find_context(grammar *self, const char *name) {
    field *found = find_field(self->context, name);
    EACH(declaration, each, found ? NULL : self->declarations) {
        const item *setter = each->kind == DECLARE_RECORD ? find_setter(each->items, name) : NULL;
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

void link_to_context(grammar *self, field *linked, const word *modifier) {
    bool sets = !strcmp(modifier->text, "sets");
    /* Types are lowered before there are any records. */
    if (!self->records || linked->common || linked->type->kind > TYPE_STRING ||
        (sets ? linked->carried : linked->sets)) {
        refuse(self->run, modifier->at, "a field either sets a value or carries one",
               "'%s' is for a record's own number, enum or string", modifier->text);
    }
    const field *value = find_context(self, linked->name);
    if (!value) {
        refuse(self->run, linked->at, "write 'sets' after a field of this name in another record",
               "no record sets '%s'", linked->name);
    }
    if (strcmp(value->type->c_type, linked->type->c_type) != 0) {
        refuse_again(self->run, linked->at, value->at, "give it one type, or two names",
                     "'%s' is set with another type", linked->name);
    }
    linked->sets = sets;
    linked->carried = !sets;
    linked->optional |= !sets;
}
