/* The reader's codecs, for bytes that are no trace: the commands unpack archives with them. */
#ifndef TRACEGRAM_INTERNAL_DECOMPRESS_H
#define TRACEGRAM_INTERNAL_DECOMPRESS_H

#include <tracegram/internal/base.h>

/* By the first four bytes of an input. */
TG_LOCAL bool tg_is_compressed(tg_string start);
/* Whether it is compressed in a way that this build cannot read. */
TG_LOCAL bool tg_lacks_codec(tg_string start);

typedef struct tg_decompressor tg_decompressor;

/* `fd` stays the caller's. Returns NULL if memory runs out. */
TG_LOCAL tg_decompressor *tg_decompressor_new(int fd, tg_allocator allocator);
/* `self` may be NULL. */
TG_LOCAL void tg_decompressor_delete(tg_decompressor *self);
/* `*size` is the room, and then how much was written: 0 at the end. It fails only once all bytes
 * before the failure are given, and then sets `*failure`, which lasts as long as `self`. */
TG_LOCAL tg_status tg_decompress(tg_decompressor *self, char *out, size_t *size,
                                 const char **failure);

#endif
