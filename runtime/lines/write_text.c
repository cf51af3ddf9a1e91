#include "runtime/base/decimal.h"
#include "runtime/base/memory.h"

#include <tracegram/internal/print.h>
#include <tracegram/internal/write.h>

void tg_write_literal(tg_buffer *out, const char *text) {
    tg_buffer_append_text(out, text);
}

void tg_write_text(tg_buffer *out, tg_string text) {
    tg_buffer_append(out, text.data, text.size);
}

void tg_write_u64(tg_buffer *out, uint64_t value) {
    char *room = tg_buffer_room(out, TG_NUMBER_ROOM);
    if (room) out->size += (size_t)(tg_print_u64(room, value) - room);
}

void tg_write_i64(tg_buffer *out, int64_t value) {
    char *room = tg_buffer_room(out, TG_NUMBER_ROOM);
    if (room) out->size += (size_t)(tg_print_i64(room, value) - room);
}

void tg_write_hex(tg_buffer *out, uint64_t value) {
    char *room = tg_buffer_room(out, TG_NUMBER_ROOM);
    if (room) out->size += (size_t)(tg_print_hex(room, value) - room);
}

void tg_write_hex_or_decimal(tg_buffer *out, uint64_t value) {
    if (value > 9) tg_write_literal(out, "0");
    tg_write_hex(out, value);
}

void tg_write_octal(tg_buffer *out, uint64_t value) {
    tg_buffer_printf(out, "%#llo", (unsigned long long)value);
}

void tg_write_prefixed(tg_buffer *out, uint64_t value) {
    tg_write_literal(out, "0x");
    tg_write_hex(out, value);
}

void tg_write_pointer(tg_buffer *out, uint64_t value) {
    if (value) {
        tg_write_prefixed(out, value);
    } else {
        tg_write_literal(out, "(nil)");
    }
}

void tg_write_f64(tg_buffer *out, double value, unsigned decimals) {
    char digits[TG_NUMBER_ROOM];
    if (!__builtin_isfinite(value)) {
        tg_buffer_append(out, digits, (size_t)(tg_print_f64(digits, value) - digits));
        return;
    }
    if (__builtin_signbit(value)) {
        tg_write_literal(out, "-");
        value = -value;
    }
    bool whole = value < 0x1p53 && (double)(int64_t)value == value;
    tg_decimal decimal = whole ? (tg_decimal){(uint64_t)value, 0} : tg_shortest_decimal(value);
    int size = (int)(tg_print_u64(digits, decimal.digits) - digits);
    int point = size + decimal.exponent;
    for (int i = point > 0 ? 0 : point - 1; i < size || i < point + (int)decimals; i++) {
        if (i == point) tg_buffer_append(out, ".", 1);
        tg_buffer_append(out, i >= 0 && i < size ? &digits[i] : "0", 1);
    }
}

void tg_write_quoted(tg_buffer *out, tg_string text, char quote) {
    tg_buffer_append(out, &quote, 1);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\n' || byte == '\t' || byte == '\r') {
            tg_write_literal(out, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        } else if ((unsigned char)byte < ' ') {
            tg_buffer_printf(out, "\\x%02x", (unsigned)byte);
        } else {
            if (byte == quote || byte == '\\') tg_write_literal(out, "\\");
            tg_buffer_append(out, &byte, 1);
        }
    }
    tg_buffer_append(out, &quote, 1);
}

void tg_write_string(tg_buffer *out, tg_string text, const char *stops, char escape, char quote) {
    size_t start = out->size;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        bool stops_reader = byte == '\n' || byte == '\r' || strchr(stops, byte) ||
                            (byte == '\t' && strchr(stops, ' '));
        if (quote && (stops_reader || byte == quote || byte == escape)) {
            out->size = start;
            tg_write_quoted(out, text, quote);
            return;
        }
        if (escape && (stops_reader || byte == escape)) {
            tg_buffer_append(out, &escape, 1);
            if (byte == '\n') byte = 'n';
        }
        tg_buffer_append(out, &byte, 1);
    }
}

void tg_write_last_string(tg_buffer *out, tg_string text, const char *stops, char escape,
                          char quote) {
    bool ends_in_blank = text.size && tg_is_blank(text.data[text.size - 1]);
    if (quote && (ends_in_blank || !text.size)) {
        tg_write_quoted(out, text, quote);
        return;
    }
    text.size -= ends_in_blank;
    tg_write_string(out, text, stops, escape, quote);
    if (ends_in_blank) tg_write_string(out, (tg_string){text.data + text.size, 1}, " ", escape, 0);
}
