/* cali-query's formats other than `expand`. They take rows in order, on one thread. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_PRINTER_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_PRINTER_H

#include "operators.h"

typedef struct cali_printer cali_printer;

/* The first two may be NULL. Without `print_row` the rows wait in `held`. */
typedef struct cali_style {
    void (*begin)(cali_printer *self);
    void (*print_row)(cali_printer *self, const cali_entries *row);
    void (*finish)(cali_printer *self);
} cali_style;

struct cali_printer {
    op op;
    cali_view *view;
    const cali_style *style;
    const cali_entries *globals;
    tg_buffer text; /* not yet written */
    cali_rows held;
    void *state; /* the style's */
    /* Room to work in. */
    cali_entries row, pairs;
    tg_buffer cell;
};

/* The rows' indices in the order of ORDER BY, whose last key counts most. A table compares values
 * `as_printed`. */
size_t *cali_order_rows(const cali_rows *rows, cali_view *view, bool as_printed);

/* ---- For the styles ---- */

extern const cali_style cali_stream_style, cali_json_style, cali_json_split_style,
    cali_pattern_style, cali_table_style, cali_tree_style;

typedef struct cali_sort_item {
    any_value value;
    size_t index, place;
    bool is_missing; /* those come last, and backwards */
} cali_sort_item;

/* Stable. Writes the items' indices in their new order, and releases the items. */
void cali_sort(cali_sort_item *items, size_t count, bool descends, size_t *indices);

static inline void cali_print(cali_printer *self, const char *text) {
    tg_buffer_append_text(&self->text, text);
}

/* Appends `ending`, and writes the text if there is enough of it. */
void cali_end_line(cali_printer *self, const char *ending);
/* These two return `cell`, which they fill anew. */
tg_string cali_text_of(cali_printer *self, const any_value *value);
tg_string cali_cell_of(cali_printer *self, const cali_entries *row,
                       const cali_attribute *attribute);
/* Whether an attribute is printed if nothing is selected. */
bool cali_is_shown(const cali_printer *self, const cali_attribute *attribute);

/* print_table.c has these for the tree too. */

typedef struct cali_column {
    const cali_attribute *attribute; /* NULL if the name is unknown */
    tg_string heading;
    size_t width;
} cali_column;

typedef ARRAY(cali_column) cali_columns;

/* Its heading is AS, or else the attribute's own alias, or else its name. */
cali_column cali_column_of(cali_printer *self, const cali_attribute *attribute);
/* Keeps each column's width within the limit, and ends the line. */
void cali_print_headings(cali_printer *self, cali_columns *columns, size_t limit);
/* Takes the option column-width, and prints the globals if they are asked for. Returns the limit.
 */
size_t cali_begin_columns(cali_printer *self, size_t usual_limit);
size_t cali_column_width(size_t widest, size_t limit);
/* Cuts the middle out of a text that is too long. */
void cali_append_clamped(tg_buffer *out, tg_string text, size_t width);
/* Does that, pads it, and adds a blank. */
void cali_append_column(tg_buffer *out, tg_string text, size_t width, bool is_on_right);

/* print_json.c has these for json-split too. */

/* Appends a value, in quotes unless it `may_be_bare` and JSON has a word for it. */
void cali_append_json(cali_printer *self, const any_value *value, bool may_be_bare);
/* Appends `"name": "value"` for each global, the first after `opening` and the others after
 * `joint`. */
void cali_append_json_globals(cali_printer *self, const char *opening, const char *joint);
/* Appends `"name": "value"`. */
void cali_append_json_pair(cali_printer *self, const cali_pair *pair);

#endif
