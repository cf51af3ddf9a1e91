/* Allocation through the caller's allocator, and text in buffers. */
#ifndef TRACEGRAM_RUNTIME_MEMORY_H
#define TRACEGRAM_RUNTIME_MEMORY_H

#include <tracegram/internal/base.h>

#include <stdarg.h>

/* Zeroed. Returns NULL if memory runs out. */
TG_LOCAL void *tg_allocate(const tg_allocator *allocator, size_t size);
TG_LOCAL void *tg_resize(const tg_allocator *allocator, void *block, size_t size);
TG_LOCAL void tg_release(const tg_allocator *allocator, void *block);
/* A terminated copy, or NULL. */
TG_LOCAL char *tg_duplicate(const tg_allocator *allocator, const char *data, size_t size);

TG_LOCAL void tg_buffer_append_text(tg_buffer *self, const char *text);
/* These leave a terminator after the buffer's last byte. */
TG_LOCAL TG_PRINTF(2, 3) void tg_buffer_printf(tg_buffer *self, const char *format, ...);
TG_LOCAL TG_PRINTF(2, 0) void tg_buffer_vprintf(tg_buffer *self, const char *format,
                                                va_list values);

#endif
