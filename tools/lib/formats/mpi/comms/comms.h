/* The members of communicators, where a trace does not list them. binding.h has the method. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_COMMS_COMMS_H
#define TRACEGRAM_LIB_FORMATS_MPI_COMMS_COMMS_H

#include "tools/lib/formats/mpi/model/run.h"

/* Gives each use of a handle its communicator. */
void bind_communicators(mpi_run *self);
/* Warns of those whose members log different collectives. */
void check_communicators(mpi_run *self);

#endif
