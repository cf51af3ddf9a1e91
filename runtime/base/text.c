#include "text.h"

size_t tg_utf8_size(const char *at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned first = bytes[0];
    if (first < 0x80) return 1;
    size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (first < 0xc2 || first > 0xf4 || (size_t)(end - at) < size) return 0;
    /* The second byte rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high) return 0;
    for (size_t i = 2; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
    }
    return size;
}

char *tg_put_utf8(char *out, uint32_t code) {
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)((unsigned char)"\x00\xc0\xe0\xf0"[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

void tg_append_utf8(tg_buffer *out, tg_string text) {
    size_t done = 0;
    for (size_t at = 0; at < text.size;) {
        bool is_ascii = (signed char)text.data[at] >= 0;
        size_t size = is_ascii ? 1 : tg_utf8_size(text.data + at, text.data + text.size);
        at += size;
        if (size) continue;
        tg_buffer_append(out, text.data + done, at - done);
        tg_buffer_append_text(out, "\xef\xbf\xbd");
        done = ++at;
    }
    if (done < text.size) tg_buffer_append(out, text.data + done, text.size - done);
}

/* C0 and C1 controls, and the marks that reverse the direction of text. */
static bool steers_terminal(const unsigned char *bytes, size_t size) {
    if (size == 1) return bytes[0] < ' ' || bytes[0] == 0x7f;
    if (size == 2) return bytes[0] == 0xc2 && bytes[1] < 0xa0;
    return bytes[0] == 0xe2 && ((bytes[1] == 0x80 && bytes[2] >= 0xaa && bytes[2] <= 0xae) ||
                                (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
}

size_t tg_append_visible(tg_buffer *out, const char *data, size_t size) {
    size_t width = 0;
    for (size_t i = 0; i < size;) {
        const unsigned char *bytes = (const unsigned char *)data + i;
        size_t step = tg_utf8_size(data + i, data + size);
        if (step && !steers_terminal(bytes, step)) {
            tg_buffer_append(out, bytes, step);
            i += step;
            width++;
        } else {
            const char *digits = "0123456789abcdef";
            const char escape[] = {'\\', 'x', digits[*bytes >> 4], digits[*bytes & 15]};
            tg_buffer_append(out, escape, sizeof escape);
            i++;
            width += sizeof escape;
        }
    }
    return width;
}

enum { LONGEST_SUGGESTION = 63 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. A change of case is free. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][LONGEST_SUGGESTION + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t change = above[j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20));
            row[j] = smaller(change, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[a_size % 3][b_size];
}

void tg_suggest(tg_suggestion *self, const char *typed, size_t size, const char *name) {
    size_t name_size = strlen(name), allowed = smaller(1 + name_size / 6, 3);
    if (size > LONGEST_SUGGESTION || name_size > LONGEST_SUGGESTION) return;
    if (size > name_size + allowed || name_size > size + allowed) return;
    size_t distance = edit_distance(typed, size, name, name_size);
    if (distance > allowed || distance >= name_size) return;
    if (!self->best || distance < self->distance) *self = (tg_suggestion){name, distance};
}
