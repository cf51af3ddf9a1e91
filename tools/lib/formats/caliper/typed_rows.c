/* Snapshots as typed rows, with a field for each label. Few snapshots differ in their labels and
 * types, so each such *shape* gets a row type, which the writer plans for once. */
#include "coded_paths.h"

enum {
    MOST_TYPES_WEIGHT = 1 << 16, /* in fields and columns. Past it, the types are made anew */
    ROWS_ROOM = 32 << 10,
};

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
    bool joins_paths;
} typed_op;

typedef struct typed_state {
    cali_coder coder;
    group_table sources; /* of a snapshot's values. A group's index is that of its pattern */
    ARRAY(const row_pattern *) patterns;

    /* The row at hand. */
    ARRAY(cali_value_run) runs;
    ARRAY(cell) cells;
    ARRAY(size_t) cell_of_label;
    size_t values, text_size; /* of the whole batch so far */
    group_key source, shape;

    schema *table;
    group_table shapes; /* a group's index is its kind */
    size_t types_weight;

    /* The rows that are not yet passed on. */
    tg_buffer room;
    const tg_record *rows[BATCH_SIZE];
    size_t count;
} typed_state;

/* ---- A snapshot's values, by label ---- */

/* `cell_of_label` is never cleared: an index counts only if its cell points back. */
TG_INLINE void add_run(typed_state *self, cali_value_run run) {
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
        add_run(self, (cali_value_run){(is_regions ? &self->coder.view->path : attribute)->label,
                                       &entry->pair.value, 1, cali_text_size(&entry->pair.value),
                                       .own = entry});
        return;
    }
    const cali_coded_path *path =
        cali_code_path(&self->coder, is_regions ? entry->node : entry->node->printed, is_regions);
    for (size_t i = 0; i < path->count; i++) add_run(self, path->runs[i]);
}

/* By the batch's values and strings alone. */
TG_INLINE bool is_within(const typed_state *self, size_t limit) {
    return self->values <= limit / sizeof(any_value) && self->text_size <= limit;
}

/* Returns false if the batch is then past the limit. */
static bool gather(typed_state *self, const cali_entries *row, size_t limit) {
    self->runs.count = self->cells.count = 0;
    for (size_t i = self->coder.view->path.label ? row->count : 0; i-- && is_within(self, limit);)
        add_entry(self, &row->items[i], true);
    for (size_t i = 0; i < row->count && is_within(self, limit); i++)
        add_entry(self, &row->items[i], false);
    return is_within(self, limit);
}

static void pass_rows(typed_state *self) {
    if (self->count)
        op_pass(&self->coder.state,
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
    const schema *model = self->coder.view->table;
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
    ops_prepare(self->coder.state.op->next, self->table);
    self->types_weight += 1 + count + self->coder.view->labels.count / 32;
    job_unlock();
    for (size_t i = 0; i < self->runs.count; i++) self->runs.items[i].label->was_shown = true;
    return groups_add(&self->shapes, self->shape.items, count);
}

/* NULL if the row has a label for the first time: the order of columns follows from that, so only
 * worker 0 may show it. */
static const group *find_type(typed_state *self) {
    self->shape.count = 0;
    ARRAY_EACH(const cell, each, self->cells) {
        const cali_value_run *run = &self->runs.items[each->first];
        uint64_t type = each->count > 1
                            ? TYPE_PATH
                            : (uint64_t)(cali_basic_value(run->values).type - basic_types);
        ARRAY_PUSH(self->shape, (uint64_t)run->label->index * BASIC_TYPE_COUNT + type);
    }
    const group *known = groups_get(&self->shapes, self->shape.items, self->shape.count);
    for (size_t i = 0; !known && self->coder.state.worker && i < self->runs.count; i++) {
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
        const cali_value_run *run = &self->runs.items[each->first];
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
    row_pattern *made = cali_coder_allocate(&self->coder, size);
    self->coder.used += sizeof(group) + self->source.count * sizeof(uint64_t);
    *made = (row_pattern){added->kind, .count = count};
    for (size_t i = 0; i < count; i++) {
        const cali_value_run *run = &self->runs.items[i];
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
        if (each->entry) text_size += cali_text_size(&fields[i]);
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

/* ---- The operator ---- */

static void forget_paths(typed_state *self, cali_worker *worker) {
    tg_id_map_clear(&self->coder.paths);
    arena_free(&self->coder.memory);
    self->coder.used = 0;
    forget_patterns(self);
    cali_cache_forget_texts(&worker->cache);
}

static void push(op_state *state, batch *rows) {
    typed_state *self = (typed_state *)state;
    cali_worker *worker = cali_worker_of(rows);
    if (cali_coder_is_full(&self->coder)) forget_paths(self, worker);
    if (!cali_may_write(worker)) cali_cut(rows, worker->rows);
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

static void begin(op_state *state) {
    typed_state *self = (typed_state *)state;
    self->coder.view = ((cali_op *)state->op)->view;
    self->coder.joins_paths = ((typed_op *)state->op)->joins_paths;
    self->room = self->coder.text = new_buffer();
    self->sources = groups_new(0);
    new_table(self);
}

op *cali_typed_rows_op(cali_view *view, bool has_columns, bool joins_paths) {
    for (size_t i = 0; has_columns && view->has_selection && i < view->labels.count; i++)
        ARRAY_PUSH(view->table->columns, view->labels.items[i]->key);
    view->table->is_growing = true;
    op *self = cali_op_new(sizeof(typed_op), view,
                           (op){.begin = begin, .push = push, .state_size = sizeof(typed_state)});
    ((typed_op *)self)->joins_paths = joins_paths;
    return self;
}
