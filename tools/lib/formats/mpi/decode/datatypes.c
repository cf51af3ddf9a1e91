#include "gather.h"

/* Those of Open MPI 4 on 64-bit Linux, from MPI_DATATYPE_NULL on. */
// clang-format off
static const int8_t open_mpi_sizes[] = {
    -1, 1, 1, 0, 0,                     /* BYTE, PACKED, UB, LB */
    1, 4, 4, 1, 2, 4, 8, 16,            /* CHARACTER, LOGICAL, the INTEGERs */
    4, 4, 8, 16, 8, 8, 8, 16, 32, 16,   /* the REALs, DOUBLE_PRECISION, the COMPLEXes */
    8, 16, 8, 16, 32,                   /* Fortran's pairs */
    2, 1, 2, 4, 8,                      /* REAL2, the sized LOGICALs */
    4, 1, 1, 1, 2, 2, 4, 4, 8, 8, 8, 8, /* WCHAR to UNSIGNED_LONG_LONG */
    4, 8, 16,                           /* FLOAT, DOUBLE, LONG_DOUBLE */
    8, 12, 20, 12, 8, 6,                /* C's pairs */
    1, 8, 16, 32,                       /* C++'s BOOL and COMPLEXes */
    1, 1, 2, 2, 4, 4, 8, 8,             /* INT8_T to UINT64_T */
    8, 8, 1, 8, 16, 32, 8,              /* AINT, OFFSET, C's BOOL and COMPLEXes, COUNT */
};
// clang-format on

/* A handle of MPICH has the size as its second byte, except for five pairs such as FLOAT_INT. */
static const uint32_t mpich_basic = 0x4c00, first_mpich_pair = 0x8c000000;
static const int8_t mpich_pair_sizes[] = {8, 12, 12, 6, 20};

int64_t size_of_datatype(const tg_id_map *derived, int64_t handle) {
    uint32_t bits = (uint32_t)handle;
    uint64_t known = tg_id_map_get(derived, bits);
    if (known) return (int64_t)(known - 2);
    if (bits < TG_COUNT(open_mpi_sizes)) return open_mpi_sizes[bits];
    if (bits >> 16 == mpich_basic) return bits >> 8 & 0xff;
    bits -= first_mpich_pair;
    return bits < TG_COUNT(mpich_pair_sizes) ? mpich_pair_sizes[bits] : -1;
}

void set_size_of_datatype(tg_id_map *derived, int64_t handle, int64_t size) {
    *id_map_put(derived, (uint32_t)handle) = size < 0 ? 1 : (uint64_t)size + 2;
}

int64_t add_sizes(int64_t a, int64_t b) {
    return a < 0 || b < 0 || __builtin_add_overflow(a, b, &a) ? -1 : a;
}

int64_t multiply_sizes(int64_t a, int64_t b) {
    return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &a) ? -1 : a;
}
