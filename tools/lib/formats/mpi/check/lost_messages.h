/* Sends that nobody receives. Pairing takes another reading of the run, so a checker asks for it
 * only if its own sums leave a doubt. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_CHECK_LOST_MESSAGES_H
#define TRACEGRAM_LIB_FORMATS_MPI_CHECK_LOST_MESSAGES_H

#include "tools/lib/check/checker.h"

/* Reports those of the run that has the file of this name. Returns false if it cannot pair them.
 * Call it within report_states(). */
bool report_lost_messages(const check_settings *settings, const tg_rule *rule, const char *name);

#endif
