/* The usual snapshot, straight from its record into Arrow's columns: one that has each label once,
 * in the type that the label had last. The others become typed rows, which also add the columns.
 *
 * An attribute's slot points to its column, or is NULL if the attribute is not shown. */
#include "coded_paths.h"

/* A path's slot points to one for each label. */
typedef struct path_cell {
    arrow_cells *column; /* NULL after the last */
    any_value value;
} path_cell;

/* These two give the slot its role, unless it has a label that has no column yet. */
static TG_COLD bool prepare_path(cali_coder *self, cali_slot *slot) {
    if (slot->node->defines || cali_coder_is_full(self)) return false;
    const cali_coded_path *path = cali_code_path(self, slot->node->printed, false);
    path_cell *cells = cali_coder_allocate(self, (path->count + 1) * sizeof *cells);
    size_t size = 0;
    for (size_t i = 0; i < path->count; i++) {
        const cali_value_run *run = &path->runs[i];
        cells[i] = (path_cell){arrow_cells_of(self->state.next, run->label->key), *run->values};
        if (!cells[i].column || run->count > 1) return false;
        size += run->text_size + (1 + run->joined) * sizeof(any_value);
    }
    cells[path->count].column = NULL;
    *slot = (cali_slot){slot->id, slot->node, (char *)cells, (uint32_t)MIN(size, UINT32_MAX),
                        CALI_SLOT_PATH};
    return true;
}

static TG_COLD bool prepare_attribute(cali_coder *self, cali_slot *slot) {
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
TG_INLINE bool set_cells(cali_coder *self, cali_cache *cache, const caliper_record *record,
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
    cali_coder *self = (cali_coder *)worker->partition->states[worker->index];
    worker->last->out = worker->out;
    for (size_t count = BATCH_SIZE; count == BATCH_SIZE && cali_may_write(worker);) {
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
