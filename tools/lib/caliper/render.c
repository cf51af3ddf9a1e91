#include "render.h"

cali_renderer *cali_renderer_new(cali_stream *stream, bool is_in_order, const cali_view *view,
                                 const sink *target, row_source source) {
    cali_renderer *self = allocate(1, sizeof *self);
    cali_cache_init(&self->cache, stream, is_in_order);
    self->row = new_buffer();
    self->type_of_shape = new_id_map();
    self->view = view;
    self->sink = target;
    self->source = source;
    return self;
}

static bool read_entries(cali_renderer *self, const caliper_record *record) {
    const caliper_Ctx *ctx = &record->as.Ctx;
    self->entries.count = 0;
    for (size_t i = 0; i < ctx->ref.count; i++) {
        const cali_slot *slot = cali_cache_slot(&self->cache, ctx->ref.items[i].value);
        if (!slot) return false;
        ARRAY_PUSH(self->entries, cali_entry_of(slot->node));
    }
    if (ctx->attr.count != ctx->data.count) return false;
    for (size_t i = 0; i < ctx->attr.count; i++) {
        const cali_slot *slot = cali_cache_slot(&self->cache, ctx->attr.items[i].value);
        if (!slot || !slot->node->defines) return false;
        ARRAY_PUSH(self->entries, (cali_entry){.pair.attribute = slot->node->defines});
        cali_value *value = &self->entries.items[self->entries.count - 1].pair.value;
        if (!cali_read_value(slot->node->type, ctx->data.items[i], record->base.raw, value))
            return false;
    }
    return true;
}

bool cali_render_entries(cali_renderer *self, const cali_entries *entries, tg_buffer *out) {
    size_t start = out->size;
    bool done = (self->sink ? cali_row_of_entries : cali_text_of_entries)(self, entries, out);
    if (out->failed) out_of_memory();
    if (!done) out->size = start;
    return done;
}

static bool render_by_entries(cali_renderer *self, const caliper_record *record, tg_buffer *out) {
    if (record->kind != caliper_kind_Ctx || !read_entries(self, record)) return false;
    if (!cali_view_passes(self->view, self->entries.items, self->entries.count)) return true;
    if (self->sink) return cali_render_entries(self, &self->entries, out);
    return cali_text_of_records(self, record, record + 1, out) != record;
}

const caliper_record *cali_render(cali_renderer *self, const caliper_record *record,
                                  const caliper_record *end, tg_buffer *out) {
    if (!self->sink && !self->view->query->conditions.count) {
        return cali_text_of_records(self, record, end, out);
    }
    while (record < end && out->size <= self->limit && render_by_entries(self, record, out))
        record++;
    return record;
}
