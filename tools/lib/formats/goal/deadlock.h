/* Finds and reports the cycles of waits in a schedule whose dry run hangs. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_DEADLOCK_H
#define TRACEGRAM_LIB_FORMATS_GOAL_DEADLOCK_H

#include "dry_run.h"

/* If the rules of pairing have explained a hang, an operation with no partner is left to them. */
void report_deadlocks(const schedule *plan, const tg_rule *rule, uint64_t eager_limit,
                      bool is_explained);

/* ---- proof.c ---- */

typedef struct prover prover;

prover *prover_new(const dry_run *run);
void prover_delete(prover *self);
/* No linear way is known to tell which of many rivals come first. So all calls together have a
 * linear budget: once that is spent, nothing more is proved. */
bool hangs_in_any_order(prover *self, uint32_t index);
bool has_given_up(const prover *self);

/* ---- all_orders.c ---- */

/* Whether the schedule hangs however its messages are paired. False if there are too many ways. */
bool hangs_in_all_orders(const dry_run *run);

#endif
