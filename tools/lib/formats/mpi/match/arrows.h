/* An arrow for each message, from the call that sends it to the one that completes its receive. */
#ifndef TRACEGRAM_LIB_FORMATS_MPI_MATCH_ARROWS_H
#define TRACEGRAM_LIB_FORMATS_MPI_MATCH_ARROWS_H

#include "tools/lib/ops/ops.h"

/* Each is some numbers of 8 bytes. */
typedef struct arrow_ids {
    tg_string tails, heads;
} arrow_ids;

typedef struct mpi_arrows mpi_arrows;

/* Of the whole MPI runs among the files, which it reads once more, on one process. Messages that
 * leave the window or take no time have none. */
mpi_arrows *find_arrows(const path_list *files, const read_settings *reading, time_window window);

void arrows_begin_file(mpi_arrows *self, const input_path *file);
/* Those at a span of that file, each end once. They last until the next call. */
arrow_ids arrows_take(mpi_arrows *self, tg_string name, int64_t start);

#endif
