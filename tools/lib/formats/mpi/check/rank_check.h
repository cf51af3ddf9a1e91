#ifndef TRACEGRAM_LIB_FORMATS_MPI_CHECK_RANK_CHECK_H
#define TRACEGRAM_LIB_FORMATS_MPI_CHECK_RANK_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker rank_checker;

#endif
