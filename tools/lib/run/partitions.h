/* Dividing the inputs among the processes. */
#ifndef TRACEGRAM_LIB_RUN_PARTITIONS_H
#define TRACEGRAM_LIB_RUN_PARTITIONS_H

#include "run.h"

/* For a pipe or an archive. */
void refuse_undivided(const input_path *path);

/* ---- So that a file is looked at once, and not once by each process ---- */

path_list own_slice(input_path *paths, size_t count);
/* Tells all what each has found in its slice. `named` is a format that need not be built in. */
void gather_findings(input_path *paths, size_t count, const tg_format *named);

/* ---- Reading ---- */

/* What is not cut. Lines are cut apart only in a file that `is_divisible`. */
typedef enum partition_unit { PARTITION_LINES, PARTITION_FILES, PARTITION_RUNS } partition_unit;

/* This process's partitions of the inputs: about as many bytes as any other's. All call it. */
path_list own_partitions(const path_list *all, partition_unit unit);
/* Whether each is a directory's, and it is quicker to deal them out than to divide one after
 * another. */
bool suits_whole_runs(const path_list *all);

#endif
