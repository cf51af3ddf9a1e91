/* The operators of a query, and the workers that push snapshots through them.
 *
 * Worker 0 takes records in order, and only it changes the tree or reports. The others run ahead of
 * it, and send it a copy of each record that needs either. An id never changes its node, so the
 * rows are the same whoever pushes them.
 *
 * An operator that may not take a row, or has no room for it, cuts the batch short there. Worker 0
 * then pushes that row alone, and the rest of the batch comes again. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_OPERATORS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_OPERATORS_H

#include "cache.h"
#include "tools/lib/write/arrow_cells.h"
#include "view.h"

/* ---- Operators, in the order of a list. Make them before the view marks anything. ---- */

/* Holds each file's rows until cali_add_file_globals(). */
op *cali_with_globals_op(cali_view *view);
op *cali_let_op(cali_view *view);
op *cali_where_op(cali_view *view);
op *cali_aggregate_op(cali_view *view);
op *cali_order_op(cali_view *view);
/* It makes rows for any writer. With `has_columns`, the selection gives those of the table. With
 * `joins_paths`, a path may come as the one string that a flat table would make of it. */
op *cali_typed_rows_op(cali_view *view, bool has_columns, bool joins_paths);
/* These two are writers: for the format `expand`, and for cali-query's others. */
op *cali_expand_op(output *out);
op *cali_printer_op(cali_view *view, const cali_entries *globals, output *out);

/* The start of the struct of each that is no writer. */
typedef struct cali_op {
    op op;
    cali_view *view;
} cali_op;

op *cali_op_new(size_t size, cali_view *view, op model);
/* A `begin` that keeps all rows on worker 0. */
void cali_require_order(op_state *state);
/* Makes the attributes of LET that a next row may, whatever it holds. */
void cali_define_leaves(op *lets);

/* ---- Rows and batches ---- */

typedef struct cali_row {
    tg_record base;
    cali_entries entries;
    const caliper_record *record; /* NULL if the row is made */
    bool has_lets;
} cali_row;

/* Each batch of cali_rows is part of a worker. */
typedef struct cali_worker {
    cali_cache cache; /* first, which makes its slots quickest to reach */
    batch batch;
    partition *partition;
    unsigned index;
    op_state *last;       /* of the operator where its rows stop */
    tg_buffer *out;       /* for that one's bytes */
    size_t limit;         /* a row is cut off if `out` would grow past this size */
    uint64_t cut_off;     /* the rows that must come again */
    bool follows_node;    /* or may; the aggregation clears it */
    size_t piece;         /* where the bytes for worker 0 begin in `out` */
    bool has_parts;       /* its rows go into parts of the Arrow writer's */
    size_t parts;         /* that it has ended in this chunk */
    cali_pairs pairs;     /* room to work in */
    tg_id_map label_bits; /* from a label's index to its bit, for JSON Lines */
    cali_row rows[BATCH_SIZE];
    const tg_record *addresses[BATCH_SIZE];
} cali_worker;

TG_INLINE cali_worker *cali_worker_of(batch *rows) {
    return (cali_worker *)(void *)((char *)rows - offsetof(cali_worker, batch));
}

/* batch_take() for such a batch. */
TG_INLINE cali_row *cali_take_row(batch *rows, uint64_t *left) {
    return &cali_worker_of(rows)->rows[batch_take_index(left)];
}

/* Takes this row and all later ones out of the batch. */
TG_INLINE void cali_cut(batch *rows, const cali_row *row) {
    uint64_t before = first_rows((size_t)(row - cali_worker_of(rows)->rows));
    cali_worker_of(rows)->cut_off |= rows->chosen & ~before;
    rows->chosen &= before;
}

/* ---- Workers ---- */

/* `stream` is NULL if all rows are made. */
cali_worker *cali_worker_new(partition *rows, unsigned index, cali_stream *stream);
/* Worker 0 of a new partition, for the rows that an operator has held. */
cali_worker *cali_begin_rows(const cali_op *holder);
/* Pushes what is left, and ends the partition. */
void cali_end_rows(cali_worker *self);

/* Returns the entries of a new row, which are none. What they point at must last until the push.
 * `line` is for an error, or 0. */
cali_entries *cali_new_row(cali_worker *self, uint64_t line);
void cali_push_rows(cali_worker *self);
/* Pushes the rows that the operator holds, with what each lacks of the file's globals. */
void cali_add_file_globals(op *base, cali_worker *worker, const char *file);
/* As in cali_globals_add(). */
void cali_note_file_globals(op *self, const cali_entries *record, size_t refs);

/* Does the work of a whole list, straight from the usual `Ctx` records. Returns the first record
 * that it leaves to the operators, or `end`. */
typedef const caliper_record *cali_shortcut(cali_worker *self, const caliper_record *record,
                                            const caliper_record *end);

/* For the format `expand`, JSON Lines or Arrow alone, and for WHERE with the aggregation. */
cali_shortcut cali_text_of_records, cali_jsonl_of_records, cali_arrow_of_records,
    cali_sums_of_records;

/* Pushes records up to the first that is no `Ctx`, or that it cannot read. Returns that, or `end`.
 * `shortcut` may be NULL. */
const caliper_record *cali_push_records(cali_worker *self, cali_shortcut *shortcut,
                                        const caliper_record *record, const caliper_record *end);

/* ---- From the other workers to worker 0, as pieces ---- */

enum { CALI_PIECE_BYTES, CALI_PIECE_RECORD };

typedef ARRAY(tg_string) cali_strings;

/* For when the worker's next rows will not follow its last. */
static inline void cali_end_part(cali_worker *self) {
    self->parts += self->has_parts && arrow_end_part(self->last);
}

/* Each part has columns of its own. So after a few, the rest of the chunk is left to worker 0. */
static inline bool cali_may_write(const cali_worker *self) {
    return !self->index || self->parts < 16;
}

/* Appends a piece with a copy of the record. */
void cali_pack_record(tg_buffer *out, const caliper_record *record);
/* Puts that after the worker's bytes so far. */
void cali_send_record(cali_worker *self, const caliper_record *record);
/* The record points into the piece, and into `values`, which is emptied first. */
caliper_record cali_receive_record(tg_string piece, cali_strings *values);

#endif
