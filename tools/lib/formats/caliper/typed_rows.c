/* Snapshots as typed rows, with a field for each label. Few snapshots differ in their labels and
 * types, so each such *shape* gets a row type, which the writer plans for once. A path's values are
 * coded once for its node, and the rows point at them. */
#include "operators.h"
#include "tools/lib/write/arrow_cells.h"
#include "tools/lib/write/values.h"

enum {
    MOST_TYPES_WEIGHT = 1 << 16, /* in fields and columns. Past it, the types are made anew */
    MOST_CODED = 6 << 20,        /* bytes of paths. They can add up to the square of the tree */
    ROWS_ROOM = 32 << 10,
    MOST_ARROW_PIECES = 16, /* of a chunk. Each has columns of its own */
};

/* Values of one label that lie side by side. */
typedef struct value_run {
    cali_label *label;
    const any_value *values;
    size_t count, text_size;
    size_t joined; /* further values that the one stands for. They count towards the limit */
    const cali_entry *own; /* NULL if they are a path's */
    size_t next;           /* in a row, the index of the label's next run, or 0 */
} value_run;

typedef struct coded_path {
    size_t count;
    value_run runs[]; /* and then their values */
} coded_path;

/* All values of one label in a row, by the indices of its runs. */
typedef struct cell {
    size_t first, last, count;
} cell;

/* The fields of all snapshots that have the same paths and the same attributes of their own. */
typedef struct row_pattern {
    uint32_t kind;
    size_t count, values, text_size; /* the last is that of its paths */
    struct pattern_field {
        any_value value;
        size_t entry; /* from 1, if the value is the snapshot's own instead */
    } fields[];
} row_pattern;

typedef struct typed_op {
    cali_op base;
    output_form form;
} typed_op;

typedef struct typed_state {
    op_state state;
    cali_view *view;

    tg_id_map paths; /* from a node's address, plus 1 for its regions, to that of a coded_path */
    group_table sources; /* of a snapshot's values. A group's index is that of its pattern */
    ARRAY(const row_pattern *) patterns;
    arena coded;
    size_t coded_size;

    /* The row at hand. */
    ARRAY(value_run) runs;
    ARRAY(cell) cells;
    ARRAY(size_t) cell_of_label;
    size_t values, text_size; /* of the whole batch so far */
    group_key source, shape;
    cali_pairs pairs;
    cali_entries regions;
    tg_buffer text;

    schema *table;
    group_table shapes; /* a group's index is its kind */
    size_t types_weight;

    /* The rows that are not yet passed on. */
    tg_buffer room;
    const tg_record *rows[BATCH_SIZE];
    size_t count;
} typed_state;

TG_INLINE size_t text_size_of(const any_value *value) {
    return value->type == CALI_STRING ? value->as.string.size : 0;
}

/* ---- Paths ---- */

/* Makes the run one string, which a writer then copies as a whole. */
static void join_run(typed_state *self, value_run *run) {
    for (size_t i = 0; i < run->count; i++) {
        if (!cali_is_well_formed(&run->values[i])) return;
    }
    self->text.size = 0;
    append_as_text(&self->text, &basic_types[TYPE_PATH], &(tg_list){run->values, run->count});
    if (self->text.failed) out_of_memory();
    any_value *joined = arena_allocate(&self->coded, sizeof *joined + self->text.size);
    self->coded_size += sizeof *joined + self->text.size;
    *joined = cali_string_value(
        (tg_string){memcpy(joined + 1, self->text.data, self->text.size), self->text.size});
    *run = (value_run){run->label, joined, 1, run->text_size, .joined = run->count - 1};
}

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
        values[i] = cali_basic_value(&pairs[i].value);
        path->runs[path->count - 1].count++;
        path->runs[path->count - 1].text_size += text_size_of(&pairs[i].value);
    }
    for (size_t i = 0; ((typed_op *)self->state.op)->form != FORM_JSONL && i < runs; i++) {
        if (path->runs[i].count > 1) join_run(self, &path->runs[i]);
    }
    return path;
}

/* `node` may be NULL. */
static const coded_path *path_of(typed_state *self, const cali_node *node, bool is_regions) {
    static const coded_path empty = {0};
    const coded_path *path = &empty;
    if (!node) return path;
    uint64_t *address = id_map_put(&self->paths, (uintptr_t)node + is_regions);
    if (!*address) *address = (uintptr_t)code_path(self, node, is_regions);
    memcpy(&path, address, sizeof *address);
    return path;
}

