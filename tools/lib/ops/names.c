#include "names.h"

#include "predicate.h"
#include "runtime/base/text.h"
#include "tools/lib/table/times.h"

/* ---- Origins ---- */

/* In a binary format a record's column is 0, which marks its line absent. */
static bool find_origin(const schema *table, const char *name, tg_field *found) {
    const tg_type *number = &basic_types[TYPE_U64];
    const tg_field origins[] = {
        {"record", &table->kind_type, .offset = offsetof(tg_record, kind)},
        {"file", &file_type, .offset = (uint32_t)table->format->record_size},
        {"line", number, offsetof(tg_record, line),
         .has_offset = table->format->binary ? offsetof(tg_record, column) : 0},
        {"offset", number, .offset = offsetof(tg_record, offset)}};
    for (size_t i = 0; i < TG_COUNT(origins); i++) {
        if (strcmp(origins[i].name, name) != 0) continue;
        *found = origins[i];
        return true;
    }
    return false;
}

/* `offset > 0` must not choose some records by their field, and others by their place. */
static bool is_taken(const schema *table, const tg_field *origin) {
    for (const row_type *type = table->types.items; type < ARRAY_END(table->types); type++) {
        tg_field own;
        if (!type->is_named || !fields_find(&type->all, string_of(origin->name), &own)) continue;
        if (origin->type != &file_type || !type_is_number(own.type)) return true;
    }
    return false;
}

/* Then `kind == file` compares with that value. */
static bool names_enum_value(const tg_record_type *type, const char *name) {
    field_list fields = fields_flatten(type);
    bool found = false;
    for (const tg_field *field = fields.items; field < ARRAY_END(fields); field++) {
        const tg_type *own = field->type->element ? field->type->element : field->type;
        for (size_t i = 0; own->kind == TG_TYPE_ENUM && i < own->count; i++)
            found |= own->names[i] && !strcmp(own->names[i], name);
    }
    fields_free(&fields);
    return found;
}

/* ---- Paths ---- */

const tg_path *find_path(schema *table, size_t kind, const char *name) {
    const tg_path *path =
        tg_definitions_follow(table->definitions, &table->types.items[kind].all, name);
    /* Adding nothing tells whether memory has run out. */
    if (tg_definitions_add(table->definitions, table->format, (tg_origin){0}, NULL, 0))
        out_of_memory();
    return path;
}

bool path_has_definition(const tg_path *self) {
    while (self && self->kind != TG_STEP_DEFINITION) self = self->from;
    return self;
}

bool path_find_ids(const tg_path *path, field_list *ids) {
    if (path->from) return path_has_definition(path) && path_find_ids(path->from, ids);
    if (path->kind == TG_STEP_MEMBER) {
        ARRAY_PUSH(*ids, path->field);
        return type_is_integer(path->field.type);
    }
    for (size_t i = 0; i < path->key_count; i++) {
        const tg_ids *kind = path->key_ids[i];
        if (kind->holds || kind->scope == TG_SCOPE_BLOCK || !path_find_ids(path->keys[i], ids))
            return false;
    }
    return !path->otherwise;
}

bool is_own_field(const schema *table, size_t kind, const char *name, tg_field *found) {
    return fields_find(&table->types.items[kind].all, string_of(name), found) &&
           !field_shows_definition(found);
}

static bool find_stored(schema *table, size_t kind, const char *name, tg_field *found) {
    if (is_own_field(table, kind, name, found)) return true;
    row_type *type = &table->types.items[kind];
    for (const lookup *each = type->lookups.items; each < ARRAY_END(type->lookups); each++) {
        if (!each->path || strcmp(each->cell.name, name) != 0) continue;
        *found = each->cell;
        return true;
    }
    const tg_path *path = find_path(table, kind, name);
    if (!path) return false;
    *found = schema_cell_for(table, name, path->field);
    found->ids = NULL;
    ARRAY_PUSH(type->lookups, (lookup){path, .cell = *found});
    table->has_lookups = true;
    table->rows_need_definitions |= path_has_definition(path);
    return true;
}

/* A name that leads to or into JSON gets a cell with the value there, in its own type. */
bool find_in_row(schema *table, size_t kind, const char *name, tg_field *found) {
    if (table->find_further && table->find_further(table, name, found)) return true;
    row_type *type = &table->types.items[kind];
    for (const lookup *each = type->lookups.items; each < ARRAY_END(type->lookups); each++) {
        if (each->path || strcmp(each->cell.name, name) != 0) continue;
        *found = each->cell;
        return true;
    }
    size_t size = strlen(name);
    tg_field json;
    while (size && !find_stored(table, kind, copy_text(name, size), &json)) {
        while (--size && name[size] != '.' && name[size] != '[') {
        }
    }
    if (!size || !type_is_json(json.type)) {
        if (size) *found = json;
        return size && !name[size];
    }
    *found = schema_cell_for(table, name, (tg_field){.type = &basic_types[TYPE_ANY]});
    ARRAY_PUSH(type->lookups, (lookup){NULL, *found, json, found->name + size});
    return table->has_lookups = table->opens_json = true;
}

