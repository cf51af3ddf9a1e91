#include "source.h"

#include <tracegram/internal/decompress.h>

struct tg_decompressor {
    tg_allocator allocator;
    tg_source source;
};

tg_decompressor *tg_decompressor_new(int fd, tg_allocator allocator) {
    tg_decompressor *self = tg_allocate(&allocator, sizeof *self);
    if (!self) return NULL;
    self->allocator = allocator;
    tg_source_init(&self->source, &self->allocator);
    self->source.fd = fd;
    return self;
}

void tg_decompressor_delete(tg_decompressor *self) {
    if (!self) return;
    tg_allocator allocator = self->allocator;
    tg_source_free(&self->source);
    tg_release(&allocator, self);
}

tg_status tg_decompress(tg_decompressor *self, char *out, size_t *size, const char **failure) {
    *size = tg_source_decode(&self->source, out, *size);
    if (*size) return TG_OK;
    if (self->source.status) *failure = self->source.failure;
    return self->source.status;
}
