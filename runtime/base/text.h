/* Text on its way to a person: UTF-8, escapes for terminals, and near misses of a name. */
#ifndef TRACEGRAM_RUNTIME_TEXT_H
#define TRACEGRAM_RUNTIME_TEXT_H

#include "memory.h"

/* The size of the well-formed UTF-8 character at `at`, or 0. */
TG_LOCAL size_t tg_utf8_size(const char *at, const char *end);

/* Writes up to four bytes, and returns their end. */
TG_LOCAL char *tg_put_utf8(char *out, uint32_t code);

/* Appends text, with U+FFFD for each byte that is not UTF-8. */
TG_LOCAL void tg_append_utf8(tg_buffer *out, tg_string text);

/* Appends text, with `\xNN` for each byte that could steer a terminal or is not UTF-8. Returns the
 * number of characters appended. */
TG_LOCAL size_t tg_append_visible(tg_buffer *out, const char *data, size_t size);

/* Finds the name that a typing mistake most likely meant. Start from all zeros. */
typedef struct tg_suggestion {
    const char *best; /* NULL while nothing is near */
    size_t distance;
} tg_suggestion;

TG_LOCAL void tg_suggest(tg_suggestion *self, const char *typed, size_t size, const char *name);

#endif
