/* Finds the parts of filters that mean nothing in any of the formats at hand, and says why. */
#ifndef TRACEGRAM_TOOLS_CHECK_H
#define TRACEGRAM_TOOLS_CHECK_H

#include "selection.h"

/* Both need the selections that were made from what they check. This one fails the job. */
void check_filters(const filters *wanted, const selection_list *formats);
/* The result's `at` is NULL if the condition is right. */
filter_problem check_condition(const where *condition, const selection_list *formats);

#endif
