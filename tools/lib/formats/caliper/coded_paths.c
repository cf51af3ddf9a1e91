#include "coded_paths.h"

#include "tools/lib/write/values.h"

/* Makes the run one string, which a writer then copies as a whole. */
static void join_run(cali_coder *self, cali_value_run *run) {
    for (size_t i = 0; i < run->count; i++) {
        if (!cali_is_well_formed(&run->values[i])) return;
    }
    self->text.size = 0;
    append_as_text(&self->text, &basic_types[TYPE_PATH], &(tg_list){run->values, run->count});
    if (self->text.failed) out_of_memory();
    any_value *joined = cali_coder_allocate(self, sizeof *joined + self->text.size);
    *joined = cali_string_value(
        (tg_string){memcpy(joined + 1, self->text.data, self->text.size), self->text.size});
    *run = (cali_value_run){run->label, joined, 1, run->text_size, .joined = run->count - 1};
}

static const cali_coded_path *code_path(cali_coder *self, const cali_node *node, bool is_regions) {
    cali_entry entry = {.node = node};
    self->pairs.count = 0;
    if (is_regions) {
        cali_regions_of(&(cali_entries){&entry, 1, 1}, &self->regions);
        for (size_t i = self->regions.count; i--;)
            ARRAY_PUSH(self->pairs,
                       (cali_pair){&self->view->path, self->regions.items[i].pair.value});
    } else {
        cali_append_printed_pairs(&self->pairs, &entry);
    }
    const cali_pair *pairs = self->pairs.items;
    size_t count = self->pairs.count, runs = 0;
    for (size_t i = 0; i < count; i++) runs += !i || pairs[i].attribute != pairs[i - 1].attribute;
    size_t size =
        sizeof(cali_coded_path) + runs * sizeof(cali_value_run) + count * sizeof(any_value);
    cali_coded_path *path = cali_coder_allocate(self, size);
    any_value *values = (any_value *)(path->runs + runs);
    path->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || pairs[i].attribute != pairs[i - 1].attribute)
            path->runs[path->count++] =
                (cali_value_run){pairs[i].attribute->label, .values = values + i};
        values[i] = cali_basic_value(&pairs[i].value);
        path->runs[path->count - 1].count++;
        path->runs[path->count - 1].text_size += cali_text_size(&pairs[i].value);
    }
    for (size_t i = 0; self->joins_paths && i < runs; i++) {
        if (path->runs[i].count > 1) join_run(self, &path->runs[i]);
    }
    return path;
}

const cali_coded_path *cali_code_path(cali_coder *self, const cali_node *node, bool is_regions) {
    static const cali_coded_path empty = {0};
    const cali_coded_path *path = &empty;
    if (!node) return path;
    uint64_t *address = id_map_put(&self->paths, (uintptr_t)node + is_regions);
    if (!*address) *address = (uintptr_t)code_path(self, node, is_regions);
    memcpy(&path, address, sizeof *address);
    return path;
}