/* ---- A snapshot's values, by label ---- */

/* `cell_of_label` is never cleared: an index counts only if its cell points back. */
TG_INLINE void add_run(typed_state *self, value_run run) {
    size_t place = self->runs.count;
    ARRAY_PUSH(self->runs, run);
    self->values += run.count + run.joined;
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
                            1, text_size_of(&entry->pair.value), .own = entry});
        return;
    }
    const coded_path *path =
        path_of(self, is_regions ? entry->node : entry->node->printed, is_regions);
    for (size_t i = 0; i < path->count; i++) add_run(self, path->runs[i]);
}

/* By the batch's values and strings alone. */
TG_INLINE bool is_within(const typed_state *self, size_t limit) {
    return self->values <= limit / sizeof(any_value) && self->text_size <= limit;
}

/* Returns false if the batch is then past the limit. */
static bool gather(typed_state *self, const cali_entries *row, size_t limit) {
    self->runs.count = self->cells.count = 0;
    for (size_t i = self->view->path.label ? row->count : 0; i-- && is_within(self, limit);)
        add_entry(self, &row->items[i], true);
    for (size_t i = 0; i < row->count && is_within(self, limit); i++)
        add_entry(self, &row->items[i], false);
    return is_within(self, limit);
}

static void pass_rows(typed_state *self) {
    if (self->count)
        op_pass(&self->state,
                &(batch){self->table, self->rows, self->count, .chosen = first_rows(self->count)});
    self->count = self->room.size = 0;
}

static void forget_patterns(typed_state *self) {
    groups_free(&self->sources);
    self->sources = groups_new(0);
    self->patterns.count = 0;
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
        forget_patterns(self);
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
        uint64_t type = each->count > 1
                            ? TYPE_PATH
                            : (uint64_t)(cali_basic_value(run->values).type - basic_types);
        ARRAY_PUSH(self->shape, (uint64_t)run->label->index * BASIC_TYPE_COUNT + type);
    }
    const group *known = groups_get(&self->shapes, self->shape.items, self->shape.count);
    for (size_t i = 0; !known && self->state.worker && i < self->runs.count; i++) {
        if (!self->runs.items[i].label->was_shown) return NULL;
    }
    return known ? known : add_type(self);
}

/* ---- Rows ---- */

/* Returns its fields, with room for `count` values in all. */
TG_INLINE any_value *begin_row(typed_state *self, uint32_t kind, size_t count) {
    size_t size = sizeof(tg_record) + count * sizeof(any_value);
    if (size > self->room.capacity - self->room.size) {
        pass_rows(self);
        must(tg_buffer_room(&self->room, size + ROWS_ROOM));
    }
    tg_record *row = (void *)(self->room.data + self->room.size);
    *row = (tg_record){.kind = kind};
    self->rows[self->count++] = row;
    return (any_value *)(row + 1);
}

static void add_row(typed_state *self, uint32_t kind, size_t values) {
    any_value *field = begin_row(self, kind, self->cells.count + values),
              *joined = field + self->cells.count;
    for (const cell *each = self->cells.items, *end = ARRAY_END(self->cells); each < end;
         each++, field++) {
        const value_run *run = &self->runs.items[each->first];
        if (each->count == 1) {
            *field = cali_basic_value(run->values);
            continue;
        }
        field->as.list = (tg_list){run->next ? joined : run->values, each->count};
        for (bool has_more = run->next; has_more; run = &self->runs.items[run->next]) {
            for (size_t i = 0; i < run->count; i++) *joined++ = cali_basic_value(&run->values[i]);
            has_more = run->next;
        }
    }
    self->room.size = (size_t)((char *)joined - self->room.data);
}

/* ---- Patterns, by which most rows need no gathering ---- */

TG_INLINE const row_pattern *find_pattern(typed_state *self, const cali_entries *row) {
    ARRAY_RESIZE(self->source, 2 * row->count);
    uint64_t *word = self->source.items;
    ARRAY_EACH(const cali_entry, entry, *row) {
        *word++ = entry->node ? (uintptr_t)entry->node : (uintptr_t)entry->pair.attribute;
        if (!entry->node) *word++ = (uintptr_t)entry->pair.value.type;
    }
    self->source.count = (size_t)(word - self->source.items);
    const group *known = groups_get(&self->sources, self->source.items, self->source.count);
    return known ? self->patterns.items[known->index] : NULL;
}

