/* Values that are not simply read: those that are computed or looked up, those whose width is
 * another value, and types that spell one value with several items. */
#include "patterns.h"

#include <tracegram/internal/points.h>

void make_variable(grammar *self, field *kept) {
    if (kept->variable || kept->type->kind > TYPE_STRING || is_verbatim(kept->type) ||
        !strcmp(kept->name, "_"))
        return;
    kept->variable = arena_text(self->run, "own_%s_%u", kept->name, ++self->variable_count);
}

type declare_spelled_type(grammar *self, const declaration *written) {
    if (self->encoding != ENCODING_BINARY && self->encoding != ENCODING_LINES)
        refuse(self->run, written->base.name->at, "name a type",
               "only lines and plain binary spell a value with items");
    type *spelling = NEW(self->run, type);
    *spelling = (type){.name = written->name->text, TYPE_STRUCT, AS_OWN, .declared = written};
    lower_struct(self, spelling);
    EACH(const field, each, spelling->fields) {
        if (each->hidden) continue;
        if (spelling->result || !each->variable || each->role || each->defines || each->type->time)
            refuse(self->run, each->at, "mark the others 'hidden'",
                   "such a type has one plain number, enum or string that is not hidden");
        spelling->result = each;
    }
    type value = *spelling->result->type;
    value.spelled_by = spelling;
    value.list = NULL;
    if (value.kind == TYPE_STRING) value.notation = AS_TERMINATED, value.token = NULL;
    return value;
}

void lower_computed(lowering *self, step value, const item *written) {
    grammar *owner = self->grammar;
    field *result = value.field;
    value.kind = STEP_COMPUTED;
    value.type = single_type(result) == result->type ? result->type : NULL;
    if (!value.type || written->repeat.how || value.type->kind > TYPE_ENUM || value.type->time ||
        (result->common && has_lines(owner)) || result->is_tag) {
        refuse(owner->run, written->at, "as in: size:u32 = (words * 4)",
               "only one number of a record, a type or a frame can be computed");
    }
    const point_use *use = result->point;
    if (value.source) {
        result->optional |= *value.source->guard || written->optional;
    } else if (use->otherwise) {
        result->optional |= use->otherwise->optional;
    } else {
        result->optional |= !use->interpolates || use->key->optional;
    }
    if (result->hidden) make_variable(owner, result);
    add_step(owner, self->steps, value);
}

static field *find_integer(grammar *self, field *fields, const word *name, bool may_be_list) {
    field *found = find_field(fields, name->text);
    const type *held = !found ? NULL : may_be_list ? single_type(found) : found->type;
    if (!held || !found->taken || (held->kind != TYPE_INTEGER && held->kind != TYPE_ENUM) ||
        (found->hidden && found->type->element))
        refuse(self->run, name->at, "name an integer or an enum before this field",
               "'%s' is not known here", name->text);
    if (found->hidden) make_variable(self, found);
    return found;
}

/* ---- Widths ---- */

void find_width(grammar *self, field *fields, step *value, const item *written) {
    EACH(const word, each, written->modifiers) {
        if (strcmp(each->text, "width") != 0) continue;
        if (self->encoding != ENCODING_BINARY || !stored_size(value->type) ||
            value->type->notation == AS_NAMED || value->field->type->element)
            refuse(self->run, each->at, "as in: size:u8 hidden  value:u64 width size",
                   "only one binary number of a fixed size has a 'width'");
        field *width = find_integer(self, fields, each->argument, false);
        width->is_in_formula = true;
        width->width_of = value->field;
        value->width = width;
        value->field->optional |= width->optional;
    }
}

/* ---- Numbers that are kept per a key ---- */

static bool has_points(const item *written, const type *storage) {
    const type *single = storage->element ? storage->element : storage;
    return single->kind == TYPE_INTEGER && has_modifier(written, "per") &&
           !has_modifier(written, "defines") && !has_modifier(written, "describes");
}

