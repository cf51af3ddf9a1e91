/* Rows into Arrow tables: one for each record type, or one for all. A table has a column for each
 * field name, of a type that holds the values of all those fields.
 *
 * Rows that come in order go into their table's open batch. Otherwise a worker fills a part, and
 * the parts are added to the open batches in input order. A full batch is copied into a slab, so
 * the open one is used again: it stays in the cache, and its columns need not grow twice. */
#include "arrow_cells.h"
#include "arrow_column.h"
#include "tools/lib/job/arrays.h"
#include "write.h"

enum {
    /* A small table has small batches, or the open one would be a large share of its memory. */
    SMALL_TABLE = 8 << 20,
    MOST_ROWS_IF_SMALL = 1 << 12,
    MOST_ROWS = 1 << 14,
    MOST_BYTES = 4 << 20,
    LARGEST_SLAB = 64 << 20,
};

/* A batch while it is the job's. */
typedef struct filling {
    arrow_batch *batch;
    size_t size; /* of its strings and lists */
} filling;

typedef struct arrow_table {
    const char *name;
    column_set header; /* a growing table's is guarded by the job's lock */
    filling *open;
    size_t copied;         /* bytes in slabs */
    ARRAY(filling *) held; /* while the columns may still change */
} arrow_table;

/* How one type of row goes into its table. */
typedef struct arrow_plan {
    size_t table, count;
    struct {
        size_t column;
        tg_field field;
    } * cells;
} arrow_plan;

/* What a worker has made of some neighbouring rows, by table. */
typedef struct arrow_part {
    struct arrow_part *next; /* spare */
    filling *fillings[];
} arrow_part;

typedef struct arrow_op {
    op op;
    arrow_receiver receiver;
    arrow_tables wanted;
    ARRAY(arrow_table) tables;
    arrow_part *spare;
} arrow_op;

/* Rows of one kind. */
typedef struct row_group {
    uint32_t kind, count;
    const void *rows[BATCH_SIZE];
} row_group;

typedef struct arrow_state {
    op_state state;
    arrow_part *part;           /* the latest */
    row_group groups[64];       /* by the low bits of their kind */
    ARRAY(arrow_cells *) cells; /* by column; or NULL */
} arrow_state;

/* ---- Batches ---- */

static void drop_filling(void *self) {
    arrow_batch_release(((filling *)self)->batch);
}

static filling *empty_filling(void) {
    filling *self = allocate_resource(sizeof *self, drop_filling);
    self->batch = must(tg_allocate(&job_get_host()->allocator, sizeof *self->batch));
    self->batch->references = 1;
    self->batch->rows.values.allocator = job_get_host()->allocator;
    return self;
}

static filling *new_filling(const arrow_table *table) {
    static const tg_type no_members = {.kind = TG_TYPE_STRUCT};
    filling *self = empty_filling();
    arrow_column_init(&self->batch->rows, table->name, &no_members);
    return self;
}

static void add_columns(filling *self, const arrow_table *table) {
    arrow_column *rows = &self->batch->rows;
    while (rows->child_count < table->header.columns.count) {
        const tg_field *column = &table->header.columns.items[rows->child_count];
        arrow_column_add_member(rows, column->name, column->type);
    }
}

TG_INLINE arrow_column *column_of(filling *self, const arrow_table *table, size_t index) {
    if (TG_UNLIKELY(index >= self->batch->rows.child_count)) {
        job_lock();
        add_columns(self, table);
        job_unlock();
    }
    return &self->batch->rows.children[index];
}

static void clear(filling *self) {
    arrow_column_clear(&self->batch->rows);
    self->size = 0;
}

static void hand_over(const arrow_op *self, const arrow_table *table, filling *full) {
    arrow_column *rows = &full->batch->rows;
    add_columns(full, table);
    for (size_t i = 0; i < rows->child_count; i++)
        arrow_column_retype(&rows->children[i], table->header.columns.items[i].type);
    arrow_column_complete(rows, rows->length);
    arrow_column_finish(rows);
    if (!self->receiver.on_batch(self->receiver.context, full->batch)) job_cancel();
    release(full);
}

static void begin_slab(arrow_table *table, size_t size) {
    const tg_allocator *allocator = &job_get_host()->allocator;
    arrow_slab *slab = must(tg_resize(allocator, NULL, sizeof *slab + ARROW_ALIGNMENT + size));
    char *start = (char *)(slab + 1) + -(uintptr_t)(slab + 1) % ARROW_ALIGNMENT;
    *slab = (arrow_slab){1, start, start + size};
    arrow_slab_release(table->open->batch->slab, allocator);
    table->open->batch->slab = slab;
}

