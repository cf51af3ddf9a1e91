/* Decides what a row is once it is no record: a title, a header, an empty row or an error. */
#include "runtime/base/newline.h"
#include "runtime/lines/explain.h"
#include "runtime/lines/slow_path.h"
#include "runtime/scan/other_dialects.h"
#include "survey.h"

#include <stdio.h>

bool tg_is_data_row(tg_scan *scan, const char *at) {
    tg_row row = tg_survey_row(scan, at, tg_layout_of(scan));
    return row.filled && !row.is_header;
}

bool tg_warn_of_total(tg_scan *scan, const char *outcome) {
    tg_string label = tg_total_label(tg_table_of(scan), scan->at);
    if (!label.size) return false;
    for (const char *at = memchr(label.data, '\n', (size_t)(scan->end - label.data));
         at < scan->end; at++) {
        if (tg_is_word(*at)) return false;
    }
    tg_scan_report(scan, TG_WARNING, label.data,
                   "the last row, '%.*s', looks like a sum of the others; it %s", (int)label.size,
                   label.data, outcome);
    return true;
}

/* ---- Headers ---- */

/* The names go to the scratch area, which records may point into. */
static bool take_names(tg_scan *scan, const tg_row *row, tg_header_row *header) {
    char *names = tg_scratch_take(scan, (size_t)(row->end - scan->at) / 8 * 8 + 8);
    size_t size = 0;
    const char *at = scan->at;
    for (size_t i = 0; names && i < row->layout.count; i++) {
        tg_cell cell = tg_find_cell(at, scan->end, row->layout.dialect);
        tg_string name = tg_cell_text(scan, &cell);
        if (!name.data) return false;
        header->order[i] = (uint16_t)tg_column_named(tg_table_of(scan), cell.text);
        header->name_offsets[i] = (uint32_t)size;
        *(char *)mempcpy(names + size, name.data, name.size) = '\0';
        size += name.size + 1;
        at = cell.end + 1;
    }
    tg_string before = header->names.view;
    header->names.view = (tg_string){names, size};
    return names && (before.size != size || !tg_same_but_for_case(before.data, names, size));
}

static void remark_on_columns(tg_scan *scan, const tg_row *row, const tg_header_row *header) {
    const tg_table *table = tg_table_of(scan);
    tg_other_keys policy =
        table->others_offset ? TG_OTHER_KEYS_SKIP : scan->format->engine->syntax.other_keys;
    for (size_t i = 0; i < table->column_count; i++) {
        if (tg_has_column(&row->layout, i)) continue;
        tg_scan_report(scan, TG_NOTE, scan->at, "there is no column '%s', so no row has '%s'",
                       table->columns[i].name, table->columns[i].field);
    }
    const char *at = scan->at;
    for (size_t i = 0; i < row->layout.count && policy != TG_OTHER_KEYS_SKIP; i++) {
        tg_cell cell = tg_find_cell(at, scan->end, row->layout.dialect);
        at = cell.end + 1;
        if (header->order[i] || (!cell.text.size && i + 1 == row->layout.count)) continue;
        tg_scan_report(scan, policy == TG_OTHER_KEYS_WARN ? TG_WARNING : TG_ERROR, cell.start,
                       "the column '%.60s' is not one of %s, and is skipped",
                       header->names.view.data + header->name_offsets[i], scan->format->name);
    }
}

static void refuse_header(tg_scan *scan, const tg_row *row) {
    tg_fault *fault =
        tg_scan_fault(scan, TG_ERROR, row->repeated.start ? row->repeated.start : scan->at);
    scan->context.headers_read = 0;
    ((tg_header_row *)scan->context.values)->is_refused = true;
    if (!fault) return;
    const tg_column *missing = tg_missing_column(tg_table_of(scan), row, NULL);
    if (row->repeated.start) {
        tg_fault_say(fault, "expected each column once, found '%.*s' again",
                     (int)row->repeated.text.size, row->repeated.text.data);
    } else if (missing) {
        tg_fault_say(fault, "expected the column '%s' in this header", missing->name);
    } else {
        tg_fault_say(fault, "the header has more than the limit of %d columns", TG_MAX_COLUMNS);
    }
    tg_fault_say(fault, "; the rows below it are not read");
}

static bool is_free_text(const tg_table *table, const tg_header_row *header, size_t index) {
    const char *name = header->names.view.data + header->name_offsets[index];
    for (const char *const *each = table->free_text; *each; each++) {
        if (tg_is_name((tg_string){name, strlen(name)}, *each)) return true;
    }
    return false;
}

/* Extra cells can go to a last column of free text, unless they may as well come from an earlier
 * one, and have shifted strings that are read. A shifted number or time would be an error. */
static bool is_open_ended(const tg_table *table, const tg_header_row *header, size_t count) {
    bool may_shift = false, may_misread = false;
    for (size_t i = 0; i < count; i++) {
        const tg_column *column = header->order[i] ? &table->columns[header->order[i] - 1] : NULL;
        if (column && column->what) may_shift = may_misread = false;
        may_shift |= i + 1 < count && is_free_text(table, header, i);
        may_misread |= may_shift && (column || table->others_offset);
    }
    return !may_misread && is_free_text(table, header, count - 1);
}

