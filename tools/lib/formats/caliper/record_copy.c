/* A record does not outlive its batch, so a copy holds its line and its lists too. It keeps its old
 * addresses, which tell where in the line each value lies. The other values come last. */
#include "operators.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/job/pieces.h"

static void pack_value(tg_buffer *out, tg_string value, tg_string raw) {
    if (!cali_is_in_line(value, raw)) pack(out, value.data, value.size);
}

/* `line` is the copy of `raw`. */
static tg_string unpack_value(tg_string *in, tg_string value, tg_string raw, const char *line) {
    size_t offset = (uintptr_t)value.data - (uintptr_t)raw.data;
    return (tg_string){offset < raw.size ? line + offset : unpack(in, value.size), value.size};
}

void cali_pack_record(tg_buffer *out, const caliper_record *record) {
    tg_string raw = record->base.raw;
    size_t start = piece_begin(out);
    PACK(out, *record);
    pack(out, raw.data, raw.size);
    pack(out, (char[TG_PADDING]){0}, TG_PADDING);
    if (record->kind == caliper_kind_Node) {
        pack_value(out, record->as.Node.data, raw);
    } else {
        PACK_ARRAY(out, record->as.Ctx.ref);
        PACK_ARRAY(out, record->as.Ctx.attr);
        PACK_ARRAY(out, record->as.Ctx.data);
        ARRAY_EACH(const tg_string, value, record->as.Ctx.data) pack_value(out, *value, raw);
    }
    piece_end(out, start, CALI_PIECE_RECORD);
}

void cali_send_record(cali_worker *self, const caliper_record *record) {
    cali_end_part(self);
    piece_end(self->out, self->piece, CALI_PIECE_BYTES);
    cali_pack_record(self->out, record);
    self->piece = piece_begin(self->out);
}

caliper_record cali_receive_record(tg_string piece, cali_strings *values) {
    caliper_record record;
    UNPACK(&piece, record);
    tg_string raw = record.base.raw;
    const char *line = record.base.raw.data = unpack(&piece, raw.size);
    unpack(&piece, TG_PADDING);
    if (record.kind == caliper_kind_Node) {
        record.as.Node.data = unpack_value(&piece, record.as.Node.data, raw, line);
        return record;
    }
    record.as.Ctx.ref.items = (const void *)unpack_bytes(&piece).data;
    record.as.Ctx.attr.items = (const void *)unpack_bytes(&piece).data;
    values->count = 0;
    UNPACK_ARRAY(&piece, *values);
    ARRAY_EACH(tg_string, value, *values) *value = unpack_value(&piece, *value, raw, line);
    record.as.Ctx.data.items = values->items;
    return record;
}
