/* An operator that notes the size of the longest chosen record. docs/internals.md explains it. */
#include "tools/lib/job/packing.h"
#include "tools/lib/ops/ops.h"

typedef struct longest {
    op op;
    size_t size;
} longest;

typedef struct longest_state {
    op_state state;
    size_t size;
} longest_state;

static void measure(op_state *state, batch *rows) {
    longest_state *self = (longest_state *)state;
    for (uint64_t left = rows->chosen; left;) {
        size_t size = batch_take(rows, &left)->raw.size;
        if (size > self->size) self->size = size;
    }
    op_pass(state, rows);
}

static void add(op *self, size_t size) {
    job_lock();
    if (size > ((longest *)self)->size) ((longest *)self)->size = size;
    job_unlock();
}

static void merge(op_state *state) {
    add(state->op, ((longest_state *)state)->size);
}

static void pack_size(op *self, tg_buffer *out) {
    pack_word(out, ((longest *)self)->size);
}

static void unpack_size(op *self, tg_string later) {
    add(self, unpack_word(&later));
}

static void finish(op *self) {
    job_report_at(TG_NOTE, NULL, 0, "the longest record has %zu bytes", ((longest *)self)->size);
}

op *longest_op(const record_query *wanted) {
    if (!wanted->groups) return NULL;
    return op_new(sizeof(longest), (op){.merge = merge,
                                        measure,
                                        .pack = pack_size,
                                        unpack_size,
                                        finish,
                                        .state_size = sizeof(longest_state)});
}
