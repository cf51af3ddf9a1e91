/* Programs repeat their calls. So a stored call is only its times and the index of its *shape*,
 * which is the rest of it. A block is stored as its values, its calls and its shapes. */
#include "calls.h"

typedef struct __attribute__((packed, may_alias)) stored_call {
    double start, end;
    uint32_t shape;
} stored_call;

/* An mpi_call from its `line` on, but that counts from the line of the call before. */
typedef struct __attribute__((packed, may_alias)) call_shape {
    uint64_t lines, rest[4];
} call_shape;

_Static_assert(offsetof(mpi_call, line) + sizeof(call_shape) == sizeof(mpi_call), "a shape");

/* They lie after their block, each with the offset of the one before. */
typedef struct amendment {
    uint64_t previous, index;
    mpi_call call;
} amendment;

typedef struct packed_block {
    stored_call *calls;
    call_shape *shapes;
    size_t size;
} packed_block;

static packed_block make_room(call_block *self, size_t calls, size_t shapes) {
    size_t size = calls * sizeof(stored_call) + shapes * sizeof(call_shape);
    ARRAY_RESIZE(self->packed, size + 1);
    stored_call *first = (stored_call *)self->packed.items;
    return (packed_block){first, (call_shape *)(first + calls), size};
}

stored_block spool_store(spool *self, call_block *block) {
    enum { HASH_BITS = 10 };
    uint32_t recent[1 << HASH_BITS] = {0}, shapes = 0; /* each an index plus 1 */
    size_t count = block->calls.count;
    packed_block to = make_room(block, count, count);
    uint64_t line = 0;
    ARRAY_EACH(const mpi_call, call, block->calls) {
        const call_shape *own = (const call_shape *)&call->line;
        uint64_t lines = call->line - line, hash = lines;
        for (size_t i = 0; i < 4; i++) hash = (hash + own->rest[i]) * 0x9e3779b97f4a7c15;
        uint32_t *known = &recent[hash >> (64 - HASH_BITS)];
        if (!*known || to.shapes[*known - 1].lines != lines ||
            memcmp(&call->size, (char *)&to.shapes[*known - 1] + sizeof lines, sizeof own->rest) !=
                0) {
            to.shapes[shapes] = *own;
            to.shapes[shapes].lines = lines;
            *known = ++shapes;
        }
        *to.calls++ = (stored_call){call->start, call->end, *known - 1};
        line = call->line;
    }
    stored_block stored = {.call_count = count, shapes, block->values.count};
    stored.offset = spool_append(self, block->values.items, stored.value_count * sizeof(uint64_t));
    spool_append(self, block->packed.items,
                 (size_t)((char *)(to.shapes + shapes) - block->packed.items));
    block->calls.count = block->values.count = 0;
    return stored;
}

void spool_store_endings(spool *self, const call_block *block, stored_block *stored) {
    stored->ending_count = block->endings.count;
    stored->endings_offset =
        spool_append(self, block->endings.items, stored->ending_count * sizeof(request_ending));
}

void call_block_amend(call_block *self, size_t index, const mpi_call *call) {
    mpi_call *own = &self->calls.items[index];
    own->action = call->action;
    own->size = call->size;
    own->peer = call->peer;
    own->use = call->use;
    if (is_collective(own))
        self->values.items[own->values + VALUE_ROOT_SIZE] = call->size;
    else
        own->tag = call->tag;
}

void spool_amend(spool *self, stored_block *stored, size_t index, const mpi_call *call) {
    amendment added = {stored->last_amendment, index, *call};
    stored->last_amendment = spool_append(self, &added, sizeof added);
}

#define LOAD(array, wanted, offset)                                                                \
    do {                                                                                           \
        ARRAY_RESIZE(array, wanted);                                                               \
        spool_read(self, offset, (array).items, (wanted) * sizeof *(array).items);                 \
    } while (0)

void spool_load(const spool *self, const stored_block *stored, call_block *block) {
    LOAD(block->values, stored->value_count, stored->offset);
    LOAD(block->endings, stored->ending_count, stored->endings_offset);
    packed_block from = make_room(block, stored->call_count, stored->shape_count);
    spool_read(self, stored->offset + stored->value_count * sizeof(uint64_t), from.calls,
               from.size);
    ARRAY_RESIZE(block->calls, stored->call_count);
    uint64_t line = 0;
    for (mpi_call *call = block->calls.items, *end = ARRAY_END(block->calls); call < end; call++) {
        stored_call own = *from.calls++;
        call->start = own.start;
        call->end = own.end;
        *(call_shape *)&call->line = from.shapes[own.shape];
        call->line = line += from.shapes[own.shape].lines;
    }
    for (amendment each = {.previous = stored->last_amendment}; each.previous;) {
        spool_read(self, each.previous, &each, sizeof each);
        call_block_amend(block, each.index, &each.call);
    }
}

void call_block_free(call_block *self) {
    release(self->calls.items);
    release(self->values.items);
    release(self->endings.items);
    release(self->packed.items);
}
