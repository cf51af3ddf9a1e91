/* The slices of a grid that MPI_Cart_sub may have made, if neither the grid's extents nor the axes
 * that it keeps are known. Members are given by their ranks in the grid. */
#include "binding.h"

/* What is left of a grid's shape, as its axes are tried from the fastest on. */
typedef struct grid_rest {
    uint32_t stride, kept, dropped; /* products of extents: so far, and of those still to come */
    uint32_t rank, axes;
    bool keeps; /* the next axis. Neighbours that are both kept or both dropped act as one. */
} grid_rest;

static bool try_rest(const slice_query *query, slice *found, grid_rest rest);

static bool try_axis(const slice_query *query, slice *found, grid_rest rest, uint32_t extent) {
    uint32_t at = query->member / rest.stride % extent;
    if (extent == 1 || (rest.keeps && rest.rank % extent != at)) return true;
    grid_rest next = rest;
    next.stride *= extent;
    next.axes--;
    next.keeps = !rest.keeps;
    if (rest.keeps) {
        next.kept /= extent;
        next.rank /= extent;
        found->strides[found->axes] = rest.stride;
        found->extents[found->axes++] = extent;
    } else {
        next.dropped /= extent;
        found->origin += at * rest.stride;
    }
    bool goes_on = try_rest(query, found, next);
    found->axes -= rest.keeps;
    found->origin -= rest.keeps ? 0 : at * rest.stride;
    return goes_on;
}

static bool try_rest(const slice_query *query, slice *found, grid_rest rest) {
    if (rest.kept == 1 && rest.dropped == 1) return query->visit(query->context, found);
    uint32_t left = rest.keeps ? rest.kept : rest.dropped;
    for (uint32_t low = 1; rest.axes && low * low <= left; low++) {
        if (--*query->steps <= 0) return false;
        if (left % low) continue;
        if (!try_axis(query, found, rest, left / low)) return false;
        if (low * low < left && !try_axis(query, found, rest, low)) return false;
    }
    return true;
}

void visit_slices(const slice_query *query) {
    size_t axes = query->grid_axes && query->grid_axes < MOST_AXES ? query->grid_axes : MOST_AXES;
    grid_rest whole = {1,           query->size,    query->grid_size / query->size,
                       query->rank, (uint32_t)axes, true};
    slice found = {0};
    if (!try_rest(query, &found, whole)) return;
    whole.keeps = false;
    try_rest(query, &found, whole);
}

uint32_t member_of_slice(const slice *self, uint32_t rank) {
    uint32_t member = self->origin;
    for (uint32_t axis = 0; axis < self->axes; rank /= self->extents[axis++])
        member += rank % self->extents[axis] * self->strides[axis];
    return member;
}
