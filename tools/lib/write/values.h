/* Values as text for people. */
#ifndef TRACEGRAM_LIB_WRITE_VALUES_H
#define TRACEGRAM_LIB_WRITE_VALUES_H

#include "json.h"

extern const value_style text_values;

/* Numbers, bools and enums stand bare. A string is in quotes, with `\xNN` for each byte that could
 * steer a terminal or is not UTF-8. */
void text_append_value(tg_buffer *out, const tg_type *type, const void *value);

/* As the one cell of a flat table has it: a string as it is, a list or a struct as JSON, a path
 * joined with '/', and nothing for a null. */
void append_as_text(tg_buffer *out, const tg_type *type, const void *value);
/* The same with U+FFFD for each byte that is not UTF-8, which the job counts. */
void append_as_utf8(tg_buffer *out, const tg_type *type, const void *value);

#endif
