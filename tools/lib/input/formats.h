/* The formats that are compiled in. The build makes the list from grammars/. */
#ifndef TRACEGRAM_TOOLS_FORMATS_H
#define TRACEGRAM_TOOLS_FORMATS_H

#include <tracegram/reflect.h>

extern const tg_format *const built_in_formats[];
extern const size_t built_in_format_count;

/* Ends the program if there is no such format. */
const tg_format *find_format(const char *name);

#endif
