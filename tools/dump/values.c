#include "values.h"

#include "runtime/text.h"

#include <tracegram/internal/print.h>

static void append_string(tg_buffer *out, tg_string text) {
    tg_buffer_append(out, "\"", 1);
    for (size_t at = 0; at < text.size; at++) {
        size_t start = at;
        bool is_plain = true;
        for (; at < text.size && text.data[at] != '"' && text.data[at] != '\\'; at++) {
            is_plain &= text.data[at] >= ' ' && text.data[at] <= '~';
        }
        if (is_plain) tg_buffer_append(out, text.data + start, at - start);
        if (!is_plain) tg_append_visible(out, text.data + start, at - start);
        if (at < text.size) tg_buffer_append(out, (char[]){'\\', text.data[at]}, 2);
    }
    tg_buffer_append(out, "\"", 1);
}

static void append_list(tg_buffer *out, const tg_type *element, const void *value) {
    tg_list list;
    memcpy(&list, value, sizeof list);
    tg_buffer_append(out, "[", 1);
    for (size_t i = 0; i < list.count; i++) {
        if (i) tg_buffer_append(out, ",", 1);
        text_append_value(out, element, (const char *)list.items + i * element->size);
    }
    tg_buffer_append(out, "]", 1);
}

static void append_struct(tg_buffer *out, const tg_type *type, const void *holder) {
    const char *separator = "";
    tg_buffer_append(out, "{", 1);
    for (size_t i = 0; i < type->count; i++) {
        const void *value = tg_field_value(&type->fields[i], holder);
        if (!value) continue;
        tg_buffer_append_text(out, separator);
        tg_buffer_append_text(out, type->fields[i].name);
        tg_buffer_append(out, "=", 1);
        text_append_value(out, type->fields[i].type, value);
        separator = " ";
    }
    tg_buffer_append(out, "}", 1);
}

static void append_number(tg_buffer *out, const tg_type *type, const void *value) {
    char *room = tg_buffer_room(out, TG_NUMBER_ROOM), *end;
    if (!room) return;
    switch (type->kind) {
    case TG_TYPE_SIGNED: end = tg_print_i64(room, tg_signed_value(type, value)); break;
    case TG_TYPE_FLOAT: end = tg_print_f64(room, *(const double *)value); break;
    case TG_TYPE_HEX:
        end = tg_print_hex(mempcpy(room, "0x", 2), tg_unsigned_value(type, value));
        break;
    default: end = tg_print_u64(room, tg_unsigned_value(type, value));
    }
    out->size += (size_t)(end - room);
}

void text_append_value(tg_buffer *out, const tg_type *type, const void *value) {
    if (type->kind == TG_TYPE_STRING) {
        append_string(out, *(const tg_string *)value);
    } else if (type->kind == TG_TYPE_LIST) {
        append_list(out, type->element, value);
    } else if (type->kind == TG_TYPE_STRUCT) {
        append_struct(out, type, value);
    } else if (type->kind == TG_TYPE_BOOL) {
        tg_buffer_append_text(out, *(const bool *)value ? "true" : "false");
    } else if (type->kind == TG_TYPE_ENUM && *(const uint16_t *)value < type->count) {
        tg_buffer_append_text(out, type->names[*(const uint16_t *)value]);
    } else {
        append_number(out, type, value);
    }
}
