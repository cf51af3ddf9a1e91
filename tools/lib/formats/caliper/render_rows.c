/* Snapshots as typed rows, with a field for each label. Few snapshots differ in their labels and
 * types, so each such *shape* gets a row type, which the sink prepares once. */
#include "render.h"

/* In fields and columns. Past it, the types are made anew. */
enum { MOST_TYPES_WEIGHT = 1 << 16 };

/* ---- A snapshot's values, by label ---- */

/* The values of one label in the row: indices into `pairs`, chained by `next_pair`. */
typedef struct cali_cell {
    cali_label *label;
    size_t first, last;
} cali_cell;

#define GROW_TO(array, size)                                                                       \
    while ((array).count < (size)) ARRAY_PUSH(array, 0)

static void add_path(cali_renderer *self, const cali_entry *entry) {
    const cali_node *key = entry->node->printed;
    tg_string kept = cali_cache_get(&self->cache, key);
    const cali_pair *pairs = (const void *)kept.data;
    for (size_t i = 0; i < kept.size / sizeof *pairs; i++) ARRAY_PUSH(self->pairs, pairs[i]);
    if (kept.data || !key) return;
    size_t start = self->pairs.count;
    cali_append_printed_pairs(&self->pairs, entry);
    cali_cache_put(&self->cache, key, self->pairs.items + start,
                   (self->pairs.count - start) * sizeof *pairs);
}

/* `cell_of_label` is never cleared: an index counts only if its cell points back. */
static void add_to_cell(cali_renderer *self, size_t pair) {
    cali_label *label = self->pairs.items[pair].attribute->label;
    GROW_TO(self->cell_of_label, label->index + 1);
    size_t *index = &self->cell_of_label.items[label->index];
    if (*index < self->cells.count && self->cells.items[*index].label == label) {
        cali_cell *cell = &self->cells.items[*index];
        self->next_pair.items[cell->last] = pair;
        cell->last = pair;
    } else {
        *index = self->cells.count;
        ARRAY_PUSH(self->cells, (cali_cell){label, pair, pair});
    }
}

static void add_regions(cali_renderer *self, const cali_entries *entries) {
    cali_regions_of(entries, &self->flat);
    for (size_t i = self->flat.count; i--;)
        ARRAY_PUSH(self->pairs,
                   (cali_pair){&self->pipeline->view.path, self->flat.items[i].pair.value});
}

static bool gather(cali_renderer *self, const cali_entries *entries) {
    self->pairs.count = self->cells.count = 0;
    if (self->pipeline->view.path.label) add_regions(self, entries);
    for (size_t i = 0; i < entries->count; i++) {
        const cali_entry *entry = &entries->items[i];
        if (entry->node) {
            add_path(self, entry);
        } else if (entry->pair.attribute->label) {
            ARRAY_PUSH(self->pairs, entry->pair);
        }
        if (self->pairs.count > self->limit / sizeof(cali_pair)) return false;
    }
    GROW_TO(self->next_pair, self->pairs.count);
    for (size_t i = 0; i < self->pairs.count; i++) add_to_cell(self, i);
    return true;
}

/* ---- Types ---- */

enum { SEVERAL_VALUES = CALI_PTR + 1, SHAPE_CODES = 16 };

/* `code` is a cali_type, or SEVERAL_VALUES. */
TG_INLINE const tg_type *type_of(unsigned code) {
    static const basic_type types[] = {
        [CALI_INT] = TYPE_I64,     [CALI_UINT] = TYPE_U64,      [CALI_STRING] = TYPE_STRING,
        [CALI_ADDR] = TYPE_HEX,    [CALI_DOUBLE] = TYPE_F64,    [CALI_BOOL] = TYPE_BOOL,
        [CALI_TYPE] = TYPE_STRING, [SEVERAL_VALUES] = TYPE_PATH};
    return &basic_types[types[code]];
}

schema *cali_new_table(const cali_pipeline *pipeline) {
    schema *table = schema_new("snapshots", caliper_format.name);
    table->columns = pipeline->columns;
    table->is_growing = true;
    job_lock();
    ops_prepare(pipeline->writer, table);
    job_unlock();
    return table;
}

static void forget_types(cali_renderer *self) {
    if (self->table) schema_delete(self->table);
    self->table = cali_new_table(self->pipeline);
    tg_id_map_clear(&self->type_of_shape);
    self->shapes.count = self->types_weight = 0;
}

