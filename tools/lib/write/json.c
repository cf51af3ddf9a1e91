#include "json.h"

#include "tools/lib/table/times.h"

#include "runtime/base/text.h"

#include <inttypes.h>
#include <tracegram/internal/json.h>

static bool is_plain(char byte) {
    return byte != '"' && byte != '\\' && (unsigned char)(byte - ' ') < 0x7f - ' ';
}

/* C1 controls are legal in JSON, but they are escaped too: the output may go to a terminal. */
static const char *append_special(tg_buffer *out, const char *at, const char *end) {
    static const char bytes[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
    const char *known = *at ? strchr(bytes, *at) : NULL;
    size_t size = tg_utf8_size(at, end);
    if (known) {
        tg_buffer_append(out, (char[]){'\\', letters[known - bytes]}, 2);
    } else if (size == 1 || (size == 2 && at[0] == '\xc2' && (unsigned char)at[1] < 0xa0)) {
        tg_buffer_printf(out, "\\u%04x", (unsigned char)at[size - 1]);
    } else {
        tg_append_utf8(out, (tg_string){at, size ? size : 1});
    }
    return at + (size ? size : 1);
}

void json_append_escaped(tg_buffer *out, tg_string text) {
    if (!text.size) return;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *start = at;
        while (end - at >= 8 && !json_special_bytes(tg_load64(at))) at += 8;
        while (at < end && is_plain(*at)) at++;
        tg_buffer_append(out, start, (size_t)(at - start));
        if (at < end) at = append_special(out, at, end);
    }
}

void json_append_string(tg_buffer *out, tg_string text) {
    char *room = tg_buffer_room(out, text.size + 2);
    if (!room) return;
    if (json_print_plain(room, text)) {
        out->size += text.size + 2;
        return;
    }
    job_check_utf8(text);
    tg_buffer_append(out, "\"", 1);
    json_append_escaped(out, text);
    tg_buffer_append(out, "\"", 1);
}

/* Escapes stay as they are written. Any other byte is treated as in a string of ours. */
void json_append_compact(tg_buffer *out, tg_string text) {
    bool in_string = false;
    const char *at = text.data, *end = at + text.size;
    for (char *room; at < end && (room = tg_buffer_room(out, (size_t)(end - at)));) {
        for (; at < end; at++) {
            bool is_space = tg_json_is_space(*at);
            if (in_string && (unsigned char)(*at - ' ') >= 0x7f - ' ') break;
            in_string ^= *at == '"';
            if (*at == '\\' && at + 1 < end) *room++ = *at++;
            *room = *at;
            room += in_string | !is_space;
        }
        out->size = (size_t)(room - out->data);
        if (at == end) break;
        if (!tg_utf8_size(at, end)) job_check_utf8((tg_string){at, 1});
        at = append_special(out, at, end);
    }
}

static void append_list(tg_buffer *out, const value_style *style, const tg_type *element,
                        const void *value) {
    tg_list list = list_value(value);
    tg_buffer_append(out, "[", 1);
    for (size_t i = 0; i < list.count; i++) {
        if (i) tg_buffer_append(out, ",", 1);
        append_value(out, style, element, (const char *)list.items + i * element->size);
    }
    tg_buffer_append(out, "]", 1);
}

static void append_bytes(tg_buffer *out, bool is_quoted, tg_list bytes) {
    char *at = tg_buffer_room(out, 2 * bytes.count + 2);
    if (!at) return;
    if (is_quoted) *at++ = '"';
    for (const uint8_t *byte = bytes.items; bytes.count--; byte++) {
        *at++ = "0123456789abcdef"[*byte >> 4];
        *at++ = "0123456789abcdef"[*byte & 15];
    }
    if (is_quoted) *at++ = '"';
    out->size = (size_t)(at - out->data);
}

static void append_struct(tg_buffer *out, const value_style *style, const tg_type *type,
                          const void *holder) {
    bool is_first = true;
    tg_buffer_append(out, "{", 1);
    for (size_t i = 0; i < type->count; i++) {
        const tg_field *field = &type->fields[i];
        const void *value = tg_field_value(field, holder);
        if (!value) continue;
        if (!is_first) tg_buffer_append_text(out, style->separator);
        tg_buffer_append_text(out, style->before_key);
        tg_buffer_append_text(out, field->name);
        tg_buffer_append_text(out, style->after_key);
        append_value(out, style, field->type, value);
        is_first = false;
    }
    tg_buffer_append(out, "}", 1);
}

