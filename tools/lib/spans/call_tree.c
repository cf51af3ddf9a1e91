#include "call_tree.h"

#include "tools/lib/job/job.h"

const span_name *call_tree_name(call_tree *self, tg_string text) {
    if (!self->names.count) self->by_text = new_id_map();
    size_t index = number_of_key(&self->by_text, tg_id_map_name(&self->by_text, text));
    if (index < self->names.count) return self->names.items[index];
    span_name *added = arena_allocate(&self->memory, sizeof *added + text.size);
    *added = (span_name){{(char *)(added + 1), text.size}, .index = (uint32_t)index};
    if (text.size) memcpy(added + 1, text.data, text.size);
    ARRAY_PUSH(self->names, added);
    return added;
}

call_path *call_tree_add(call_tree *self, const call_path *parent, const span_name *name) {
    if (self->paths.count == MOST_PATHS)
        job_fail("the spans have more than %d different paths, as when many overlap on one track; "
                 "choose a window, or do without the call tree and the column 'path'",
                 MOST_PATHS);
    call_path *added = arena_allocate(&self->memory, sizeof *added);
    *added = (call_path){name, parent, (uint32_t)self->paths.count, parent ? parent->depth + 1 : 0};
    ARRAY_PUSH(self->paths, added);
    return added;
}

void call_tree_free(call_tree *self) {
    release(self->names.items);
    release(self->paths.items);
    tg_id_map_free(&self->by_text);
    tg_id_map_free(&self->by_parent);
    arena_free(&self->memory);
}
