/* Plans the lookups that the grammar asks for, and not the query: ids that are shown as a field of
 * their definition. Rows go past it. */
#include "names.h"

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

static schema *plan_lookups(op *self, schema *table) {
    (void)self;
    for (size_t kind = 0; kind < table->types.count; kind++) {
        if (table->types.items[kind].may_occur) plan_shown_ids(table, kind);
    }
    return table;
}

op *show_op(const record_query *wanted) {
    if (wanted->groups || wanted->writes_records) return NULL;
    return op_new(sizeof(op), (op){.prepare = plan_lookups});
}
