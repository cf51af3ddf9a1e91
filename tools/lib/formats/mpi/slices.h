/* The slices of a grid that MPI_Cart_sub may have made, if neither the grid's extents nor the axes
 * that it keeps are known. Members are given by their ranks in the grid. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_SLICES_H
#define TRACEGRAM_LIB_FORMATS_MPI_SLICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_AXES = 32 };

/* The axes that it keeps, the fastest first. */
typedef struct slice {
    uint32_t origin, axes;
    uint32_t strides[MOST_AXES], extents[MOST_AXES];
} slice;

typedef struct slice_query {
    uint32_t grid_size, size;                         /* the one is a multiple of the other */
    size_t grid_axes;                                 /* 0 for any number */
    uint32_t member, rank;                            /* that member has this rank in the slice */
    int64_t *steps;                                   /* it counts them down, and stops at 0 */
    bool (*visit)(void *context, const slice *found); /* returns whether to go on */
    void *context;
} slice_query;

void visit_slices(const slice_query *query);
uint32_t member_of_slice(const slice *self, uint32_t rank);

#endif
