/* Perfetto's own encoding, as protos/perfetto/trace/ of google/perfetto defines it: a list of
 * packets, here deflated in blocks. The viewer sorts events by time and keeps the order of those
 * with equal times. An end closes the latest open slice of its row. */
#include "items.h"
#include "runtime/base/text.h"
#include "tools/lib/job/varint.h"
#include "tools/lib/spans/call_tree.h"
#include "tools/lib/table/json_value.h"
#include "tools/lib/table/times.h"

#include <tracegram/internal/json.h>
#include <zlib.h>

/* The numbers of fields, by message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_CLOCKS = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_COMPRESSED = 50,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60
};
enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_INTEGER = 30,
    EVENT_REAL = 44,
    EVENT_FLOW = 47,
    EVENT_ENDING_FLOW = 48
};
enum {
    ARGUMENT_NAME = 1,
    ARGUMENT_BOOL = 2,
    ARGUMENT_UNSIGNED = 3,
    ARGUMENT_SIGNED = 4,
    ARGUMENT_REAL = 5,
    ARGUMENT_STRING = 6,
    ARGUMENT_JSON = 9,
    ARGUMENT_MEMBER = 11,
    ARGUMENT_ITEM = 12
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_MERGING = 15,
    TRACK_MERGE_KEY = 17
};
enum { DEFAULT_CLOCK = 58, CLOCKS_ITEM = 1, CLOCK_ID = 1, CLOCK_TIME = 2 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_ARGUMENT = 3 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };

/* Their values. */
enum { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };
enum { STATE_CLEARED = 1, NEEDS_STATE = 2, MERGE_BY_KEY = 3 };
enum { VIEWER_CLOCK = 6, OWN_CLOCK = 64 };

enum { MOST_DEPTH = 8 };
enum { BLOCK_SIZE = 256 << 10 }; /* deflated, one should stay below 512 KB */

typedef struct protobuf_writer {
    item_writer base;
    output *out;
    spool blocks; /* wait for the first, which needs the earliest time */
    int64_t earliest;
    tg_buffer block, packed, new_names, text;
    call_tree interned[INTERNED_ARGUMENT + 1], counters;
    arena strings;
} protobuf_writer;

/* ---- The wire format ---- */

enum { VARINT, FIXED_64, SIZED };

static void put_varint(tg_buffer *out, uint64_t value) {
    char *room = tg_buffer_room(out, LONGEST_VARINT);
    out->size += print_varint(room, value);
}

static void put_number(tg_buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3 | VARINT);
    put_varint(out, value);
}

static void put_fixed(tg_buffer *out, unsigned field, const void *value) {
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    put_varint(out, field << 3 | FIXED_64);
    for (int i = 0; i < 64; i += 8) tg_buffer_append(out, &(uint8_t){(uint8_t)(bits >> i)}, 1);
}

/* Returns where its content begins. close_field() puts the size before that. */
static size_t open_field(tg_buffer *out, unsigned field) {
    put_varint(out, field << 3 | SIZED);
    return out->size;
}

static void close_field(tg_buffer *out, size_t start) {
    char prefix[LONGEST_VARINT];
    size_t size = out->size - start, added = print_varint(prefix, size);
    tg_buffer_append(out, prefix, added);
    memmove(out->data + start + added, out->data + start, size);
    memcpy(out->data + start, prefix, added);
}

static void put_string(tg_buffer *out, unsigned field, tg_string text) {
    size_t start = open_field(out, field);
    job_check_utf8(text);
    tg_append_utf8(out, text);
    close_field(out, start);
}

/* ---- Packets ---- */

static tg_string deflate_block(protobuf_writer *self) {
    tg_buffer *out = &self->packed;
    out->size = 0;
    size_t packet = open_field(out, TRACE_PACKET), content = open_field(out, PACKET_COMPRESSED);
    uLongf size = compressBound(self->block.size);
    if (compress2((Bytef *)tg_buffer_room(out, size), &size, (Bytef *)self->block.data,
                  self->block.size, Z_BEST_SPEED) != Z_OK)
        out_of_memory();
    out->size += size;
    close_field(out, content);
    close_field(out, packet);
    self->block.size = 0;
    return bytes_in(out);
}

static size_t open_packet(protobuf_writer *self, unsigned flags) {
    if (self->block.size >= BLOCK_SIZE) spool_append_block(&self->blocks, deflate_block(self));
    size_t packet = open_field(&self->block, TRACE_PACKET);
    put_number(&self->block, PACKET_SEQUENCE, 1);
    put_number(&self->block, PACKET_FLAGS, flags);
    return packet;
}

