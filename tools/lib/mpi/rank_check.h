/* Checks the liballprof traces of a run against each other. */
#ifndef TRACEGRAM_TOOLS_RANK_CHECK_H
#define TRACEGRAM_TOOLS_RANK_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker rank_checker;

#endif
