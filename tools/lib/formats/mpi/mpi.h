/* What MPI traces mean. Three tracers decode into one model of a run, which has several uses.
 *
 *   decode/    liballprof, liballprof2 and OTF2, into the calls of each rank
 *   comms/     the members of communicators, where a trace does not list them
 *   model/     the run and its calls, and the walk that follows requests through them
 *   schedule/  a walk that writes GOAL
 *   match/     walks that pair sends with receives, and the parts of collectives
 *   check/     the rules for a run as a whole
 */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MPI_H
#define TRACEGRAM_LIB_FORMATS_MPI_MPI_H

#include "check/rank_check.h"
#include "decode/read.h"
#include "match/arrows.h"
#include "match/summary.h"
#include "match/views.h"
#include "schedule/convert.h"

#endif
