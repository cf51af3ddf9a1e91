/* Turns a path's text into steps, and takes those steps for a record. A function that makes a step
 * returns NULL if there is no such way. */
#include "store.h"

#include <tracegram/internal/scalar.h>

/* ---- Fields ---- */

static const tg_field *field_among(const tg_field *fields, size_t count, tg_string name) {
    for (size_t i = 0; i < count; i++) {
        if (tg_string_is(name, fields[i].name)) return &fields[i];
    }
    return NULL;
}

/* One flag tells whether it is present, because a struct that is absent is all zeros. */
bool tg_find_field(const tg_record_type *type, tg_string name, tg_field *found) {
    const tg_field *members = type->fields;
    size_t count = type->field_count;
    for (tg_field outer = {0};; outer = *found) {
        const char *dot = memchr(name.data, '.', name.size);
        tg_string part = {name.data, dot ? (size_t)(dot - name.data) : name.size};
        const tg_field *member = field_among(members, count, part);
        if (!member) return false;
        *found = *member;
        found->offset += outer.offset;
        found->has_offset =
            member->has_offset ? outer.offset + member->has_offset : outer.has_offset;
        if (!dot) return true;
        if (found->type->kind != TG_TYPE_STRUCT) return false;
        members = found->type->fields;
        count = found->type->count;
        name = (tg_string){dot + 1, name.size - part.size - 1};
    }
}

/* It has no type if there is none, or `name` is NULL. */
static tg_field field_of_definer(const tg_definer *self, const char *name) {
    tg_field found;
    bool is_there = name && tg_find_field(&self->format->record_types[self->kind],
                                          (tg_string){name, strlen(name)}, &found);
    return is_there ? found : (tg_field){0};
}

/* A field that holds several kinds of id has each as a copy, so they are told by their names. */
static const tg_ids *ids_like(const tg_ids *ids, const tg_ids *wanted) {
    while (ids && wanted && strcmp(ids->name, wanted->name) != 0) ids = ids->otherwise;
    return wanted ? ids : NULL;
}

/* ---- Columns ---- */

static bool have_like_keys(const tg_definer *a, const tg_definer *b) {
    bool are_alike = a->key_count == b->key_count;
    for (size_t i = 1; are_alike && i < a->key_count; i++) {
        are_alike =
            ids_like(field_of_definer(a, a->keys[i]).ids, field_of_definer(b, b->keys[i]).ids);
    }
    return are_alike;
}

/* Makes `column` a field that can hold `more` too. Returns false if there is none. */
static bool admit_field(tg_field *column, const tg_field *more) {
    static const tg_type wide[] = {{TG_TYPE_UNSIGNED, 8, .name = "u64"},
                                   {TG_TYPE_SIGNED, 8, .name = "i64"}};
    const tg_type *a = column->type, *b = more->type;
    if (a->element && b->element) a = a->element, b = b->element;
    if (a->meaning != b->meaning) return false;
    if (a != b && (a->kind != b->kind || a->size != b->size || a->count)) {
        if (column->type->kind > TG_TYPE_HEX || more->type->kind > TG_TYPE_HEX) return false;
        column->type = &wide[a->kind == TG_TYPE_SIGNED || b->kind == TG_TYPE_SIGNED];
    }
    if (column->ids != more->ids) column->ids = NULL;
    if (column->per_second != more->per_second) column->per_second = 0;
    return true;
}

static void add_id_source(tg_definitions *self, tg_id_source source) {
    tg_buffer_append(&self->sources, &source, sizeof source);
    self->failed |= self->sources.failed;
}

static void add_id_sources(tg_definitions *self, tg_id_column *column) {
    const tg_ids *ids = column->ids;
    if (ids->scope == TG_SCOPE_BLOCK)
        add_id_source(self, (tg_id_source){column, column->model->format, .kind = ids->block_kind});
    for (const tg_definer *each = ids->definers; each < ids->definers + ids->count; each++) {
        tg_id_source source = {column,
                               each->format,
                               each->kind,
                               each,
                               .value = field_of_definer(each, column->field.name),
                               field_of_definer(each, each->overrides)};
        if (!source.value.type || !have_like_keys(each, column->model) ||
            !admit_field(&column->field, &source.value))
            continue;
        for (size_t i = 0; i < each->key_count; i++) {
            source.keys[i] = field_of_definer(each, each->keys[i]);
            const tg_type *type = source.keys[i].type;
            column->key_types[i] = type && type->element ? type->element : type;
        }
        add_id_source(self, source);
    }
}