/* For the row that was just added, unless a label has several runs. */
static void add_pattern(typed_state *self, const cali_entries *row) {
    size_t count = self->cells.count;
    if (self->runs.count != count) return;
    size_t size = sizeof(row_pattern) + count * sizeof(struct pattern_field);
    const tg_record *added = self->rows[self->count - 1];
    row_pattern *made = arena_allocate(&self->coded, size);
    self->coded_size += size + sizeof(group) + self->source.count * sizeof(uint64_t);
    *made = (row_pattern){added->kind, .count = count};
    for (size_t i = 0; i < count; i++) {
        const value_run *run = &self->runs.items[i];
        size_t entry = run->own ? (size_t)(run->own - row->items) + 1 : 0;
        made->fields[i] = (struct pattern_field){((const any_value *)(added + 1))[i], entry};
        made->values += run->count + run->joined;
        made->text_size += entry ? 0 : run->text_size;
    }
    groups_add(&self->sources, self->source.items, self->source.count);
    ARRAY_PUSH(self->patterns, made);
}

TG_INLINE bool follow_pattern(typed_state *self, const row_pattern *pattern,
                              const cali_entries *row, size_t limit) {
    any_value *fields = begin_row(self, pattern->kind, pattern->count);
    size_t text_size = self->text_size + pattern->text_size;
    for (size_t i = 0; i < pattern->count; i++) {
        const struct pattern_field *each = &pattern->fields[i];
        fields[i] =
            each->entry ? cali_basic_value(&row->items[each->entry - 1].pair.value) : each->value;
        if (each->entry) text_size += text_size_of(&fields[i]);
    }
    self->values += pattern->values;
    self->text_size = text_size;
    if (!is_within(self, limit)) {
        self->count--;
        return false;
    }
    self->room.size = (size_t)((char *)(fields + pattern->count) - self->room.data);
    return true;
}

/* Returns false if the batch must be cut here. */
TG_INLINE bool take_row(typed_state *self, const cali_entries *row, size_t limit) {
    const row_pattern *pattern = find_pattern(self, row);
    if (pattern) return follow_pattern(self, pattern, row, limit);
    size_t before = self->values;
    const group *type = gather(self, row, limit) ? find_type(self) : NULL;
    if (!type) return false;
    add_row(self, type->index, self->values - before);
    add_pattern(self, row);
    return true;
}

/* Between batches. Returns false if the worker must leave the rest of its chunk to worker 0. */
static bool make_room(typed_state *self, cali_worker *worker) {
    if (self->coded_size > MOST_CODED) {
        tg_id_map_clear(&self->paths);
        forget_patterns(self);
        cali_cache_forget_texts(&worker->cache);
        arena_free(&self->coded);
        self->coded_size = 0;
    }
    return ((typed_op *)self->state.op)->form != FORM_ARROW || worker->pieces < MOST_ARROW_PIECES;
}

static void push(op_state *state, batch *rows) {
    typed_state *self = (typed_state *)state;
    cali_worker *worker = cali_worker_of(rows);
    if (!make_room(self, worker)) cali_cut(rows, worker->rows);
    size_t start = worker->out->size;
    self->values = 0;
    self->text_size = start;
    uint64_t left = rows->chosen;
    for (; left; left &= rows->chosen) {
        const cali_row *row = cali_take_row(rows, &left);
        if (!take_row(self, &row->entries, worker->limit)) cali_cut(rows, row);
    }
    pass_rows(self);
    /* Escapes and names make a row larger than its strings. */
    left = rows->chosen;
    if (worker->out->size <= worker->limit || __builtin_popcountll(left) != 1) return;
    worker->out->size = start;
    cali_cut(rows, cali_take_row(rows, &left));
}

/* ---- Records straight into Arrow's columns ---- */

/* A path's slot points to one for each label. */
typedef struct path_cell {
    arrow_cells *column; /* NULL after the last */
    any_value value;
} path_cell;

