/* The messages or the collectives of a run, as the source of a list of operators. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_VIEWS_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_VIEWS_H

#include "tools/lib/ops/ops.h"

/* As scan_new() and scan_run(). */
record_scan *mpi_scan_new(const input_options *inputs, const record_query *wanted);
void mpi_scan_run(record_scan *scan, op *writer);

#endif