/* A text is written once, in the packet that first uses its number. */
static uint64_t intern(protobuf_writer *self, unsigned table, tg_string text) {
    size_t known = self->interned[table].names.count;
    uint64_t id = call_tree_name(&self->interned[table], text)->index + 1;
    if (id <= known) return id;
    size_t entry = open_field(&self->new_names, table);
    put_number(&self->new_names, ENTRY_ID, id);
    put_string(&self->new_names, ENTRY_TEXT, text);
    close_field(&self->new_names, entry);
    return id;
}

/* The viewer draws the rows of a track as one. */
static void describe(protobuf_writer *self, const timeline_item *item, uint64_t uuid,
                     tg_string name) {
    tg_buffer *out = &self->block;
    size_t packet = open_packet(self, 0), track = open_field(out, PACKET_TRACK);
    put_number(out, TRACK_UUID, uuid);
    if (item->kind == ITEM_PROCESS) {
        size_t process = open_field(out, TRACK_PROCESS);
        put_number(out, PROCESS_PID, item->process);
        put_string(out, PROCESS_NAME, name);
        close_field(out, process);
    } else {
        put_number(out, TRACK_PARENT, item->process);
        put_string(out, TRACK_NAME, name);
    }
    if (item->kind == ITEM_SAMPLE) close_field(out, open_field(out, TRACK_COUNTER));
    if (item->kind == ITEM_ROW) {
        put_number(out, TRACK_MERGING, MERGE_BY_KEY);
        put_number(out, TRACK_MERGE_KEY, item->first_row);
    }
    close_field(out, track);
    close_field(out, packet);
}

/* Unlike a row, a counter must be described before its first event. */
static uint64_t counter_of(protobuf_writer *self, const timeline_item *sample) {
    tg_buffer *key = &self->text;
    key->size = 0;
    tg_buffer_append(key, sample->name.data, sample->name.size);
    tg_buffer_printf(key, " %.*s", (int)sample->category.size, sample->category.data);
    size_t name_size = key->size, known = self->counters.names.count;
    tg_buffer_append(key, &sample->process, sizeof sample->process);
    uint32_t index = call_tree_name(&self->counters, bytes_in(key))->index;
    uint64_t uuid = pair_key(1, index);
    if (index == known) describe(self, sample, uuid, (tg_string){key->data, name_size});
    return uuid;
}

static void put_value(tg_buffer *out, any_value value) {
    if (type_is(value.type, TYPE_JSON)) {
        put_string(out, ARGUMENT_JSON, value.as.string);
    } else if (type_is(value.type, TYPE_STRING)) {
        put_string(out, ARGUMENT_STRING, value.as.string);
    } else if (type_is(value.type, TYPE_F64)) {
        put_fixed(out, ARGUMENT_REAL, &value.as.real);
    } else if (type_is(value.type, TYPE_BOOL)) {
        put_number(out, ARGUMENT_BOOL, value.as.bits != 0);
    } else {
        put_number(out, type_is(value.type, TYPE_U64) ? ARGUMENT_UNSIGNED : ARGUMENT_SIGNED,
                   value.as.bits);
    }
}

/* The members of a JSON object, or the items of an array. Only what is empty or deep stays JSON,
 * since the viewer is slow to parse that. */
static void put_arguments(protobuf_writer *self, unsigned field, tg_string all, unsigned depth) {
    tg_buffer *out = &self->block;
    for (tg_string key, text; tg_json_take(&all, &key, &text);) {
        size_t argument = open_field(out, field);
        any_value name, value;
        if (field != ARGUMENT_ITEM && json_value_at(key, "", &self->strings, &name))
            put_number(out, ARGUMENT_NAME, intern(self, INTERNED_ARGUMENT, name.as.string));
        if ((*text.data == '{' || *text.data == '[') && text.size > 2 && depth < MOST_DEPTH) {
            put_arguments(self, *text.data == '{' ? ARGUMENT_MEMBER : ARGUMENT_ITEM, text,
                          depth + 1);
        } else if (json_value_at(text, "", &self->strings, &value)) {
            put_value(out, value);
        } else {
            put_string(out, ARGUMENT_JSON, text);
        }
        close_field(out, argument);
    }
}

