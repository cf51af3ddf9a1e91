#include "operators.h"

enum {
    WORTH_WRITING = 64 << 10, /* it stays in the processor's cache */
    BATCH_LIMIT = 2 << 20,    /* of the bytes that are made before any is written */
    LONGEST_ROW_MIB = 256,
};

op *cali_op_new(size_t size, cali_view *view, op model) {
    cali_op *self = op_new(size, model);
    self->view = view;
    return &self->op;
}

void cali_require_order(op_state *state) {
    state->partition->is_ordered = true;
}

cali_worker *cali_worker_new(partition *rows, unsigned index, cali_stream *stream) {
    cali_worker *self = allocate(1, sizeof *self);
    self->batch = (batch){rows->table, .rows = self->addresses};
    self->partition = rows;
    self->index = index;
    self->out = &rows->out;
    for (self->last = rows->states[index]; self->last->next;) self->last = self->last->next;
    for (size_t i = 0; i < BATCH_SIZE; i++) self->addresses[i] = &self->rows[i].base;
    self->cache.stream = stream;
    self->cache.is_in_order = !index;
    cali_cache_clear(&self->cache);
    return self;
}

cali_worker *cali_begin_rows(const cali_op *holder) {
    partition *rows = allocate(1, sizeof *rows);
    *rows = (partition){holder->view->table, .is_ordered = true};
    partition_begin(rows, holder->op.next);
    return cali_worker_new(rows, 0, NULL);
}

void cali_end_rows(cali_worker *self) {
    cali_push_rows(self);
    partition_end(self->partition);
}

/* ---- Batches ---- */

static void write_if_worth_it(cali_worker *self) {
    if (!self->index && self->out->size >= WORTH_WRITING) partition_flush(self->partition);
}

/* Returns those of the rows that were cut off. */
static uint64_t push(cali_worker *self, uint64_t rows, size_t limit) {
    self->batch.chosen = rows;
    self->cut_off = 0;
    self->limit = limit;
    partition_push(self->partition, self->index, &self->batch, self->out);
    write_if_worth_it(self);
    return self->cut_off;
}

void cali_push_rows(cali_worker *self) {
    uint64_t left = first_rows(self->batch.count);
    while (left && (left = push(self, left, BATCH_LIMIT))) {
        size_t index = batch_take_index(&left);
        uint64_t line = self->rows[index].base.line;
        if (self->index) {
            cali_send_record(self, self->rows[index].record);
        } else if (push(self, 1ULL << index, self->out->size + ((size_t)LONGEST_ROW_MIB << 20))) {
            job_report_at(TG_ERROR, line ? self->cache.stream->name : NULL, line,
                          "the row is larger than the limit of %d MiB", LONGEST_ROW_MIB);
        }
    }
    self->batch.count = 0;
}

TG_INLINE cali_entries *add_row(cali_worker *self, const caliper_record *record, uint64_t line) {
    cali_row *row = &self->rows[self->batch.count++];
    row->base.line = line;
    row->record = record;
    row->has_lets = false;
    row->entries.count = 0;
    return &row->entries;
}

cali_entries *cali_new_row(cali_worker *self, uint64_t line) {
    if (self->batch.count == BATCH_SIZE) cali_push_rows(self);
    return add_row(self, NULL, line);
}

/* ---- Records ---- */

TG_INLINE bool read_entries(cali_cache *cache, const caliper_record *record, cali_entries *out) {
    const caliper_Ctx ctx = record->as.Ctx;
    ARRAY_RESIZE(*out, ctx.ref.count + ctx.attr.count);
    cali_entry *entry = out->items;
    for (size_t i = 0; i < ctx.ref.count; i++) {
        const cali_slot *slot = cali_cache_slot(cache, ctx.ref.items[i].value);
        if (!slot) return false;
        *entry++ = cali_entry_of(slot->node);
    }
    if (ctx.attr.count != ctx.data.count) return false;
    for (size_t i = 0; i < ctx.attr.count; i++, entry++) {
        const cali_slot *slot = cali_cache_slot(cache, ctx.attr.items[i].value);
        if (!slot || !slot->node->defines) return false;
        entry->node = NULL;
        entry->pair.attribute = slot->node->defines;
        if (!cali_read_value(slot->node->type, ctx.data.items[i], record->base.raw,
                             &entry->pair.value))
            return false;
    }
    return true;
}

/* The shortcut gets another try after one row, and ever more rarely while it takes none. */
const caliper_record *cali_push_records(cali_worker *self, cali_shortcut *shortcut,
                                        const caliper_record *record, const caliper_record *end) {
    for (size_t most = 0; record < end && record->kind == caliper_kind_Ctx;) {
        const caliper_record *start = record;
        self->limit = BATCH_LIMIT;
        if (shortcut) record = shortcut(self, record, end);
        write_if_worth_it(self);
        most = shortcut ? (record > start ? 1 : most + (most < BATCH_SIZE)) : BATCH_SIZE;
        for (; self->batch.count < most && record < end && record->kind == caliper_kind_Ctx;
             record++) {
            if (read_entries(&self->cache, record, add_row(self, record, record->base.line)))
                continue;
            self->batch.count--;
            end = record;
            break;
        }
        cali_push_rows(self);
    }
    return record;
}
