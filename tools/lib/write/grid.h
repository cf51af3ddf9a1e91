/* A table in aligned columns, for people. It is made twice: to measure, and then to print. */
#ifndef TRACEGRAM_LIB_WRITE_GRID_H
#define TRACEGRAM_LIB_WRITE_GRID_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/run/output.h"

typedef struct grid {
    output *out;
    const void *subject;  /* for who makes the rows */
    tg_buffer text, cell; /* what is not yet written, and the cell so far */
    ARRAY(size_t) widths;
    size_t column;
    bool prints;
} grid;

static inline grid grid_new(output *out, const void *subject) {
    return (grid){out, subject, new_buffer(), .cell = new_buffer()};
}

/* Appends an empty line and the table to `text`. */
void grid_print(grid *self, void (*make)(grid *self));

void grid_end_cell(grid *self, bool is_on_left);
void grid_end_row(grid *self);
/* Each of these ends a cell. */
void grid_add_text(grid *self, const char *text, bool is_on_left);
TG_PRINTF(2, 3) void grid_add_number(grid *self, const char *format, ...);
void grid_add_bar(grid *self, double part, unsigned width);

/* From seconds, in a unit that suits it. */
void append_time(tg_buffer *out, double time);

#endif
