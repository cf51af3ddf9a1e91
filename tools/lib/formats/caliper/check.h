/* The rules of Caliper streams that need the tree, for `validate`. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_CHECK_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker caliper_checker;

#endif
