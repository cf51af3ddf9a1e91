/* The life of a scan's context. A string in it points into the input until that is dropped. */
#include "scan_state.h"

#include "runtime/base/id_map.h"

#include <tracegram/internal/points.h>

/* A name that is replaced stays until the end, since records may still point at it. */
typedef struct kept_name {
    struct kept_name *older;
    size_t size;
    char text[];
} kept_name;

struct tg_names {
    tg_id_map by_id; /* to a kept_name's address */
    kept_name *newest;
};

static kept_name *keep_name(tg_scan *self, uint64_t key, tg_string name) {
    const tg_allocator *allocator = &self->options->allocator;
    struct tg_names *names = self->context.names;
    if (!names && (names = self->context.names = tg_allocate(allocator, sizeof *names)))
        tg_id_map_init(&names->by_id, allocator);
    kept_name *kept = names ? tg_allocate(allocator, sizeof *kept + name.size) : NULL;
    if (!kept) return NULL;
    *kept = (kept_name){names->newest, name.size};
    memcpy(kept->text, name.data, name.size);
    names->newest = kept;
    uint64_t *slot = tg_id_map_put(&names->by_id, key);
    if (slot) *slot = (uintptr_t)kept;
    return slot ? kept : NULL;
}

bool tg_recall_name(tg_scan *scan, uint32_t table, uint32_t id, tg_string *name, bool is_given) {
    uint64_t key = (uint64_t)table << 32 | id,
             address = scan->context.names ? tg_id_map_get(&scan->context.names->by_id, key) : 0;
    const kept_name *kept;
    memcpy(&kept, &address, sizeof address);
    if (is_given && (!kept || !tg_same_string((tg_string){kept->text, kept->size}, *name))) {
        kept = keep_name(scan, key, *name);
        scan->out_of_memory |= !kept;
    }
    if (kept) *name = (tg_string){kept->text, kept->size};
    return kept;
}

static void free_names(struct tg_names *self, const tg_allocator *allocator) {
    for (kept_name *name = self->newest, *older; name; name = older) {
        older = name->older;
        tg_release(allocator, name);
    }
    tg_id_map_free(&self->by_id);
    tg_release(allocator, self);
}

static size_t kept_text_count(const tg_scan *self) {
    return self->context.values ? self->format->engine->kept_text_count : 0;
}

void tg_context_prepare(tg_scan *self) {
    size_t size = self->format->engine->context_size;
    if (self->context.values || !size) return;
    tg_kept_text *texts = self->context.values = tg_allocate(&self->options->allocator, size);
    self->out_of_memory |= !texts;
    for (size_t i = 0; texts && i < kept_text_count(self); i++)
        texts[i].bytes.allocator = self->options->allocator;
    size_t tables = self->format->engine->point_table_count;
    if (!texts || !tables) return;
    self->context.points = tg_allocate(&self->options->allocator, tables * sizeof(tg_points));
    self->out_of_memory |= !self->context.points;
}

void tg_context_free(tg_scan *self) {
    tg_kept_text *texts = self->context.values;
    for (size_t i = 0; i < kept_text_count(self); i++) tg_buffer_free(&texts[i].bytes);
    tg_release(&self->options->allocator, texts);
    if (self->context.names) free_names(self->context.names, &self->options->allocator);
    tg_points_free(self);
    self->context = (tg_context){0};
}

void tg_context_keep_texts(tg_scan *self) {
    tg_kept_text *texts = self->context.values;
    for (size_t i = 0; i < kept_text_count(self); i++) {
        tg_kept_text *text = &texts[i];
        if (text->view.data == text->bytes.data) continue;
        text->bytes.size = 0;
        tg_buffer_append(&text->bytes, text->view.data, text->view.size);
        tg_buffer_append(&text->bytes, "", 1);
        self->out_of_memory |= text->bytes.failed;
        text->view = (tg_string){text->bytes.data, text->bytes.failed ? 0 : text->view.size};
    }
}

void tg_context_pin_texts(tg_scan *self) {
    tg_kept_text *texts = self->context.values;
    for (size_t i = 0; i < kept_text_count(self); i++) {
        tg_string *view = &texts[i].view;
        char *copy = view->data ? tg_scratch_take(self, view->size / 8 * 8 + 8) : NULL;
        if (copy) view->data = memcpy(copy, view->data, view->size);
    }
}

void tg_context_swap(tg_scan *a, tg_scan *b) {
    tg_context held = a->context;
    a->context = b->context;
    b->context = held;
}

static void copy_values(tg_scan *to, const tg_scan *from) {
    tg_kept_text *texts = to->context.values;
    const tg_kept_text *originals = from->context.values;
    if (!texts || !originals) return;
    size_t count = kept_text_count(to);
    memcpy(texts + count, originals + count,
           to->format->engine->context_size - count * sizeof *texts);
    for (size_t i = 0; i < count; i++) texts[i].view = originals[i].view;
    tg_context_keep_texts(to);
    if (to->context.points && from->context.points) tg_points_inherit(to, from);
}

void tg_context_copy(tg_scan *to, const tg_scan *from) {
    tg_context_prepare(to);
    const tg_context own = to->context;
    to->context = from->context;
    to->context.values = own.values;
    to->context.points = own.points;
    to->context.names = own.names;
    copy_values(to, from);
}

bool tg_context_values_equal(const tg_scan *a, const tg_scan *b) {
    const tg_kept_text *left = a->context.values, *right = b->context.values;
    if (!left || !right) return left == right;
    size_t count = kept_text_count(a);
    for (size_t i = 0; i < count; i++) {
        if (!tg_same_string(left[i].view, right[i].view)) return false;
    }
    return !memcmp(left + count, right + count,
                   a->format->engine->context_size - count * sizeof *left);
}

void tg_context_inherit(tg_scan *to, const tg_scan *from) {
    copy_values(to, from);
    const tg_id_map *names = from->context.names ? &from->context.names->by_id : NULL;
    for (size_t i = 0; names && names->entries && i <= names->mask; i++) {
        const kept_name *kept;
        memcpy(&kept, &names->entries[i].value, sizeof(uint64_t));
        if (kept && !keep_name(to, names->entries[i].id, (tg_string){kept->text, kept->size}))
            to->out_of_memory = true;
    }
}
