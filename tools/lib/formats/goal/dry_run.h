/* Runs a schedule as LogGOPSim does, but without time: operations start in the order in which they
 * become free to, and a message arrives at once. A receive finishes when it has a message. So does
 * a large send when it has a receive; any other operation finishes as it starts. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_DRY_RUN_H
#define TRACEGRAM_LIB_FORMATS_GOAL_DRY_RUN_H

#include "schedule.h"

typedef enum operation_stage { STAGE_BLOCKED, STAGE_STARTED, STAGE_FINISHED } operation_stage;

typedef struct dry_run {
    const schedule *plan;
    bool is_all_eager;            /* no send counts as large */
    const tg_rule *size_mismatch; /* for partners of which only one is large; may be NULL */

    uint8_t *stages; /* by operation */
    /* By operation, with 0 for none. If it finished, its partner. If it only started, the blocked
     * partner that it would get. If it is blocked, an operation that it depends on in vain:
     * if there is a choice, one that leads to a cycle. */
    uint32_t *links;
    bool hangs, leaves_unmatched;
} dry_run;

/* Goes as far as it can, and sets the second half of the struct. */
void dry_run_perform(dry_run *self);
void dry_run_free(dry_run *self);

static inline bool awaits_partner(const dry_run *self, const operation *own) {
    return own->kind == OPERATION_RECEIVE || (own->is_large && !self->is_all_eager);
}

#endif
