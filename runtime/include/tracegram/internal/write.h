/* What generated writers of line formats are made of. A failed allocation shows in `out`. */
#ifndef TRACEGRAM_INTERNAL_WRITE_H
#define TRACEGRAM_INTERNAL_WRITE_H

#include <tracegram/internal/base.h>

TG_API void tg_write_literal(tg_buffer *out, const char *text);
TG_API void tg_write_u64(tg_buffer *out, uint64_t value);
TG_API void tg_write_i64(tg_buffer *out, int64_t value);
TG_API void tg_write_hex(tg_buffer *out, uint64_t value);
/* In hex, with a leading zero wherever a reader of decimal would need one. */
TG_API void tg_write_hex_or_decimal(tg_buffer *out, uint64_t value);
TG_API void tg_write_octal(tg_buffer *out, uint64_t value);
TG_API void tg_write_prefixed(tg_buffer *out, uint64_t value);
TG_API void tg_write_pointer(tg_buffer *out, uint64_t value);
/* With no exponent, and with at least `decimals` decimals. */
TG_API void tg_write_f64(tg_buffer *out, double value, unsigned decimals);
TG_API void tg_write_text(tg_buffer *out, tg_string text);
TG_API void tg_write_quoted(tg_buffer *out, tg_string text, char quote);
/* Protects `stops` with `escape` or `quote`, whichever is not 0. */
TG_API void tg_write_string(tg_buffer *out, tg_string text, const char *stops, char escape,
                            char quote);
/* The same where the line may end, so that a reader would drop blanks. */
TG_API void tg_write_last_string(tg_buffer *out, tg_string text, const char *stops, char escape,
                                 char quote);

#endif
