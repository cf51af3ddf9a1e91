#include "calls.h"

stored_block spool_store(spool *self, call_block *block) {
    stored_block stored = {.call_count = block->calls.count, .value_count = block->values.count};
    stored.offset = spool_append(self, block->calls.items, stored.call_count * sizeof(mpi_call));
    spool_append(self, block->values.items, stored.value_count * sizeof(uint64_t));
    block->calls.count = block->values.count = 0;
    return stored;
}

void spool_store_endings(spool *self, const call_block *block, stored_block *stored) {
    stored->ending_count = block->endings.count;
    stored->endings_offset =
        spool_append(self, block->endings.items, stored->ending_count * sizeof(request_ending));
}

#define LOAD(array, wanted, offset)                                                                \
    do {                                                                                           \
        ARRAY_RESIZE(array, wanted);                                                               \
        spool_read(self, offset, (array).items, (wanted) * sizeof *(array).items);                 \
    } while (0)

void spool_load(const spool *self, const stored_block *stored, call_block *block) {
    LOAD(block->calls, stored->call_count, stored->offset);
    LOAD(block->values, stored->value_count,
         stored->offset + stored->call_count * sizeof(mpi_call));
    LOAD(block->endings, stored->ending_count, stored->endings_offset);
}

void call_block_free(call_block *self) {
    release(self->calls.items);
    release(self->values.items);
    release(self->endings.items);
}
