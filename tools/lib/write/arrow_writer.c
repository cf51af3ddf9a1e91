/* Rows into Arrow tables: one for each record type, or one for all. A table has a column for each
 * field name, of a type that holds the values of all those fields.
 *
 * A worker fills batches of its own for each chunk. Those are far too small to hand over, so they
 * are joined in input order. Rows that come in order go straight into the large ones. */
#include "arrow_column.h"
#include "tools/lib/job/arrays.h"
#include "write.h"

enum { MOST_ROWS = 1 << 16, MOST_BYTES = 32 << 20 };

/* A batch while it is the job's. */
typedef struct filling {
    arrow_batch *batch;
    size_t size;
    bool has_room; /* for all that it is likely to get */
} filling;

typedef struct arrow_table {
    const char *name;
    column_set header;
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

/* The values of one column in neighbouring rows, which wait to be put in one go. */
typedef struct value_run {
    const tg_type *type;
    size_t row, count;
    const void *values[BATCH_SIZE];
} value_run;

typedef struct arrow_op {
    op op;
    arrow_receiver receiver;
    arrow_tables wanted;
    ARRAY(arrow_table) tables;
    ARRAY(filling *) held; /* while the columns may still change */
    arrow_part *spare;
    ARRAY(value_run) runs; /* by column */
} arrow_op;

/* ---- Batches ---- */

static void drop_filling(void *self) {
    arrow_batch_release(((filling *)self)->batch);
}

static void fit_columns(filling *self, const arrow_table *table) {
    arrow_column *rows = &self->batch->rows;
    for (size_t i = 0; i < table->header.columns.count; i++) {
        const tg_field *column = &table->header.columns.items[i];
        if (i == rows->child_count) arrow_column_add_member(rows, column->name, column->type);
        if (rows->children[i].type != column->type)
            arrow_column_retype(&rows->children[i], column->type);
    }
}

static filling *new_filling(const arrow_table *table) {
    filling *self = allocate_resource(sizeof *self, drop_filling);
    self->batch = must(tg_allocate(&job_get_host()->allocator, sizeof *self->batch));
    self->batch->references = 1;
    static const tg_type no_members = {.kind = TG_TYPE_STRUCT};
    arrow_column_init(&self->batch->rows, table->name, &no_members);
    fit_columns(self, table);
    return self;
}

static void hand_over(const arrow_op *self, const arrow_table *table, filling *full) {
    fit_columns(full, table);
    arrow_column_finish(&full->batch->rows, full->batch->rows.length);
    if (!self->receiver.on_batch(self->receiver.context, full->batch)) job_cancel();
    release(full);
}

static void close_batch(arrow_op *self, arrow_table *table) {
    if (self->wanted == ARROW_WHOLE) {
        ARRAY_PUSH(self->held, table->open);
    } else {
        hand_over(self, table, table->open);
    }
    table->open = NULL;
}

/* The first rows show how large the columns will be, so they need not move again as they grow. */
static void close_or_make_room(arrow_op *self, arrow_table *table) {
    filling *open = table->open;
    double by_rows = (double)open->batch->rows.length / MOST_ROWS,
           by_bytes = (double)open->size / MOST_BYTES,
           fullness = by_rows > by_bytes ? by_rows : by_bytes;
    if (fullness >= 1) {
        close_batch(self, table);
    } else if (fullness >= 1.0 / 32 && !open->has_room) {
        arrow_column_reserve(&open->batch->rows, 1.03 / fullness);
        open->has_room = true;
    }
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
    if (own->open) fit_columns(own->open, own);
    if (self->wanted == ARROW_STREAM && kind + 1 == table->types.count)
        hand_over(self, own, new_filling(own));
}

/* ---- Rows ---- */

/* Its column's type follows the values as they come. */
static size_t put_any(filling *self, arrow_table *table, size_t index, size_t row,
                      const any_value *value) {
    any_value own = *value;
    if (type_is(own.type, TYPE_SECONDS))
        own = number_value(tg_real_scalar(real_value(own.type, &own.as)));
    arrow_column *column = &self->batch->rows.children[index];
    if (own.type != column->type) {
        widen_column(table, index, own.type);
        fit_columns(self, table);
    }
    return arrow_column_put(column, row, &(tg_field){.type = own.type}, &(const void *){&own.as},
                            1);
}

/* A column at a time, which keeps its state in registers. */
static void put_group(filling *self, arrow_table *table, const arrow_plan *plan,
                      const void *const *records, size_t count) {
    arrow_column *rows = &self->batch->rows;
    for (size_t i = 0; i < plan->count; i++) {
        const tg_field *field = &plan->cells[i].field;
        size_t index = plan->cells[i].column;
        if (!type_is(field->type, TYPE_ANY)) {
            self->size +=
                arrow_column_put(&rows->children[index], rows->length, field, records, count);
            continue;
        }
        for (size_t j = 0; j < count; j++) {
            const any_value *value = tg_field_value(field, records[j]);
            if (value) self->size += put_any(self, table, index, rows->length + j, value);
        }
    }
    rows->length += count;
}

static void put_run(filling *self, size_t column, value_run *run) {
    self->size += arrow_column_put(&self->batch->rows.children[column], run->row,
                                   &(tg_field){.type = run->type}, run->values, run->count);
    run->count = 0;
}

/* The rows of a growing table change their type all the time, but most of their columns stay. */
static void put_mixed(arrow_op *self, const arrow_plan *plans, const batch *rows) {
    arrow_table *table = self->tables.items;
    if (!table->open) table->open = new_filling(table);
    while (self->runs.count < table->header.columns.count) ARRAY_PUSH(self->runs, (value_run){0});
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *record = batch_take(rows, &left);
        const arrow_plan plan = plans[record->kind];
        size_t row = table->open->batch->rows.length++;
        for (size_t i = 0; i < plan.count; i++) {
            const tg_field *field = &plan.cells[i].field;
            value_run *run = &self->runs.items[plan.cells[i].column];
            if (run->count && (run->row + run->count != row || run->type != field->type))
                put_run(table->open, plan.cells[i].column, run);
            if (!run->count) run->type = field->type, run->row = row;
            run->values[run->count++] = (const char *)record + field->offset;
        }
    }
    for (size_t i = 0; i < self->runs.count; i++) {
        if (self->runs.items[i].count) put_run(table->open, i, &self->runs.items[i]);
    }
    close_or_make_room(self, table);
}

