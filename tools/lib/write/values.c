#include "values.h"

#include "runtime/base/text.h"
#include "tools/lib/table/value.h"

#include <tracegram/internal/json.h>

static void append_string(tg_buffer *out, tg_string text) {
    tg_buffer_append(out, "\"", 1);
    for (size_t at = 0; at < text.size; at++) {
        size_t start = at;
        bool is_plain = true;
        for (; at < text.size && text.data[at] != '"' && text.data[at] != '\\'; at++) {
            is_plain &= text.data[at] >= ' ' && text.data[at] <= '~';
        }
        if (is_plain) {
            tg_buffer_append(out, text.data + start, at - start);
        } else {
            tg_append_visible(out, text.data + start, at - start);
        }
        if (at < text.size) tg_buffer_append(out, (char[]){'\\', text.data[at]}, 2);
    }
    tg_buffer_append(out, "\"", 1);
}

const value_style text_values = {" ", "", "=", append_string, false};

void text_append_value(tg_buffer *out, const tg_type *type, const void *value) {
    append_value(out, &text_values, type, value);
}

typedef void text_appender(tg_buffer *out, tg_string text);

/* A string loses its quotes, as any other does here. */
static void append_json_flat(tg_buffer *out, tg_string text, text_appender *append_text) {
    if (*text.data != '"') {
        json_append_compact(out, text);
        return;
    }
    text = (tg_string){text.data + 1, text.size - 2};
    char *plain = memchr(text.data, '\\', text.size) ? allocate(text.size, 1) : NULL;
    if (plain) text = (tg_string){plain, (size_t)(tg_json_unescape(plain, text) - plain)};
    append_text(out, text);
    release(plain);
}

static void append_flat(tg_buffer *out, const tg_type *type, const void *value,
                        text_appender *append_text) {
    value = unwrap(&type, value);
    if (type_is_json(type)) {
        append_json_flat(out, *(const tg_string *)value, append_text);
    } else if (type->kind == TG_TYPE_STRING) {
        append_text(out, *(const tg_string *)value);
    } else if (type_is(type, TYPE_PATH)) {
        tg_list path = list_value(value);
        for (size_t i = 0; i < path.count; i++) {
            if (i) tg_buffer_append(out, "/", 1);
            append_flat(out, type->element, (const any_value *)path.items + i, append_text);
        }
    } else if (type_is_single(type) || type->meaning) {
        text_append_value(out, type, value);
    } else if (!type_is(type, TYPE_NULL)) {
        json_append_value(out, type, value);
    }
}

static void append_raw(tg_buffer *out, tg_string text) {
    tg_buffer_append(out, text.data, text.size);
}

static void append_valid(tg_buffer *out, tg_string text) {
    uint64_t all = 0;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8) all |= tg_load64(text.data + at);
    for (; at < text.size; at++) all |= (unsigned char)text.data[at];
    if (all & 0x8080808080808080) {
        job_check_utf8(text);
        tg_append_utf8(out, text);
    } else {
        append_raw(out, text);
    }
}

void append_as_text(tg_buffer *out, const tg_type *type, const void *value) {
    append_flat(out, type, value, append_raw);
}

void append_as_utf8(tg_buffer *out, const tg_type *type, const void *value) {
    append_flat(out, type, value, append_valid);
}
