/* Where a table may be cut into frames, and which frames must be scanned in turn. */
#include "cells.h"
#include "runtime/base/newline.h"

typedef unsigned char sixteen_bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* Most tables lack some letter of a name altogether, which memchr() finds out far sooner. */
static bool has_letters_of(tg_string text, const char *name) {
    while (*name &&
           (memchr(text.data, *name, text.size) || memchr(text.data, *name ^ 0x20, text.size)))
        name++;
    return !*name;
}

/* Sixteen places at a time are tried for its first and its last byte. */
static bool mentions_name(tg_string text, const char *name) {
    if (!has_letters_of(text, name)) return false;
    size_t size = strlen(name), last = size - 1 < TG_PADDING - 16 ? size - 1 : 0;
    unsigned char first_byte = (unsigned char)(*name | 0x20),
                  last_byte = (unsigned char)(name[last] | 0x20);
    for (const char *at = text.data; at < text.data + text.size; at += 16) {
        sixteen_bytes found =
            (sixteen_bytes)(((*(const sixteen_bytes *)at | 0x20) == first_byte) &
                            ((*(const sixteen_bytes *)(at + last) | 0x20) == last_byte));
        if (!(tg_load64(&found) | tg_load64((char *)&found + 8))) continue;
        for (size_t i = 0; i < 16; i++) {
            if (found[i] && tg_same_but_for_case(at + i, name, size)) return true;
        }
    }
    return false;
}

/* A bit for each column that is named, as far as it matters. */
static uint64_t columns_named(const tg_format *format, tg_string text) {
    const tg_table *table = format->engine->syntax.table;
    uint64_t found = 0;
    for (size_t i = 0; i < table->column_count && !(found & (found - 1)); i++) {
        if (mentions_name(text, table->columns[i].name)) found |= i < 64 ? 1ULL << i : 3;
    }
    return found;
}

static bool may_hold_header(const tg_scan *scan, uint64_t named) {
    const tg_header_row *header = scan->context.values;
    if (!header || !scan->context.headers_read) return true;
    return header->count - header->other_count > 1 ? named & (named - 1) : named;
}

/* What comes after the blanks beside `at`, going by `step`. The padding is newlines. */
static const char *beside_quote(const char *at, int step, const char *separators) {
    for (at += step; tg_is_blank(*at) && !strchr(separators, *at);) at += step;
    return at;
}

static bool is_cell_border(char byte, const char *separators) {
    return byte == '\n' || byte == '\r' || tg_is_one_of(byte, separators);
}

/* As the scanner finds it: past one run of zero bytes and a byte order mark. A comment has none,
 * nor has a line with more zeros, and so these give their end. */
static const char *first_cell_of(const tg_scan *scan, const char *row, const char *end) {
    const char *zero = tg_find_break(row);
    if (!*zero) {
        for (row = zero; !*row;) row++;
        if (!*tg_find_break(row)) return memchr(row, '\n', (size_t)(end - row));
    }
    const char *text = tg_skip_blanks(row);
    while (tg_starts_with(text, "\xef\xbb\xbf", 3)) text = tg_skip_blanks(row = text + 3);
    for (const char *const *each = scan->format->engine->syntax.comments; each && *each; each++) {
        if (*text == **each && !strncmp(text, *each, strlen(*each)))
            return memchr(row, '\n', (size_t)(end - row));
    }
    return row;
}

/* A header in these very lines may pick another separator, and then any may be the one. */
static size_t whole_rows(const tg_scan *scan, tg_string lines) {
    if (!scan->context.values) return lines.size; /* the scan reports that memory has run out */
    const char *at = lines.data, *end = at + lines.size, *row = at,
               *all = tg_table_of(scan)->separators;
    const char own[] = {((const tg_header_row *)scan->context.values)->separator, '\0'},
               *separators = own;
    bool is_sure = false;
    const char *first_cell = NULL;
    for (const char *open;
         (open = memchr(at, scan->format->engine->syntax.quote, (size_t)(end - at)));) {
        const char *newline = memrchr(at, '\n', (size_t)(open - at));
        if (newline) row = newline + 1;
        if (newline || !first_cell) first_cell = first_cell_of(scan, row, end);
        at = open < first_cell ? first_cell : open + 1;
        if (open < first_cell) continue;
        const char *close = tg_closing_quote(open, end);
        char before = *beside_quote(open, -1, all),
             after = (char)(close ? *beside_quote(close, 1, all) : '\n');
        if (!is_sure && ((before != *own && tg_is_one_of(before, all)) ||
                         (after != *own && tg_is_one_of(after, all)))) {
            is_sure = true;
            if (may_hold_header(scan, columns_named(scan->format, lines))) separators = all;
        }
        const char *border = beside_quote(open, -1, separators);
        if (border + 1 != first_cell && !is_cell_border(*border, separators)) continue;
        if (!close) return (size_t)(row - lines.data);
        at = is_cell_border(*beside_quote(close, 1, separators), separators)
                 ? close + 1
                 : memchr(open, '\n', (size_t)(end - open));
    }
    return lines.size;
}

static void finish_table(tg_scan *scan) {
    const tg_table *table = tg_table_of(scan);
    const tg_header_row *header = scan->context.values;
    if (!header || scan->context.headers_read || header->is_refused) return;
    tg_scan_report_line(scan, 0, "expected a header row with the columns");
    tg_fault *fault = tg_scan_fault_at(scan, 0);
    for (size_t i = 0; fault && i < table->column_count; i++)
        tg_fault_say(fault, "%s '%s'", i ? "," : "", table->columns[i].name);
    for (const char *each = table->separators; fault && *each; each++)
        tg_fault_say(fault, *each == '\t' ? "%s a tab" : "%s '%c'",
                     each == table->separators ? ", separated by" : " or", *each);
}

const tg_encoding tg_table_encoding = {true,          TG_MAX_LINE,     whole_rows,
                                       columns_named, may_hold_header, .finish = finish_table};