/* Takes the next row from `*left`, with others of its kind among the `candidates`. */
static size_t take_group(const batch *rows, uint64_t candidates, bool keeps_order, uint64_t *left,
                         const void **taken) {
    uint32_t kind = rows->rows[__builtin_ctzll(*left)]->kind;
    size_t count = 0;
    for (candidates &= *left; candidates;) {
        size_t index = batch_take_index(&candidates);
        if (rows->rows[index]->kind == kind) {
            taken[count++] = rows->rows[index];
            *left ^= 1ULL << index;
        } else if (keeps_order) {
            break;
        }
    }
    return count;
}

/* A chunk's output is the address of its part. */
static arrow_part *part_of(arrow_op *self, tg_buffer *out) {
    arrow_part *part;
    if (out->size) return *(arrow_part **)memcpy(&part, out->data, sizeof(arrow_part *));
    job_lock();
    if ((part = self->spare)) self->spare = part->next;
    job_unlock();
    if (!part) part = allocate(1, sizeof *part + self->tables.count * sizeof(filling *));
    tg_buffer_append(out, &part, sizeof(arrow_part *));
    return part;
}

static void put_rows(op_state *state, batch *rows) {
    arrow_op *self = (arrow_op *)state->op;
    const arrow_plan *plans = op_plans(state, rows);
    if (rows->schema->is_growing) {
        put_mixed(self, plans, rows);
        return;
    }
    arrow_part *part =
        state->partition->is_ordered || !rows->chosen ? NULL : part_of(self, state->out);
    bool is_one_table = self->wanted != ARROW_BY_TYPE;
    uint64_t alike[64]; /* the rows by the low bits of their kinds */
    if (!is_one_table) memset(alike, 0, sizeof alike);
    for (size_t i = 0; !is_one_table && i < rows->count; i++)
        alike[rows->rows[i]->kind % 64] |= 1ULL << i;
    for (uint64_t left = rows->chosen; left;) {
        const void *taken[BATCH_SIZE];
        uint32_t kind = rows->rows[__builtin_ctzll(left)]->kind;
        size_t count =
            take_group(rows, is_one_table ? left : alike[kind % 64], is_one_table, &left, taken);
        const arrow_plan *plan = &plans[kind];
        arrow_table *table = &self->tables.items[plan->table];
        filling **target = part ? &part->fillings[plan->table] : &table->open;
        if (!*target) *target = new_filling(table);
        put_group(*target, table, plan, taken, count);
        if (!part) close_or_make_room(self, table);
    }
}

static void join_part(op_state *state, tg_string address) {
    arrow_op *self = (arrow_op *)state->op;
    arrow_part *part;
    memcpy(&part, address.data, address.size);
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
        close_or_make_room(self, table);
    }
    job_lock();
    part->next = self->spare;
    self->spare = part;
    job_unlock();
}

static void begin(op_state *state) {
    partition *file = state->partition;
    file->is_ordered |= file->workers == 1 || !file->table->format || file->table->format->binary ||
                        file->table->opens_json;
}

static void finish(op *base) {
    arrow_op *self = (arrow_op *)base;
    ARRAY_EACH(arrow_table, table, self->tables) {
        if (!table->open && self->wanted == ARROW_WHOLE && !self->held.count)
            table->open = new_filling(table);
        if (table->open) close_batch(self, table);
    }
    ARRAY_EACH(filling *, full, self->held) hand_over(self, self->tables.items, *full);
}

op *arrow_writer(arrow_receiver receiver, arrow_tables tables) {
    arrow_op *self = op_new(sizeof *self, (op){prepare, plan_type, .begin = begin, .push = put_rows,
                                               join_part, .finish = finish, sizeof(arrow_plan),
                                               .order = FILES_ONE_BY_ONE, "Arrow", "a table"});
    self->receiver = receiver;
    self->wanted = tables;
    if (tables != ARROW_BY_TYPE) add_table(self, "");
    return &self->op;
}
