/* Trace Event JSON, with an event on each line. A row is a thread. */
#include "items.h"
#include "tools/lib/table/times.h"
#include "tools/lib/write/json.h"

#include <inttypes.h>

enum { WORTH_WRITING = 64 << 10, MICROSECOND_DECIMALS = 3 };

typedef struct json_writer {
    item_writer base;
    output *out;
    tg_buffer text;
    bool has_events;
    uint64_t before_zero;
} json_writer;

static void append_number(tg_buffer *out, const char *before, tg_wide value, unsigned decimals) {
    tg_buffer_append_text(out, before);
    append_scaled(out, value, decimals);
}

static void append_string(tg_buffer *out, const char *before, tg_string text) {
    tg_buffer_append_text(out, before);
    json_append_string(out, text);
}

static void append_name(tg_buffer *out, const timeline_item *item) {
    tg_buffer_append_text(out,
                          item->row ? ",\"name\":\"thread_name\"" : ",\"name\":\"process_name\"");
    append_string(out, ",\"args\":{\"name\":", item->name);
    if (item->place) {
        out->size--; /* the closing quote */
        append_number(out, " (", item->place + 1, 0);
        tg_buffer_append_text(out, ")\"");
    }
    tg_buffer_append_text(out, "}");
}

static void append_sample(tg_buffer *out, const timeline_item *item) {
    append_string(out, ",\"args\":{", item->category);
    if (item->sample.kind == TG_SCALAR_REAL) {
        tg_buffer_append_text(out, ":");
        json_append_value(out, &basic_types[TYPE_F64], &item->sample.real);
    } else {
        append_number(out, ":", item->sample.integer, 0);
    }
    tg_buffer_append_text(out, "}");
}

static void append_event(tg_buffer *out, const timeline_item *item) {
    if (item->kind == ITEM_INSTANT) tg_buffer_append_text(out, ",\"s\":\"t\"");
    append_number(out, ",\"ts\":", item->time, MICROSECOND_DECIMALS);
    if (item->kind == ITEM_SLICE)
        append_number(out, ",\"dur\":", item->duration, MICROSECOND_DECIMALS);
    append_string(out, ",\"name\":", item->name);
    if (item->kind == ITEM_SAMPLE) {
        append_sample(out, item);
    } else {
        append_string(out, ",\"cat\":", item->category);
        tg_buffer_append_text(out, ",\"args\":");
        tg_buffer_append(out, item->arguments.data, item->arguments.size);
    }
}

/* Each binds to the slice that encloses its time. */
static void append_arrows(json_writer *self, const timeline_item *item, tg_string ids,
                          const char *phase, int64_t time) {
    tg_buffer *out = &self->text;
    for (size_t at = 0; at < ids.size; at += 8, self->has_events = true) {
        tg_buffer_printf(out, "%s\n{%s,\"cat\":\"message\",\"name\":\"message\"",
                         self->has_events ? "," : "", phase);
        append_number(out, ",\"pid\":", item->process, 0);
        append_number(out, ",\"tid\":", item->row, 0);
        append_number(out, ",\"ts\":", time, MICROSECOND_DECIMALS);
        append_number(out, ",\"id\":", tg_load64(ids.data + at), 0);
        tg_buffer_append_text(out, "}");
    }
}

static void write_item(item_writer *base, const timeline_item *item) {
    static const char phases[] = {
        [ITEM_SLICE] = 'X',  [ITEM_OPEN_SLICE] = 'B', [ITEM_INSTANT] = 'i',
        [ITEM_SAMPLE] = 'C', [ITEM_PROCESS] = 'M',    [ITEM_ROW] = 'M'};
    json_writer *self = (json_writer *)base;
    tg_buffer *out = &self->text;
    static const char head[] = "\"ph\":\"f\",\"bp\":\"e\"";
    if (item->kind == ITEM_END) {
        append_arrows(self, item, item->heads, head, item->time - 1);
        return;
    }
    tg_buffer_append_text(out, self->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    self->has_events = true;
    tg_buffer_append(out, &phases[item->kind], 1);
    append_number(out, "\",\"pid\":", item->process, 0);
    if (item->row) append_number(out, ",\"tid\":", item->row, 0);
    if (item->kind >= ITEM_PROCESS) {
        append_name(out, item);
    } else {
        self->before_zero += item->time < 0;
        append_event(out, item);
    }
    tg_buffer_append_text(out, "}");
    append_arrows(self, item, item->tails, "\"ph\":\"s\"", item->time);
    append_arrows(self, item, item->heads, head, item->time);
    if (out->size >= WORTH_WRITING) output_drain(self->out, out);
}

static void finish(item_writer *base) {
    json_writer *self = (json_writer *)base;
    tg_buffer_append_text(&self->text, "\n]}\n");
    output_drain(self->out, &self->text);
    if (self->before_zero) {
        job_report_at(TG_WARNING, NULL, 0,
                      "the viewer will not show %" PRIu64 " event%s before time 0; add --from-zero",
                      self->before_zero, plural(self->before_zero));
    }
}

item_writer *json_writer_new(output *out) {
    json_writer *self = allocate(1, sizeof *self);
    *self = (json_writer){{write_item, finish}, out, .text = new_buffer()};
    tg_buffer_append_text(&self->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return &self->base;
}
