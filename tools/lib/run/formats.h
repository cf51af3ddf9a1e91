/* The formats that are compiled in, of which the build makes a list, and those of a user's grammar.
 */
#ifndef TRACEGRAM_LIB_RUN_FORMATS_H
#define TRACEGRAM_LIB_RUN_FORMATS_H

#include <tracegram/reflect.h>

extern const tg_format *const built_in_formats[];
extern const size_t built_in_format_count;

/* These two fail the job if there is no such format, or the grammar is wrong. */
const tg_format *find_format(const char *name);
const tg_format *load_grammar(const char *path, bool has_marks);
/* For a built-in format, its parser with marks, which `loaded` keeps by index. If that is NULL, or
 * for any other format, the format itself. */
const tg_format *with_marks(const tg_format *format, const tg_format **loaded);

/* A run of the generator whose errors fail the job. Release it to end it. */
struct generation *new_generation(void);

#endif
