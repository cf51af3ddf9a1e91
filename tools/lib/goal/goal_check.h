/* The rules of GOAL that its grammar cannot say. */
#ifndef TRACEGRAM_TOOLS_GOAL_CHECK_H
#define TRACEGRAM_TOOLS_GOAL_CHECK_H

#include "tools/lib/check/checker.h"

extern const checker goal_checker;

/* For the state of a run: a send of more `bytes` waits for its receive. */
void goal_check_set_eager_limit(void *state, uint64_t bytes);

#endif