static void close_batch(arrow_op *self, arrow_table *table) {
    arrow_batch *open = table->open->batch;
    size_t room = arrow_column_complete(&open->rows, open->rows.length);
    bool fits = open->slab && room <= (size_t)(open->slab->end - open->slab->free);
    size_t more = self->wanted == ARROW_STREAM ? 0 : MIN(16 * (table->copied + room), LARGEST_SLAB);
    if (!fits) begin_slab(table, room + more);
    table->copied += room;
    const arrow_column *before =
        fits && table->held.count ? &ARRAY_END(table->held)[-1]->batch->rows : NULL;
    filling *copy = empty_filling();
    copy->batch->slab = open->slab;
    open->slab->references++;
    arrow_column_copy(&copy->batch->rows, &open->rows, before, open->slab);
    clear(table->open);
    if (self->wanted == ARROW_STREAM) {
        hand_over(self, table, copy);
    } else {
        ARRAY_PUSH(table->held, copy);
    }
}

TG_INLINE void close_if_full(arrow_op *self, arrow_table *table) {
    size_t most_rows = table->copied < SMALL_TABLE ? MOST_ROWS_IF_SMALL : MOST_ROWS;
    if (table->open->batch->rows.length >= most_rows || table->open->size >= MOST_BYTES)
        close_batch(self, table);
}

/* ---- Plans ---- */

static size_t add_table(arrow_op *self, const char *name) {
    ARRAY_PUSH(self->tables, (arrow_table){name, .header = column_set_new()});
    return self->tables.count - 1;
}

static void widen_column(arrow_table *self, size_t index, const tg_type *type) {
    const tg_type **own = &self->header.columns.items[index].type;
    if (!type_is(type, TYPE_ANY)) *own = arrow_common_type(*own, type);
}

static size_t column_for(arrow_table *self, const char *name, const tg_type *type) {
    size_t index = column_set_add(&self->header, name, &basic_types[TYPE_NULL]);
    widen_column(self, index, type);
    return index;
}

/* A struct is one column, also where only some of its members are named. */
static const char *outer_name(const schema *table, const char *name) {
    ARRAY_EACH(const row_type, type, table->types) {
        for (size_t i = 0; i < type->shown.field_count; i++) {
            if (!strcmp(type->shown.fields[i].name, name)) return name;
        }
    }
    return table->format ? copy_text(name, strcspn(name, ".")) : name;
}

static schema *prepare(op *base, schema *table) {
    arrow_op *self = (arrow_op *)base;
    arrow_table *one = self->tables.items;
    for (size_t i = 0; self->wanted != ARROW_BY_TYPE && i < table->columns.count; i++)
        column_for(one, outer_name(table, table->columns.items[i]), &basic_types[TYPE_NULL]);
    return table;
}

static void plan_type(op *base, schema *table, size_t kind, void *room) {
    arrow_op *self = (arrow_op *)base;
    const tg_record_type *type = &table->types.items[kind].shown;
    arrow_plan *plan = room;
    plan->table =
        self->wanted == ARROW_BY_TYPE ? add_table(self, table->types.items[kind].all.name) : 0;
    plan->cells = schema_allocate(table, type->field_count, sizeof *plan->cells);
    arrow_table *own = &self->tables.items[plan->table];
    for (size_t i = 0; table->types.items[kind].is_named && i < type->field_count; i++) {
        const tg_field *field = &type->fields[i];
        /* A stream cannot change a column's type once it has begun. */
        bool is_text =
            self->wanted == ARROW_STREAM && table->format && type_is(field->type, TYPE_ANY);
        plan->cells[plan->count].column =
            column_for(own, field->name, is_text ? &basic_types[TYPE_STRING] : field->type);
        plan->cells[plan->count].field = *field;
        plan->count += !type_is(field->type, TYPE_NULL);
    }
    if (self->wanted == ARROW_STREAM && kind + 1 == table->types.count)
        hand_over(self, own, new_filling(own));
}

/* ---- Where a worker's rows go ---- */

TG_INLINE arrow_op *op_of(const arrow_state *self) {
    return (arrow_op *)self->state.op;
}

