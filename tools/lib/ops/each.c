/* --each: a row for each item of some lists, in step. The item lies in a cell, which takes the
 * list's place among the fields. A record with no item is passed on unchosen, for the clock. */
#include "names.h"

typedef struct each {
    op op;
    generation *parser;
    item_list lists;
    bool has_rows; /* some type of record has all the lists */
} each;

/* A type's plan points at one of these for each list. The items have no type if it lacks one. */
typedef struct opened_list {
    const tg_path *path;
    tg_field item;
} opened_list;

typedef struct each_state {
    op_state state;
    tg_list *lists; /* of the record at hand */
    char *copies;
    const tg_record *rows[BATCH_SIZE];
    batch made;
} each_state;

static void plan_lists(op *base, schema *table, size_t kind, void *plan) {
    each *self = (each *)base;
    row_type *type = &table->types.items[kind];
    opened_list *lists = schema_allocate(table, self->lists.count, sizeof *lists);
    for (size_t i = 0; i < self->lists.count; i++) {
        list_item *named = &self->lists.items[i];
        const tg_path *path = lists[i].path = find_path(table, kind, named->source);
        named->is_known |= path != NULL;
        type->is_named &= path && path->field.type->element;
    }
    type->may_occur &= type->is_named;
    for (size_t i = 0; type->is_named && i < self->lists.count; i++) {
        const char *name = self->lists.items[i].source;
        tg_field item = lists[i].path->field;
        item.type = item.type->element;
        table->all_have_cells = true;
        lists[i].item = schema_cell_for(table, name, item);
        schema_put_field(table, &type->all, name, lists[i].item);
        schema_put_field(table, &type->shown, name, lists[i].item);
        table->rows_need_definitions |= path_has_definition(lists[i].path);
        self->has_rows = true;
    }
    *(opened_list **)plan = lists;
}

static void check(op *base, const schema_list *tables, bool is_final) {
    const each *self = (each *)base;
    (void)is_final;
    check_items(self->parser, &self->lists, tables);
    if (self->has_rows) return;
    refuse(self->parser, self->lists.items->at, NULL, "%s",
           self->lists.count > 1 ? "no record type has all of these as lists"
                                 : "this field is no list");
}

/* An error must have its place among the diagnostics. */
static void begin(op_state *state) {
    each_state *self = (each_state *)state;
    size_t count = ((each *)state->op)->lists.count;
    self->lists = allocate(count, sizeof *self->lists);
    self->copies = allocate(BATCH_SIZE, state->partition->table->row_size);
    self->made = (batch){state->partition->table, .rows = self->rows};
    state->partition->is_ordered |= count > 1;
}

static void end(op_state *state) {
    release(((each_state *)state)->lists);
    release(((each_state *)state)->copies);
}

static void flush(each_state *self) {
    batch rows = self->made;
    self->made.count = self->made.chosen = 0;
    if (rows.count && !self->state.partition->is_stopped) op_pass(&self->state, &rows);
}

static const tg_record *add_row(each_state *self, const tg_record *record, bool is_chosen) {
    if (self->made.count == BATCH_SIZE) flush(self);
    size_t size = self->made.schema->row_size, index = self->made.count++;
    self->made.chosen |= (uint64_t)is_chosen << index;
    return self->rows[index] = memcpy(self->copies + index * size, record, size);
}

static TG_COLD void report_lengths(each_state *self, const tg_record *record, size_t other) {
    const list_item *names = ((each *)self->state.op)->lists.items;
    flush(self);
    if (self->state.partition->is_stopped) return;
    char *message =
        format_text("'%s' has %zu item%s and '%s' has %zu, but --each takes them in step",
                    names->name, self->lists->count, plural(self->lists->count), names[other].name,
                    self->lists[other].count);
    job_report(&(tg_diagnostic){.file = self->state.partition->name,
                                .line = record->line,
                                .column = record->column,
                                .has_offset = true,
                                .offset = record->offset,
                                .message = message});
    release(message);
}

/* Returns their one length, or 0. */
static size_t read_lists(each_state *self, const opened_list *lists, size_t count,
                         const tg_record *record) {
    tg_origin origin = origin_of(self->state.partition->file);
    for (size_t i = 0; i < count; i++) {
        const void *value = tg_path_value(lists[i].path, origin, record);
        self->lists[i] = value ? list_value(value) : (tg_list){0};
        if (self->lists[i].count == self->lists->count) continue;
        report_lengths(self, record, i);
        return 0;
    }
    return self->lists->count;
}

static void open_lists(op_state *state, batch *rows) {
    each_state *self = (each_state *)state;
    const opened_list *const *plans = op_plans(state, rows);
    for (size_t i = 0; i < rows->count; i++) {
        const tg_record *record = rows->rows[i];
        const opened_list *lists = plans[record->kind];
        size_t count = lists->item.type ? ((each *)state->op)->lists.count : 0;
        bool is_wanted = rows->schema->types.items[record->kind].may_occur;
        size_t length = is_wanted ? read_lists(self, lists, count, record) : 0;
        for (size_t item = 0; item < length || !item; item++) {
            const tg_record *row = add_row(self, record, length);
            for (size_t j = 0; j < count; j++) {
                const char *items = self->lists[j].items;
                cell_set(&lists[j].item, row,
                         length ? items + item * lists[j].item.type->size : NULL);
            }
        }
    }
    flush(self);
}

op *each_op(const record_query *wanted) {
    if (!wanted->lists.count) return NULL;
    each *self = op_new(sizeof *self, (op){NULL, plan_lists, check, begin, end, open_lists,
                                           .plan_size = sizeof(opened_list *), sizeof(each_state)});
    self->parser = query_parser_new();
    self->lists = parse_fields(self->parser, "--each", wanted->lists);
    for (const list_item *list = self->lists.items; list < ARRAY_END(self->lists); list++) {
        if (!item_is_plain(list)) refuse(self->parser, list->at, NULL, "expected a list's name");
    }
    return &self->op;
}
