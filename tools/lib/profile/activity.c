#include "activity.h"

enum { NAMES_OF_A_STEP = 8, MOST_CELLS_OF_A_FILE = 1 << 21, STEP_BITS = 9 };
_Static_assert(MOST_STEPS <= 1 << STEP_BITS, "a step's low bits tell it from the others");

static int64_t step_start(const activity *self, int64_t time) {
    return (int64_t)((uint64_t)time & UINT64_MAX << self->time_shift);
}

/* It must fit in. */
static void put(activity *self, activity_cell added) {
    tg_wide amount = added.self;
    uint32_t block = added.lane >> self->lane_shift;
    added = (activity_cell){0, step_start(self, added.time), block << self->lane_shift, added.name};
    uint64_t place = number_of_key(&self->blocks, block) << STEP_BITS |
                     ((uint64_t)added.time >> self->time_shift) % (1 << STEP_BITS);
    KEYED_ITEM(self->cells, pair_key(place, added.name), added)->self += amount;
}

/* The cells are put back where they lie, since they only become fewer. */
static void put_again(activity *self) {
    size_t count = self->cells.count;
    KEYED_CLEAR(self->cells);
    tg_id_map_clear(&self->blocks);
    for (size_t i = 0; i < count; i++) put(self, self->cells.items[i]);
}

void activity_coarsen(activity *self, unsigned time_shift, unsigned lane_shift) {
    if (time_shift <= self->time_shift && lane_shift <= self->lane_shift) return;
    self->time_shift = MAX(self->time_shift, time_shift);
    self->lane_shift = MAX(self->lane_shift, lane_shift);
    put_again(self);
}

static void take_in(activity *self, int64_t first, int64_t last) {
    self->first = self->cells.count ? MIN(self->first, first) : first;
    self->last = self->cells.count ? MAX(self->last, last) : last;
    unsigned shift = self->time_shift;
    while ((tg_wide)(self->last >> shift) - (self->first >> shift) >= MOST_STEPS) shift++;
    activity_coarsen(self, shift, 0);
}

void activity_add(activity *self, activity_cell added) {
    take_in(self, added.time, added.time);
    put(self, added);
    while (self->blocks.count > MOST_BLOCKS) activity_coarsen(self, 0, self->lane_shift + 1);
}

static void add_part(activity *self, const time_part *part, uint32_t lane, uint32_t name) {
    if (part->amount != part->end - part->start) {
        /* Nothing tells where in the interval it lies, so one step must hold all of that. */
        unsigned shift =
            64 - (unsigned)__builtin_clzll((uint64_t)(part->start ^ (part->end - 1)) | 1);
        activity_coarsen(self, MIN(shift, 62), 0);
        activity_add(self, (activity_cell){part->amount, part->start, lane, name});
        return;
    }
    take_in(self, part->start, part->end - 1);
    for (int64_t at = part->start, until; at < part->end; at = until) {
        until = (int64_t)MIN((tg_wide)step_start(self, at) + (1LL << self->time_shift), part->end);
        activity_add(self, (activity_cell){until - at, at, lane, name});
    }
}

void activity_add_row(activity *self, const span_row *row) {
    for (const time_part *part = row->parts; part < row->parts + row->part_count; part++) {
        if (!part->is_wait) add_part(self, part, row->track->index, row->label->index);
    }
    if (self->cells.count > MOST_CELLS_OF_A_FILE) activity_trim(self);
}

static int compare_cells(const void *left, const void *right) {
    const activity_cell *a = left, *b = right;
    if (a->lane != b->lane) return COMPARE(a->lane, b->lane);
    if (a->time != b->time) return COMPARE(a->time, b->time);
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->name, b->name);
}

void activity_sort(activity *self) {
    ARRAY_SORT(self->cells, compare_cells);
}

void activity_trim(activity *self) {
    activity_sort(self);
    activity_cell *cells = self->cells.items;
    for (size_t i = NAMES_OF_A_STEP; i < self->cells.count; i++) {
        const activity_cell *before = &cells[i - NAMES_OF_A_STEP];
        if (before->lane == cells[i].lane && before->time == cells[i].time)
            cells[i].name = OTHER_NAMES;
    }
    put_again(self);
}

void activity_free(activity *self) {
    tg_id_map_free(&self->blocks);
    KEYED_FREE(self->cells);
    *self = (activity){0};
}
