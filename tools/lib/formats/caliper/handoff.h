/* Copies of the records that a worker could not deal with, for the thread that reads in order. A
 * record does not outlive its batch, so a copy holds its line and its lists too. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_HANDOFF_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_HANDOFF_H

#include "caliper.h"
#include "tools/lib/job/job.h"

/* `out` must end at a multiple of 8. */
void cali_pack_record(tg_buffer *out, const caliper_record *record);

typedef ARRAY(tg_string) cali_strings;

/* The record points into `packed`, and into `values`, which is emptied first. */
caliper_record cali_unpack_record(const char *packed, cali_strings *values);

#endif
