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

typedef struct row_scope {
    schema *table;
    const tg_record_type *type;
} row_scope;

static bool find_field(void *context, const expression *name, term *found) {
    const row_scope *self = context;
    if (fields_find(self->type, string_of(name->text), &found->field)) return true;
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
    *context = (row_scope){table, &table->types.items[kind].all};
    return (scope){find_field, context, context->type->name};
}

/* ---- Formulas ---- */

static basic_type result_type(const term *value) {
    if (value->kind == OP_COUNT) return TYPE_U64;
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
    } else if (!fields_find(&table->types.items[kind].all, string_of(item->source), &found.field) &&
               !find_origin(table, item->source, &found.field)) {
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
    if (!value.kind) return false;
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

static void search_table(field_search *self, const schema *table) {
    for (const row_type *type = table->types.items; type < ARRAY_END(table->types); type++) {
        if (!self->elsewhere && fields_find(&type->all, self->typed, &(tg_field){0}))
            self->elsewhere = type->all.name;
        if (!type->is_named) continue;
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
    if (search.nearest || !search.elsewhere) {
        refuse(parser, at, near_miss_hint(parser, (tg_suggestion){.best = search.nearest}, NULL),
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
