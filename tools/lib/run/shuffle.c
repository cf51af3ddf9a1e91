#include "shuffle.h"

#include "partitions.h"
#include "processes.h"
#include "tools/lib/job/arrays.h"

enum { BUFFERED_ITEMS = 1 << 14, BYTES_PER_EXCHANGE = 16 << 20 };

typedef ARRAY(shuffle_block) block_list;

/* A worker's items. Those that it still holds are from one file. */
typedef struct outbox {
    spool spool;
    block_list blocks;
    char *items, *sorted;
    uint32_t *block_of_item, *block_of_file; /* among the new blocks; the latter plus 1 */
    size_t count, first_new_block;
    uint32_t from;
} outbox;

struct shuffle {
    const path_list *files;
    size_t item_size;
    unsigned workers;
    outbox **outboxes;
    spool received;
    block_list blocks;
    size_t *first_block; /* by file, and one more */
};

shuffle *shuffle_new(const path_list *files, size_t item_size, unsigned workers) {
    shuffle *self = allocate(1, sizeof *self);
    *self = (shuffle){files, item_size, workers, .outboxes = allocate(workers, sizeof(outbox *))};
    return self;
}

void shuffle_delete(shuffle *self) {
    for (unsigned i = 0; i < self->workers; i++) {
        if (self->outboxes[i]) release(self->outboxes[i]->spool.fd);
        release(self->outboxes[i]);
    }
    release(self->outboxes);
    release(self->received.fd);
    release(self->blocks.items);
    release(self->first_block);
    release(self);
}

/* ---- Adding ---- */

static outbox *new_outbox(const shuffle *self) {
    outbox *own = allocate(1, sizeof *own);
    own->items = allocate_raw(BUFFERED_ITEMS * self->item_size);
    own->sorted = allocate_raw(BUFFERED_ITEMS * self->item_size);
    own->block_of_item = allocate_raw(BUFFERED_ITEMS * sizeof(uint32_t));
    own->block_of_file = allocate(self->files->count, sizeof(uint32_t));
    return own;
}

/* A counting sort, which keeps the order within a block. */
static void flush(const shuffle *self, outbox *own) {
    if (!own->count) return;
    size_t size = self->item_size;
    shuffle_block *added = own->blocks.items + own->first_new_block;
    uint64_t offset = own->spool.size;
    for (shuffle_block *each = added; each < ARRAY_END(own->blocks); each++) {
        own->block_of_file[each->to] = 0;
        each->offset = offset;
        offset += each->count * size;
        each->count = 0;
    }
    for (size_t i = 0; i < own->count; i++) {
        shuffle_block *block = &added[own->block_of_item[i]];
        memcpy(own->sorted + (block->offset - own->spool.size) + block->count++ * size,
               own->items + i * size, size);
    }
    spool_append(&own->spool, own->sorted, own->count * size);
    own->count = 0;
    own->first_new_block = own->blocks.count;
}

void *shuffle_add(shuffle *self, unsigned worker, uint32_t from, uint32_t to) {
    if (TG_UNLIKELY(!self->outboxes[worker])) self->outboxes[worker] = new_outbox(self);
    outbox *own = self->outboxes[worker];
    if (TG_UNLIKELY(own->count == BUFFERED_ITEMS || own->from != from)) flush(self, own);
    own->from = from;
    if (!own->block_of_file[to]) {
        ARRAY_PUSH(own->blocks, (shuffle_block){to, from, .spool = &own->spool});
        own->block_of_file[to] = (uint32_t)(own->blocks.count - own->first_new_block);
    }
    uint32_t block = own->block_of_item[own->count] = own->block_of_file[to] - 1;
    own->blocks.items[own->first_new_block + block].count++;
    return own->items + own->count++ * self->item_size;
}

/* ---- Exchanging ---- */

