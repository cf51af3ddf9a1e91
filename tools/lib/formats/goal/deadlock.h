/* Finds and reports the cycles of waits in a schedule whose dry run hangs. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_DEADLOCK_H
#define TRACEGRAM_LIB_FORMATS_GOAL_DEADLOCK_H

#include "schedule.h"

/* If the rules of pairing have explained a hang, an operation with no partner is left to them. */
void report_deadlocks(const schedule *plan, const tg_rule *rule, uint64_t eager_limit,
                      bool is_explained);

#endif
