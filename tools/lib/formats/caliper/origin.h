/* Adds a file's name and globals to its rows. Globals come at a file's end, so until then the rows
 * wait in a temporary file. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_ORIGIN_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_ORIGIN_H

#include "globals.h"
#include "tools/lib/job/files.h"
#include "view.h"

#define CALI_FILE_ATTRIBUTE "input.file"

typedef struct cali_origin {
    cali_globals globals; /* of this file alone */
    group_key words;      /* rows, each after its size, that are not yet in `rows` */
    spool rows;           /* stretches of those, each after its size */
} cali_origin;

cali_origin cali_origin_new(cali_tree *tree);
void cali_origin_hold(cali_origin *self, const cali_entries *row);

typedef void cali_row_taker(void *context, cali_entries *row);
/* Hands on each row with what it lacks of the globals, and frees the origin. `file` is the pair
 * with the file's name. */
void cali_origin_end(cali_origin *self, cali_view *view, cali_pair file, cali_row_taker *take,
                     void *context);

#endif
