#include "survey.h"

size_t tg_column_named(const tg_table *table, tg_string name) {
    for (size_t i = 0; i < table->column_count; i++) {
        if (tg_is_name(name, table->columns[i].name)) return i + 1;
    }
    return 0;
}

static uint64_t hash_column_name(tg_string name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ ((unsigned char)name.data[i] | 0x20U)) * 0x100000001b3;
    return hash;
}

static void add_cell(tg_row *row, const tg_table *table, tg_cell cell) {
    size_t column = cell.end ? tg_column_named(table, cell.text) : 0;
    if (column) {
        if (tg_has_column(&row->layout, column - 1)) row->repeated = cell;
        row->layout.columns[(column - 1) / 64] |= 1ULL << (column - 1) % 64;
        row->named++;
    }
    row->filled += cell.text.size || !cell.end;
    row->layout.digest += hash_column_name(cell.text);
    row->layout.count++;
    row->last = cell;
}

static tg_row divide_row(const tg_table *table, const char *at, const char *end,
                         const tg_dialect *dialect) {
    tg_row row = {.layout.dialect = dialect};
    do {
        tg_cell cell = tg_find_cell(at, end, dialect);
        add_cell(&row, table, cell);
        row.end = cell.end ? cell.end : memchr(cell.start, '\n', (size_t)(end - cell.start));
        at = row.end + 1;
    } while (*row.end != '\n');
    return row;
}

static size_t separator_bytes(const tg_row *row) {
    return (row->layout.count - 1) * row->layout.dialect->size;
}

/* By the dialect that finds the most names, or else the most separators. */
static tg_row divide_line(const tg_table *table, const char *at, const char *newline) {
    tg_row best = divide_row(table, at, newline + 1, table->dialects);
    for (size_t i = 1; i < table->dialect_count; i++) {
        tg_row row = divide_row(table, at, newline + 1, &table->dialects[i]);
        if (row.named > best.named ||
            (row.named == best.named && separator_bytes(&row) > separator_bytes(&best)))
            best = row;
    }
    return best;
}

const tg_column *tg_missing_column(const tg_table *table, const tg_row *row,
                                   const tg_layout *wanted) {
    for (size_t i = 0; i < table->column_count; i++) {
        bool is_wanted = wanted ? tg_has_column(wanted, i) : table->columns[i].is_required;
        if (is_wanted && !tg_has_column(&row->layout, i)) return &table->columns[i];
    }
    return NULL;
}

static bool is_header(const tg_table *table, const tg_row *row, const tg_layout *above) {
    if (!row->named || !row->last.end) return false;
    if (!above->count) return row->named > 1 || !tg_missing_column(table, row, NULL);
    /* One name may well be a value, so then the further columns must be the same too. */
    if (row->named == 1) return row->layout.digest == above->digest;
    return !tg_missing_column(table, row, above) ||
           row->named == row->layout.count - !row->last.text.size;
}

bool tg_is_sound_header(const tg_table *table, const tg_row *row) {
    return !tg_missing_column(table, row, NULL) && !row->repeated.start &&
           row->layout.count <= TG_MAX_COLUMNS;
}

/* Another dialect is tried on a single line only. So no text is read as part of two rows, which
 * keeps the time linear. */
tg_row tg_survey_row(const tg_scan *scan, const char *at, const tg_layout *above) {
    const tg_table *table = tg_table_of(scan);
    const char *newline = memchr(at, '\n', (size_t)(scan->end - at));
    tg_row row =
        divide_row(table, at, scan->end,
                   above->count ? above->dialect : divide_line(table, at, newline).layout.dialect);
    row.is_header = is_header(table, &row, above);
    if (row.is_header || row.end != newline || row.last.is_cut || row.layout.count >= above->count)
        return row;
    tg_row other = divide_line(table, at, newline);
    other.is_header = is_header(table, &other, above);
    return other.is_header ? other : row;
}

tg_string tg_total_label(const tg_table *table, const char *line) {
    static const char *const labels[] = {"Grand Total", "Totals", "Total"};
    while (*line != '\n' && !tg_is_word(*line)) line++;
    for (size_t i = 0; i < TG_COUNT(labels); i++) {
        size_t size = strlen(labels[i]);
        if (!tg_same_but_for_case(line, labels[i], size)) continue;
        size_t marks = strspn(line + size, ":\" "); /* the separator may be one of them */
        bool is_whole = tg_ends_line(line + size + marks);
        for (size_t j = 0; j < table->dialect_count; j++)
            is_whole |= memchr(line + size, *table->dialects[j].separator, marks + 1) != NULL;
        if (is_whole) return (tg_string){line, size};
    }
    return (tg_string){0};
}
