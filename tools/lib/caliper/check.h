/* The rules of Caliper streams that need the tree, for `validate`. */
#ifndef TRACEGRAM_TOOLS_EXPAND_CHECK_H
#define TRACEGRAM_TOOLS_EXPAND_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker caliper_checker;

#endif