static void take_header(tg_scan *scan, const tg_row *row) {
    const tg_table *table = tg_table_of(scan);
    tg_header_row *header = scan->context.values;
    if (take_names(scan, row, header)) remark_on_columns(scan, row, header);
    if (scan->out_of_memory) return;
    size_t named_count = row->layout.count - !row->last.text.size;
    header->layout = row->layout;
    header->is_open_ended =
        !row->layout.dialect->quote && is_open_ended(table, header, named_count);
    header->count = header->is_open_ended ? named_count : row->layout.count;
    header->other_count = header->count - row->named;
    header->is_in_order = header->count == table->column_count && row->layout.dialect->size == 1;
    bool needs_value = false, refuses_name = false;
    for (size_t i = 0; i < table->column_count; i++) {
        header->is_in_order &= header->order[i] == i + 1;
        needs_value |= !table->columns[i].is_optional;
        refuses_name |= table->columns[i].is_number && tg_has_column(&row->layout, i);
    }
    header->takes_any_row = !needs_value || !refuses_name;
    scan->context.headers_read = 1;
    scan->understood += 16 * row->named; /* so it is recognised even if all its rows are bad */
}

/* A title has one cell, on one line. Anything more may be data. */
static void pass_row_above_header(tg_scan *scan, const tg_row *row, size_t lines) {
    tg_header_row *header = scan->context.values;
    scan->counts.skipped_lines += lines;
    if (!header->is_refused) header->is_refused = tg_name_dialect(scan, scan->at);
    if ((row->filled > 1 || lines > 1) && !header->is_refused && !header->has_warned) {
        tg_scan_report(scan, TG_WARNING, scan->at,
                       "the rows from here on stand above any header, and are skipped");
        header->has_warned = true;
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

static void explain_cell(tg_fault *fault, const tg_scan *scan) {
    enum { LONGEST_SHOWN = 48 };
    const tg_miss *miss = &scan->miss;
    tg_string text = tg_find_cell(miss->at, scan->end, tg_layout_of(scan)->dialect).text;
    for (unsigned i = 0; i < miss->count; i++) {
        if (i) tg_fault_say(fault, " or ");
        tg_say_expected(fault, &miss->expected[i]);
    }
    if (text.size) {
        tg_fault_say(fault, ", found '%.*s'",
                     text.size < LONGEST_SHOWN ? (int)text.size : LONGEST_SHOWN, text.data);
    } else {
        tg_fault_say(fault, ", found an empty cell");
    }
    if (has_decimal_comma(text.data, text.data + text.size))
        strcpy(fault->hint, TG_DECIMAL_COMMA_ADVICE);
}

/* The first cell past the header's, or the row's end if it has too few. */
static const char *place_of_miscount(const tg_scan *scan, const tg_row *row) {
    const tg_layout *layout = tg_layout_of(scan);
    if (row->layout.count < layout->count) return row->end - (row->end[-1] == '\r');
    tg_cell cell = tg_find_cell(scan->at, scan->end, layout->dialect);
    for (size_t i = 0; i < layout->count; i++)
        cell = tg_find_cell(cell.end + 1, scan->end, layout->dialect);
    return cell.start;
}

static void explain_count(tg_fault *fault, const tg_scan *scan, const tg_row *row) {
    const tg_layout *layout = tg_layout_of(scan);
    tg_fault_say(fault, "%zu cells, as the header has, found %zu", layout->count,
                 row->layout.count);
    if (row->layout.count < layout->count || !layout->dialect->quote) return;
    bool may_be_comma = *layout->dialect->separator == ',' && has_fractions(tg_table_of(scan)) &&
                        has_decimal_comma(scan->at, row->end);
    snprintf(fault->hint, sizeof fault->hint, "a cell with the separator in it needs quotes%s",
             may_be_comma ? "; and " TG_DECIMAL_COMMA_ADVICE : "");
}

static void explain_row(tg_scan *scan, const tg_row *row) {
    const tg_header_row *header = scan->context.values;
    bool is_miscounted = header->is_open_ended ? row->layout.count < header->count
                                               : row->layout.count != header->count;
    const char *at = !row->last.end  ? row->last.start
                     : is_miscounted ? place_of_miscount(scan, row)
                                     : scan->miss.at;
    tg_fault *fault = tg_scan_fault(scan, TG_ERROR, at ? at : scan->at);
    if (!fault) return;
    tg_fault_say(fault, "%s: expected ", scan->format->record_types[1].name);
    if (!row->last.end) {
        tg_fault_say(fault, "a quote that closes this one at the end of its cell");
    } else if (is_miscounted) {
        explain_count(fault, scan, row);
    } else if (at) {
        explain_cell(fault, scan);
    } else {
        tg_fault_say(fault, "text, found a zero byte");
    }
    const tg_column *missing = tg_missing_column(tg_table_of(scan), row, &header->layout);
    if (missing && row->named > 1)
        snprintf(fault->hint, sizeof fault->hint,
                 "as a header, this row lacks the column '%s' of the one above", missing->name);
}

void tg_row_slow_path(tg_scan *scan) {
    if (scan->out_of_memory || tg_pass_filler_or_zeros(scan)) return;
    tg_row row = tg_survey_row(scan, scan->at, tg_layout_of(scan));
    size_t newlines = tg_count_newlines(scan->at, (size_t)(row.end - scan->at));
    if (row.is_header && tg_is_sound_header(tg_table_of(scan), &row)) {
        take_header(scan, &row);
    } else if (row.is_header) {
        refuse_header(scan, &row);
    } else if (row.filled && !scan->context.headers_read) {
        pass_row_above_header(scan, &row, newlines + 1);
    } else if (row.filled && !(scan->input_ends && tg_warn_of_total(scan, "is skipped"))) {
        explain_row(scan, &row);
    }
    scan->line += newlines;
    tg_move_past_line(scan, row.end);
}
