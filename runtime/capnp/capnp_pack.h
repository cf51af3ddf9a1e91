/* Cap'n Proto's packing: each word is a tag byte with a bit per nonzero byte, then those bytes.
 * Tag 0 is followed by a count of further zero words, and tag 0xff by a count of raw words. */
#ifndef TRACEGRAM_RUNTIME_CAPNP_PACK_H
#define TRACEGRAM_RUNTIME_CAPNP_PACK_H

#include <tracegram/internal/capnp.h>

enum { TG_MAX_SEGMENTS = 512, TG_MAX_MESSAGE_WORDS = (64 << 20) / 8 };

TG_LOCAL size_t tg_capnp_unpack_portable(tg_scan *scan, tg_message *messages, size_t capacity);

#endif
