#include "memory.h"

#include <stdio.h>
#include <stdlib.h>

void *tg_resize(const tg_allocator *allocator, void *block, size_t size) {
    if (!size) size = 1;
    if (allocator->resize) return allocator->resize(allocator->context, block, size);
    return realloc(block, size);
}

void *tg_allocate(const tg_allocator *allocator, size_t size) {
    void *block = tg_resize(allocator, NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

void tg_release(const tg_allocator *allocator, void *block) {
    if (!allocator->resize) {
        free(block);
    } else if (block) {
        allocator->resize(allocator->context, block, 0);
    }
}

char *tg_duplicate(const tg_allocator *allocator, const char *data, size_t size) {
    char *copy = tg_resize(allocator, NULL, size + 1);
    if (!copy) return NULL;
    if (size) memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *tg_buffer_reserve(tg_buffer *self, size_t size) {
    if (self->data && self->capacity - self->size >= size) return self->data + self->size;
    char *data = NULL;
    size_t capacity = self->capacity + self->capacity / 2 + 64;
    if (!self->failed && size < SIZE_MAX / 2 - self->size) {
        if (capacity < self->size + size) capacity = self->size + size;
        data = tg_resize(&self->allocator, self->data, capacity);
    }
    if (!data) {
        self->failed = true;
        return NULL;
    }
    self->data = data;
    self->capacity = capacity;
    return data + self->size;
}

void tg_buffer_append(tg_buffer *self, const void *data, size_t size) {
    char *room = size ? tg_buffer_room(self, size) : NULL;
    if (!room) return;
    memcpy(room, data, size);
    self->size += size;
}

void tg_buffer_free(tg_buffer *self) {
    tg_release(&self->allocator, self->data);
    *self = (tg_buffer){.allocator = self->allocator};
}

void tg_buffer_append_text(tg_buffer *self, const char *text) {
    tg_buffer_append(self, text, strlen(text));
}

void tg_buffer_vprintf(tg_buffer *self, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *room = size < 0 ? NULL : tg_buffer_reserve(self, (size_t)size + 1);
    if (room) self->size += (size_t)vsnprintf(room, (size_t)size + 1, format, values);
}

void tg_buffer_printf(tg_buffer *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(self, format, values);
    va_end(values);
}
