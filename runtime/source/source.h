/* Bytes from a descriptor or from memory, decompressed if their first bytes say so. */
#ifndef TRACEGRAM_RUNTIME_SOURCE_H
#define TRACEGRAM_RUNTIME_SOURCE_H

#include "codec.h"

enum { TG_LONGEST_MAGIC = 4 };

typedef struct tg_source {
    const tg_allocator *allocator;
    int fd; /* -1 for memory */
    bool owns_fd;
    int64_t first_size;          /* of a regular file, when the first byte was read */
    uint64_t end;                /* of the part of such a file that is wanted, or 0 */
    const char *lent, *lent_end; /* what is left of the memory */
    bool more_will_be_lent;

    tg_buffer stored; /* bytes that were read, but not yet decoded */
    size_t stored_used;
    bool stored_ended;
    uint64_t stored_total;

    bool sniffed, has_given;
    const tg_codec *codec;
    void *codec_state;
    bool within_member, within_padding;

    unsigned threads; /* for parts.h. Only a source that is at hand may have several */
    struct tg_parts *parts;
    tg_string inflated; /* what is left of a part's output */

    /* Why the last read gave nothing: TG_OK at a clean end. All but TG_NEED_INPUT are final. */
    tg_status status;
    char failure[160];
    tg_cause cause;
} tg_source;

TG_LOCAL void tg_source_init(tg_source *self, const tg_allocator *allocator);
TG_LOCAL void tg_source_free(tg_source *self);
/* Returns as soon as there are any bytes. */
TG_LOCAL size_t tg_source_read(tg_source *self, char *out, size_t room);
/* The same, but an archive is no error. */
TG_LOCAL size_t tg_source_decode(tg_source *self, char *out, size_t room);
/* Decompresses and drops up to `size` bytes of a source that is at hand, to see whether it fails.
 */
TG_LOCAL void tg_source_test(tg_source *self, uint64_t size);
/* Goes on at `begin` of a plain file, and ends at `end` unless that is 0. */
TG_LOCAL void tg_source_narrow(tg_source *self, uint64_t begin, uint64_t end);
/* Appends up to `room` bytes to `stored`. Returns false if there were none. */
TG_LOCAL bool tg_source_store_more(tg_source *self, size_t room);
/* By an input's first bytes. NULL if it is not compressed. */
TG_LOCAL const tg_codec *tg_codec_of(tg_string start);
/* Whether a read never waits for another process. */
TG_LOCAL bool tg_source_is_at_hand(const tg_source *self);
/* Sets a final status and its message. Returns 0. */
TG_LOCAL TG_PRINTF(3, 4) size_t
    tg_source_fail(tg_source *self, tg_status status, const char *format, ...);
TG_LOCAL size_t tg_source_fail_with_errno(tg_source *self, const char *action);

#endif
