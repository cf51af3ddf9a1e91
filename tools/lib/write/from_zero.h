/* Output whose times are to count from the earliest of them. It waits in a temporary file. */
#ifndef TRACEGRAM_LIB_WRITE_FROM_ZERO_H
#define TRACEGRAM_LIB_WRITE_FROM_ZERO_H

#include "tools/lib/job/files.h"
#include "tools/lib/run/output.h"
#include "tools/lib/table/times.h"

enum { MICROSECOND_DECIMALS = 6 };

/* All zeros is empty. */
typedef struct held_run {
    spool text; /* blocks with whole marks, and otherwise no zero byte */
    picoseconds earliest;
    bool has_time;
} held_run;

/* Appends a mark that stands for the time. */
void held_run_mark(held_run *self, tg_buffer *out, picoseconds time);
/* Writes all, with microseconds for the marks, and leaves it empty. */
void held_run_flush(held_run *self, output *out);

#endif
