/* The parts of a query that had no effect, or not the one that was meant. cali-query passes over
 * them in silence. The rows stay the same as its own. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_WARNINGS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_WARNINGS_H

#include "expansion.h"

/* Once the view has marked the attributes of all streams. */
void cali_warn_of_query(cali_expansion *expansion);

#endif
