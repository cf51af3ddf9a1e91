#include "render.h"

cali_renderer *cali_renderer_new(cali_stream *stream, bool is_in_order, cali_pipeline *pipeline) {
    cali_renderer *self = allocate(1, sizeof *self);
    cali_cache_init(&self->cache, stream, is_in_order);
    self->row = new_buffer();
    self->type_of_shape = new_id_map();
    self->pipeline = pipeline;
    if (pipeline->aggregation) self->collector = cali_collector_new(pipeline->aggregation);
    return self;
}

TG_INLINE bool read_entries(cali_renderer *self, const cali_snapshot *snapshot) {
    size_t count = snapshot->ref_count + snapshot->attribute_count;
    while (TG_UNLIKELY(self->entries.capacity < count))
        self->entries.items =
            grow_array(self->entries.items, &self->entries.capacity, sizeof(cali_entry));
    self->entries.count = count;
    cali_entry *entry = self->entries.items;
    for (size_t i = 0; i < snapshot->ref_count; i++) {
        const cali_slot *slot = cali_cache_slot(&self->cache, snapshot->refs[i].value);
        if (!slot) return false;
        *entry++ = cali_entry_of(slot->node);
    }
    if (snapshot->attribute_count != snapshot->value_count) return false;
    for (size_t i = 0; i < snapshot->attribute_count; i++, entry++) {
        const cali_slot *slot = cali_cache_slot(&self->cache, snapshot->attributes[i].value);
        if (!slot || !slot->node->defines) return false;
        entry->node = NULL;
        entry->pair.attribute = slot->node->defines;
        if (!cali_read_value(slot->node->type, snapshot->values[i], snapshot->line->raw,
                             &entry->pair.value))
            return false;
    }
    return true;
}

bool cali_read_entries(cali_renderer *self, const caliper_record *record) {
    cali_snapshot snapshot = cali_snapshot_of(record);
    return read_entries(self, &snapshot);
}

bool cali_render_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out) {
    const cali_pipeline *pipeline = self->pipeline;
    if (pipeline->unsorted || pipeline->printer) {
        if (pipeline->unsorted) cali_rows_add(pipeline->unsorted, entries);
        if (!pipeline->unsorted) cali_printer_take(pipeline->printer, entries);
        return true;
    }
    size_t start = out->size;
    bool done = (pipeline->writer ? cali_row_of_entries : cali_text_of_entries)(self, entries, out);
    if (out->failed) out_of_memory();
    if (!done) out->size = start;
    return done;
}

TG_INLINE bool is_chosen(const cali_view *view, const cali_entries *entries) {
    return !view->query->filter || cali_view_passes(view, view->query->filter, entries);
}

bool cali_take_entries(cali_renderer *self, cali_entries *entries, tg_buffer *out) {
    cali_pipeline *pipeline = self->pipeline;
    bool is_in_order = self->cache.is_in_order;
    if (pipeline->lets.count &&
        !cali_lets_apply(&pipeline->lets, &pipeline->view, is_in_order, entries))
        return false;
    if (!is_chosen(&pipeline->view, entries)) return true;
    if (pipeline->aggregation) return cali_collect(&self->collector, entries, is_in_order);
    return cali_render_entries(self, entries, out);
}

const caliper_record *cali_render(cali_renderer *self, const caliper_record *record,
                                  const caliper_record *end, tg_buffer *out) {
    const cali_pipeline *pipeline = self->pipeline;
    bool is_plain_text =
        !pipeline->lets.count && !pipeline->aggregation && !pipeline->printer && !pipeline->writer;
    if (is_plain_text && !pipeline->view.query->filter)
        return cali_text_of_records(self, record, end, out);
    for (; out->size <= self->limit; record++) {
        if (pipeline->aggregation && !pipeline->lets.count)
            record = cali_sums_of_records(self, record, end);
        if (record == end || record->kind != caliper_kind_Ctx) break;
        if (!read_entries(self, &CALI_SNAPSHOT(record, record->as.Ctx))) break;
        if (is_plain_text ? is_chosen(&pipeline->view, &self->entries) &&
                                cali_text_of_records(self, record, record + 1, out) == record
                          : !cali_take_entries(self, &self->entries, out))
            break;
    }
    return record;
}
