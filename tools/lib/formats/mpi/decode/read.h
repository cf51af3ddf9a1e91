/* From files to the model of a run. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_DECODE_READ_H
#define TRACEGRAM_LIB_FORMATS_MPI_DECODE_READ_H

#include "tools/lib/formats/mpi/model/run.h"

bool is_mpi_format(const tg_format *format);

/* The run that the operands name, with its ranks not yet read. `command` is for messages. Ends the
 * job once there is an error. */
mpi_run *find_mpi_run(const input_options *inputs, const char *command, run_settings settings);

/* Reads all ranks, and gives each use of a handle its communicator. Returns false after an error.
 */
bool read_mpi_run(mpi_run *self);

/* Both, for files that another pass has read and reported on. Returns NULL unless they are one
 * whole run without errors, and can be read again. */
mpi_run *reread_mpi_run(const path_list *files, const read_settings *reading);

/* Of one of those files. NO_INDEX if it has no rank's calls. */
uint32_t rank_of_file(const mpi_run *self, const input_path *file);

#endif
