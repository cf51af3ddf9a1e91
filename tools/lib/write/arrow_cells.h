/* The Arrow writer collects a growing table's values by column. The table's source may set them
 * itself, and so need not make rows. `writer` is the Arrow writer's state. */
#ifndef TRACEGRAM_LIB_WRITE_ARROW_CELLS_H
#define TRACEGRAM_LIB_WRITE_ARROW_CELLS_H

#include "tools/lib/ops/ops.h"

/* What the next rows have in one column. */
typedef struct arrow_cells {
    const tg_type *type; /* as in the latest row that was pushed with the column; or NULL */
    uint64_t chosen;     /* the rows that have a value */
    const void *values[BATCH_SIZE];
    uint64_t numbers[BATCH_SIZE]; /* room for values that lie nowhere else */
} arrow_cells;

/* NULL if the table has no such column yet. They last as long as the state. */
arrow_cells *arrow_cells_of(op_state *writer, const char *name);
/* Adds `count` rows, and empties all cells. */
void arrow_put_cells(op_state *writer, size_t count);

/* A worker's rows go into one part until its output is emptied, or until this is called. Returns
 * whether it had one. */
bool arrow_end_part(op_state *writer);

#endif