/* A worker's output is the addresses of its parts. */
static arrow_part *part_of(arrow_state *self) {
    arrow_op *writer = op_of(self);
    tg_buffer *out = self->state.out;
    if (self->part && out->size) return self->part;
    job_lock();
    if ((self->part = writer->spare)) writer->spare = self->part->next;
    job_unlock();
    if (!self->part)
        self->part = allocate(1, sizeof *self->part + writer->tables.count * sizeof(filling *));
    tg_buffer_append(out, &self->part, sizeof(arrow_part *));
    return self->part;
}

bool arrow_end_part(op_state *writer) {
    bool had_one = ((arrow_state *)writer)->part;
    ((arrow_state *)writer)->part = NULL;
    return had_one;
}

TG_INLINE filling *target_of(arrow_state *self, size_t index) {
    arrow_table *table = &op_of(self)->tables.items[index];
    filling **target =
        self->state.partition->is_ordered ? &table->open : &part_of(self)->fillings[index];
    return *target ? *target : (*target = new_filling(table));
}

/* Counts the rows whose values were just put. */
TG_INLINE void add_rows(arrow_state *self, arrow_table *table, filling *target, size_t count) {
    target->batch->rows.length += count;
    if (self->state.partition->is_ordered) {
        close_if_full(op_of(self), table);
    } else if (target->size >= MOST_BYTES) {
        self->part = NULL;
    }
}

/* ---- The rows of a growing table. Their type changes all the time, but most columns stay. ---- */

TG_INLINE arrow_cells *cells_at(arrow_state *self, size_t column) {
    while (column >= self->cells.count) ARRAY_PUSH(self->cells, NULL);
    arrow_cells **own = &self->cells.items[column];
    return *own ? *own : (*own = allocate(1, sizeof **own));
}

arrow_cells *arrow_cells_of(op_state *writer, const char *name) {
    job_lock();
    size_t column = column_set_find(&((arrow_op *)writer->op)->tables.items->header, name);
    job_unlock();
    return column == SIZE_MAX ? NULL : cells_at((arrow_state *)writer, column);
}

static void put_cells(arrow_state *self, filling *target, size_t index, size_t count) {
    arrow_cells *own = self->cells.items[index];
    uint64_t chosen = own->chosen & first_rows(count);
    own->chosen = 0;
    if (!chosen) return;
    arrow_column *column = column_of(target, op_of(self)->tables.items, index);
    target->size += arrow_column_put(arrow_column_variant(column, own->type),
                                     target->batch->rows.length, own->type, own->values, 0, chosen);
}

void arrow_put_cells(op_state *writer, size_t count) {
    arrow_state *self = (arrow_state *)writer;
    filling *target = count ? target_of(self, 0) : NULL;
    for (size_t i = 0; i < self->cells.count; i++) {
        if (self->cells.items[i]) put_cells(self, target, i, count);
    }
    if (count) add_rows(self, op_of(self)->tables.items, target, count);
}

static void put_growing(arrow_state *self, const arrow_plan *plans, const batch *rows) {
    size_t count = 0;
    for (uint64_t left = rows->chosen; left; count++) {
        const tg_record *record = batch_take(rows, &left);
        const arrow_plan plan = plans[record->kind];
        for (size_t i = 0; i < plan.count; i++) {
            const tg_field *field = &plan.cells[i].field;
            arrow_cells *own = cells_at(self, plan.cells[i].column);
            if (own->type != field->type) {
                if (own->chosen) put_cells(self, target_of(self, 0), plan.cells[i].column, count);
                own->type = field->type;
            }
            own->chosen |= 1ULL << count;
            own->values[count] = (const char *)record + field->offset;
        }
    }
    arrow_put_cells(&self->state, count);
}

/* ---- Other rows ---- */

static size_t put_any(arrow_column *column, size_t row, any_value value) {
    if (type_is(value.type, TYPE_SECONDS))
        value = number_value(tg_real_scalar(real_value(value.type, &value.as)));
    return arrow_column_put(arrow_column_variant(column, value.type), row, value.type,
                            &(const void *){&value.as}, 0, 1);
}

