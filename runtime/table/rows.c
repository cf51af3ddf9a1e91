/* Decides what a row is once it is no record: a title, a header, an empty row or an error. */
#include "cells.h"
#include "runtime/base/newline.h"
#include "runtime/lines/explain.h"
#include "runtime/lines/settle.h"

#include <stdio.h>

/* A row as one separator divides it. */
typedef struct row_survey {
    char separator;
    size_t cells, filled, named; /* the last are those with a column's name */
    size_t named_early;          /* on its first line */
    bool has_more_lines;
    const char *end;                  /* its newline; if a quote does not close, that line's */
    const char *open_quote, *surplus; /* the first cell past the header's */
    const tg_column *missing;         /* the first required one */
    uint64_t seen[4];
    tg_cell repeated;
} row_survey;

/* A column's index plus 1, or 0. */
static size_t column_named(const tg_table *table, tg_string name) {
    for (size_t i = 0; i < table->column_count; i++) {
        const char *wanted = table->columns[i].name;
        if (strlen(wanted) == name.size && tg_same_but_for_case(name.data, wanted, name.size))
            return i + 1;
    }
    return 0;
}

static bool has_column(const row_survey *self, size_t index) {
    return self->seen[index / 64] >> index % 64 & 1;
}

static row_survey survey_row(const tg_scan *scan, const char *at, char separator) {
    const tg_table *table = tg_table_of(scan);
    const tg_header_row *header = scan->context.values;
    row_survey row = {.separator = separator};
    for (; !row.end; row.cells++) {
        tg_cell cell = tg_find_cell(scan, at, separator);
        size_t column = cell.end ? column_named(table, cell.text) : 0;
        if (row.cells == header->count) row.surplus = cell.start;
        if (column && has_column(&row, column - 1)) row.repeated = cell;
        if (column) row.seen[(column - 1) / 64] |= 1ULL << (column - 1) % 64;
        if (cell.is_quoted)
            row.has_more_lines |= !cell.end || memchr(cell.text.data, '\n', cell.text.size);
        row.named += column > 0;
        row.named_early += column && !row.has_more_lines;
        row.filled += cell.text.size || !cell.end;
        if (!cell.end) row.open_quote = cell.start;
        at = cell.end ? cell.end : memchr(cell.start, '\n', (size_t)(scan->end - cell.start));
        if (*at++ == '\n') row.end = at - 1;
    }
    for (size_t i = table->column_count; i--;) {
        if (!table->columns[i].is_optional && !has_column(&row, i))
            row.missing = &table->columns[i];
    }
    return row;
}

/* By the separator that finds the most names, or else the most cells. A new one must show in the
 * first line, since a frame may end there. */
static row_survey survey_as_header(const tg_scan *scan, const char *at) {
    const tg_header_row *header = scan->context.values;
    row_survey best = {0};
    for (const char *each = tg_table_of(scan)->separators; *each; each++) {
        row_survey row = survey_row(scan, at, *each);
        bool is_new = scan->context.headers_read && *each != header->separator;
        if (is_new && row.has_more_lines && row.named_early < 2) continue;
        if (row.named > best.named || (row.named == best.named && row.cells > best.cells))
            best = row;
    }
    return best;
}

/* A header that lacks a column is one all the same: the rows below it are not of the header above.
 * Below a header, one name is more likely a value; above one, a few may be a title's words. */
static bool is_header(const tg_scan *scan, const row_survey *row) {
    const tg_header_row *header = scan->context.values;
    if (!row->named || row->open_quote) return false;
    if (scan->context.headers_read)
        return row->named > 1 || (!row->missing && header->count - header->other_count == 1);
    return !row->missing || (row->filled > 1 && 2 * row->named >= tg_table_of(scan)->column_count);
}

bool tg_is_data_row(tg_scan *scan, const char *at) {
    if (tg_starts_with(at, "\xef\xbb\xbf", 3)) return false;
    row_survey row = survey_row(scan, at, ((const tg_header_row *)scan->context.values)->separator);
    return row.filled && !is_header(scan, &row);
}

