/* What generated code for tables is made of.
 *
 * A generated reader decodes each plain cell where it lies. Any other, such as one in quotes, is
 * made plain by the runtime and then decoded as a line of its own.
 */
#ifndef TRACEGRAM_INTERNAL_TABLE_H
#define TRACEGRAM_INTERNAL_TABLE_H

#include <tracegram/internal/lines.h>

enum { TG_MAX_COLUMNS = 4096 };

typedef struct tg_column {
    const char *name, *field;
    const char *what; /* describes a value; NULL if any text is one */
    bool is_optional; /* a row may lack its value */
    bool is_required; /* a header must name it */
    bool is_number;   /* its value does not point into its text */
    bool has_fraction;
} tg_column;

/* A way to divide a row. */
typedef struct tg_dialect {
    const char *separator;
    size_t size;
    char quote; /* 0 if no cell is quoted */
} tg_dialect;

typedef struct tg_cell {
    tg_string text;    /* a quote in it is still doubled */
    const char *start; /* after blanks */
    /* Its newline, or its separator's last byte. NULL if its quote does not close before one. */
    const char *end;
    bool is_quoted;
    bool is_cut; /* its quote may yet close in what follows the text */
} tg_cell;

TG_LOCAL tg_cell tg_find_cell(const char *at, const char *end, const tg_dialect *dialect);

typedef struct tg_table {
    const tg_column *columns;
    size_t column_count;
    const tg_dialect *dialects;
    size_t dialect_count;
    const char *const *absent;    /* texts that stand for no value; ends with NULL */
    const char *const *free_text; /* columns in which a separator may stand unquoted; likewise */
    size_t others_offset;         /* in a record, of the list that takes further columns; or 0 */
    /* With a newline after the text unless any text is a value. No text makes the field absent. */
    bool (*read_cell)(tg_scan *scan, size_t column, tg_string text, tg_record *record);
} tg_table;

/* What decides how the rows below a header are divided, and which of them is the next header. */
typedef struct tg_layout {
    const tg_dialect *dialect;
    size_t count;        /* of cells */
    uint64_t columns[4]; /* a bit for each of the grammar's that it names */
    uint64_t digest;     /* of all its names, in any order */
} tg_layout;

/* What the header row has said: a table's context. */
typedef struct tg_header_row {
    tg_kept_text names; /* each ends with a zero byte */
    tg_layout layout;
    bool is_in_order; /* it has the grammar's columns, in their order, and no others */
    bool
        is_open_ended; /* its last column takes the rest of the line, but for a closing separator */
    bool is_refused;   /* the rows below it cannot be read */
    bool has_warned;   /* of rows above any header */
    bool takes_any_row;        /* so a header or an empty row would pass for a record */
    size_t count, other_count; /* of the cells to read, and of further ones among them */
    uint16_t
        order[TG_MAX_COLUMNS]; /* for each cell: a column's index plus 1, or 0 for a further one */
    uint32_t name_offsets[TG_MAX_COLUMNS];
} tg_header_row;

/* Returns the cell's end, or NULL if it is not plain. An empty one is left to the caller. */
TG_INLINE const char *tg_plain_cell(const char *at, char separator, char quote) {
    if (TG_UNLIKELY(*at == quote || *at == ' ')) return NULL;
    for (size_t run = 16; run == 16; at += run)
        run = tg_plain_run(at, separator, separator, separator);
    return TG_LIKELY(at[-1] != ' ') ? at : NULL;
}

/* A column's lengths and signs are hard to guess, so this takes no branch on them. Returns NULL for
 * what is not 1 to 16 digits. More digits then stand where the separator should. */
TG_INLINE const char *tg_decimal_cell(const char *at, bool is_signed, uint64_t *out) {
    uint64_t sign = is_signed && *at == '-';
    size_t size = tg_decimal_run(at += sign);
    if (TG_UNLIKELY(!size)) return NULL;
    *out = (tg_decimal_value(at, size) ^ -sign) + sign;
    return at + size;
}

/* Reads the cell of this index, whatever it looks like. Returns its newline or the last byte of
 * its separator, or NULL. */
TG_API const char *tg_read_cell(tg_scan *scan, const char *at, size_t index, tg_record *record);
TG_API bool tg_is_data_row(tg_scan *scan, const char *at);
/* Warns if the input ends with a row of totals, and this is it. */
TG_API bool tg_warn_of_total(tg_scan *scan, const char *outcome);
/* Deals with what is no record: a title, a header, an empty row or an error. */
TG_API void tg_row_slow_path(tg_scan *scan);

TG_INLINE size_t tg_scan_rows(tg_scan *scan, tg_record *records, size_t capacity,
                              size_t record_size, tg_line_reader *read_row) {
    const tg_header_row *header = scan->context.values;
    const uint64_t shift = scan->origin_offset - (uintptr_t)scan->origin;
    char *slot = (char *)records;
    /* A writer reads its header back with the first record, so that takes none of the capacity. */
    for (capacity += !scan->context.headers_read;
         capacity && scan->at < scan->end && !scan->out_of_memory; capacity--) {
        tg_record *record = (tg_record *)(void *)slot;
        const char *at = scan->at;
        scan->body = NULL; /* a quoted cell sets it */
        const char *stop =
            TG_LIKELY(scan->context.headers_read) ? read_row(scan, at, record) : NULL;
        if (TG_UNLIKELY(!stop || (header->takes_any_row && !tg_is_data_row(scan, at)))) {
            tg_row_slow_path(scan);
            continue;
        }
        if (TG_UNLIKELY(scan->input_ends)) tg_warn_of_total(scan, "is read as a record");
        *record = (tg_record){1,
                              scan->column,
                              scan->line++,
                              (uintptr_t)at + shift,
                              {at, (size_t)(stop - at) - (stop[-1] == '\r')}};
        if (TG_UNLIKELY(scan->body)) scan->line += tg_lines_within(at, stop);
        scan->column = 1;
        scan->at = stop + 1;
        slot += record_size;
    }
    return (size_t)(slot - (char *)records) / record_size;
}

/* Puts what was written since `start` in quotes if it needs them. */
TG_API void tg_end_cell(tg_buffer *out, size_t start, const tg_dialect *dialect);

#endif