static char *print_number(char *out, bool quotes_words, const tg_type *type, const void *value) {
    switch (type->kind) {
    case TG_TYPE_SIGNED: return tg_print_i64(out, tg_signed_value(type, value));
    case TG_TYPE_FLOAT: return print_float(out, *(const double *)value, quotes_words);
    case TG_TYPE_HEX:
        if (quotes_words) *out++ = '"';
        out = tg_print_hex(mempcpy(out, "0x", 2), tg_unsigned_value(type, value));
        *out = '"';
        return out + quotes_words;
    default: return tg_print_u64(out, tg_unsigned_value(type, value));
    }
}

void append_value(tg_buffer *out, const value_style *style, const tg_type *type,
                  const void *value) {
    value = unwrap(&type, value);
    if (type_is_json(type)) {
        json_append_compact(out, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_STRING) {
        style->append_string(out, *(const tg_string *)value);
    } else if (type->meaning == TG_MEANS_BYTES) {
        append_bytes(out, style->quotes_words, list_value(value));
    } else if (tg_has_date(type->meaning)) {
        if (style->quotes_words) tg_buffer_append(out, "\"", 1);
        append_date(out, *(const int64_t *)value, type->meaning);
        if (style->quotes_words) tg_buffer_append(out, "\"", 1);
    } else if (type->meaning || (type->kind == TG_TYPE_SIGNED && type->size > 8)) {
        append_scaled(out, wide_value(type, value), type->meaning ? NANOSECOND_DECIMALS : 0);
    } else if (type->kind == TG_TYPE_LIST) {
        append_list(out, style, type->element, value);
    } else if (type_is(type, TYPE_NULL)) {
        tg_buffer_append_text(out, "null");
    } else if (type->kind == TG_TYPE_STRUCT) {
        append_struct(out, style, type, value);
    } else if (type->kind == TG_TYPE_BOOL) {
        tg_buffer_append_text(out, *(const bool *)value ? "true" : "false");
    } else if (type->kind == TG_TYPE_ENUM && *(const uint16_t *)value < type->count &&
               type->names[*(const uint16_t *)value]) {
        const char *name = type->names[*(const uint16_t *)value];
        if (style->quotes_words)
            style->append_string(out, (tg_string){name, strlen(name)});
        else
            tg_buffer_append_text(out, name);
    } else {
        char *room = tg_buffer_room(out, TG_NUMBER_ROOM);
        if (room)
            out->size += (size_t)(print_number(room, style->quotes_words, type, value) - room);
    }
}

const value_style json_values = {",", "\"", "\":", json_append_string, true};

void json_append_value(tg_buffer *out, const tg_type *type, const void *value) {
    append_value(out, &json_values, type, value);
}

static void append_json_text(tg_buffer *out, const char *key, const char *value) {
    if (!value) return;
    tg_buffer_printf(out, ",\"%s\":\"", key);
    json_append_escaped(out, (tg_string){value, strlen(value)});
    tg_buffer_append(out, "\"", 1);
}

void json_append_diagnostic(tg_buffer *out, const tg_diagnostic *diagnostic) {
    static const char *const names[] = {"error", "warning", "note"};
    tg_buffer_printf(out, "{\"severity\":\"%s\"", names[diagnostic->severity]);
    append_json_text(out, "file", diagnostic->file);
    if (diagnostic->line) tg_buffer_printf(out, ",\"line\":%" PRIu64, diagnostic->line);
    if (diagnostic->column) tg_buffer_printf(out, ",\"column\":%" PRIu64, diagnostic->column);
    if (diagnostic->has_offset) tg_buffer_printf(out, ",\"offset\":%" PRIu64, diagnostic->offset);
    append_json_text(out, "rule", diagnostic->rule);
    append_json_text(out, "message", diagnostic->message);
    append_json_text(out, "hint", diagnostic->hint);
    if (diagnostic->note) {
        tg_buffer_append_text(out, ",\"note\":");
        json_append_diagnostic(out, diagnostic->note);
    }
    tg_buffer_append_text(out, "}");
}
