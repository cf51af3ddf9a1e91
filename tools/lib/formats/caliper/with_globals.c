/* --with-globals adds a file's name and globals to its rows. Globals come at a file's end, so until
 * then the rows wait in a temporary file. */
#include "globals.h"
#include "operators.h"
#include "tools/lib/job/files.h"

enum { WORDS_WORTH_WRITING = 64 << 10 };

typedef struct globals_op {
    cali_op base;
    cali_globals globals; /* of this file alone */
    group_key words;      /* rows, each after its size, that are not yet in `blocks` */
    spool blocks;

    /* At the file's end. */
    bool is_complete;
    cali_pair file;
    cali_entries added, pairs;
    tg_id_map last_row_with; /* by attribute */
    uint64_t rows;
} globals_op;

static void hold(globals_op *self, const cali_entries *row) {
    size_t start = self->words.count;
    ARRAY_PUSH(self->words, 0);
    cali_pack_entries(&self->words, row);
    self->words.items[start] = self->words.count - start - 1;
    if (self->words.count < WORDS_WORTH_WRITING) return;
    spool_append_block(&self->blocks, (tg_string){(const char *)self->words.items,
                                                  self->words.count * sizeof(uint64_t)});
    self->words.count = 0;
}

static void push(op_state *state, batch *rows) {
    globals_op *self = (globals_op *)state->op;
    if (self->is_complete) {
        op_pass(state, rows);
    } else {
        for (uint64_t left = rows->chosen; left;) hold(self, &cali_take_row(rows, &left)->entries);
    }
}

void cali_note_file_globals(op *self, const cali_entries *record, size_t refs) {
    cali_globals_add(&((globals_op *)self)->globals, record, refs);
}

static void push_held(globals_op *self, cali_worker *worker, const uint64_t *words, size_t size) {
    for (size_t at = 0; at < size; at += 1 + words[at]) {
        cali_entries *row = cali_new_row(worker, 0);
        cali_unpack(words + at + 1, words[at], row);
        cali_flatten(row, &self->pairs);
        self->rows++;
        ARRAY_EACH(const cali_entry, each, self->pairs) {
            if (each->pair.attribute->flags & CALI_GLOBAL)
                *id_map_put(&self->last_row_with, (uintptr_t)each->pair.attribute) = self->rows;
        }
        ARRAY_EACH(const cali_entry, each, self->added) {
            if (tg_id_map_get(&self->last_row_with, (uintptr_t)each->pair.attribute) != self->rows)
                ARRAY_PUSH(*row, *each);
        }
        cali_add_own(row, self->file.attribute, self->file.value);
    }
    cali_push_rows(worker);
}

void cali_add_file_globals(op *base, cali_worker *worker, const char *file) {
    globals_op *self = (globals_op *)base;
    cali_view *view = self->base.view;
    self->file =
        (cali_pair){cali_view_define(view, cali_view_use(view, "input.file"), CALI_STRING, 0),
                    cali_string_value(string_of(file))};
    cali_flatten(&self->globals.entries, &self->pairs);
    /* Runs differ in their attributes' metadata, but are to be compared. */
    for (size_t i = self->pairs.count; i--;) {
        cali_pair pair = self->pairs.items[i].pair;
        if ((pair.attribute->flags & (CALI_GLOBAL | CALI_HIDDEN)) == CALI_GLOBAL)
            cali_add_own(&self->added, cali_view_first(view, pair.attribute), pair.value);
    }
    self->is_complete = true;
    tg_buffer block = new_buffer();
    for (uint64_t offset = 0; spool_read_block(&self->blocks, &offset, &block); job_advance(0))
        push_held(self, worker, (const void *)block.data, block.size / sizeof(uint64_t));
    push_held(self, worker, self->words.items, self->words.count);
    self->is_complete = false;

    tg_buffer_free(&block);
    release(self->blocks.fd);
    self->blocks = (spool){0};
    self->words.count = self->added.count = 0;
    cali_globals_free(&self->globals);
    self->globals = cali_globals_new(view->tree);
}

op *cali_with_globals_op(cali_view *view) {
    globals_op *self = (globals_op *)cali_op_new(sizeof *self, view,
                                                 (op){.begin = cali_require_order, .push = push});
    self->globals = cali_globals_new(view->tree);
    return &self->base.op;
}
