/* The numbers that records leave `per` a key, for later records to look up or to interpolate. */
#ifndef TRACEGRAM_INTERNAL_POINTS_H
#define TRACEGRAM_INTERNAL_POINTS_H

#include <tracegram/internal/scalar.h>
#include <tracegram/internal/scan.h>

/* With two keys, each value of the first has its own points. */
enum { TG_POINT_GROUPS = 256 };

typedef struct tg_point {
    uint64_t key, value;
} tg_point;

/* It holds for the `span` keys after `key`, where no value is near the limit of any type. */
typedef struct tg_line {
    uint64_t key, span;
    int64_t value;
    double slope;
} tg_line;

typedef struct tg_points {
    tg_point *items;
    size_t dense; /* the first so many have the keys 0, 1, 2 and so on */
    size_t count, room;
    struct tg_id_map *places; /* of the others, counted from 1 */
    tg_line latest;           /* that was interpolated on */
} tg_points;

/* A failed allocation shows in the scan. */
TG_API void tg_keep_point(tg_scan *scan, unsigned table, uint64_t key, uint64_t value);
/* The same for points that are interpolated. Returns false unless the key is above all others. */
TG_API bool tg_extend_line(tg_scan *scan, unsigned table, uint64_t key, int64_t value);
TG_API const tg_point *tg_find_sparse_point(const tg_points *self, uint64_t key);
TG_API int64_t tg_interpolate_anew(tg_points *self, uint64_t key);

/* NULL if there is none. */
TG_INLINE const tg_point *tg_find_point(const tg_scan *scan, unsigned table, uint64_t key) {
    const tg_points *self = &scan->context.points[table];
    if (TG_LIKELY(key < self->dense)) return &self->items[key];
    return self->places ? tg_find_sparse_point(self, key) : NULL;
}

/* Below 2^51: to the nearest, and a tie to the even one, with no call of libm. */
TG_INLINE int64_t tg_round_even(double value) {
    double shifted = value + 0x1.8p52;
    int64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return bits - 0x4338000000000000;
}

/* On the line through the key's two neighbours; the outer lines go on. 0 if there is no line. */
TG_INLINE int64_t tg_interpolate(tg_scan *scan, unsigned table, uint64_t key) {
    tg_points *self = &scan->context.points[table];
    uint64_t distance = key - self->latest.key;
    if (TG_UNLIKELY(distance - 1 >= self->latest.span)) return tg_interpolate_anew(self, key);
    double rise = self->latest.slope * (double)(int64_t)distance;
#ifdef __FP_FAST_FMA
    rise = *(volatile double *)&rise; /* it must not be fused with the sum that rounds it */
#endif
    return self->latest.value + tg_round_even(rise);
}

/* Whether a computed value is an integer of that range. */
TG_INLINE bool tg_fits(tg_scalar value, tg_wide min, tg_wide max) {
    return value.kind == TG_SCALAR_INTEGER && value.integer >= min && value.integer <= max;
}

#endif
