#include "origin.h"

enum { WORDS_WORTH_WRITING = 64 << 10 };

cali_origin cali_origin_new(cali_tree *tree) {
    cali_origin made = {0};
    cali_globals_init(&made.globals, tree);
    return made;
}

static void put_away(cali_origin *self) {
    spool_append(&self->rows, &self->words.count, sizeof self->words.count);
    spool_append(&self->rows, self->words.items, self->words.count * sizeof(uint64_t));
    self->words.count = 0;
}

void cali_origin_hold(cali_origin *self, const cali_entries *row) {
    size_t start = self->words.count;
    ARRAY_PUSH(self->words, 0);
    for (size_t i = 0; i < row->count; i++) cali_pack_entry(&self->words, &row->items[i]);
    self->words.items[start] = self->words.count - start - 1;
    if (self->words.count >= WORDS_WORTH_WRITING) put_away(self);
}

typedef struct replay {
    cali_pair file;
    cali_row_taker *take;
    void *context;
    cali_entries globals, row, pairs;
    tg_id_map last_row_with; /* by attribute */
    uint64_t rows;
} replay;

static void replay_rows(replay *self, const uint64_t *words, size_t size) {
    for (size_t at = 0; at < size; at += 1 + words[at]) {
        cali_unpack(words + at + 1, words[at], &self->row);
        cali_flatten(&self->row, &self->pairs);
        self->rows++;
        for (size_t i = 0; i < self->pairs.count; i++) {
            const cali_attribute *attribute = self->pairs.items[i].pair.attribute;
            if (attribute->flags & CALI_GLOBAL)
                *id_map_put(&self->last_row_with, (uintptr_t)attribute) = self->rows;
        }
        for (size_t i = 0; i < self->globals.count; i++) {
            cali_pair pair = self->globals.items[i].pair;
            if (tg_id_map_get(&self->last_row_with, (uintptr_t)pair.attribute) != self->rows)
                cali_add_own(&self->row, pair.attribute, pair.value);
        }
        cali_add_own(&self->row, self->file.attribute, self->file.value);
        self->take(self->context, &self->row);
    }
}

void cali_origin_end(cali_origin *self, cali_view *view, cali_pair file, cali_row_taker *take,
                     void *context) {
    replay state = {file, take, context, .last_row_with = new_id_map()};
    cali_flatten(&self->globals.entries, &state.pairs);
    /* Runs differ in their attributes' metadata, but are to be compared. */
    for (size_t i = state.pairs.count; i--;) {
        cali_pair pair = state.pairs.items[i].pair;
        if ((pair.attribute->flags & (CALI_GLOBAL | CALI_HIDDEN)) == CALI_GLOBAL)
            cali_add_own(&state.globals, cali_view_first(view, pair.attribute), pair.value);
    }
    for (uint64_t offset = 0; offset < self->rows.size;) {
        size_t size;
        spool_read(&self->rows, offset, &size, sizeof size);
        uint64_t *words = allocate_raw(size * sizeof *words);
        spool_read(&self->rows, offset + sizeof size, words, size * sizeof *words);
        offset += sizeof size + size * sizeof *words;
        replay_rows(&state, words, size);
        release(words);
        job_advance(0);
    }
    replay_rows(&state, self->words.items, self->words.count);
    void *blocks[] = {state.globals.items, state.row.items, state.pairs.items, self->words.items,
                      self->rows.fd};
    for (size_t i = 0; i < TG_COUNT(blocks); i++) release(blocks[i]);
    tg_id_map_free(&state.last_row_with);
    cali_globals_free(&self->globals);
}
