/* What a process finds in its range of a file, so that all can agree on where the parts begin. */
#ifndef TRACEGRAM_LIB_RUN_SURVEY_H
#define TRACEGRAM_LIB_RUN_SURVEY_H

#include "run.h"

/* Files are cut at the first line or record after a multiple of it. */
enum { GRAIN = 256 << 10 };

typedef struct part_survey {
    size_t file, rank;
    uint64_t first_start; /* of a line or a record; 0 in the first part */
    uint64_t newlines;    /* not counted in the last part */
    bool is_sound;
    uint8_t layout; /* of a document, at `first_start` */
    uint64_t last_line_start;
} part_survey;

/* `grain` is room for one. */
part_survey survey_document(const input_path *path, char *grain);

#endif
