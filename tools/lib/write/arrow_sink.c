/* Rows into Arrow tables: one for each record type, or one for all. A table has a column for each
 * field name, of a type that holds the values of all those fields.
 *
 * A worker fills batches of its own for each chunk. Those are far too small to hand over, so they
 * are joined in input order. Rows that come in order go straight into the large ones. */
#include "arrow_column.h"
#include "writers.h"

enum { MOST_ROWS = 1 << 16, MOST_BYTES = 32 << 20 };

/* A batch while it is the job's. */
typedef struct filling {
    arrow_batch *batch;
    size_t size;
} filling;

typedef struct arrow_table {
    const char *name;
    field_list columns; /* their names and types */
    tg_id_map places;   /* from a name to its column, plus 1 */
    filling *open;
} arrow_table;

/* How one type of row goes into its table. */
typedef struct arrow_plan {
    size_t table, count;
    struct {
        size_t column;
        tg_field field;
    } * cells;
} arrow_plan;

/* What a worker has made of one chunk, by table. */
typedef struct arrow_part {
    struct arrow_part *next; /* spare */
    filling *fillings[];
} arrow_part;

typedef struct arrow_writer {
    arrow_receiver receiver;
    bool is_one_table, is_growing;
    ARRAY(arrow_table) tables;
    ARRAY(filling *) held; /* while the columns may still change */
    arrow_part *spare;
    const selection *chosen; /* if the one table is of a format's records */
} arrow_writer;

/* ---- Batches ---- */

static void drop_filling(void *self) {
    arrow_batch_release(((filling *)self)->batch);
}

static void fit_columns(filling *self, const arrow_table *table) {
    arrow_column *rows = &self->batch->rows;
    for (size_t i = 0; i < table->columns.count; i++) {
        const tg_field *column = &table->columns.items[i];
        if (i == rows->child_count) arrow_column_add_member(rows, column->name, column->type);
        if (rows->children[i].type != column->type)
            arrow_column_retype(&rows->children[i], column->type);
    }
}

static filling *new_filling(const arrow_table *table) {
    static const tg_type no_members = {.kind = TG_TYPE_STRUCT};
    filling *self = allocate_resource(sizeof *self, drop_filling);
    self->batch = must(tg_allocate(&job_get_host()->allocator, sizeof *self->batch));
    self->batch->references = 1;
    arrow_column_init(&self->batch->rows, table->name, &no_members);
    fit_columns(self, table);
    return self;
}

static void hand_over(const arrow_writer *self, const arrow_table *table, filling *full) {
    fit_columns(full, table);
    arrow_column_finish(&full->batch->rows, full->batch->rows.length);
    if (!self->receiver.on_batch(self->receiver.context, full->batch)) job_cancel();
    release(full);
}

static void close_batch(arrow_writer *self, arrow_table *table) {
    if (self->is_growing) ARRAY_PUSH(self->held, table->open);
    if (!self->is_growing) hand_over(self, table, table->open);
    table->open = NULL;
}

static bool is_full(const filling *self) {
    return self->batch->rows.length >= MOST_ROWS || self->size >= MOST_BYTES;
}

/* ---- Plans ---- */

static size_t add_table(arrow_writer *self, const char *name) {
    ARRAY_PUSH(self->tables, (arrow_table){name, .places = new_id_map()});
    return self->tables.count - 1;
}

static size_t column_for(arrow_table *self, const tg_field *field) {
    uint64_t *known =
        id_map_put(&self->places, tg_id_map_name(&self->places, string_of(field->name)));
    if (!*known) {
        ARRAY_PUSH(self->columns,
                   (tg_field){copy_text(field->name, strlen(field->name)), .type = field->type});
        *known = self->columns.count;
    }
    const tg_type **type = &self->columns.items[*known - 1].type;
    *type = arrow_common_type(*type, field->type);
    return *known - 1;
}

static arrow_plan plan_type(arrow_writer *self, const tg_record_type *type) {
    arrow_plan plan = {self->is_one_table ? 0 : add_table(self, type->name),
                       .cells = allocate(type->field_count, sizeof *plan.cells)};
    arrow_table *table = &self->tables.items[plan.table];
    for (const tg_field *field = type->fields; field < type->fields + type->field_count; field++) {
        plan.cells[plan.count].column = column_for(table, field);
        plan.cells[plan.count].field = *field;
        plan.count += field->type != &nothing_type;
    }
    if (table->open) fit_columns(table->open, table);
    return plan;
}

static void *plan_types(void *context, const row_types *rows) {
    arrow_writer *self = context;
    arrow_plan *plans = allocate(rows->count, sizeof *plans);
    for (size_t kind = 0; kind < rows->count; kind++) {
        if (!self->chosen || self->chosen->is_named[kind])
            plans[kind] = plan_type(self, &rows->types[kind]);
    }
    return plans;
}

static void forget_plans(const row_types *rows) {
    arrow_plan *plans = rows->prepared;
    for (size_t kind = 0; kind < rows->count; kind++) release(plans[kind].cells);
    release(plans);
}

/* ---- Rows ---- */

/* A column at a time, which keeps its state in registers. */
static void put_group(filling *self, const arrow_plan *plan, const void *const *records,
                      size_t count) {
    arrow_column *rows = &self->batch->rows;
    for (size_t i = 0; i < plan->count; i++) {
        const tg_field *field = &plan->cells[i].field;
        arrow_column *column = &rows->children[plan->cells[i].column];
        self->size += arrow_column_put(column, rows->length, field, records, count);
    }
    rows->length += count;
}

