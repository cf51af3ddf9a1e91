/* Where a table may be cut into frames, and which frames must be scanned in turn. */
#include "cells.h"

/* Before the header has picked a separator, any may be the one. */
static bool is_cell_border(const tg_scan *scan, char byte) {
    const tg_header_row *header = scan->context.values;
    if (byte == '\n' || byte == '\r') return true;
    return scan->context.headers_read ? byte == header->separator
                                      : tg_is_one_of(byte, tg_table_of(scan)->separators);
}

/* Whether only blanks lie between `at` and a border, going by `step`. The padding is one. */
static bool is_at_border(const tg_scan *scan, const char *at, int step) {
    for (at += step; tg_is_blank(*at) && !is_cell_border(scan, *at);) at += step;
    return is_cell_border(scan, *at);
}

static size_t whole_rows(const tg_scan *scan, tg_string lines) {
    const char *at = lines.data, *end = at + lines.size, *row = at;
    for (const char *open;
         (open = memchr(at, scan->format->engine->syntax.quote, (size_t)(end - at)));) {
        const char *newline = memrchr(at, '\n', (size_t)(open - at));
        if (newline) row = newline + 1;
        at = open + 1;
        if (!is_at_border(scan, open, -1)) continue;
        const char *close = tg_closing_quote(open, end);
        if (!close) return (size_t)(row - lines.data);
        at = is_at_border(scan, close, 1) ? close + 1 : memchr(open, '\n', (size_t)(end - open));
    }
    return lines.size;
}

/* Eight places at a time are tried for its first and its last byte. */
static bool mentions_name(const tg_scan *scan, const char *name) {
    const uint64_t each = 0x0101010101010101, lower = 0x20 * each;
    size_t size = strlen(name), last = size - 1 < TG_PADDING - 8 ? size - 1 : 0;
    uint64_t first_bytes = (unsigned char)*name * each | lower,
             last_bytes = (unsigned char)name[last] * each | lower;
    for (const char *at = scan->at; at < scan->end; at += 8) {
        uint64_t found = tg_zero_bytes(((tg_load64(at) | lower) ^ first_bytes) |
                                       ((tg_load64(at + last) | lower) ^ last_bytes));
        for (; found; found &= found - 1) {
            if (tg_same_but_for_case(at + __builtin_ctzll(found) / 8, name, size)) return true;
        }
    }
    return false;
}

/* Any header has the required columns. The longest name is the least likely to be a value. */
static bool may_have_header(const tg_scan *scan) {
    const tg_table *table = tg_table_of(scan);
    const char *longest = "";
    for (const tg_column *each = table->columns; each < table->columns + table->column_count;
         each++) {
        if (!each->is_optional && strlen(each->name) > strlen(longest)) longest = each->name;
    }
    return !scan->context.headers_read || !*longest || mentions_name(scan, longest);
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

const tg_encoding tg_table_encoding = {true, TG_MAX_LINE, whole_rows, may_have_header,
                                       .finish = finish_table};