/* A column at a time, which keeps its state in registers. */
static void put_group(arrow_state *self, const arrow_plan *plans, row_group *group) {
    const void *const *records = group->rows;
    const arrow_plan plan = plans[group->kind];
    arrow_table *table = &op_of(self)->tables.items[plan.table];
    filling *target = target_of(self, plan.table);
    const size_t row = target->batch->rows.length, count = group->count;
    for (size_t i = 0; i < plan.count; i++) {
        const tg_field *field = &plan.cells[i].field;
        arrow_column *column = column_of(target, table, plan.cells[i].column);
        if (arrow_column_copy_field(column, row, field, records, count)) continue;
        uint64_t present = field->has_offset ? 0 : first_rows(count);
        for (size_t j = 0; field->has_offset && j < count; j++)
            present |= (uint64_t)((const bool *)records[j])[field->has_offset] << j;
        while (present && type_is(field->type, TYPE_ANY)) {
            size_t j = batch_take_index(&present);
            target->size +=
                put_any(column, row + j, *(const any_value *)tg_field_value(field, records[j]));
        }
        target->size += arrow_column_put(column, row, field->type, records, field->offset, present);
    }
    group->count = 0;
    add_rows(self, table, target, count);
}

/* In one table, only neighbours make a group. */
static void put_rows(op_state *state, batch *rows) {
    arrow_state *self = (arrow_state *)state;
    const arrow_plan *plans = op_plans(state, rows);
    if (rows->schema->is_growing) {
        put_growing(self, plans, rows);
        return;
    }
    const size_t last_group = op_of(self)->wanted == ARROW_BY_TYPE ? 63 : 0;
    uint64_t used = 0;
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *record = batch_take(rows, &left);
        size_t index = record->kind & last_group;
        row_group *group = &self->groups[index];
        if (TG_UNLIKELY(group->kind != record->kind)) {
            if (group->count) put_group(self, plans, group);
            group->kind = record->kind;
        }
        group->rows[group->count++] = record;
        used |= 1ULL << index;
    }
    while (used) put_group(self, plans, &self->groups[batch_take_index(&used)]);
}

/* ---- Joining and finishing ---- */

static void join(arrow_op *self, arrow_table *table, filling *part) {
    const arrow_column *more = &part->batch->rows;
    if (!table->open) table->open = new_filling(table);
    arrow_column *rows = &table->open->batch->rows;
    for (size_t i = 0; i < more->child_count; i++) {
        for (const arrow_column *each = &more->children[i]; each; each = each->variant) {
            if (!each->length) continue;
            arrow_column *column =
                arrow_column_variant(column_of(table->open, table, i), each->type);
            arrow_column_extend(column, rows->length, each);
        }
    }
    rows->length += more->length;
    table->open->size += part->size;
    clear(part);
    close_if_full(self, table);
}

static void join_parts(op_state *state, tg_string addresses) {
    arrow_op *self = (arrow_op *)state->op;
    for (size_t at = 0; at < addresses.size; at += sizeof(arrow_part *)) {
        arrow_part *part;
        memcpy(&part, addresses.data + at, sizeof(arrow_part *));
        for (size_t i = 0; i < self->tables.count; i++) {
            if (part->fillings[i] && part->fillings[i]->batch->rows.length)
                join(self, &self->tables.items[i], part->fillings[i]);
        }
        job_lock();
        part->next = self->spare;
        self->spare = part;
        job_unlock();
    }
}

static void begin(op_state *state) {
    partition *file = state->partition;
    const tg_format *format = file->table->format;
    file->is_ordered |= file->workers == 1 || (format && format->binary);
}

static void widen_to_values(arrow_table *table, const arrow_column *rows) {
    for (size_t i = 0; i < rows->child_count; i++) {
        for (const arrow_column *each = &rows->children[i]; each; each = each->variant)
            widen_column(table, i, each->type);
    }
}

static void finish(op *base) {
    arrow_op *self = (arrow_op *)base;
    ARRAY_EACH(arrow_table, table, self->tables) {
        if (!table->open && self->wanted == ARROW_WHOLE) table->open = new_filling(table);
        if (table->open && (table->open->batch->rows.length || !table->copied))
            ARRAY_PUSH(table->held, table->open);
        ARRAY_EACH(filling *, full, table->held) widen_to_values(table, &(*full)->batch->rows);
        ARRAY_EACH(filling *, full, table->held) hand_over(self, table, *full);
    }
}

op *arrow_writer(arrow_receiver receiver, arrow_tables tables) {
    arrow_op *self =
        op_new(sizeof *self, (op){prepare, plan_type, .begin = begin, .push = put_rows, join_parts,
                                  .finish = finish, sizeof(arrow_plan), sizeof(arrow_state),
                                  .order = FILES_ONE_BY_ONE, "Arrow", "a table"});
    self->receiver = receiver;
    self->wanted = tables;
    if (tables != ARROW_BY_TYPE) add_table(self, "");
    return &self->op;
}
