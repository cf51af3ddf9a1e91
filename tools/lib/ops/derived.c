/* The fields that no grammar has: a record's origin, and the values of formulas. A wide row is the
 * record, its file's name, and a slot for each formula. */
#include "selection.h"
#include "tools/lib/table/times.h"

typedef struct slot {
    union {
        uint64_t bits;
        double real;
    };
    bool is_present;
} slot;

static uint32_t offset_of_slot(const selection *self, size_t index) {
    return (uint32_t)(self->format->record_size + sizeof(tg_string) + index * sizeof(slot));
}

static void widen_to(selection *self, size_t size) {
    if (size > self->wide_size) self->wide_size = size;
}

/* ---- Origins ---- */

/* `offset > 0` chose records by their own field before there were origins, and still must. */
static bool is_taken(const selection *self, const tg_field *origin) {
    for (size_t kind = 0; kind < self->format->record_type_count; kind++) {
        tg_field own;
        if (!self->is_named[kind] ||
            !fields_find(&self->format->record_types[kind], string_of(origin->name), &own))
            continue;
        if (origin->type != &file_type || !type_is_number(own.type)) return true;
    }
    return false;
}

/* In a binary format a record's column is 0, which marks its line absent. */
bool selection_find_origin(const selection *self, const char *name, tg_field *found) {
    static const tg_type number = {TG_TYPE_UNSIGNED, sizeof(uint64_t), .name = "u64"};
    const tg_field origins[] = {
        {"record", &self->name_type, .offset = offsetof(tg_record, kind)},
        {"file", &file_type, .offset = (uint32_t)self->format->record_size},
        {"line", &number, offsetof(tg_record, line),
         .has_offset = self->format->binary ? offsetof(tg_record, column) : 0},
        {"offset", &number, .offset = offsetof(tg_record, offset)}};
    for (size_t i = 0; i < TG_COUNT(origins); i++) {
        if (strcmp(origins[i].name, name) != 0) continue;
        *found = origins[i];
        return true;
    }
    return false;
}

void selection_require(selection *self, const tg_field *field) {
    if (field->type == &file_type) widen_to(self, offset_of_slot(self, 0));
}

/* Then `kind == file` compares with that value. */
static bool names_enum_value(const tg_record_type *type, const char *name) {
    field_list fields = fields_flatten(type);
    bool found = false;
    for (size_t i = 0; i < fields.count; i++) {
        const tg_type *own =
            fields.items[i].type->element ? fields.items[i].type->element : fields.items[i].type;
        for (size_t j = 0; own->kind == TG_TYPE_ENUM && j < own->count; j++)
            found |= own->names[j] && !strcmp(own->names[j], name);
    }
    fields_free(&fields);
    return found;
}

typedef struct record_scope {
    selection *chosen;
    const tg_record_type *type;
} record_scope;

static bool find_field(void *context, const expression *name, term *found) {
    const record_scope *self = context;
    if (fields_find(self->type, string_of(name->text), &found->field)) return true;
    if (!selection_find_origin(self->chosen, name->text, &found->field)) return false;
    if (found->field.type == &self->chosen->name_type) return true;
    if (names_enum_value(self->type, name->text)) return false;
    if (is_taken(self->chosen, &found->field)) {
        self->chosen->hidden_origin = found->field.name;
        return false;
    }
    selection_require(self->chosen, &found->field);
    return true;
}

scope selection_scope(selection *self, size_t kind) {
    record_scope *context = allocate(1, sizeof *context);
    *context = (record_scope){self, &self->format->record_types[kind]};
    return (scope){find_field, context, context->type->name};
}

/* ---- Formulas ---- */