/* ---- Scopes ---- */

typedef struct row_scope {
    schema *table;
    size_t kind;
    const tg_record_type *type;
} row_scope;

static bool find_field(void *context, const expression *name, term *found) {
    const row_scope *self = context;
    if (find_in_row(self->table, self->kind, name->text, &found->field)) {
        if (type_is(found->field.type, TYPE_ANY)) found->sort = SORT_ANY;
        return true;
    }
    if (!find_origin(self->table, name->text, &found->field)) return false;
    if (found->field.type == &self->table->kind_type) return true;
    if (names_enum_value(self->type, name->text)) return false;
    if (is_taken(self->table, &found->field)) {
        self->table->hidden_origin = found->field.name;
        return false;
    }
    if (found->field.type == &file_type) schema_add_cell(self->table, 0);
    return true;
}

scope scope_of(schema *table, size_t kind) {
    row_scope *context = schema_allocate(table, 1, sizeof *context);
    *context = (row_scope){table, kind, &table->types.items[kind].all};
    return (scope){find_field, context, context->type->name};
}

/* ---- Formulas ---- */

static basic_type result_type(const term *value) {
    if (value->kind == OP_COUNT) return TYPE_U64;
    if (value->sort == SORT_ANY) return TYPE_F64;
    if (value->kind == OP_NAME) {
        tg_type_kind kind = value->field.type->kind;
        return kind == TG_TYPE_FLOAT ? TYPE_F64 : kind == TG_TYPE_SIGNED ? TYPE_I64 : TYPE_U64;
    }
    if (value->kind == OP_CONSTANT) {
        if (value->constant.kind == TG_SCALAR_REAL) return TYPE_F64;
        return value->constant.integer < 0 ? TYPE_I64 : TYPE_U64;
    }
    basic_type left = result_type(value->left), right = result_type(value->right);
    if (value->sign == '/' || left == TYPE_F64 || right == TYPE_F64) return TYPE_F64;
    if (value->sign == '%' || (value->sign == '&' && left == TYPE_I64)) return right;
    if (value->sign == '&') return left;
    return value->sign != '-' && left == right ? left : TYPE_I64;
}

bound_item bind_item(generation *parser, list_item *item, schema *table, size_t kind) {
    bound_item found = {0};
    if (item->formula) {
        scope within = scope_of(table, kind);
        const term *value = found.formula = type_formula(parser, item->formula, &within);
        if (!value) return found;
        found.field.type = value->time ? time_type(value->time) : &basic_types[result_type(value)];
    } else if (find_in_row(table, kind, item->source, &found.field)) {
        found.is_cell = strchr(found.field.name, '.') || type_is(found.field.type, TYPE_ANY) ||
                        !is_own_field(table, kind, item->source, &(tg_field){0});
    } else if (!find_origin(table, item->source, &found.field)) {
        return (bound_item){0};
    }
    found.field.name = item->name;
    item->is_known = true;
    return found;
}

static TG_COLD _Noreturn void refuse_size(const bound_item *self, const tg_record *row,
                                          const char *file) {
    job_fail_with(&(tg_diagnostic){
        .file = file,
        .line = row->line,
        .column = row->column,
        .has_offset = true,
        .offset = row->offset,
        .message = format_text("'%s' does not fit in 64 bits here", self->field.name),
        .hint = "a factor of 1.0 makes it a float"});
}

/* An integer is absent where it would be NaN, as after `% 0`. */
bool compute_formula(const bound_item *self, const tg_record *row, const char *file,
                     uint64_t *result) {
    tg_scalar value = term_value(self->formula, row);
    const tg_type *type = self->field.type;
    if (!value.kind || value.kind == TG_SCALAR_STRING) return false;
    if (type->kind == TG_TYPE_FLOAT) {
        memcpy(result, &(double){tg_as_real(value)}, sizeof *result);
        return true;
    }
    if (value.kind == TG_SCALAR_REAL) {
        if (__builtin_isnan(value.real) || (type->meaning && __builtin_isinf(value.real)))
            return false;
        if (!type->meaning || !(__builtin_fabs(value.real) < 0x1p63)) refuse_size(self, row, file);
        value.integer = round_to_integer(value.real);
    }
    *result = (uint64_t)value.integer;
    if (value.integer != integer_value(type, result)) refuse_size(self, row, file);
    return true;
}

/* ---- Names that mean nothing ---- */

/* The search for what a wrong field name meant. */
typedef struct field_search {
    tg_string typed;
    char *nearest;
    size_t distance;
    const char *elsewhere; /* a record type that has the field, but was not named */
    const char *hint;      /* on what may follow the part of it that is right */
    size_t right;          /* that part's size */
} field_search;

