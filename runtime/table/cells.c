#include "cells.h"

#include <tracegram/internal/scalar.h>

static bool is_separator(const char *at, const tg_dialect *dialect) {
    return *at == *dialect->separator && tg_starts_with(at, dialect->separator, dialect->size);
}

static const char *pass_cell_blanks(const char *at, const tg_dialect *dialect) {
    while (tg_is_blank(*at) && !is_separator(at, dialect)) at++;
    return at;
}

static const char *closing_quote(const char *open, const char *end) {
    const char *at = open + 1;
    while ((at = memchr(at, *open, (size_t)(end - at))) && at[1] == *open) at += 2;
    return at;
}

static tg_cell find_quoted_cell(const char *open, const char *end, const tg_dialect *dialect) {
    const char *close = closing_quote(open, end);
    tg_cell cell = {.start = open, .is_quoted = true, .is_cut = !close};
    /* The framer waits no longer than this for a quote to close. */
    if (!close || close - open > TG_MAX_LINE) return cell;
    cell.text = (tg_string){open + 1, (size_t)(close - open - 1)};
    const char *at = pass_cell_blanks(close + 1, dialect);
    if (tg_ends_line(at)) {
        cell.end = at + (*at == '\r');
    } else if (is_separator(at, dialect)) {
        cell.end = at + dialect->size - 1;
    }
    return cell;
}

tg_cell tg_find_cell(const char *at, const char *end, const tg_dialect *dialect) {
    const char *start = at = pass_cell_blanks(at, dialect);
    if (dialect->quote && *at == dialect->quote) return find_quoted_cell(at, end, dialect);
    while (*at != '\n' && !is_separator(at, dialect)) at++;
    end = *at == '\n' ? at : at + dialect->size - 1;
    while (at > start && (tg_is_blank(at[-1]) || (at[-1] == '\r' && *end == '\n'))) at--;
    return (tg_cell){{start, (size_t)(at - start)}, start, .end = end};
}

static tg_cell find_rest_of_line(const tg_scan *scan, const char *at) {
    const tg_header_row *header = scan->context.values;
    const tg_dialect *dialect = header->layout.dialect;
    tg_cell cell = tg_find_cell(at, scan->end, &(tg_dialect){"\n", .size = 1});
    bool is_closed = header->count < header->layout.count && cell.text.size >= dialect->size &&
                     is_separator(cell.start + cell.text.size - dialect->size, dialect);
    if (is_closed) cell.text.size -= dialect->size;
    while (cell.text.size && tg_is_blank(cell.start[cell.text.size - 1])) cell.text.size--;
    return cell;
}

tg_string tg_cell_text(tg_scan *scan, const tg_cell *cell) {
    tg_string text = cell->text;
    if (!cell->is_quoted || !memchr(text.data, *cell->start, text.size)) return text;
    char *copy = tg_scratch_take(scan, text.size / 8 * 8 + 8);
    size_t size = 0;
    for (size_t i = 0; copy && i < text.size; i += 1U + (text.data[i] == *cell->start))
        copy[size++] = text.data[i];
    return (tg_string){copy, size};
}

/* ---- Values ---- */

static bool stands_for_nothing(const tg_table *table, tg_string text) {
    for (const char *const *each = table->absent; *each; each++) {
        if (tg_string_is(text, *each)) return true;
    }
    return !text.size;
}

/* Decoders need a padded line. A miss that they note at its start is moved to the cell. */
static bool decode_cell(tg_scan *scan, size_t index, const tg_cell *cell, tg_string text,
                        tg_record *record) {
    const tg_column *column = &tg_table_of(scan)->columns[index];
    char small[4 * TG_PADDING];
    size_t size = (text.size + 2 * (size_t)TG_PADDING + 8) / 8 * 8;
    char *padded = column->is_number && size <= sizeof small ? small : tg_scratch_take(scan, size);
    if (!padded) return false;
    char *line = memcpy((char *)memset(padded, '\n', size) + TG_PADDING, text.data, text.size);
    const char *end = scan->end;
    scan->end = line + text.size + 1;
    scan->miss.at = NULL;
    bool is_read = !memchr(line, '\n', text.size) &&
                   tg_table_of(scan)->read_cell(scan, index, (tg_string){line, text.size}, record);
    scan->end = end;
    if (scan->miss.at != line)
        scan->miss = (tg_miss){.count = 1, {{column->field, .what = column->what}}};
    scan->miss.at = cell->start;
    return is_read;
}

