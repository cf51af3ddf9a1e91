#include "schedule.h"

void schedule_init(schedule *self, const char *file) {
    *self = (schedule){file, .open.first = 1};
    ARRAY_PUSH(self->operations, (operation){0});
}

void schedule_free(schedule *self) {
    release(self->operations.items);
    release(self->dependents.items);
    release(self->blocks.items);
    release(self->labelled.items);
}

void schedule_refuse_size(const schedule *self, uint64_t line) {
    job_fail_with(&(tg_diagnostic){
        TG_ERROR, self->file, line,
        .message = "the search for deadlocks takes fewer than 2^31 operations and dependencies, "
                   "and 2^29 lines a block",
        .hint = "--allow deadlock checks the rest"});
}

/* A counting sort, which keeps the order of the file. */
static void add_dependents(schedule *self, const dependency_edge *edges, size_t count) {
    if (self->dependents.count + count > INT32_MAX) schedule_refuse_size(self, self->open.line);
    operation *operations = self->operations.items;
    const uint32_t *labelled = self->labelled.items;
    for (size_t i = 0; i < count; i++) operations[labelled[edges[i].on]].dependents_end++;
    uint32_t total = (uint32_t)self->dependents.count;
    for (size_t i = self->open.first; i < self->operations.count; i++) {
        uint32_t own = operations[i].dependents_end;
        operations[i].dependents_end = total;
        total += own;
    }
    while (self->dependents.capacity < total) {
        self->dependents.items =
            grow_array(self->dependents.items, &self->dependents.capacity, sizeof(dependent));
    }
    self->dependents.count = total;
    for (size_t i = 0; i < count; i++) {
        self->dependents.items[operations[labelled[edges[i].on]].dependents_end++] =
            (dependent){edges[i].needs_only_start, labelled[edges[i].label] & INT32_MAX};
    }
}

void schedule_end_block(schedule *self, uint32_t rank, const dependency_graph *graph) {
    if (!self->open.line) return;
    add_dependents(self, graph ? graph->edges.items : NULL, graph ? graph->edges.count : 0);
    uint32_t end = (uint32_t)self->operations.count;
    ARRAY_PUSH(self->blocks, (rank_block){rank, self->open.first, end, self->open.line});
    self->open = (rank_block){.first = end};
    self->labelled.count = 0;
}

const rank_block *block_of(const schedule *self, uint32_t index) {
    const rank_block *block = self->blocks.items;
    for (size_t left = self->blocks.count; left > 1; left -= left / 2) {
        if (block[left / 2].first <= index) block += left / 2;
    }
    return block;
}

uint64_t line_of(const schedule *self, uint32_t index) {
    return block_of(self, index)->line + self->operations.items[index].line;
}
