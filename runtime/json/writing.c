/* What generated writers of JSON call, and the text round their records. */
#include "tokens.h"

#include <tracegram/internal/write.h>

#include <inttypes.h>
#include <stdio.h>

static size_t escaped_size(unsigned char byte) {
    return byte == '"' || byte == '\\' || byte == '\n' ? 2 : byte < ' ' ? 6 : 1;
}

void tg_json_quote(tg_buffer *out, size_t start) {
    size_t size = 2;
    for (size_t i = start; i < out->size; i++) size += escaped_size((unsigned char)out->data[i]);
    if (!tg_buffer_reserve(out, size)) return;
    char *to = out->data + start + size;
    *--to = '"';
    for (size_t i = out->size; i-- > start;) {
        unsigned char byte = (unsigned char)out->data[i];
        char escape[8] = {'\\', (char)(byte == '\n' ? 'n' : byte)};
        size_t width = escaped_size(byte);
        if (width == 6) snprintf(escape, sizeof escape, "\\u%04x", byte);
        memcpy(to -= width, escape + (width == 1), width);
    }
    *--to = '"';
    out->size = start + size;
}

void tg_json_write_key(tg_buffer *out, tg_string key) {
    if (out->size && out->data[out->size - 1] != '{') tg_write_literal(out, ",");
    size_t start = out->size;
    tg_write_text(out, key);
    tg_json_quote(out, start);
    tg_write_literal(out, ":");
}

void tg_json_write_scaled(tg_buffer *out, int64_t value, unsigned decimals) {
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value,
             unit = tg_power_of_ten(decimals), fraction = size % unit;
    if (value < 0) tg_write_literal(out, "-");
    tg_write_u64(out, size / unit);
    if (fraction) tg_buffer_printf(out, ".%0*" PRIu64, (int)decimals, fraction);
}

/* A value of the type `json` may have been read with raw control bytes in its strings. */
static void write_strict_json(tg_buffer *out, tg_string text) {
    bool is_in_string = false;
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        is_in_string ^= byte == '"';
        if (byte == '\\') {
            i++;
        } else if (byte < ' ' && is_in_string) {
            tg_buffer_append(out, text.data + written, i - written);
            tg_buffer_printf(out, "\\u%04x", byte);
            written = i + 1;
        }
    }
    if (text.size > written) tg_buffer_append(out, text.data + written, text.size - written);
}

static void open_records(const tg_json_syntax *syntax, const tg_joiner *self, tg_buffer *out) {
    if (syntax->records_key.data) {
        tg_write_literal(out, self->has_headers ? ",\n" : "{\n");
        size_t start = out->size;
        tg_write_text(out, syntax->records_key);
        tg_json_quote(out, start);
        tg_write_literal(out, ":");
    }
    tg_write_literal(out, "[");
}

/* A header that comes after a record is held until the end, since the array cannot be reopened. */
void tg_json_join(tg_joiner *self, const tg_format *format, const tg_record *record,
                  tg_string bytes, tg_buffer *out) {
    const tg_json_syntax *syntax = format->engine->syntax.json;
    if (syntax->layouts >> TG_IN_LINES & 1 && !syntax->records_key.data) {
        write_strict_json(out, bytes);
        if (record) tg_write_literal(out, "\n");
    } else if (record && syntax->is_header[record->kind]) {
        if (self->has_records) out = &self->held;
        tg_write_literal(out, self->has_headers || self->has_records ? ",\n" : "{\n");
        write_strict_json(out, bytes);
        self->has_headers = true;
    } else {
        if (!self->has_records) open_records(syntax, self, out);
        tg_write_literal(out, !record ? "\n]" : self->has_records ? ",\n" : "\n");
        write_strict_json(out, record ? bytes : (tg_string){self->held.data, self->held.size});
        if (!record) tg_write_literal(out, syntax->records_key.data ? "\n}\n" : "\n");
        self->has_records = true;
    }
}