static bool take_value(tg_scan *scan, size_t index, const tg_cell *cell, tg_string text,
                       tg_record *record) {
    const tg_table *table = tg_table_of(scan);
    const tg_column *column = &table->columns[index];
    if (!column->what && (text.size || (cell->is_quoted && !column->is_optional)))
        return table->read_cell(scan, index, text, record);
    if (column->is_optional && stands_for_nothing(table, text))
        return table->read_cell(scan, index, (tg_string){0}, record);
    if (column->what) return decode_cell(scan, index, cell, text, record);
    scan->miss = (tg_miss){cell->start, 1, {{column->field, .what = "a value"}}};
    return false;
}

static bool keep_further_cell(tg_scan *scan, size_t index, tg_string text, tg_record *record) {
    const tg_header_row *header = scan->context.values;
    const char *name = header->names.view.data + header->name_offsets[index];
    size_t offset = tg_table_of(scan)->others_offset;
    if (!offset || (!*name && !text.size)) return true;
    tg_list pairs;
    memcpy(&pairs, (char *)record + offset, sizeof pairs);
    if (!pairs.count &&
        !(pairs.items = tg_scratch_take(scan, header->other_count * sizeof(tg_string[2]))))
        return false;
    memcpy((tg_string *)pairs.items + 2 * pairs.count++, (tg_string[]){{name, strlen(name)}, text},
           sizeof(tg_string[2]));
    memcpy((char *)record + offset, &pairs, sizeof pairs);
    return true;
}

/* A writer that never quotes may have a stray quote in each of two rows. */
static void doubt_quotes(tg_scan *scan, const tg_cell *cell) {
    const tg_header_row *header = scan->context.values;
    size_t separators = 0,
           lines = tg_lines_within(cell->text.data, cell->text.data + cell->text.size);
    for (size_t i = 0; lines && i < cell->text.size; i++)
        separators += is_separator(cell->text.data + i, header->layout.dialect);
    if (!lines || header->count < 3 || separators != lines * (header->count - 1)) return;
    tg_scan_report(scan, TG_WARNING, cell->start,
                   "the %zu lines in these quotes are one cell, though each looks like a row",
                   lines + 1);
}

const char *tg_read_cell(tg_scan *scan, const char *at, size_t index, tg_record *record) {
    const tg_header_row *header = scan->context.values;
    bool is_last = index + 1 == header->count;
    tg_cell cell = is_last && header->is_open_ended
                       ? find_rest_of_line(scan, at)
                       : tg_find_cell(at, scan->end, header->layout.dialect);
    scan->miss.at = NULL;
    if (!cell.end || (*cell.end == '\n') != is_last) return NULL;
    if (cell.is_quoted) {
        scan->body = at;
        doubt_quotes(scan, &cell);
    }
    tg_string text = tg_cell_text(scan, &cell);
    if (!text.data || memchr(text.data, '\0', text.size)) return NULL;
    size_t column = header->order[index];
    bool is_read = column ? take_value(scan, column - 1, &cell, text, record)
                          : keep_further_cell(scan, index, text, record);
    return is_read ? cell.end : NULL;
}

/* ---- Writing ---- */

void tg_end_cell(tg_buffer *out, size_t start, const tg_dialect *dialect) {
    const char quote = dialect->quote;
    size_t size = out->size - start, quotes = 0;
    if (out->failed || !size || !quote) return;
    char *text = out->data + start;
    /* What is no letter or digit could begin a comment. */
    bool needs_quotes = (!tg_is_word(*text) && *text != '-') || tg_is_blank(text[size - 1]);
    for (size_t i = 0; i < size; i++) {
        quotes += text[i] == quote;
        needs_quotes |= text[i] == '\n' || text[i] == '\r' || text[i] == *dialect->separator;
    }
    if ((!needs_quotes && !quotes) || !tg_buffer_reserve(out, quotes + 2)) return;
    out->size += quotes + 2;
    text = out->data + start;
    char *end = out->data + out->size;
    *--end = quote;
    while (size--) {
        *--end = text[size];
        if (*end == quote) *--end = quote;
    }
    *text = quote;
}
