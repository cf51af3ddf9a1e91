/* Plans the lookups that the grammar asks for, and not the query: ids that are shown as a field of
 * their definition, and annotations such as `@label(name)`. Rows go past it. */
#include "names.h"

typedef struct show {
    op op;
    bool shows_labels;
} show;

static bool has_shown_id(const tg_field *fields, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        const tg_type *type = fields[i].type;
        found |= type->fields ? has_shown_id(type->fields, type->count)
                              : field_shows_definition(&fields[i]);
    }
    return found;
}

static void plan_shown_ids(schema *table, size_t kind) {
    tg_record_type *shown = &table->types.items[kind].shown;
    if (!has_shown_id(shown->fields, shown->field_count)) return;
    field_list fields = fields_flatten(shown);
    for (const tg_field *each = fields.items; each < ARRAY_END(fields); each++) {
        tg_field cell;
        if (field_shows_definition(each) && find_in_row(table, kind, each->name, &cell))
            schema_put_field(table, shown, each->name, cell);
    }
    fields_free(&fields);
}

static void plan_annotations(schema *table, size_t kind) {
    row_type *type = &table->types.items[kind];
    field_list fields = fields_flatten(&type->all);
    for (const tg_field *each = fields.items; each < ARRAY_END(fields); each++) {
        if (!each->role || !(each->role_path || field_shows_definition(each))) continue;
        const char *name =
            each->role_path ? format_text("%s.%s", each->name, each->role_path) : each->name;
        tg_field cell;
        if (!find_in_row(table, kind, name, &cell)) continue;
        cell.role = each->role_path ? each->path_role : each->role;
        ARRAY_PUSH(type->annotated_cells, cell);
    }
    fields_free(&fields);
}

static schema *plan_lookups(op *self, schema *table) {
    for (size_t kind = 0; kind < table->types.count; kind++) {
        if (table->types.items[kind].may_occur) plan_shown_ids(table, kind);
        if (((show *)self)->shows_labels) plan_annotations(table, kind);
    }
    return table;
}

op *show_op(const record_query *wanted) {
    if (wanted->groups || wanted->writes_records) return NULL;
    show *self = op_new(sizeof *self, (op){.prepare = plan_lookups});
    self->shows_labels = wanted->needs_labels;
    return &self->op;
}
