/* Finds out from an input's first MiB whether its `hex_or_decimal` numbers are hex or decimal,
 * before one that could be either is delivered.
 *
 * Signs of hex outweigh those of decimal. But a single one may be a damaged line, and leaves a
 * doubt.
 */
#ifndef TRACEGRAM_RUNTIME_RADIX_H
#define TRACEGRAM_RUNTIME_RADIX_H

#include "framer.h"

/* It starts as all zeros. */
typedef struct tg_radix_search {
    bool is_over;
    tg_radix radix;
    unsigned hex_records;
    unsigned other_signs; /* of the other records */
    uint64_t searched;    /* an offset in the input */
} tg_radix_search;

/* Reads ahead in `framer` until the search is over; or, if it `is_urgent`, until the next frame of
 * a slow input can be scanned with `radix`. Returns false if that has to wait for input. A failed
 * allocation fails the framer's source. */
TG_LOCAL bool tg_search_radix(tg_radix_search *self, tg_framer *framer, const tg_format *format,
                              bool is_urgent);

#endif
