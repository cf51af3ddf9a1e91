/* Finds the parts of filters that mean nothing in any of the formats at hand, and says why. */
#ifndef TRACEGRAM_LIB_OPS_CHECK_H
#define TRACEGRAM_LIB_OPS_CHECK_H

#include "selection.h"

/* Needs the selections that were made from `wanted`. Fails the job. */
void check_filters(const filters *wanted, const selection_list *formats);

#endif