/* Takes the next record from `*left`, with others of its kind among the `candidates`. */
static size_t take_group(const batch *records, uint64_t candidates, bool keeps_order,
                         uint64_t *left, const void **taken) {
    uint32_t kind = batch_at(records, (size_t)__builtin_ctzll(*left))->kind;
    size_t count = 0;
    for (candidates &= *left; candidates;) {
        size_t index = batch_take_index(&candidates);
        if (batch_at(records, index)->kind == kind) {
            taken[count++] = batch_at(records, index);
            *left ^= 1ULL << index;
        } else if (keeps_order) {
            break;
        }
    }
    return count;
}

/* A chunk's output is the address of its part. */
static arrow_part *part_of(arrow_writer *self, tg_buffer *out) {
    arrow_part *part;
    if (out->size) return *(arrow_part **)memcpy(&part, out->data, sizeof(arrow_part *));
    job_lock();
    if ((part = self->spare)) self->spare = part->next;
    job_unlock();
    if (!part) part = allocate(1, sizeof *part + self->tables.count * sizeof(filling *));
    tg_buffer_append(out, &part, sizeof(arrow_part *));
    return part;
}

static void put_rows(row_source *file, unsigned worker, const batch *records, tg_buffer *out) {
    (void)worker;
    arrow_writer *self = file->context;
    const arrow_plan *plans = file->rows->prepared;
    arrow_part *part = file->in_order || !records->chosen ? NULL : part_of(self, out);
    uint64_t alike[64]; /* the records by the low bits of their kinds */
    if (!self->is_one_table) memset(alike, 0, sizeof alike);
    for (size_t i = 0; !self->is_one_table && i < records->count; i++)
        alike[batch_at(records, i)->kind % 64] |= 1ULL << i;
    for (uint64_t left = records->chosen; left;) {
        const void *taken[BATCH_SIZE];
        uint32_t kind = batch_at(records, (size_t)__builtin_ctzll(left))->kind;
        size_t count = take_group(records, self->is_one_table ? left : alike[kind % 64],
                                  self->is_one_table, &left, taken);
        const arrow_plan *plan = &plans[kind];
        arrow_table *table = &self->tables.items[plan->table];
        filling **target = part ? &part->fillings[plan->table] : &table->open;
        if (!*target) *target = new_filling(table);
        put_group(*target, plan, taken, count);
        if (!part && is_full(*target)) close_batch(self, table);
    }
}

static void join_part(row_source *file, const char *data, size_t size) {
    arrow_writer *self = file->context;
    arrow_part *part;
    memcpy(&part, data, size);
    for (size_t i = 0; i < self->tables.count; i++) {
        arrow_table *table = &self->tables.items[i];
        arrow_column *rows = part->fillings[i] ? &part->fillings[i]->batch->rows : NULL;
        if (!rows || !rows->length) continue;
        if (!table->open) table->open = new_filling(table);
        arrow_column_extend(&table->open->batch->rows, table->open->batch->rows.length, rows,
                            rows->length);
        table->open->size += part->fillings[i]->size;
        part->fillings[i]->size = 0;
        arrow_column_clear(rows);
        if (is_full(table->open)) close_batch(self, table);
    }
    job_lock();
    part->next = self->spare;
    self->spare = part;
    job_unlock();
}

static void begin_file(row_source *file) {
    file->in_order = file->threads <= 1 || file->rows->format->binary;
}

static void finish_tables(void *context) {
    arrow_writer *self = context;
    for (arrow_table *table = self->tables.items; table < ARRAY_END(self->tables); table++) {
        if (!table->open && self->is_growing && !self->held.count) table->open = new_filling(table);
        if (table->open) close_batch(self, table);
    }
    for (size_t i = 0; i < self->held.count; i++)
        hand_over(self, self->tables.items, self->held.items[i]);
}

static sink new_sink(arrow_writer wanted) {
    arrow_writer *self = allocate(1, sizeof *self);
    *self = wanted;
    if (self->is_one_table) add_table(self, "");
    return (sink){FILES_ONE_BY_ONE, plan_types,    begin_file, put_rows, join_part, NULL,
                  forget_plans,     finish_tables, self};
}

sink arrow_sink(arrow_receiver receiver, const column_list *columns) {
    sink made = new_sink((arrow_writer){receiver, .is_one_table = true, .is_growing = true});
    for (size_t i = 0; i < columns->count; i++)
        column_for(((arrow_writer *)made.context)->tables.items,
                   &(tg_field){columns->items[i], .type = &nothing_type});
    return made;
}

void write_arrow(query *source, arrow_receiver receiver, bool is_one_table) {
    const selection *chosen = query_one_format(source, "a table");
    sink made =
        new_sink((arrow_writer){receiver, is_one_table, .chosen = is_one_table ? chosen : NULL});
    arrow_writer *self = made.context;
    if (self->chosen) {
        /* The columns come in the order of --fields, whichever types have them. */
        const filter_names *names = &source->filters.fields;
        for (size_t i = 0; i < names->count; i++) {
            const char *name = names->items[i].name;
            column_for(
                self->tables.items,
                &(tg_field){names->items[i].formula ? name : copy_text(name, strcspn(name, ".")),
                            .type = &nothing_type});
        }
        forget_plans(
            &(row_types){.count = chosen->rows.count, .prepared = plan_types(self, &chosen->rows)});
        hand_over(self, self->tables.items, new_filling(self->tables.items));
    }
    query_run(source, &made);
}
