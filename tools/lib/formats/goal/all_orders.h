/* Tries every way in which the messages of a small schedule can be paired. */
#ifndef TRACEGRAM_LIB_FORMATS_GOAL_ALL_ORDERS_H
#define TRACEGRAM_LIB_FORMATS_GOAL_ALL_ORDERS_H

#include "dry_run.h"

/* Whether the run's schedule hangs in all of them. False if there are too many to try. */
bool hangs_in_all_orders(const dry_run *run);

#endif
