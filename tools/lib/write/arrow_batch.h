/* Rows as Arrow columns. A batch outlives its job, and any thread may use it. What is exported of
 * it shares its buffers, and keeps it alive. */
#ifndef TRACEGRAM_LIB_WRITE_ARROW_BATCH_H
#define TRACEGRAM_LIB_WRITE_ARROW_BATCH_H

#include "arrow_abi.h"

#include <tracegram/reflect.h>

typedef struct arrow_batch arrow_batch;

/* Where a job's batches go, in order. It returns false to cancel the job. */
typedef struct arrow_receiver {
    bool (*on_batch)(void *context, arrow_batch *rows);
    void *context;
} arrow_receiver;

/* A receiver retains what it wants to keep. `self` may be NULL for the second. */
arrow_batch *arrow_batch_retain(arrow_batch *self);
void arrow_batch_release(arrow_batch *self);

/* The record type's; empty if the table is not of one type. */
const char *arrow_batch_name(const arrow_batch *self);
size_t arrow_batch_length(const arrow_batch *self);
size_t arrow_batch_width(const arrow_batch *self);
const char *arrow_batch_column(const arrow_batch *self, size_t index);
bool arrow_batches_agree(const arrow_batch *a, const arrow_batch *b);

/* Both return false if memory runs out. */
bool arrow_export_schema(arrow_batch *self, struct ArrowSchema *out);
bool arrow_export_array(arrow_batch *self, struct ArrowArray *out);

#endif
