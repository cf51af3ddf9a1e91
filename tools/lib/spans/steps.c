/* --bucket in the view of spans: a span becomes a row for each step of time that it covers. */
#include "spans.h"
#include "tools/lib/ops/ops.h"
#include "tools/lib/table/times.h"

typedef struct steps {
    op op;
    int64_t size;
} steps;

typedef struct steps_state {
    op_state state;
    char *copies;
    const tg_record *rows[BATCH_SIZE];
    size_t count;
} steps_state;

static void pass_copies(steps_state *self, const schema *table) {
    if (self->count)
        op_pass(&self->state,
                &(batch){table, self->rows, self->count, .chosen = first_rows(self->count)});
    self->count = 0;
}

/* Takes the times of the piece from the parts, and moves `*part` past those that it uses up. */
static void share_out(span_row *piece, const time_part **part, size_t *left) {
    int64_t end = piece->start + piece->duration;
    piece->self = piece->wait = 0;
    for (; *left && (*part)->start < end; ++*part, --*left) {
        const time_part *own = *part;
        *(own->is_wait ? &piece->wait : &piece->self) +=
            MIN(own->amount, MIN(own->end, end) - MAX(own->start, piece->start));
        if (own->end > end) return;
    }
}

static void divide_span(steps_state *self, const schema *table, const span_row *whole) {
    int64_t size = ((const steps *)self->state.op)->size, at = whole->start;
    const time_part *part = whole->parts;
    size_t left = whole->part_count;
    do {
        span_row *piece =
            memcpy(self->copies + self->count * table->row_size, whole, table->row_size);
        piece->start = at;
        at = MIN(start_of_step(at, size) + size, whole->start + whole->duration);
        piece->duration = at - piece->start;
        share_out(piece, &part, &left);
        self->rows[self->count++] = &piece->base;
        if (self->count == BATCH_SIZE) pass_copies(self, table);
    } while (at < whole->start + whole->duration);
}

static void divide(op_state *state, batch *rows) {
    steps_state *self = (steps_state *)state;
    if (!self->copies) self->copies = allocate(BATCH_SIZE, rows->schema->row_size);
    for (uint64_t left = rows->chosen; left;)
        divide_span(self, rows->schema, (const span_row *)batch_take(rows, &left));
    pass_copies(self, rows->schema);
}

static void end(op_state *state) {
    release(((steps_state *)state)->copies);
}

op *steps_op(const record_query *wanted) {
    if (wanted->view != VIEW_SPANS || !wanted->bucket) return NULL;
    steps *self =
        op_new(sizeof *self, (op){.merge = end, divide, .state_size = sizeof(steps_state)});
    self->size = step_of_bucket(wanted->bucket);
    return &self->op;
}
