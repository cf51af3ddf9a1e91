/* The bytes begin with a `chain`. Everything in them is found by its offset, because the buffer
 * moves as it grows. */
#include "handoff.h"

#include "stream.h"

typedef struct chain {
    size_t first; /* the offset of the first copy, or 0 */
    size_t link;  /* where the offset of the next one is to be stored */
} chain;

/* After it come a `span` for each value, the ids, the line with padding, and the values that are
 * not part of the line. */
typedef struct copy {
    size_t next;
    size_t rows_end; /* where it begins but for alignment */
    size_t end;
    caliper_record record;
} copy;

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

static void append_zeros(tg_buffer *out, size_t size) {
    memset(must(tg_buffer_room(out, size)), 0, size);
    out->size += size;
}

static void append(tg_buffer *out, const void *data, size_t size) {
    if (size) tg_buffer_append(out, data, size);
    if (out->failed) out_of_memory();
}

void cali_handoff_begin(tg_buffer *out) {
    if (!out->size) append(out, &(chain){.link = offsetof(chain, first)}, sizeof(chain));
}

static void append_line(tg_buffer *out, tg_string raw, const cali_snapshot *lists, size_t spans) {
    size_t line = out->size;
    append(out, raw.data, raw.size);
    append_zeros(out, TG_PADDING);
    for (size_t i = 0; i < lists->value_count; i++) {
        tg_string value = lists->values[i];
        size_t column = (uintptr_t)value.data - (uintptr_t)raw.data;
        span place = {column <= raw.size ? line + column : out->size, value.size};
        if (column > raw.size) append(out, value.data, value.size);
        memcpy(out->data + spans + i * sizeof place, &place, sizeof place);
    }
}

void cali_handoff_add_record(tg_buffer *out, const caliper_record *record) {
    cali_snapshot lists = lists_of(record);
    size_t rows_end = out->size;
    append_zeros(out, -out->size % _Alignof(copy));
    size_t start = out->size;
    append_zeros(out, sizeof(copy) + lists.value_count * sizeof(span));
    append(out, lists.refs, lists.ref_count * sizeof *lists.refs);
    append(out, lists.attributes, lists.attribute_count * sizeof *lists.attributes);
    append_line(out, record->base.raw, &lists, start + sizeof(copy));
    *(copy *)(void *)(out->data + start) = (copy){0, rows_end, out->size, *record};

    chain *copies = (void *)out->data;
    memcpy(out->data + copies->link, &start, sizeof start);
    copies->link = start + offsetof(copy, next);
}

void cali_handoff_open(cali_handoff_reader *self, const char *data, size_t size) {
    self->data = data;
    self->size = size;
    self->at = size ? sizeof(chain) : 0;
    self->next_copy = size ? ((const chain *)(const void *)data)->first : 0;
}

static const copy *next_copy(const cali_handoff_reader *self) {
    return self->next_copy ? (const void *)(self->data + self->next_copy) : NULL;
}

tg_string cali_handoff_rows(cali_handoff_reader *self) {
    const copy *next = next_copy(self);
    return (tg_string){self->data + self->at, (next ? next->rows_end : self->size) - self->at};
}

#define SET_LISTS(fields, refs, attributes, values)                                                \
    ((fields).ref.items = (refs), (fields).attr.items = (attributes),                              \
     (fields).data.items = (values))

const caliper_record *cali_handoff_record(cali_handoff_reader *self) {
    const copy *next = next_copy(self);
    if (!next) return NULL;
    self->at = next->end;
    self->next_copy = next->next;

    caliper_record *record = &self->record;
    *record = next->record;
    cali_snapshot lists = lists_of(record);
    const span *spans = (const void *)(next + 1);
    const caliper_id_Node *refs = (const void *)(spans + lists.value_count);
    const caliper_id_Attribute *attributes = (const void *)(refs + lists.ref_count);
    record->base.raw.data = (const char *)spans + lists_size(&lists);
    self->values.count = 0;
    for (size_t i = 0; i < lists.value_count; i++) {
        ARRAY_PUSH(self->values, (tg_string){self->data + spans[i].offset, spans[i].size});
    }
    const tg_string *values = self->values.items;
    if (record->kind == caliper_kind_Node && lists.value_count) record->as.Node.data = *values;
    if (record->kind == caliper_kind_Ctx) SET_LISTS(record->as.Ctx, refs, attributes, values);
    if (record->kind == caliper_kind_Globals)
        SET_LISTS(record->as.Globals, refs, attributes, values);
    return record;
}
