/* Finds where a field stands in its line, for a caret. */
#ifndef TRACEGRAM_RUNTIME_LOCATE_H
#define TRACEGRAM_RUNTIME_LOCATE_H

#include "runtime/base/memory.h"

/* The index in `raw` of the field with this dotted name; 0 if it cannot be told. */
TG_LOCAL size_t tg_locate_field(const tg_format *format, const tg_allocator *allocator,
                                tg_string raw, const char *field);

#endif
