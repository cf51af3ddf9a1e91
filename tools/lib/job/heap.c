#include "state.h"

#include <search.h>
#include <unistd.h>

/* ---- Blocks ---- */

static void link_block(job_heap *self, block_header *block) {
    block_header *ring = block->drop ? &self->resources : &self->plain;
    pthread_mutex_lock(&self->lock);
    block->older = ring->older;
    block->newer = ring;
    ring->older = ring->older->newer = block;
    pthread_mutex_unlock(&self->lock);
}

static void unlink_block(job_heap *self, const block_header *block) {
    pthread_mutex_lock(&self->lock);
    block->older->newer = block->newer;
    block->newer->older = block->older;
    pthread_mutex_unlock(&self->lock);
}

static void *resize_block(void *context, void *data, size_t size) {
    job_heap *self = context;
    block_header *block = data ? (block_header *)data - 1 : NULL;
    if (block) unlink_block(self, block);
    if (!size) {
        if (block && block->drop) block->drop(data);
        tg_release(&self->source, block);
        return NULL;
    }
    block_header *moved =
        size < SIZE_MAX / 2 ? tg_resize(&self->source, block, sizeof *block + size) : NULL;
    if (moved && !block) moved->drop = NULL;
    if (moved || block) link_block(self, moved ? moved : block);
    return moved ? moved + 1 : NULL;
}

static void *resize_or_escape(void *context, void *data, size_t size) {
    void *moved = resize_block(context, data, size);
    return size ? must(moved) : NULL;
}

void heap_init(job_heap *self, tg_allocator source) {
    *self = (job_heap){source,
                       PTHREAD_MUTEX_INITIALIZER,
                       {&self->plain, &self->plain, NULL},
                       {&self->resources, &self->resources, NULL}};
}

void heap_end(job_heap *self) {
    while (self->resources.older != &self->resources)
        resize_block(self, self->resources.older + 1, 0);
    while (self->plain.older != &self->plain) resize_block(self, self->plain.older + 1, 0);
}

/* ---- What is made of them ---- */

static job_heap *own_heap(void) {
    return &job_current()->heap;
}

void out_of_memory(void) {
    job_fail("out of memory");
}

static size_t product(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) out_of_memory();
    return bytes;
}

void *allocate_raw(size_t size) {
    return must(resize_block(own_heap(), NULL, size ? size : 1));
}

void *allocate(size_t count, size_t size) {
    return memset(allocate_raw(product(count, size)), 0, count * size);
}

void *allocate_resource(size_t size, void (*drop)(void *self)) {
    block_header *block = (block_header *)allocate(1, size) - 1;
    unlink_block(own_heap(), block);
    block->drop = drop;
    link_block(own_heap(), block);
    return block + 1;
}

void release(void *block) {
    if (block) resize_block(own_heap(), block, 0);
}

void *grow_array(void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity ? 2 * *capacity : 8;
    items = must(resize_block(own_heap(), items, product(larger, item_size)));
    *capacity = larger;
    return items;
}

void *arena_allocate(arena *self, size_t size) {
    enum { BLOCK_SIZE = 64 << 10 };
    size += -size % _Alignof(max_align_t);
    if (size >= self->room_size) {
        bool own_block = size > BLOCK_SIZE / 8;
        char *block = allocate_raw(own_block ? size : BLOCK_SIZE);
        ARRAY_PUSH(self->blocks, block);
        if (own_block) return block;
        self->room = block;
        self->room_size = BLOCK_SIZE;
    }
    self->room += size;
    self->room_size -= size;
    return self->room - size;
}

void arena_free(arena *self) {
    for (size_t i = 0; i < self->blocks.count; i++) release(self->blocks.items[i]);
    release(self->blocks.items);
    *self = (arena){0};
}

tg_buffer new_buffer(void) {
    return (tg_buffer){.allocator = {resize_or_escape, own_heap()}};
}

tg_id_map new_id_map(void) {
    tg_id_map map;
    tg_id_map_init(&map, &(tg_allocator){resize_or_escape, own_heap()});
    return map;
}

tg_allocator runtime_allocator(void) {
    return (tg_allocator){resize_block, own_heap()};
}

char *copy_text(const char *data, size_t size) {
    return tg_duplicate(&(tg_allocator){resize_or_escape, own_heap()}, data, size);
}

char *format_text(const char *format, ...) {
    tg_buffer text = new_buffer();
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&text, format, values);
    va_end(values);
    return must(text.data);
}

static void close_descriptor(void *self) {
    if (*(int *)self >= 0) close(*(int *)self);
}

int *new_descriptor(void) {
    int *fd = allocate_resource(sizeof *fd, close_descriptor);
    *fd = -1;
    return fd;
}

static void leave_alone(void *item) {
    (void)item;
}

static void destroy_tree(void *self) {
    tdestroy(*(void **)self, leave_alone);
}

void **new_search_tree(void) {
    return allocate_resource(sizeof(void *), destroy_tree);
}