static tg_id_column *id_column_for(tg_definitions *self, const tg_ids *ids, const tg_definer *model,
                                   const tg_field *field) {
    tg_id_column **end = &self->columns;
    for (; *end; end = &(*end)->next) {
        if ((*end)->ids->definers == ids->definers && !strcmp((*end)->field.name, field->name) &&
            have_like_keys((*end)->model, model))
            return *end;
    }
    tg_id_column *added = *end = tg_allocate(&self->allocator, sizeof *added);
    self->failed |= !added;
    if (!added) return NULL;
    *added = (tg_id_column){NULL, self, ids, model, .field = *field};
    /* Which id it is would depend on the rest of the definition, which is not kept. */
    if (field->ids && field->ids->holds) added->field.ids = NULL;
    added->entries.allocator = added->blocks.allocator = self->allocator;
    tg_id_map_init(&added->index, &self->allocator);
    tg_id_map_init(&added->lookups, &self->allocator);
    add_id_sources(self, added);
    return added;
}

/* ---- Steps ---- */

static tg_path *new_path_step(tg_definitions *self, tg_path model) {
    tg_path *step = tg_allocate(&self->allocator, sizeof *step);
    self->failed |= !step;
    if (!step) return NULL;
    *step = model;
    step->made_before = self->last_path;
    return self->last_path = step;
}

static const tg_path *step_by_name(tg_definitions *self, const tg_record_type *root,
                                   const tg_path *from, tg_string name);

/* The field of `wanted`'s name, or else the only one that holds such ids. */
static const tg_field *key_among(const tg_field *fields, size_t count, const tg_field *wanted) {
    const tg_field *found = NULL;
    size_t matches = 0;
    for (const tg_field *each = fields; each < fields + count; each++) {
        bool fits = ids_like(each->ids, wanted->ids) && !each->type->element;
        if (fits && !strcmp(each->name, wanted->name)) return each;
        if (fits) found = each, matches++;
    }
    return matches == 1 ? found : NULL;
}

/* A further key stands beside the id: in its struct, its record or its definition. */
static const tg_path *step_to_key(tg_definitions *self, const tg_record_type *root,
                                  const tg_path *id, const tg_field *wanted) {
    while (id->kind == TG_STEP_ITEM) id = id->from;
    const tg_path *from = id->from;
    const tg_field *key = NULL;
    if (id->kind == TG_STEP_DEFINITION) {
        from = id->keys[0];
        for (size_t i = 0; !key && i < id->key_ids[0]->count; i++) {
            const tg_definer *each = &id->key_ids[0]->definers[i];
            const tg_record_type *type = &each->format->record_types[each->kind];
            key = key_among(type->fields, type->field_count, wanted);
        }
    } else if (from) {
        key = key_among(from->field.type->fields, from->field.type->count, wanted);
    } else {
        key = key_among(root->fields, root->field_count, wanted);
    }
    if (key) return step_by_name(self, root, from, (tg_string){key->name, strlen(key->name)});
    return id->from ? step_to_key(self, root, id->from, wanted) : NULL;
}

static tg_path *step_to_definer(tg_definitions *self, const tg_record_type *root, const tg_path *id,
                                const tg_ids *ids, const tg_definer *definer, tg_string name) {
    const tg_record_type *type = &definer->format->record_types[definer->kind];
    const tg_field *field = field_among(type->fields, type->field_count, name);
    if (!field) return NULL;
    tg_path step = {TG_STEP_DEFINITION, .key_count = definer->key_count, {id}, {ids}};
    for (size_t i = 1; i < step.key_count; i++) {
        tg_field wanted = field_of_definer(definer, definer->keys[i]);
        step.keys[i] = step_to_key(self, root, id, &wanted);
        step.key_ids[i] = step.keys[i] ? ids_like(step.keys[i]->field.ids, wanted.ids) : NULL;
        if (!step.key_ids[i]) return NULL;
    }
    if (!(step.column = id_column_for(self, ids, definer, field))) return NULL;
    step.field = step.column->field;
    return new_path_step(self, step);
}

/* There is an alternative for each kind of id that the field may hold, and each set of keys. */
static const tg_path *step_to_definition(tg_definitions *self, const tg_record_type *root,
                                         const tg_path *id, tg_string name) {
    tg_path *first = NULL, *last = NULL;
    for (const tg_ids *ids = id->field.ids; ids; ids = ids->otherwise) {
        for (size_t i = 0; i < ids->count; i++) {
            tg_path *step = step_to_definer(self, root, id, ids, &ids->definers[i], name);
            const tg_path *known = first;
            while (step && known && known->column != step->column) known = known->otherwise;
            if (!step || known) continue;
            tg_field common = first ? first->field : step->field;
            if (!admit_field(&common, &step->field) || (first && common.type != first->field.type))
                continue;
            if (first) {
                first->field = common;
                last->otherwise = step;
            } else {
                first = step;
            }
            last = step;
        }
    }
    return first;
}

