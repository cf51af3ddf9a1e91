#ifndef TRACEGRAM_LIB_FORMATS_MPI_CHECK_RANK_CHECK_H
#define TRACEGRAM_LIB_FORMATS_MPI_CHECK_RANK_CHECK_H

#include "tools/lib/check/checker.h"

/* The first is liballprof's. */
extern const checker rank_checker, liballprof2_checker, otf2_checker;

#endif
