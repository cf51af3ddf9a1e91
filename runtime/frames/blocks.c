#include "blocks.h"

#include "runtime/base/newline.h"

#include <unistd.h>

void tg_blocks_init(tg_blocks *self, tg_framer *framer, const tg_format *format, size_t size,
                    size_t skew) {
    self->format = format;
    self->size = size;
    self->skew = skew;
    tg_source *source = &self->source;
    *source = framer->source;
    bool is_as_stored = !source->codec && source->stored_used == source->stored.size;
    off_t position = is_as_stored && source->fd >= 0 ? lseek(source->fd, 0, SEEK_CUR) : -1;
    self->is_plain_file = position >= 0;
    self->start = self->position = (uint64_t)position;
    self->offset = framer->offset + tg_framer_pending(framer).size;
    tg_tickets_init(&self->fetched);

    tg_source_init(&framer->source, source->allocator);
    framer->source.stored_total = source->stored_total;
    framer->source.sniffed = framer->source.has_given = framer->source.more_will_be_lent = true;
}

void tg_blocks_stop(tg_blocks *self) {
    tg_tickets_end_at(&self->fetched, 0);
}

void tg_blocks_free(tg_blocks *self) {
    tg_source_free(&self->source);
    tg_tickets_destroy(&self->fetched);
}

/* From the start of block 0. */
static uint64_t start_of_block(const tg_blocks *self, uint64_t number) {
    return number ? number * self->size - self->skew : 0;
}

static size_t size_of_block(const tg_blocks *self, uint64_t number) {
    return number ? self->size : self->size - self->skew;
}

/* A block is filled, so that the next begins where it should. */
static void read_in_order(tg_blocks *self, tg_block *block, char *room) {
    size_t wanted = size_of_block(self, block->number), size = room != NULL;
    if (!room && !self->source.status) tg_source_fail(&self->source, TG_NO_MEMORY, "out of memory");
    for (block->size = 0; size && block->size < wanted; block->size += size)
        size = tg_source_read(&self->source, room + block->size, wanted - block->size);
    block->stored_total = self->source.stored_total;
    block->has_failed = self->source.status;
}

/* All that the ordered section needs to know of the whole text. */
static void survey(const tg_blocks *self, tg_block *block, char *room) {
    const tg_encoding *encoding = self->format->engine->encoding;
    block->text = room;
    block->newlines = block->signs = 0;
    if (!block->size) return;
    memset(room + block->size, '\n', TG_PADDING + 1);
    if (encoding->has_lines) block->newlines = tg_count_newlines(room, block->size);
    if (encoding->signs_of_change)
        block->signs = encoding->signs_of_change(self->format, (tg_string){room, block->size});
}

tg_block tg_blocks_fetch(tg_blocks *self, uint64_t number, tg_buffer *storage) {
    tg_block block = {.number = number};
    char *room = tg_block_room(storage, self->size);
    if (self->is_plain_file) {
        size_t size = size_of_block(self, number);
        block.offset = self->offset + start_of_block(self, number);
        off_t offset = (off_t)(self->start + start_of_block(self, number));
        bool is_wanted = !self->source.end || (uint64_t)offset + size <= self->source.end;
        if (room && is_wanted && pread(self->source.fd, room, size, offset) == (ssize_t)size)
            block.size = size;
    } else if (tg_tickets_await(&self->fetched, number)) {
        /* After the end, the thread that hands over reads the source's status. */
        read_in_order(self, &block, room);
        block.offset = self->offset;
        self->offset += block.size;
        if (block.size)
            tg_tickets_pass(&self->fetched, number);
        else
            tg_tickets_end_at(&self->fetched, number + 1);
    }
    survey(self, &block, room);
    return block;
}

/* Only whole blocks are taken as they were read. The rest of a file goes through the source, which
 * tells a failure, or a file that shrank, from its end. */
static void complete_file_block(tg_blocks *self, tg_block *block, tg_buffer *storage) {
    if (block->size && self->position == self->start + start_of_block(self, block->number)) {
        block->stored_total = self->source.stored_total += block->size;
    } else {
        char *room = tg_block_room(storage, self->size);
        lseek(self->source.fd, (off_t)self->position, SEEK_SET);
        read_in_order(self, block, room);
        survey(self, block, room);
    }
    self->position += block->size;
}

static void hand_over_end(const tg_blocks *self, tg_source *stand_in) {
    stand_in->more_will_be_lent = false;
    stand_in->status = self->source.status;
    memcpy(stand_in->failure, self->source.failure, sizeof stand_in->failure);
}

void tg_blocks_test_up_to(tg_blocks *self, uint64_t end, tg_framer *framer) {
    if (!self->source.codec) return;
    if (end > self->offset) tg_source_test(&self->source, end - self->offset);
    framer->source.stored_total = self->source.stored_total;
    hand_over_end(self, &framer->source);
}

void tg_blocks_hand_over(tg_blocks *self, tg_block *block, tg_buffer *storage, tg_framer *framer) {
    tg_source *stand_in = &framer->source;
    if (framer->ended || !stand_in->more_will_be_lent) {
        *block = (tg_block){.number = block->number};
        return;
    }
    if (self->is_plain_file) complete_file_block(self, block, storage);
    stand_in->stored_total = block->stored_total;
    stand_in->status = TG_OK;
    if (block->size) tg_framer_take_block(framer, storage, block->size);
    if (!block->size || block->has_failed) hand_over_end(self, stand_in);
}
