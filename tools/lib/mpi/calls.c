#include "calls.h"

#include "liballprof.h"
#include "tools/lib/context/report.h"
#include "tools/lib/export/output.h"

#include <errno.h>
#include <unistd.h>

static uint64_t append(call_spool *self, const void *data, size_t size) {
    if (!write_all(self->fd, data, size)) fail_to_write("a temporary file in TMPDIR");
    self->size += size;
    return self->size - size;
}

stored_block spool_store(call_spool *self, call_block *block) {
    stored_block stored = {.call_count = block->calls.count, .value_count = block->values.count};
    stored.offset = append(self, block->calls.items, stored.call_count * sizeof(mpi_call));
    append(self, block->values.items, stored.value_count * sizeof(uint64_t));
    block->calls.count = block->values.count = 0;
    return stored;
}

void spool_store_endings(call_spool *self, const call_block *block, stored_block *stored) {
    stored->ending_count = block->endings.count;
    stored->endings_offset =
        append(self, block->endings.items, stored->ending_count * sizeof(request_ending));
}

static void read_back(const call_spool *self, uint64_t offset, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(self->fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (got <= 0) fail("cannot read a temporary file: %s", strerror(got ? errno : EIO));
        done += (size_t)got;
    }
}

#define LOAD(array, wanted, offset)                                                                \
    do {                                                                                           \
        while ((array).capacity < (wanted)) {                                                      \
            (array).items = grow_array((array).items, &(array).capacity, sizeof *(array).items);   \
        }                                                                                          \
        (array).count = (wanted);                                                                  \
        read_back(self, offset, (array).items, (wanted) * sizeof *(array).items);                  \
    } while (0)

void spool_load(const call_spool *self, const stored_block *stored, call_block *block) {
    LOAD(block->calls, stored->call_count, stored->offset);
    LOAD(block->values, stored->value_count,
         stored->offset + stored->call_count * sizeof(mpi_call));
    LOAD(block->endings, stored->ending_count, stored->endings_offset);
}

void call_block_free(call_block *self) {
    free(self->calls.items);
    free(self->values.items);
    free(self->endings.items);
}

const char *mpi_call_name(unsigned kind) {
    return liballprof_format.record_types[kind].name;
}
