/* The values within a field of the type `json`. */
#ifndef TRACEGRAM_LIB_TABLE_JSON_VALUE_H
#define TRACEGRAM_LIB_TABLE_JSON_VALUE_H

#include "value.h"

/* Follows a path such as ".grid[0]", or "". In a key, '_' also stands for any character that no
 * name can have. Returns false if nothing or null is there. A string with escapes is put in
 * `texts`.
 */
bool json_value_at(tg_string text, const char *path, arena *texts, any_value *found);

#endif
