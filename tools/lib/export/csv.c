#include "csv.h"

#include "runtime/base/text.h"

/* Spreadsheets trim a cell before they look at it. */
static bool is_formula(tg_string text) {
    if (text.size && (text.data[0] == '\t' || text.data[0] == '\r')) return true;
    size_t at = 0;
    while (at < text.size && (unsigned char)text.data[at] <= ' ') at++;
    return at < text.size && strchr("=+-@", text.data[at]);
}

/* Where the comma is the decimal mark, spreadsheets split at semicolons and tabs. */
static bool needs_quotes(tg_string text) {
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == ',' || byte == '"' || byte == ';' || (unsigned char)byte < ' ') return true;
    }
    return false;
}

void csv_append_text(tg_buffer *out, tg_string text) {
    char *room = tg_buffer_room(out, 3 * text.size + 3);
    if (!room) return;
    bool quoted = needs_quotes(text);
    if (quoted) *room++ = '"';
    if (is_formula(text)) *room++ = '\'';
    for (size_t i = 0; i < text.size;) {
        const char *at = text.data + i;
        if ((unsigned char)*at < 0x80) {
            if (*at == '"') *room++ = '"';
            *room++ = text.data[i++];
            continue;
        }
        size_t size = tg_utf8_size(at, text.data + text.size);
        room = mempcpy(room, size ? at : "\xef\xbf\xbd", size ? size : 3);
        i += size ? size : 1;
    }
    if (quoted) *room++ = '"';
    out->size = (size_t)(room - out->data);
}
