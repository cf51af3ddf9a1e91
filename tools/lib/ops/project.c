/* --fields: says which fields are shown, and computes the formulas among them. A formula's result
 * lies in a cell after the record, so that later operators see no difference. */
#include "names.h"

#include <tracegram/internal/scan.h>

typedef struct project {
    op op;
    generation *parser;
    item_list items;
    bool offers_record, wants_numbers;
} project;

typedef struct cell {
    uint64_t bits;
    bool is_present;
} cell;

typedef ARRAY(bound_item) formula_list;

/* The index of the field that `path` begins with; `count` if there is none. */
static size_t index_of(const char *path, const tg_field *fields, size_t count) {
    size_t index = 0;
    while (index < count && !field_is_within(path, fields[index].name)) index++;
    return index;
}

/* Adds the field at `path`, which exists among `all`, to the `*count` that are kept. A struct that
 * is kept in part gets a type of its own. */
static void keep_field(const char *path, const tg_field *all, size_t all_count, tg_field *kept,
                       size_t *count) {
    const tg_field *whole = &all[index_of(path, all, all_count)];
    size_t index = index_of(path, kept, *count);
    const char *rest = path + strlen(whole->name);
    bool is_new = index == *count;
    *count += is_new;
    if (is_new || !*rest) kept[index] = *whole;
    if (!*rest || (!is_new && kept[index].type == whole->type)) return;
    if (is_new) {
        tg_type *part = allocate(1, sizeof *part);
        *part = *whole->type;
        part->fields = allocate(part->count, sizeof(tg_field));
        part->count = 0;
        kept[index].type = part;
    }
    tg_type *part = (tg_type *)kept[index].type;
    keep_field(rest + 1, whole->type->fields, whole->type->count, (tg_field *)part->fields,
               &part->count);
}

/* All types share the cell of an item. */
static schema *add_columns(op *base, schema *table) {
    const project *self = (project *)base;
    uint32_t *cells = schema_allocate(table, self->items.count, sizeof *cells);
    for (size_t i = 0; i < self->items.count; i++) {
        ARRAY_PUSH(table->columns, self->items.items[i].name);
        if (self->items.items[i].formula ||
            (self->wants_numbers && (table->format->engine->syntax.json || table->find_further)))
            cells[i] = schema_add_cell(table, sizeof(cell));
    }
    op_table_plan(base, table)->whole = cells;
    return table;
}

static void choose_fields(op *base, schema *table, size_t kind, void *plan) {
    project *self = (project *)base;
    row_type *type = &table->types.items[kind];
    const tg_record_type *all = &type->all;
    const uint32_t *cells = op_table_plan(base, table)->whole;
    tg_field *kept = schema_allocate(table, self->items.count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; type->is_named && i < self->items.count; i++) {
        list_item *item = &self->items.items[i];
        bound_item found = bind_item(self->parser, item, table, kind);
        if (!found.field.type) continue;
        if (self->wants_numbers && type_is(found.field.type, TYPE_ANY)) {
            term *number = schema_allocate(table, 1, sizeof *number);
            *number = (term){OP_NAME, SORT_ANY, .field = found.field};
            found.formula = number;
            found.field.type = &basic_types[TYPE_F64];
        }
        if (found.formula) {
            found.field.offset = cells[i];
            found.field.has_offset = cells[i] + offsetof(cell, is_present);
            ARRAY_PUSH(*(formula_list *)plan, found);
        }
        if (found.is_cell && fields_find(&(tg_record_type){.fields = kept, count},
                                         string_of(item->name), &(tg_field){0}))
            continue;
        if (found.field.type == &file_type) schema_add_cell(table, 0);
        bool is_plain = item_is_plain(item) && !found.is_cell;
        if (is_plain && index_of(item->name, all->fields, all->field_count) < all->field_count) {
            keep_field(item->name, all->fields, all->field_count, kept, &count);
        } else if (!is_plain || (index_of(item->name, kept, count) == count &&
                                 (found.field.type != &table->kind_type || self->offers_record))) {
            kept[count++] = found.field;
        }
    }
    type->shown.fields = kept;
    type->shown.field_count = count;
}

static bool shows_number(const schema *table, const char *name) {
    bool found = false;
    for (size_t kind = 0; kind < table->types.count; kind++) {
        field_list fields = fields_flatten(&table->types.items[kind].shown);
        for (const tg_field *each = fields.items; each < ARRAY_END(fields); each++)
            found |= type_is_number(each->type) && field_is_within(each->name, name);
        fields_free(&fields);
    }
    return found;
}

static void check(op *base, const schema_list *tables, bool is_final) {
    const project *self = (project *)base;
    (void)is_final;
    check_items(self->parser, &self->items, tables);
    for (const list_item *each = self->items.items; each < ARRAY_END(self->items); each++) {
        bool is_sound = !self->wants_numbers;
        for (size_t i = 0; !is_sound && i < tables->count; i++)
            is_sound = shows_number(tables->items[i], each->name);
        if (!is_sound)
            refuse(self->parser, each->at, NULL, "stats adds up numbers, and this field is none");
    }
}

static void compute(op_state *state, batch *rows) {
    const formula_list *plans = op_plans(state, rows);
    bool has_cells = rows->schema->row_size > rows->schema->format->record_size;
    for (uint64_t left = has_cells ? rows->chosen : 0; left;) {
        const tg_record *row = batch_take(rows, &left);
        const formula_list *all = &plans[row->kind];
        for (const bound_item *each = all->items; each < ARRAY_END(*all); each++) {
            cell *result = (void *)((char *)row + each->field.offset);
            result->is_present = compute_formula(each, row, state->partition->name, &result->bits);
        }
    }
    op_pass(state, rows);
}

op *project_op(const record_query *wanted) {
    if (!wanted->fields.count) return NULL;
    project *self = op_new(sizeof *self, (op){add_columns, choose_fields, check, .push = compute,
                                              .plan_size = sizeof(formula_list)});
    self->parser = query_parser_new();
    self->items = parse_fields(self->parser, "--fields", wanted->fields);
    self->offers_record = wanted->offers_record;
    self->wants_numbers = wanted->groups;
    return &self->op;
}
