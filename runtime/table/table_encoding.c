/* Where a table may be cut into frames, and which frames must be scanned in order. */
#include "runtime/lines/slow_path.h"
#include "survey.h"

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

static bool may_precede_cell(const tg_table *table, char byte) {
    bool may = (unsigned char)byte <= ' ' || byte == '\xbf'; /* which ends a byte order mark */
    for (size_t i = 0; i < table->dialect_count; i++)
        may |= byte == table->dialects[i].separator[table->dialects[i].size - 1];
    return may;
}

/* Quotes in pairs change nothing. The last single one closes any cell that is open, and opens
 * another only where a cell can begin. */
static bool may_end_in_quotes(const tg_scan *scan, tg_string lines) {
    const char quote = scan->format->engine->syntax.quote;
    for (const char *at; (at = memrchr(lines.data, quote, lines.size));) {
        const char *last = at;
        while (at[-1] == quote) at--;
        if ((last - at) % 2 == 0) return may_precede_cell(tg_table_of(scan), at[-1]);
        lines.size = (size_t)(at - lines.data);
    }
    return false;
}

/* Goes from row to row as the scanner will, up to one whose quote is still open. */
static size_t size_before_open_quote(const tg_scan *scan, tg_string lines) {
    const tg_options silent = {0};
    tg_scan probe = {lines.data, lines.data + lines.size, lines.data, .format = scan->format,
                     .options = &silent};
    tg_layout layout = *tg_layout_of(scan);
    for (const char *line = lines.data; probe.at < probe.end;) {
        if (probe.at[-1] == '\n') line = probe.at;
        if (tg_pass_filler_or_zeros(&probe)) continue;
        tg_row row = tg_survey_row(&probe, probe.at, &layout);
        if (row.last.is_cut) return (size_t)(line - lines.data);
        if (row.is_header)
            layout = tg_is_sound_header(tg_table_of(scan), &row) ? row.layout : (tg_layout){0};
        probe.at = row.end + 1;
    }
    return lines.size;
}

/* A row of totals is held back, so that the scanner can tell whether the input ends with it. */
static size_t whole_rows(const tg_scan *scan, tg_string lines) {
    const char *last = lines.data + lines.size;
    while (last > lines.data && !tg_is_word(last[-1])) last--;
    while (last[-1] != '\n') last--;
    if (tg_total_label(tg_table_of(scan), last).size) lines.size = (size_t)(last - lines.data);
    return may_end_in_quotes(scan, lines) ? size_before_open_quote(scan, lines) : lines.size;
}

static void finish_table(tg_scan *scan) {
    const tg_table *table = tg_table_of(scan);
    const tg_header_row *header = scan->context.values;
    if (!header || scan->context.headers_read || header->is_refused) return;
    tg_scan_report_line(scan, 0, "expected a header row with the columns");
    tg_fault *fault = tg_scan_fault_at(scan, 0);
    for (size_t i = 0; fault && i < table->column_count; i++)
        tg_fault_say(fault, "%s '%s'", i ? "," : "", table->columns[i].name);
    for (size_t i = 0; fault && i < table->dialect_count; i++) {
        const char *separator = table->dialects[i].separator;
        if (i && !strcmp(separator, table->dialects[i - 1].separator)) continue;
        tg_fault_say(fault, *separator == '\t' ? "%s a tab" : "%s '%s'",
                     i ? " or" : ", separated by", separator);
    }
}

const tg_encoding tg_table_encoding = {true,          TG_MAX_LINE,     whole_rows,
                                       columns_named, may_hold_header, .finish = finish_table};