/* These two give the slot its role, unless it has a label that has no column yet. */
static TG_COLD bool prepare_path(typed_state *self, cali_slot *slot) {
    if (slot->node->defines || self->coded_size > MOST_CODED) return false;
    const coded_path *path = path_of(self, slot->node->printed, false);
    path_cell *cells = arena_allocate(&self->coded, (path->count + 1) * sizeof *cells);
    self->coded_size += (path->count + 1) * sizeof *cells;
    size_t size = 0;
    for (size_t i = 0; i < path->count; i++) {
        const value_run *run = &path->runs[i];
        cells[i] = (path_cell){arrow_cells_of(self->state.next, run->label->key), *run->values};
        if (!cells[i].column || run->count > 1) return false;
        size += run->text_size + (1 + run->joined) * sizeof(any_value);
    }
    cells[path->count].column = NULL;
    *slot = (cali_slot){slot->id, slot->node, (char *)cells, (uint32_t)MIN(size, UINT32_MAX),
                        CALI_SLOT_PATH};
    return true;
}

static TG_COLD bool prepare_attribute(typed_state *self, cali_slot *slot) {
    const cali_attribute *attribute = slot->node->defines;
    if (!attribute) return false;
    if (attribute->label &&
        !(slot->text = (char *)arrow_cells_of(self->state.next, attribute->label->key)))
        return false;
    slot->role = CALI_SLOT_COLUMN;
    return true;
}

/* Returns false if the row has a value there already, or if the column is of another type. */
TG_INLINE bool set_cell(arrow_cells *column, size_t row, const tg_type *type, const void *value) {
    uint64_t before = column->chosen;
    column->chosen = before | 1ULL << row;
    column->values[row] = value;
    return TG_LIKELY(!(before >> row & 1)) && TG_LIKELY(column->type == type);
}

/* Adds to `*size` what counts towards the limit. */
TG_INLINE bool set_cells(typed_state *self, cali_cache *cache, const caliper_record *record,
                         size_t row, size_t *size) {
    const caliper_Ctx ctx = record->as.Ctx;
    for (size_t i = 0; i < ctx.ref.count; i++) {
        cali_slot *slot = cali_cache_slot(cache, ctx.ref.items[i].value);
        if (!slot || (slot->role != CALI_SLOT_PATH && !prepare_path(self, slot))) return false;
        *size += slot->size;
        for (const path_cell *each = (const void *)slot->text; each->column; each++) {
            if (!set_cell(each->column, row, each->value.type, &each->value.as)) return false;
        }
    }
    if (ctx.attr.count != ctx.data.count) return false;
    for (size_t i = 0; i < ctx.attr.count; i++) {
        cali_slot *slot = cali_cache_slot(cache, ctx.attr.items[i].value);
        if (!slot || (slot->role != CALI_SLOT_COLUMN && !prepare_attribute(self, slot)))
            return false;
        const tg_type *type = slot->node->type;
        any_value value;
        if (!cali_read_value(type, ctx.data.items[i], record->base.raw, &value) ||
            value.type != type)
            return false;
        arrow_cells *column = (void *)slot->text;
        if (!column) continue;
        column->numbers[row] = value.as.bits;
        if (!set_cell(column, row, type,
                      type == CALI_STRING ? (const void *)&ctx.data.items[i]
                                          : &column->numbers[row]))
            return false;
    }
    *size += record->base.raw.size;
    return true;
}

const caliper_record *cali_arrow_of_records(cali_worker *worker, const caliper_record *record,
                                            const caliper_record *end) {
    typed_state *self = (typed_state *)worker->partition->states[worker->index];
    worker->last->out = worker->out;
    for (size_t count = BATCH_SIZE; count == BATCH_SIZE && make_room(self, worker);) {
        size_t size = 0;
        for (count = 0;
             count < BATCH_SIZE && record < end && record->kind == caliper_kind_Ctx &&
             set_cells(self, &worker->cache, record, count, &size) && size <= worker->limit;
             record++)
            count++;
        arrow_put_cells(worker->last, count);
    }
    return record;
}

/* ---- The operator ---- */

static void begin(op_state *state) {
    typed_state *self = (typed_state *)state;
    self->view = ((cali_op *)state->op)->view;
    self->room = self->text = new_buffer();
    self->sources = groups_new(0);
    new_table(self);
}

op *cali_typed_rows_op(cali_view *view, bool has_columns, output_form form) {
    for (size_t i = 0; has_columns && view->has_selection && i < view->labels.count; i++)
        ARRAY_PUSH(view->table->columns, view->labels.items[i]->key);
    view->table->is_growing = true;
    op *self = cali_op_new(sizeof(typed_op), view,
                           (op){.begin = begin, .push = push, .state_size = sizeof(typed_state)});
    ((typed_op *)self)->form = form;
    return self;
}
