/* Snapshots as typed rows, with a field for each label. Few snapshots differ in their labels and
 * types, so each such *shape* gets a row type, which the writer plans for once. A path's values are
 * coded once for its node, and the rows point at them. */
#include "operators.h"

enum {
    MOST_TYPES_WEIGHT = 1 << 16, /* in fields and columns. Past it, the types are made anew */
    MOST_CODED = 6 << 20,        /* bytes of paths. They can add up to the square of the tree */
    ROWS_ROOM = 32 << 10,
};

/* Values of one label that lie side by side. */
typedef struct value_run {
    cali_label *label;
    const any_value *values;
    size_t count, text_size;
    size_t next; /* in a row, the index of the label's next run, or 0 */
} value_run;

typedef struct coded_path {
    size_t count;
    value_run runs[]; /* and then their values */
} coded_path;

/* All values of one label in a row, by the indices of its runs. */
typedef struct cell {
    size_t first, last, count;
} cell;

typedef struct typed_state {
    op_state state;
    cali_view *view;

    tg_id_map paths; /* from a node's address, plus 1 for its regions, to that of a coded_path */
    arena coded;
    size_t coded_size;

    /* The row at hand. */
    ARRAY(value_run) runs;
    ARRAY(cell) cells;
    ARRAY(size_t) cell_of_label;
    size_t values, text_size; /* of the whole batch so far */
    group_key shape;
    cali_pairs pairs;
    cali_entries regions;

    schema *table;
    group_table shapes; /* a group's index is its kind */
    size_t types_weight;

    /* The rows that are not yet passed on. */
    tg_buffer room;
    const tg_record *rows[BATCH_SIZE];
    size_t count;
} typed_state;

/* Writers know only the basic types. */
TG_INLINE any_value basic_value(const any_value *value) {
    if (TG_UNLIKELY(value->type == CALI_TYPE))
        return cali_string_value(string_of(cali_types[value->as.bits].name));
    return value->type && value->type != CALI_PTR ? *value : (any_value){.type = CALI_USR};
}

TG_INLINE size_t text_size_of(const any_value *value) {
    return value->type == CALI_STRING ? value->as.string.size : 0;
}

/* ---- Paths ---- */

static const coded_path *code_path(typed_state *self, const cali_node *node, bool is_regions) {
    cali_entry entry = {.node = node};
    self->pairs.count = 0;
    if (is_regions) {
        cali_regions_of(&(cali_entries){&entry, 1, 1}, &self->regions);
        for (size_t i = self->regions.count; i--;)
            ARRAY_PUSH(self->pairs,
                       (cali_pair){&self->view->path, self->regions.items[i].pair.value});
    } else {
        cali_append_printed_pairs(&self->pairs, &entry);
    }
    const cali_pair *pairs = self->pairs.items;
    size_t count = self->pairs.count, runs = 0;
    for (size_t i = 0; i < count; i++) runs += !i || pairs[i].attribute != pairs[i - 1].attribute;
    size_t size = sizeof(coded_path) + runs * sizeof(value_run) + count * sizeof(any_value);
    coded_path *path = arena_allocate(&self->coded, size);
    self->coded_size += size;
    any_value *values = (any_value *)(path->runs + runs);
    path->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || pairs[i].attribute != pairs[i - 1].attribute)
            path->runs[path->count++] =
                (value_run){pairs[i].attribute->label, .values = values + i};
        values[i] = basic_value(&pairs[i].value);
        path->runs[path->count - 1].count++;
        path->runs[path->count - 1].text_size += text_size_of(&pairs[i].value);
    }
    return path;
}

/* ---- A snapshot's values, by label ---- */

/* `cell_of_label` is never cleared: an index counts only if its cell points back. */
TG_INLINE void add_run(typed_state *self, value_run run) {
    size_t place = self->runs.count;
    ARRAY_PUSH(self->runs, run);
    self->values += run.count;
    self->text_size += run.text_size;
    while (TG_UNLIKELY(self->cell_of_label.count <= run.label->index))
        ARRAY_PUSH(self->cell_of_label, 0);
    size_t *index = &self->cell_of_label.items[run.label->index];
    if (*index < self->cells.count &&
        self->runs.items[self->cells.items[*index].first].label == run.label) {
        cell *known = &self->cells.items[*index];
        known->last = self->runs.items[known->last].next = place;
        known->count += run.count;
    } else {
        *index = self->cells.count;
        ARRAY_PUSH(self->cells, (cell){place, place, run.count});
    }
}

TG_INLINE void add_entry(typed_state *self, const cali_entry *entry, bool is_regions) {
    if (!entry->node) {
        const cali_attribute *attribute = entry->pair.attribute;
        if (is_regions ? !(attribute->flags & CALI_NESTED) : !attribute->label) return;
        add_run(self,
                (value_run){(is_regions ? &self->view->path : attribute)->label, &entry->pair.value,
                            1, .text_size = text_size_of(&entry->pair.value)});
        return;
    }
    const cali_node *node = is_regions ? entry->node : entry->node->printed;
    if (!node) return;
    uint64_t *address = id_map_put(&self->paths, (uintptr_t)node + is_regions);
    if (!*address) *address = (uintptr_t)code_path(self, node, is_regions);
    const coded_path *path;
    memcpy(&path, address, sizeof *address);
    for (size_t i = 0; i < path->count; i++) add_run(self, path->runs[i]);
}

/* Returns false if the batch's values or strings alone are past the limit. */
static bool gather(typed_state *self, const cali_entries *row, size_t limit) {
    size_t most = limit / sizeof(any_value);
    self->runs.count = self->cells.count = 0;
    for (size_t i = self->view->path.label ? row->count : 0; i-- && self->values <= most;)
        add_entry(self, &row->items[i], true);
    for (size_t i = 0; i < row->count && self->values <= most; i++)
        add_entry(self, &row->items[i], false);
    return self->values <= most && self->text_size <= limit;
}