/* A row is a tg_record, an any_value for each field, and then the items of its paths. */
static size_t offset_of_field(size_t index) {
    return sizeof(tg_record) + index * sizeof(any_value) + offsetof(any_value, as);
}

static void add_type(cali_renderer *self) {
    size_t count = self->cells.count;
    tg_field *fields = schema_allocate(self->table, count, sizeof *fields);
    uint32_t *shape = schema_allocate(self->table, count, sizeof *shape);
    for (size_t i = 0; i < count; i++) {
        shape[i] = self->shape.items[i];
        fields[i] = (tg_field){self->cells.items[i].label->key, type_of(shape[i] % SHAPE_CODES),
                               .offset = (uint32_t)offset_of_field(i)};
    }
    ARRAY_PUSH(self->shapes, shape);
    schema_add_type(self->table, (tg_record_type){.fields = fields, .field_count = count});

    job_lock();
    ops_prepare(self->pipeline->writer, self->table);
    self->types_weight += 1 + count + self->pipeline->view.labels.count / 32;
    job_unlock();
    for (size_t i = 0; i < count; i++) self->cells.items[i].label->was_shown = true;
}

/* False if the row has a label for the first time: the order of columns follows from that, so only
 * the thread that reads in order may show it. */
static bool find_type(cali_renderer *self, uint32_t *kind) {
    if (!self->table || self->types_weight > MOST_TYPES_WEIGHT) forget_types(self);
    self->shape.count = 0;
    uint64_t hash = self->type_of_shape.seed;
    for (size_t i = 0; i < self->cells.count; i++) {
        const cali_cell *cell = &self->cells.items[i];
        if (!self->cache.is_in_order && !cell->label->was_shown) return false;
        unsigned code =
            cell->first == cell->last ? self->pairs.items[cell->first].value.type : SEVERAL_VALUES;
        code += cell->label->index * SHAPE_CODES;
        ARRAY_PUSH(self->shape, code);
        hash = ((hash << 7 | hash >> 57) ^ code) * 0x9e3779b97f4a7c15;
    }
    /* Of two shapes with one hash, the later takes the next hash up. */
    for (size_t count = self->shape.count;; hash++) {
        uint64_t *known = id_map_put(&self->type_of_shape, hash);
        if (!*known) {
            add_type(self);
            *known = self->shapes.count;
        }
        *kind = (uint32_t)*known - 1;
        if (self->table->types.items[*kind].all.field_count == count &&
            (!count || !memcmp(self->shapes.items[*kind], self->shape.items, count * sizeof *kind)))
            return true;
    }
}

/* ---- Rows ---- */

TG_INLINE void set_value(any_value *out, const cali_value *value) {
    if (TG_UNLIKELY(value->type == CALI_TYPE)) {
        out->as.string = string_of(cali_type_name((cali_type)value->bits));
    } else {
        out->as.string = cali_string_of(value); /* a number lies where the pointer does */
    }
}

/* NULL if its strings alone are past the limit. */
static tg_record *lay_out_row(cali_renderer *self) {
    size_t values = self->cells.count + self->pairs.count, text_size = 0;
    tg_record *row = must(tg_buffer_room(&self->row, sizeof *row + values * sizeof(any_value)));
    *row = (tg_record){0};
    any_value *field = (any_value *)(row + 1), *item = field + self->cells.count;
    for (const cali_cell *cell = self->cells.items;
         field < (any_value *)(row + 1) + self->cells.count; cell++, field++) {
        if (cell->first == cell->last) {
            set_value(field, &self->pairs.items[cell->first].value);
            text_size += self->pairs.items[cell->first].value.size;
            continue;
        }
        const any_value *first = item;
        for (size_t pair = cell->first;; pair = self->next_pair.items[pair]) {
            const cali_value *value = &self->pairs.items[pair].value;
            item->type = type_of(value->type);
            set_value(item++, value);
            text_size += value->size;
            if (pair == cell->last) break;
        }
        memcpy(&field->as, &(tg_list){first, (size_t)(item - first)}, sizeof(tg_list));
    }
    return text_size <= self->limit ? row : NULL;
}

bool cali_row_of_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out) {
    tg_record *row = gather(self, entries) ? lay_out_row(self) : NULL;
    if (!row || !find_type(self, &row->kind)) return false;
    partition_push(&self->pipeline->rows, self->worker,
                   &(batch){self->table, &(const tg_record *){row}, 1, .chosen = 1}, out);
    return out->size <= self->limit;
}
