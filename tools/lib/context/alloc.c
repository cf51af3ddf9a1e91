#include "alloc.h"

#include "report.h"

#include <stdio.h>

void out_of_memory(void) {
    fail("out of memory");
}

void *allocate(size_t count, size_t size) {
    return must(calloc(count ? count : 1, size));
}

char *copy_text(const char *data, size_t size) {
    return must(tg_duplicate(&(tg_allocator){0}, data, size));
}

char *format_text(const char *format, ...) {
    tg_buffer text = {0};
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&text, format, values);
    va_end(values);
    return must(text.data);
}

void *grow_array(void *items, size_t *capacity, size_t item_size) {
    *capacity = *capacity ? 2 * *capacity : 8;
    return must(reallocarray(items, *capacity, item_size));
}
