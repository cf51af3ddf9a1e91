/* The tables of points.h, which belong to a scan's context. */
#include "scan_state.h"

#include "runtime/base/id_map.h"

#include <tracegram/internal/points.h>

const tg_point *tg_find_sparse_point(const tg_points *self, uint64_t key) {
    uint64_t place = tg_id_map_get(self->places, key);
    return place ? &self->items[place - 1] : NULL;
}

static bool append_point(tg_scan *scan, tg_points *self, tg_point added) {
    if (self->count == self->room) {
        size_t room = 2 * self->room + 4;
        tg_point *items = tg_resize(&scan->options->allocator, self->items, room * sizeof *items);
        scan->out_of_memory |= !items;
        if (!items) return false;
        self->items = items;
        self->room = room;
    }
    self->items[self->count++] = added;
    return true;
}

static void index_point(tg_scan *scan, tg_points *self, size_t index) {
    const tg_allocator *allocator = &scan->options->allocator;
    if (!self->places && (self->places = tg_allocate(allocator, sizeof *self->places)))
        tg_id_map_init(self->places, allocator);
    uint64_t *place = self->places ? tg_id_map_put(self->places, self->items[index].key) : NULL;
    scan->out_of_memory |= !place;
    if (place) *place = index + 1;
}

void tg_keep_point(tg_scan *scan, unsigned table, uint64_t key, uint64_t value) {
    tg_points *self = &scan->context.points[table];
    const tg_point *known = tg_find_point(scan, table, key);
    size_t index = known ? (size_t)(known - self->items) : self->count;
    if (known) self->items[index].value = value;
    if (known || !append_point(scan, self, (tg_point){key, value})) return;
    if (key == index && index == self->dense)
        self->dense++;
    else
        index_point(scan, self, index);
}

bool tg_extend_line(tg_scan *scan, unsigned table, uint64_t key, int64_t value) {
    tg_points *self = &scan->context.points[table];
    if (self->count && key <= self->items[self->count - 1].key) return false;
    self->latest.span = 0;
    tg_keep_point(scan, table, key, (uint64_t)value);
    return true;
}

static tg_wide round_any(double value) {
    double size = __builtin_fabs(value), shift = __builtin_copysign(0x1p52, value);
    if (size >= 0x1p100) return value < 0 ? INT64_MIN * (tg_wide)2 : INT64_MAX * (tg_wide)2;
    return (tg_wide)(size < 0x1p52 ? value + shift - shift : value);
}

/* A key that is a point's own belongs to the line that ends there. */
int64_t tg_interpolate_anew(tg_points *self, uint64_t key) {
    self->latest = (tg_line){.span = INT64_MAX};
    if (self->count < 2) return 0;
    const tg_point *from = self->items;
    for (size_t count = self->count - 1; count > 1; count -= count / 2) {
        if (from[count / 2].key < key) from += count / 2;
    }
    int64_t value = (int64_t)from->value;
    uint64_t span = from[1].key - from->key;
    double slope = (double)((tg_wide)(int64_t)from[1].value - value) / (double)span;
    if (from + 2 == self->items + self->count) span |= 1ULL << 48;
    bool is_tame = span <= INT64_MAX && span <= ~from->key &&
                   __builtin_fabs(slope) * (double)span < 0x1p50 &&
                   __builtin_fabs((double)value) < 0x1p62;
    self->latest = (tg_line){from->key, is_tame ? span : 0, value, slope};
    volatile double rise = slope * (double)((tg_wide)key - from->key);
    tg_wide sum = value + round_any(rise);
    return sum > INT64_MAX ? INT64_MAX : sum < INT64_MIN ? INT64_MIN : (int64_t)sum;
}

void tg_points_inherit(tg_scan *to, const tg_scan *from) {
    for (unsigned table = 0; table < to->format->engine->point_table_count; table++) {
        const tg_points *original = &from->context.points[table];
        tg_points *copy = &to->context.points[table];
        if (copy->count) continue; /* from an earlier copy of the context */
        copy->dense = original->dense;
        for (size_t i = 0; i < original->count && append_point(to, copy, original->items[i]); i++) {
            if (i >= copy->dense) index_point(to, copy, i);
        }
    }
}

void tg_points_free(tg_scan *self) {
    const tg_allocator *allocator = &self->options->allocator;
    tg_points *tables = self->context.points;
    for (unsigned i = 0; tables && i < self->format->engine->point_table_count; i++) {
        if (!tables[i].room) continue;
        if (tables[i].places) tg_id_map_free(tables[i].places);
        tg_release(allocator, tables[i].places);
        tg_release(allocator, tables[i].items);
    }
    tg_release(allocator, tables);
}
