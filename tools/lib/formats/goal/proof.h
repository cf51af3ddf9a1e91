/* Whether an operation that hangs in a dry run does so in every order of events.
 *
 * Time decides which of two receives gets a message if both fit it and neither depends on the
 * other. So a waiting operation is hopeless only if each partner that fits it is hopeless too, or
 * was taken by a rival that is served first in any order. A blocked operation is hopeless if one
 * that it depends on is. The proof collects such a closed set, and fails at a rival that might
 * lose. Such a rival does no harm to a blocked operation that requires both: one of them hangs.
 */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_PROOF_H
#define TRACEGRAM_LIB_FORMATS_GOAL_PROOF_H

#include "dry_run.h"

typedef struct prover prover;

prover *prover_new(const dry_run *run);
void prover_delete(prover *self);
/* No linear way is known to tell which of many rivals come first. So all calls together have a
 * linear budget: once that is spent, nothing more is proved. */
bool hangs_in_any_order(prover *self, uint32_t index);
bool has_given_up(const prover *self);

#endif