static tg_type_kind kind_of(const term *value) {
    if (value->kind == OP_COUNT) return TG_TYPE_UNSIGNED;
    if (value->kind == OP_NAME)
        return value->field.type->kind == TG_TYPE_HEX ? TG_TYPE_UNSIGNED : value->field.type->kind;
    if (value->kind == OP_CONSTANT) {
        if (value->constant.kind == TG_SCALAR_REAL) return TG_TYPE_FLOAT;
        return value->constant.integer < 0 ? TG_TYPE_SIGNED : TG_TYPE_UNSIGNED;
    }
    tg_type_kind left = kind_of(value->left), right = kind_of(value->right);
    if (value->sign == '/' || left == TG_TYPE_FLOAT || right == TG_TYPE_FLOAT) return TG_TYPE_FLOAT;
    if (value->sign == '%' || (value->sign == '&' && left == TG_TYPE_SIGNED)) return right;
    if (value->sign == '&') return left;
    return value->sign != '-' && left == right ? left : TG_TYPE_SIGNED;
}

tg_field selection_add_formula(selection *self, size_t kind, const char *name, const term *value) {
    static const tg_type types[] = {
        [TG_TYPE_UNSIGNED] = {TG_TYPE_UNSIGNED, sizeof(uint64_t), .name = "u64"},
        [TG_TYPE_SIGNED] = {TG_TYPE_SIGNED, sizeof(int64_t), .name = "i64"},
        [TG_TYPE_FLOAT] = {TG_TYPE_FLOAT, sizeof(double), .name = "f64"}};
    uint32_t offset = offset_of_slot(self, self->formulas[kind].count);
    tg_field field = {name, value->time ? time_type(value->time) : &types[kind_of(value)], offset,
                      .has_offset = offset + offsetof(slot, is_present)};
    ARRAY_PUSH(self->formulas[kind], (formula){value, field});
    widen_to(self, offset + sizeof(slot));
    return field;
}

static TG_COLD _Noreturn void refuse_size(const formula *self, const tg_record *record,
                                          const char *file) {
    job_fail_with(&(tg_diagnostic){
        .file = file,
        .line = record->line,
        .column = record->column,
        .has_offset = true,
        .offset = record->offset,
        .message = format_text("'%s' does not fit in 64 bits here", self->field.name),
        .hint = "a factor of 1.0 makes it a float"});
}

/* An integer is absent where it would be NaN, as after `% 0`. */
static slot compute(const formula *self, const tg_record *record, const char *file) {
    tg_scalar value = term_value(self->value, record);
    const tg_type *type = self->field.type;
    if (!value.kind) return (slot){0};
    if (type->kind == TG_TYPE_FLOAT) return (slot){.real = tg_as_real(value), true};
    if (value.kind == TG_SCALAR_REAL) {
        if (__builtin_isnan(value.real) || (type->meaning && __builtin_isinf(value.real)))
            return (slot){0};
        if (!type->meaning || !(__builtin_fabs(value.real) < 0x1p63))
            refuse_size(self, record, file);
        value.integer = round_to_integer(value.real);
    }
    if (value.integer != (type->kind == TG_TYPE_SIGNED ? (tg_wide)(int64_t)value.integer
                                                       : (tg_wide)(uint64_t)value.integer))
        refuse_size(self, record, file);
    return (slot){.bits = (uint64_t)value.integer, true};
}

void selection_choose_wide(const selection *self, batch *records, const char *file, char *room) {
    size_t size = records->record_size;
    tg_string name = string_of(file);
    for (size_t i = 0; i < records->count; i++)
        memcpy(mempcpy(room + i * self->wide_size, batch_at(records, i), size), &name, sizeof name);
    records->records = (const void *)room;
    records->record_size = self->wide_size;
    selection_choose(self, records);
    for (uint64_t left = records->chosen; left;) {
        char *row = room + batch_take_index(&left) * self->wide_size;
        const tg_record *record = (const void *)row;
        const formula_list *all = &self->formulas[record->kind];
        for (const formula *each = all->items; each < ARRAY_END(*all); each++)
            *(slot *)(void *)(row + each->field.offset) = compute(each, record, file);
    }
}
