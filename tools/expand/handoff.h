/* What a worker hands to the thread that reads in order: finished rows, and between them copies of
 * the records that it could not deal with. A record does not outlive its batch, so a copy holds its
 * line and its lists too. */
#ifndef TRACEGRAM_TOOLS_EXPAND_HANDOFF_H
#define TRACEGRAM_TOOLS_EXPAND_HANDOFF_H

#include "caliper.h"
#include "tools/common/alloc.h"

/* Call it before appending anything to `out`, as often as you like. */
void cali_handoff_begin(tg_buffer *out);
void cali_handoff_add_record(tg_buffer *out, const caliper_record *record);

/* All zeros to begin with. Free `values.items` in the end. */
typedef struct cali_handoff_reader {
    const char *data;
    size_t size, at, next_copy;
    caliper_record record;
    ARRAY(tg_string) values;
} cali_handoff_reader;

void cali_handoff_open(cali_handoff_reader *self, const char *data, size_t size);
/* The rows up to the next record. Call these two in turn. */
tg_string cali_handoff_rows(cali_handoff_reader *self);
/* NULL at the end. The record is valid until the next call. */
const caliper_record *cali_handoff_record(cali_handoff_reader *self);

#endif
