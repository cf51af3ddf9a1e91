/* Tells whether the liballprof traces that were named together leave out a rank. */
#ifndef TRACEGRAM_TOOLS_RANK_CHECK_H
#define TRACEGRAM_TOOLS_RANK_CHECK_H

#include "tools/validate/checker.h"

extern const checker rank_checker;

#endif