/* ---- Headers ---- */

/* The names go to the scratch area, which records may point into. */
static bool take_names(tg_scan *scan, const row_survey *row, tg_header_row *header) {
    char *names = tg_scratch_take(scan, (size_t)(row->end - scan->at) / 8 * 8 + 8);
    size_t size = 0;
    const char *at = scan->at;
    for (size_t i = 0; names && i < row->cells; i++) {
        tg_cell cell = tg_find_cell(scan, at, row->separator);
        tg_string name = tg_cell_text(scan, &cell);
        if (!name.data) return false;
        header->order[i] = (uint16_t)column_named(tg_table_of(scan), cell.text);
        header->name_offsets[i] = (uint32_t)size;
        *(char *)mempcpy(names + size, name.data, name.size) = '\0';
        size += name.size + 1;
        at = cell.end + 1;
    }
    tg_string before = header->names.view;
    header->names.view = (tg_string){names, size};
    return names && (before.size != size || !tg_same_but_for_case(before.data, names, size));
}

static void remark_on_columns(tg_scan *scan, const row_survey *row, const tg_header_row *header) {
    const tg_table *table = tg_table_of(scan);
    tg_other_keys policy =
        table->others_offset ? TG_OTHER_KEYS_SKIP : scan->format->engine->syntax.other_keys;
    for (size_t i = 0; i < table->column_count; i++) {
        if (has_column(row, i)) continue;
        tg_scan_report(scan, TG_NOTE, scan->at, "there is no column '%s', so no row has '%s'",
                       table->columns[i].name, table->columns[i].field);
    }
    const char *at = scan->at;
    for (size_t i = 0; i < row->cells && policy != TG_OTHER_KEYS_SKIP; i++) {
        tg_cell cell = tg_find_cell(scan, at, row->separator);
        at = cell.end + 1;
        if (header->order[i] || (!cell.text.size && i + 1 == row->cells)) continue;
        tg_scan_report(scan, policy == TG_OTHER_KEYS_WARN ? TG_WARNING : TG_ERROR, cell.start,
                       "the column '%.60s' is not one of %s, and is skipped",
                       header->names.view.data + header->name_offsets[i], scan->format->name);
    }
}

static void refuse_header(tg_scan *scan, const row_survey *row) {
    tg_fault *fault =
        tg_scan_fault(scan, TG_ERROR, row->repeated.start ? row->repeated.start : scan->at);
    scan->context.headers_read = 0;
    ((tg_header_row *)scan->context.values)->is_refused = true;
    if (!fault) return;
    if (row->repeated.start) {
        tg_fault_say(fault, "expected each column once, found '%.*s' again",
                     (int)row->repeated.text.size, row->repeated.text.data);
    } else if (row->missing) {
        tg_fault_say(fault, "expected the column '%s' in this header", row->missing->name);
    } else {
        tg_fault_say(fault, "the header has more than the limit of %d columns", TG_MAX_COLUMNS);
    }
    tg_fault_say(fault, "; the rows below it are not read");
}

static void take_header(tg_scan *scan, const row_survey *row) {
    const tg_table *table = tg_table_of(scan);
    tg_header_row *header = scan->context.values;
    if (row->missing || row->repeated.start || row->cells > TG_MAX_COLUMNS) {
        refuse_header(scan, row);
        return;
    }
    if (take_names(scan, row, header)) remark_on_columns(scan, row, header);
    bool needs_value = false, refuses_name = false;
    header->is_in_order = row->cells == table->column_count;
    for (size_t i = 0; i < table->column_count; i++) {
        header->is_in_order &= header->order[i] == i + 1;
        needs_value |= !table->columns[i].is_optional;
        refuses_name |= table->columns[i].is_number && has_column(row, i);
    }
    header->separator = row->separator;
    header->count = row->cells;
    header->other_count = row->cells - row->named;
    header->takes_any_row = !needs_value || !refuses_name;
    scan->context.headers_read = 1;
}

