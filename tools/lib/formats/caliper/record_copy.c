/* A record does not outlive its batch, so a copy holds its line and its lists too.
 *
 * After the record come a `span` for each value, the ids, the line with padding, and the values
 * that are not part of the line. Offsets are from the record, because the buffer moves. */
#include "operators.h"
#include "tools/lib/job/pieces.h"

typedef struct span {
    size_t offset, size;
} span;

static cali_snapshot lists_of(const caliper_record *record) {
    if (record->kind != caliper_kind_Node) return cali_snapshot_of(record);
    return (cali_snapshot){.values = &record->as.Node.data, .value_count = 1};
}

static size_t lists_size(const cali_snapshot *lists) {
    return lists->value_count * sizeof(span) + lists->ref_count * sizeof *lists->refs +
           lists->attribute_count * sizeof *lists->attributes;
}

static void pack_record(tg_buffer *out, const caliper_record *record) {
    cali_snapshot lists = lists_of(record);
    tg_string raw = record->base.raw;
    size_t line = sizeof *record + lists_size(&lists), elsewhere = line + raw.size + TG_PADDING;
    tg_buffer_append(out, record, sizeof *record);
    for (size_t i = 0; i < lists.value_count; i++) {
        tg_string value = lists.values[i];
        bool is_in_line = cali_is_in_line(value, raw);
        span place = {is_in_line ? line + (size_t)(value.data - raw.data) : elsewhere, value.size};
        tg_buffer_append(out, &place, sizeof place);
        if (!is_in_line) elsewhere += value.size;
    }
    tg_buffer_append(out, lists.refs, lists.ref_count * sizeof *lists.refs);
    tg_buffer_append(out, lists.attributes, lists.attribute_count * sizeof *lists.attributes);
    tg_buffer_append(out, raw.data, raw.size);
    tg_buffer_append(out, (char[TG_PADDING]){0}, TG_PADDING);
    for (size_t i = 0; i < lists.value_count; i++) {
        if (!cali_is_in_line(lists.values[i], raw))
            tg_buffer_append(out, lists.values[i].data, lists.values[i].size);
    }
}

void cali_send_record(cali_worker *self, const caliper_record *record) {
    piece_end(self->out, self->piece, CALI_PIECE_BYTES);
    size_t start = piece_begin(self->out);
    pack_record(self->out, record);
    piece_end(self->out, start, CALI_PIECE_RECORD);
    self->piece = piece_begin(self->out);
}

#define SET_LISTS(fields, refs, attributes, values)                                                \
    ((fields).ref.items = (refs), (fields).attr.items = (attributes),                              \
     (fields).data.items = (values))

caliper_record cali_receive_record(const char *piece, cali_strings *values) {
    caliper_record record = *(const caliper_record *)(const void *)piece;
    cali_snapshot lists = lists_of(&record);
    const span *spans = (const void *)(piece + sizeof record);
    const caliper_id_Node *refs = (const void *)(spans + lists.value_count);
    const caliper_id_Attribute *attributes = (const void *)(refs + lists.ref_count);
    record.base.raw.data = (const char *)spans + lists_size(&lists);

    values->count = 0;
    for (size_t i = 0; i < lists.value_count; i++)
        ARRAY_PUSH(*values, (tg_string){piece + spans[i].offset, spans[i].size});
    if (record.kind == caliper_kind_Node && values->count) record.as.Node.data = *values->items;
    if (record.kind == caliper_kind_Ctx) SET_LISTS(record.as.Ctx, refs, attributes, values->items);
    if (record.kind == caliper_kind_Globals)
        SET_LISTS(record.as.Globals, refs, attributes, values->items);
    return record;
}
