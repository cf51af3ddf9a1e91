#include "schedule.h"

void schedule_init(schedule *self, const char *file) {
    *self = (schedule){.file = file};
    ARRAY_PUSH(self->operations, (operation){0});
    self->dependents.items = allocate_raw(0);
}

void schedule_free(schedule *self) {
    release(self->operations.items);
    release(self->dependents.items);
    release(self->blocks.items);
}

/* A counting sort, which keeps the order of the file. */
static void add_dependents(schedule *self, size_t first, const dependency_graph *graph) {
    operation *operations = self->operations.items;
    const uint32_t *labelled = graph->operations.items;
    const dependency_edge *edges = graph->edges.items;
    size_t count = graph->edges.count;
    for (size_t i = 0; i < count; i++) operations[labelled[edges[i].on]].dependents_end++;
    uint32_t total = (uint32_t)self->dependents.count;
    for (size_t i = first; i < self->operations.count; i++) {
        uint32_t own = operations[i].dependents_end;
        operations[i].dependents_end = total;
        total += own;
    }
    ARRAY_RESIZE(self->dependents, total);
    for (size_t i = 0; i < count; i++) {
        self->dependents.items[operations[labelled[edges[i].on]].dependents_end++] =
            (dependent){edges[i].needs_only_start, labelled[edges[i].label] & INT32_MAX};
    }
}

void schedule_end_block(schedule *self, uint32_t rank, uint64_t line,
                        const dependency_graph *graph) {
    uint32_t first = self->blocks.count ? self->blocks.items[self->blocks.count - 1].end : 1;
    size_t end = self->operations.count;
    if (first == end) return;
    if (end > INT32_MAX || self->dependents.count + graph->edges.count > INT32_MAX) {
        job_fail_with(&(tg_diagnostic){
            TG_ERROR, self->file, line,
            .message = "the schedule has 2^31 operations or dependencies, too many to run it",
            .hint = "--allow deadlock checks the other rules"});
    }
    add_dependents(self, first, graph);
    ARRAY_PUSH(self->blocks, (rank_block){rank, first, (uint32_t)end, line});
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
