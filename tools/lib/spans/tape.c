#include "tape.h"

enum { READ_SIZE = 8 << 10 };

void tape_free(tape *self) {
    release(self->earlier.fd);
    tg_buffer_free(&self->latest);
}

bool tape_load(const tape *self, tape_part *part, size_t size) {
    if (part->offset == part->end) {
        if (part->at != part->stop) return true;
        tg_buffer_free(&part->block);
        return false;
    }
    uint64_t offset = part->offset - (size_t)(part->stop - part->at), spooled = self->earlier.size;
    size = MIN(part->end - offset, MAX(size, READ_SIZE));
    if (!part->block.data) part->block = new_buffer();
    char *block = tg_buffer_reserve(&part->block, size);
    size_t older = offset < spooled ? MIN(size, spooled - offset) : 0;
    spool_read(&self->earlier, offset, block, older);
    if (size > older)
        memcpy(block + older, self->latest.data + (offset + older - spooled), size - older);
    part->offset = offset + size;
    part->at = block;
    part->stop = block + size;
    return true;
}
