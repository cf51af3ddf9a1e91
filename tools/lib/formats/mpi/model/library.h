/* The constants that differ between MPI libraries. A trace tells its library by the handle of the
 * world, or of MPI_COMM_SELF. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MODEL_LIBRARY_H
#define TRACEGRAM_LIB_FORMATS_MPI_MODEL_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>

typedef enum mpi_library { OPEN_MPI, MPICH, STANDARD_ABI } mpi_library;

enum { MPICH_NULL = 0x4000000, MPICH_WORLD = 0x44000000, MPICH_SELF };
enum { ABI_WORLD = 0x101, ABI_SELF };
/* Open MPI's. In C they are addresses. */
enum { FORTRAN_WORLD, FORTRAN_SELF, FORTRAN_NULL };

typedef struct mpi_constants {
    int64_t any_source, proc_null, any_tag;
    uint64_t in_place;
} mpi_constants;

static const mpi_constants constants_of[] = {
    [OPEN_MPI] = {-1, -2, -1, 1},
    [MPICH] = {-2, -1, -1, UINT64_MAX},
    [STANDARD_ABI] = {-1, -3, -2, 1},
};

/* Only a rank's first handle is sure to be a predefined one. */
static inline mpi_library library_of(uint64_t first_handle) {
    if (first_handle == MPICH_WORLD || first_handle == MPICH_SELF) return MPICH;
    return first_handle == ABI_WORLD || first_handle == ABI_SELF ? STANDARD_ABI : OPEN_MPI;
}

/* Whether a negative peer is MPI_PROC_NULL or MPI_ANY_SOURCE. */
static inline bool is_special_peer(mpi_library library, int64_t peer) {
    return peer == constants_of[library].proc_null || peer == constants_of[library].any_source;
}

#endif
