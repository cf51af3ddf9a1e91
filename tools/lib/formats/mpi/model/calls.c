#include "calls.h"

#include <unistd.h>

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

static void overwrite(const spool *self, uint64_t offset, const void *data, size_t size) {
    if (pwrite(*self->fd, data, size, (off_t)offset) != (ssize_t)size)
        fail_to_write("a temporary file in TMPDIR");
}

void spool_amend(const spool *self, const stored_block *stored, size_t index,
                 const mpi_call *call) {
    overwrite(self, stored->offset + index * sizeof *call, call, sizeof *call);
    if (!is_collective(call)) return;
    uint64_t values = stored->offset + stored->call_count * sizeof *call;
    overwrite(self, values + ((uint64_t)call->values + VALUE_ROOT_SIZE) * sizeof call->size,
              &call->size, sizeof call->size);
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
