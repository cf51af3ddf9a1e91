/* `profile --to html`: one page of under 2 MB, whatever the profile, that needs no other file. */
#ifndef TRACEGRAM_LIB_PROFILE_PAGE_H
#define TRACEGRAM_LIB_PROFILE_PAGE_H

#include "profile.h"

/* Bytes sent: a row for each block of senders, and in it a cell for each block of receivers. */
typedef struct traffic_matrix {
    uint32_t ranks, ranks_per_block;
    uint32_t blocks; /* no more than MOST_BLOCKS */
    const uint64_t *bytes;
} traffic_matrix;

/* What the page shows besides the profile. Any of it may be zeros. */
typedef struct page_extras {
    text_list inputs, other_inputs; /* for the title */
    text_list summary;              /* a few lines */
    traffic_matrix traffic;
} page_extras;

/* The caller finishes `out`. */
void write_page(const profile *self, const page_extras *extras, output *out);

#endif