static void put_details(protobuf_writer *self, const timeline_item *item) {
    put_number(&self->block, EVENT_NAME, intern(self, INTERNED_NAME, item->name));
    put_number(&self->block, EVENT_CATEGORY, intern(self, INTERNED_CATEGORY, item->category));
    put_arguments(self, EVENT_ARGUMENT, item->arguments, 0);
    if (self->strings.blocks.count > 1) arena_free(&self->strings);
}

static void put_event(protobuf_writer *self, const timeline_item *item, unsigned type,
                      uint64_t track) {
    tg_buffer *out = &self->block;
    size_t packet = open_packet(self, NEEDS_STATE);
    put_number(out, PACKET_TIMESTAMP, (uint64_t)item->time + LATEST_NANOSECOND);
    self->earliest = MIN(self->earliest, item->time);
    size_t event = open_field(out, PACKET_EVENT);
    put_number(out, EVENT_TYPE, type);
    put_number(out, EVENT_TRACK, track);
    if (type == SLICE_BEGIN || type == INSTANT) {
        put_details(self, item);
    } else if (item->sample.kind == TG_SCALAR_INTEGER && item->sample.integer <= INT64_MAX) {
        put_number(out, EVENT_INTEGER, (uint64_t)item->sample.integer);
    } else if (type == COUNTER) {
        put_fixed(out, EVENT_REAL, &(double){tg_as_real(item->sample)});
    }
    for (size_t at = 0; at < item->tails.size; at += 8)
        put_fixed(out, EVENT_FLOW, item->tails.data + at);
    for (size_t at = 0; at < item->heads.size; at += 8)
        put_fixed(out, EVENT_ENDING_FLOW, item->heads.data + at);
    close_field(out, event);
    if (self->new_names.size) {
        size_t names = open_field(out, PACKET_INTERNED);
        tg_buffer_append(out, self->new_names.data, self->new_names.size);
        close_field(out, names);
        self->new_names.size = 0;
    }
    close_field(out, packet);
}

static void write_item(item_writer *base, const timeline_item *item) {
    protobuf_writer *self = (protobuf_writer *)base;
    switch (item->kind) {
    case ITEM_SLICE:
        put_event(self, item, item->duration ? SLICE_BEGIN : INSTANT, item->row);
        break;
    case ITEM_OPEN_SLICE: put_event(self, item, SLICE_BEGIN, item->row); break;
    case ITEM_END: put_event(self, item, SLICE_END, item->row); break;
    case ITEM_INSTANT: put_event(self, item, INSTANT, item->row); break;
    case ITEM_SAMPLE: put_event(self, item, COUNTER, counter_of(self, item)); break;
    case ITEM_PROCESS: describe(self, item, item->process, item->name); break;
    case ITEM_ROW: describe(self, item, item->row, item->name); break;
    }
}

static void put_clock(tg_buffer *out, unsigned id, uint64_t time) {
    size_t clock = open_field(out, CLOCKS_ITEM);
    put_number(out, CLOCK_ID, id);
    put_number(out, CLOCK_TIME, time);
    close_field(out, clock);
}

/* The viewer drops what lies before its time 0. So events are on a clock of their own, and the
 * first packet sets the viewer's to start at 0 or at the earliest event. */
static void put_first_packet(protobuf_writer *self) {
    tg_buffer *out = &self->block;
    size_t packet = open_packet(self, STATE_CLEARED), defaults = open_field(out, PACKET_DEFAULTS);
    put_number(out, DEFAULT_CLOCK, OWN_CLOCK);
    close_field(out, defaults);
    size_t clocks = open_field(out, PACKET_CLOCKS);
    put_clock(out, OWN_CLOCK, (uint64_t)self->earliest + LATEST_NANOSECOND);
    put_clock(out, VIEWER_CLOCK, 0);
    close_field(out, clocks);
    close_field(out, packet);
}

static void finish(item_writer *base) {
    protobuf_writer *self = (protobuf_writer *)base;
    if (self->block.size) spool_append_block(&self->blocks, deflate_block(self));
    put_first_packet(self);
    deflate_block(self);
    uint64_t offset = 0;
    do {
        output_drain(self->out, &self->packed);
    } while (spool_read_block(&self->blocks, &offset, &self->packed));
}

item_writer *protobuf_writer_new(output *out) {
    protobuf_writer *self = allocate(1, sizeof *self);
    *self = (protobuf_writer){{write_item, finish}, .out = out};
    self->block = self->packed = self->new_names = self->text = new_buffer();
    return &self->base;
}