bool is_computed_modifier(const item *written, const type *storage, const word *modifier) {
    static const char *const names[] = {"per", "carried", "else", "interpolated"};
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        if (!strcmp(modifier->text, names[i])) return has_points(written, storage);
    }
    return !strcmp(modifier->text, "width");
}

static point_table *point_table_of(grammar *self, const field *user, unsigned key_count) {
    point_table *table = self->point_tables;
    while (table && strcmp(table->name, user->name) != 0) table = table->next;
    if (!table) {
        list_append(&self->point_tables, table = NEW(self->run, point_table));
        *table =
            (point_table){NULL, user->name, user->at, self->point_table_count, key_count, 0, 0};
        self->point_table_count += key_count == 2 ? TG_POINT_GROUPS : 1;
    }
    if (table->key_count != key_count)
        refuse_again(self->run, user->at, table->at, "give it the same keys, or another name",
                     "'%s' has another number of keys elsewhere", user->name);
    return table;
}

/* The first of two keys is a field of one byte, or a value such as Kind.region. */
static void find_group(grammar *self, field *fields, point_use *use, const word *name) {
    size_t head = strcspn(name->text, ".");
    const type *named = find_type(self, arena_copy(self->run, name->text, head));
    tg_wide least = -1, most = 0;
    EACH(const word, value, named && name->text[head] ? named->values : NULL) {
        if (!strcmp(value->text, name->text + head + 1)) least = most = value->number;
    }
    if (least < 0) {
        use->group = find_integer(self, fields, name, false);
        least = use->group->optional ? -1 : use->group->type->min;
        most = use->group->type->max;
    }
    if (least < 0 || most >= TG_POINT_GROUPS)
        refuse(self->run, name->at, "as in: per kind per id, or per Kind.region per id",
               "the first of two keys is always there, and from 0 to 255");
    use->fixed_group = use->group ? 0 : (unsigned)most;
}

void find_points(grammar *self, field *fields, field *subject, const item *written) {
    if (!has_points(written, subject->type)) return;
    point_use *use = NEW(self->run, point_use);
    use->looks_up = has_modifier(written, "carried");
    use->interpolates = has_modifier(written, "interpolated");
    const word *keys[2];
    unsigned count = 0;
    EACH(const word, each, written->modifiers) {
        if (!strcmp(each->text, "else"))
            use->otherwise = find_integer(self, fields, each->argument, false);
        if (!strcmp(each->text, "per") && count++ < 2) keys[count - 1] = each->argument;
    }
    bool is_list = subject->type->element;
    bool fits = use->looks_up ? !use->interpolates || (count == 1 && !use->otherwise)
                              : self->records && !subject->common && !subject->hidden &&
                                    !use->interpolates && !use->otherwise;
    if (!fits || !count || count > 2 || (written->condition && use->looks_up) ||
        self->encoding == ENCODING_PAIRS) {
        refuse(
            self->run, written->at,
            "a record keeps 'size:u32 per id', and later ones have 'size:u32 carried per id', then 'else field' or 'interpolated'",
            "'%s' cannot be kept or looked up so", subject->name);
    }
    if (count == 2) find_group(self, fields, use, keys[0]);
    use->key = find_integer(self, fields, keys[count - 1], is_list);
    if (use->key == subject || use->otherwise == subject || use->group == subject ||
        is_list != (use->key->type->element != NULL))
        refuse(self->run, keys[count - 1]->at,
               "a list is kept per a list, and a number per a number", "this is no key for '%s'",
               subject->name);
    point_table *table = point_table_of(self, subject, count);
    table->is_kept |= !use->looks_up;
    table->is_interpolated |= use->interpolates;
    use->table = table;
    subject->point = use;
}

void check_point_tables(const grammar *self) {
    EACH(const point_table, each, self->point_tables) {
        if (!each->is_kept)
            refuse(self->run, each->at, "write 'per' after a field of this name in a record",
                   "no record keeps '%s'", each->name);
    }
}