static size_t *owners_of_files(const shuffle *self) {
    size_t *owners = allocate(self->files->count, sizeof *owners);
    path_list own = own_partitions(self->files, PARTITION_FILES);
    tg_buffer counts = new_buffer();
    pack_word(&counts, own.count);
    processes_gather(&counts);
    tg_string in = bytes_in(&counts);
    for (size_t process = 0, file = 0; in.size; process++) {
        for (uint64_t left = unpack_word(&in); left--;) owners[file++] = process;
    }
    tg_buffer_free(&counts);
    release(own.items);
    return owners;
}

static void receive_blocks(void *context, tg_string in) {
    shuffle *self = context;
    while (in.size) {
        shuffle_block block;
        UNPACK(&in, block);
        size_t size = block.count * self->item_size;
        block.spool = &self->received;
        block.offset = spool_append(&self->received, unpack(&in, size), size);
        ARRAY_PUSH(self->blocks, block);
    }
}

static void send_to_owners(shuffle *self) {
    block_list own = self->blocks;
    self->blocks = (block_list){0};
    size_t *owners = owners_of_files(self);
    tg_buffer *outgoing = allocate(process_count(), sizeof *outgoing);
    char *items = allocate_raw(BUFFERED_ITEMS * self->item_size);
    for (size_t done = 0; processes_sum(own.count - done);) {
        for (size_t i = 0; i < process_count(); i++) outgoing[i] = new_buffer();
        for (size_t bytes = 0; done < own.count && bytes < BYTES_PER_EXCHANGE; done++) {
            const shuffle_block *block = &own.items[done];
            if (owners[block->to] == process_rank()) {
                ARRAY_PUSH(self->blocks, *block);
                continue;
            }
            size_t size = block->count * self->item_size;
            spool_read(block->spool, block->offset, items, size);
            PACK(&outgoing[owners[block->to]], *block);
            pack(&outgoing[owners[block->to]], items, size);
            bytes += size;
        }
        processes_all_to_all(outgoing, receive_blocks, self);
    }
    release(items);
    release(outgoing);
    release(owners);
    release(own.items);
}

/* The blocks between two files lie in one spool, in their order. */
static int compare_blocks(const void *left, const void *right) {
    const shuffle_block *a = left, *b = right;
    if (a->to != b->to) return COMPARE(a->to, b->to);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->offset, b->offset);
}

void shuffle_exchange(shuffle *self) {
    for (unsigned i = 0; i < self->workers; i++) {
        outbox *own = self->outboxes[i];
        if (!own) continue;
        flush(self, own);
        ARRAY_EACH(const shuffle_block, each, own->blocks) ARRAY_PUSH(self->blocks, *each);
        release(own->blocks.items);
        release(own->items);
        release(own->sorted);
        release(own->block_of_item);
        release(own->block_of_file);
    }
    if (process_count() > 1 && !processes_are_split()) send_to_owners(self);
    ARRAY_SORT(self->blocks, compare_blocks);
    self->first_block = allocate(self->files->count + 1, sizeof *self->first_block);
    ARRAY_EACH(const shuffle_block, each, self->blocks) self->first_block[each->to + 1]++;
    for (size_t i = 0; i < self->files->count; i++)
        self->first_block[i + 1] += self->first_block[i];
}

shuffle_blocks shuffle_blocks_to(const shuffle *self, uint32_t to) {
    if (!self->blocks.count) return (shuffle_blocks){0};
    return (shuffle_blocks){self->blocks.items + self->first_block[to],
                            self->blocks.items + self->first_block[to + 1]};
}

void *shuffle_items_to(const shuffle *self, uint32_t to, size_t *count) {
    shuffle_blocks blocks = shuffle_blocks_to(self, to);
    *count = 0;
    for (const shuffle_block *each = blocks.first; each != blocks.end; each++)
        *count += each->count;
    char *items = allocate_raw(*count * self->item_size), *next = items;
    for (const shuffle_block *each = blocks.first; each != blocks.end; each++) {
        spool_read(each->spool, each->offset, next, each->count * self->item_size);
        next += each->count * self->item_size;
    }
    return items;
}