/* A shown id has its number under the name that it is defined by, even if nothing defines it. */
static bool asks_for_number(const tg_field *id, tg_string name) {
    return id->ids && id->ids->shown && !id->type->element &&
           tg_string_is(name, id->ids->definers->keys[0]);
}

static const tg_path *step_by_name(tg_definitions *self, const tg_record_type *root,
                                   const tg_path *from, tg_string name) {
    if (from && asks_for_number(&from->field, name)) {
        tg_path number = *from;
        number.field.defines = true; /* so it is not shown as something else */
        return new_path_step(self, number);
    }
    const tg_type *holder = from ? from->field.type : NULL;
    if (holder && holder->kind != TG_TYPE_STRUCT)
        return holder->element ? NULL : step_to_definition(self, root, from, name);
    const tg_field *member = holder ? field_among(holder->fields, holder->count, name)
                                    : field_among(root->fields, root->field_count, name);
    return member ? new_path_step(self, (tg_path){TG_STEP_MEMBER, *member, .from = from}) : NULL;
}

/* `*text` is behind the opening bracket, and moves behind the closing one. */
static const tg_path *step_to_item(tg_definitions *self, const tg_path *list, const char **text) {
    const char *digits = *text + (**text == '-');
    size_t size = strspn(digits, "0123456789");
    if (!list->field.type->element || !size || size > 18 || digits[size] != ']') return NULL;
    tg_path step = {TG_STEP_ITEM, list->field, .from = list};
    step.field.type = list->field.type->element;
    for (size_t i = 0; i < size; i++) step.index = 10 * step.index + (digits[i] - '0');
    if (digits != *text) step.index = -step.index;
    *text = digits + size + 1;
    return new_path_step(self, step);
}

const tg_path *tg_definitions_follow(tg_definitions *self, const tg_record_type *type,
                                     const char *path) {
    const tg_path *step = NULL;
    do {
        tg_string name = {path, strcspn(path, ".[")};
        step = step_by_name(self, type, step, name);
        for (path += name.size; step && *path == '[';) {
            path++;
            step = step_to_item(self, step, &path);
        }
    } while (step && *path == '.' && path++);
    if (!step || *path) return NULL;
    const tg_field *end = &step->field;
    if (end->ids && end->ids->shown && !end->defines && !end->type->element)
        step =
            step_by_name(self, type, step, (tg_string){end->ids->shown, strlen(end->ids->shown)});
    return self->failed ? NULL : step;
}

/* ---- Values ---- */

static const void *path_step_value(const tg_path *self, const tg_record *record,
                                   tg_id_place *place);

/* The first key decides in which file, or block, the definition is looked for. */
static const void *definition_value(const tg_path *self, const tg_record *record,
                                    tg_id_place *place) {
    const void *values[TG_MOST_KEYS];
    tg_id_place start = *place;
    for (size_t i = self->key_count; i--;) {
        *place = start;
        if (self->key_ids[i]->holds && !self->key_ids[i]->holds(record)) return NULL;
        if (!(values[i] = path_step_value(self->keys[i], record, place))) return NULL;
    }
    return tg_id_column_find(self->column, self->keys, values, place);
}

static const void *path_step_value(const tg_path *self, const tg_record *record,
                                   tg_id_place *place) {
    if (self->kind == TG_STEP_DEFINITION) {
        const void *value = NULL;
        for (tg_id_place start = *place; self && !value; self = self->otherwise) {
            *place = start;
            value = definition_value(self, record, place);
        }
        return value;
    }
    const void *holder = self->from ? path_step_value(self->from, record, place) : record;
    if (!holder) return NULL;
    if (self->kind == TG_STEP_MEMBER) return tg_field_value(&self->field, holder);
    tg_list list;
    memcpy(&list, holder, sizeof list);
    size_t index = (size_t)self->index + (self->index < 0 ? list.count : 0);
    return index < list.count ? (const char *)list.items + index * self->field.type->size : NULL;
}

const tg_type *tg_path_type(const tg_path *self) {
    return self->field.type;
}

const void *tg_path_value(const tg_path *self, tg_origin origin, const tg_record *record) {
    return path_step_value(self, record, &(tg_id_place){origin, record->offset});
}
