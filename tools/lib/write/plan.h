/* How to print one record type as a line: a flat list of steps, each a fixed text and a value.
 * It is worked out once, so that printing a record looks at no name and walks no type. */
#ifndef TRACEGRAM_LIB_WRITE_PLAN_H
#define TRACEGRAM_LIB_WRITE_PLAN_H

#include "tools/lib/table/table.h"

typedef void value_printer(tg_buffer *out, const tg_type *type, const void *value);

typedef struct plan {
    value_printer *print_other; /* for what has no step of its own */
    bool quotes_words;          /* hex numbers, NaN and the infinities go in quotes */
    bool has_cells;             /* strings and lists are left to `print_other` */
    ARRAY(struct plan_step) steps;
    size_t columns; /* in a table, how many it reaches over */
    size_t
        room; /* the most bytes that the steps print, apart from strings, items and `print_other` */
} plan;

/* These add to a plan that starts as zeros after its first three members. Offsets are from the
 * start of the record. */
void plan_text(plan *self, const char *text);
void plan_value(plan *self, const tg_type *type, uint32_t offset);
/* What is added between these two is printed only if the bool at `has_offset` is set, or always if
 * that is 0. Pass the first one's result to the second. */
size_t plan_if(plan *self, uint32_t has_offset);
void plan_end_if(plan *self, size_t condition);
/* The steps then lie in the table's memory. */
void plan_finish(plan *self, schema *table);

void plan_print(const plan *self, const tg_record *record, tg_buffer *out);
/* Prints the chosen records, each by the plan for its kind. `prefix` goes before each, and must
 * have TG_PADDING readable bytes after it. */
void plans_print(const plan *plans, tg_string prefix, const batch *rows, tg_buffer *out);

#endif