static void pass_title(tg_scan *scan, const row_survey *row) {
    const tg_header_row *header = scan->context.values;
    scan->counts.skipped_lines++;
    if (row->filled >= 3 && row->filled >= tg_table_of(scan)->column_count && !header->is_refused) {
        tg_scan_report(scan, TG_WARNING, scan->at,
                       "this row stands above any header, and is skipped");
    } else if (scan->options->note_skipped_lines) {
        tg_scan_report(scan, TG_NOTE, scan->at, "skipped: no header stands above it");
    }
}

/* ---- Errors ---- */

static bool has_decimal_comma(const char *at, const char *end) {
    for (; (at = memchr(at, ',', (size_t)(end - at))); at++) {
        if (tg_is_digit(at[-1]) && tg_is_digit(at[1])) return true;
    }
    return false;
}

static bool has_fractions(const tg_table *table) {
    bool has = false;
    for (size_t i = 0; i < table->column_count; i++) has |= table->columns[i].has_fraction;
    return has;
}

static void explain_cell(tg_fault *fault, const tg_scan *scan, char separator) {
    enum { LONGEST_SHOWN = 48 };
    const tg_miss *miss = &scan->miss;
    tg_string text = tg_find_cell(scan, miss->at, separator).text;
    for (unsigned i = 0; i < miss->count; i++) {
        if (i) tg_fault_say(fault, " or ");
        tg_say_expected(fault, &miss->expected[i]);
    }
    if (!text.size) tg_fault_say(fault, ", found an empty cell");
    if (text.size)
        tg_fault_say(fault, ", found '%.*s'",
                     text.size < LONGEST_SHOWN ? (int)text.size : LONGEST_SHOWN, text.data);
    if (has_decimal_comma(text.data, text.data + text.size))
        strcpy(fault->hint, TG_DECIMAL_COMMA_ADVICE);
}

static void explain_row(tg_scan *scan, const row_survey *row) {
    const tg_header_row *header = scan->context.values;
    bool is_miscounted = row->cells != header->count;
    const char *at = row->open_quote ? row->open_quote
                     : row->surplus  ? row->surplus
                     : is_miscounted ? row->end - (row->end[-1] == '\r')
                                     : scan->miss.at;
    tg_fault *fault = tg_scan_fault(scan, TG_ERROR, at ? at : scan->at);
    if (!fault) return;
    tg_fault_say(fault, "%s: expected ", scan->format->record_types[1].name);
    if (row->open_quote) {
        tg_fault_say(fault, "a quote that closes this one at the end of its cell");
    } else if (is_miscounted) {
        tg_fault_say(fault, "%zu cells, as the header has, found %zu", header->count, row->cells);
        if (!row->surplus) return;
        bool may_be_comma = row->separator == ',' && has_fractions(tg_table_of(scan)) &&
                            has_decimal_comma(scan->at, row->end);
        snprintf(fault->hint, sizeof fault->hint, "a cell with the separator in it needs quotes%s",
                 may_be_comma ? "; and " TG_DECIMAL_COMMA_ADVICE : "");
    } else if (at) {
        explain_cell(fault, scan, row->separator);
    } else {
        tg_fault_say(fault, "text, found a zero byte");
    }
}

void tg_settle_row(tg_scan *scan) {
    if (scan->out_of_memory || tg_pass_filler_or_zeros(scan)) return;
    const tg_header_row *header = scan->context.values;
    row_survey row = survey_as_header(scan, scan->at);
    bool is_first = !scan->context.headers_read;
    if (is_header(scan, &row)) {
        take_header(scan, &row);
    } else if (is_first) {
        row.end = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
        if (row.filled) pass_title(scan, &row);
    } else {
        row = survey_row(scan, scan->at, header->separator);
        if (row.filled) explain_row(scan, &row);
    }
    scan->line += tg_count_newlines(scan->at, (size_t)(row.end - scan->at));
    tg_move_past_line(scan, row.end);
}
