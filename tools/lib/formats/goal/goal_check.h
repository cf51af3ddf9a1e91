/* The rules of GOAL that its grammar cannot say. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_GOAL_CHECK_H
#define TRACEGRAM_LIB_FORMATS_GOAL_GOAL_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker goal_checker;

#endif
