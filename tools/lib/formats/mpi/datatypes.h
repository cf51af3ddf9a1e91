/* The sizes of a rank's datatypes, by their Fortran handles in Open MPI and MPICH. A size that is
 * not known is negative. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_DATATYPES_H
#define TRACEGRAM_LIB_FORMATS_MPI_DATATYPES_H

#include "tools/lib/job/heap.h"

/* `derived` has the sizes that were set. */
int64_t size_of_datatype(const tg_id_map *derived, int64_t handle);
void set_size_of_datatype(tg_id_map *derived, int64_t handle, int64_t size);

/* Sums and products in which what is not known stays so. */
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

#endif