/* `rank` may mean `comm.rank`, though a name that is one slip away comes first. */
static void consider(field_search *self, const char *name) {
    const char *dot = strrchr(name, '.');
    tg_suggestion near = {0};
    tg_suggest(&near, self->typed.data, self->typed.size, name);
    if (dot && tg_string_is(self->typed, dot + 1)) near = (tg_suggestion){name, 2};
    if (!near.best || (self->nearest && near.distance >= self->distance)) return;
    release(self->nearest);
    self->nearest = copy_text(name, strlen(name));
    self->distance = near.distance;
}

/* Considers the fields of the definitions of `start`, and returns a hint. */
static const char *fields_behind(field_search *self, const char *start, const tg_ids *ids,
                                 const char *rest) {
    column_set names = column_set_new();
    for (; ids; ids = ids->otherwise) {
        for (const tg_definer *each = ids->definers; each < ids->definers + ids->count; each++) {
            const tg_record_type *type = &each->format->record_types[each->kind];
            for (size_t i = 0; i < type->field_count; i++)
                column_set_add(&names, type->fields[i].name, NULL);
        }
    }
    if (!names.columns.count) return format_text("nothing defines '%s'", start);
    const char *part = self->typed.data + strlen(start) + 1;
    if (column_set_find(&names, copy_text(part, (size_t)(rest - part))) != SIZE_MAX)
        return format_text("'%s' takes a further id, which these records do not have", start);
    const char *hint = format_text("the definition of '%s' has", start);
    for (size_t i = 0; i < names.columns.count; i++) {
        consider(self, format_text("%s.%s%s", start, names.columns.items[i].name, rest));
        hint = format_text("%s%s %s", hint, i ? "," : "", names.columns.items[i].name);
    }
    return hint;
}

/* Looks for the slip in the part after the longest start that is right. */
static void search_path(field_search *self, schema *table, size_t kind) {
    const char *typed = self->typed.data;
    for (size_t size = self->typed.size; size-- > self->right + 1;) {
        if (typed[size] != '.' && typed[size] != '[') continue;
        const char *start = copy_text(typed, size), *rest = typed + size + 1;
        const tg_path *path = find_path(table, kind, start);
        if (!path) continue;
        if (typed[size] == '[') {
            self->hint = path->field.type->element ? "the index is too large"
                                                   : format_text("'%s' is no list", start);
        } else if (path->field.type->element) {
            self->hint = format_text("'%s' is a list; write '%s[0]', or give --each", start, start);
        } else {
            self->hint =
                path->field.type->kind == TG_TYPE_STRUCT
                    ? NULL
                    : fields_behind(self, start, path->field.ids, rest + strcspn(rest, ".["));
        }
        if (path->field.ids) self->right = size;
        return;
    }
}

/* For a path whose first part is wrong. */
static void search_starts(field_search *self, schema *table) {
    const char *rest = self->typed.data + strcspn(self->typed.data, ".[");
    for (size_t kind = 0; *rest && kind < table->types.count; kind++) {
        const row_type *type = &table->types.items[kind];
        for (size_t i = 0; type->is_named && i < type->all.field_count; i++) {
            const char *other = format_text("%s%s", type->all.fields[i].name, rest);
            if (find_path(table, kind, other)) consider(self, other);
        }
    }
}

static void search_table(field_search *self, schema *table) {
    for (const row_type *type = table->types.items; type < ARRAY_END(table->types); type++) {
        size_t kind = (size_t)(type - table->types.items);
        if (!self->elsewhere && find_path(table, kind, self->typed.data))
            self->elsewhere = type->all.name;
        if (!type->is_named) continue;
        search_path(self, table, kind);
        for (size_t i = 0; i < type->all.field_count; i++) consider(self, type->all.fields[i].name);
        field_list fields = fields_flatten(&type->all);
        for (size_t i = 0; i < fields.count; i++) consider(self, fields.items[i].name);
        fields_free(&fields);
    }
}

static _Noreturn void refuse_field(generation *parser, const char *name, place at,
                                   const schema_list *tables) {
    field_search search = {.typed = string_of(name)};
    for (size_t i = 0; i < tables->count; i++) search_table(&search, tables->items[i]);
    for (size_t i = 0; !search.hint && i < tables->count; i++)
        search_starts(&search, tables->items[i]);
    if (search.nearest || !search.elsewhere) {
        refuse(parser, at,
               near_miss_hint(parser, (tg_suggestion){.best = search.nearest}, search.hint),
               "unknown field '%.80s'", name);
    }
    refuse(parser, at, NULL, "no chosen record type has the field '%.80s'; %s has it", name,
           search.elsewhere);
}

void check_condition(generation *parser, const condition *wanted, const schema_list *tables) {
    const expression *unknown = first_unknown_name(wanted);
    if (unknown) refuse_field(parser, unknown->text, unknown->at, tables);
    flaw found = first_flaw(wanted);
    if (found.message) refuse(parser, found.at, found.hint, "%s", found.message);
}

void check_items(generation *parser, const item_list *items, const schema_list *tables) {
    for (const list_item *each = items->items; each < ARRAY_END(*items); each++) {
        if (each->formula) {
            check_condition(parser, each->formula, tables);
        } else if (!each->is_known) {
            refuse_field(parser, each->source, each->at, tables);
        }
    }
}
