/* Cap'n Proto's packing: each word is a tag byte with a bit per nonzero byte, then those bytes.
 * Tag 0 is followed by a count of further zero words, and tag 0xff by a count of raw words. */
#ifndef TRACEGRAM_RUNTIME_CAPNP_PACK_H
#define TRACEGRAM_RUNTIME_CAPNP_PACK_H

#include <tracegram/internal/capnp.h>

enum { TG_MAX_SEGMENTS = 512, TG_MAX_MESSAGE_WORDS = (64 << 20) / 8 };

/* A message's first word points at the struct right after it, so its offset is 0. */
enum { TG_POINTER_OFFSET_TAGS = 0x0f };

#endif