static void pass_rows(typed_state *self) {
    if (self->count)
        op_pass(&self->state,
                &(batch){self->table, self->rows, self->count, .chosen = first_rows(self->count)});
    self->count = self->room.size = 0;
}

/* ---- Types ---- */

static void new_table(typed_state *self) {
    const schema *model = self->view->table;
    self->table = schema_new(model->name, model->format_name);
    self->table->columns = model->columns;
    self->table->is_growing = true;
    self->shapes = groups_new(0);
    self->types_weight = 0;
}

/* A row is a tg_record, an any_value for each field, and then the values that had to be joined. */
static TG_COLD const group *add_type(typed_state *self) {
    pass_rows(self);
    if (self->types_weight > MOST_TYPES_WEIGHT) {
        schema_delete(self->table);
        groups_free(&self->shapes);
        new_table(self);
    }
    size_t count = self->cells.count;
    tg_field *fields = schema_allocate(self->table, count, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        size_t offset = sizeof(tg_record) + i * sizeof(any_value) + offsetof(any_value, as);
        fields[i] = (tg_field){self->runs.items[self->cells.items[i].first].label->key,
                               &basic_types[self->shape.items[i] % BASIC_TYPE_COUNT],
                               .offset = (uint32_t)offset};
    }
    schema_add_type(self->table, (tg_record_type){.fields = fields, .field_count = count});
    job_lock();
    ops_prepare(self->state.op->next, self->table);
    self->types_weight += 1 + count + self->view->labels.count / 32;
    job_unlock();
    for (size_t i = 0; i < self->runs.count; i++) self->runs.items[i].label->was_shown = true;
    return groups_add(&self->shapes, self->shape.items, count);
}

/* NULL if the row has a label for the first time: the order of columns follows from that, so only
 * worker 0 may show it. */
static const group *find_type(typed_state *self) {
    self->shape.count = 0;
    ARRAY_EACH(const cell, each, self->cells) {
        const value_run *run = &self->runs.items[each->first];
        uint64_t type =
            each->count > 1 ? TYPE_PATH : (uint64_t)(basic_value(run->values).type - basic_types);
        ARRAY_PUSH(self->shape, (uint64_t)run->label->index * BASIC_TYPE_COUNT + type);
    }
    const group *known = groups_get(&self->shapes, self->shape.items, self->shape.count);
    for (size_t i = 0; !known && self->state.worker && i < self->runs.count; i++) {
        if (!self->runs.items[i].label->was_shown) return NULL;
    }
    return known ? known : add_type(self);
}

/* ---- Rows ---- */

static void add_row(typed_state *self, uint32_t kind, size_t values) {
    size_t size = sizeof(tg_record) + (self->cells.count + values) * sizeof(any_value);
    if (size > self->room.capacity - self->room.size) {
        pass_rows(self);
        must(tg_buffer_room(&self->room, size + ROWS_ROOM));
    }
    tg_record *row = (void *)(self->room.data + self->room.size);
    *row = (tg_record){.kind = kind};
    self->rows[self->count++] = row;
    any_value *field = (any_value *)(row + 1), *joined = field + self->cells.count;
    for (const cell *each = self->cells.items, *end = ARRAY_END(self->cells); each < end;
         each++, field++) {
        const value_run *run = &self->runs.items[each->first];
        if (each->count == 1) {
            *field = basic_value(run->values);
            continue;
        }
        field->as.list = (tg_list){run->next ? joined : run->values, each->count};
        for (bool has_more = run->next; has_more; run = &self->runs.items[run->next]) {
            for (size_t i = 0; i < run->count; i++) *joined++ = basic_value(&run->values[i]);
            has_more = run->next;
        }
    }
    self->room.size = (size_t)((char *)joined - self->room.data);
}

static void push(op_state *state, batch *rows) {
    typed_state *self = (typed_state *)state;
    const cali_worker *worker = cali_worker_of(rows);
    if (self->coded_size > MOST_CODED) {
        tg_id_map_clear(&self->paths);
        arena_free(&self->coded);
        self->coded_size = 0;
    }
    size_t start = worker->out->size;
    self->values = 0;
    self->text_size = start;
    uint64_t left = rows->chosen;
    for (; left; left &= rows->chosen) {
        const cali_row *row = cali_take_row(rows, &left);
        size_t before = self->values;
        const group *type = gather(self, &row->entries, worker->limit) ? find_type(self) : NULL;
        if (type) {
            add_row(self, type->index, self->values - before);
        } else {
            cali_cut(rows, row);
        }
    }
    pass_rows(self);
    /* Escapes and names make a row larger than its strings. */
    left = rows->chosen;
    if (worker->out->size <= worker->limit || __builtin_popcountll(left) != 1) return;
    worker->out->size = start;
    cali_cut(rows, cali_take_row(rows, &left));
}

static void begin(op_state *state) {
    typed_state *self = (typed_state *)state;
    self->view = ((cali_op *)state->op)->view;
    self->room = new_buffer();
    new_table(self);
}

op *cali_typed_rows_op(cali_view *view, bool has_columns) {
    for (size_t i = 0; has_columns && view->has_selection && i < view->labels.count; i++)
        ARRAY_PUSH(view->table->columns, view->labels.items[i]->key);
    view->table->is_growing = true;
    return cali_op_new(sizeof(cali_op), view,
                       (op){.begin = begin, .push = push, .state_size = sizeof(typed_state)});
}
