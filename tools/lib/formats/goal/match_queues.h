/* The messages and receives that wait for a partner. As in LogGOPSim, a newcomer takes the one that
 * fits and has waited longest; but it finds that by a hash, and not by a walk through a list. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_MATCH_QUEUES_H
#define TRACEGRAM_LIB_FORMATS_GOAL_MATCH_QUEUES_H

#include "schedule.h"

typedef struct match_queues {
    const schedule *plan;
    uint32_t *partners; /* by operation; 0 while it waits */
    uint64_t seed;
    struct queue_entry *entries; /* in the order of their coming, from 1 */
    struct queue_chain *chains;
    uint32_t count, capacity;
} match_queues;

void match_queues_init(match_queues *self, const schedule *plan, uint32_t *partners);
void match_queues_free(match_queues *self);

/* Returns the partner that waits for `newcomer`, and makes `newcomer` its partner. If there is none
 * the index is 0, and `newcomer` itself waits if it `may_wait`. */
ranked_operation match(match_queues *self, ranked_operation newcomer, bool may_wait);

#endif
