#include "values.h"

#include "runtime/base/text.h"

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

const value_style text_values = {" ", "", "=", append_string, false};

void text_append_value(tg_buffer *out, const tg_type *type, const void *value) {
    append_value(out, &text_values, type, value);
}
