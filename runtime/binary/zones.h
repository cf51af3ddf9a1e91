/* What lies between the records of plain binary: the heads of chunks, padding and the end. */
#ifndef TRACEGRAM_RUNTIME_ZONES_H
#define TRACEGRAM_RUNTIME_ZONES_H

#include <tracegram/internal/binary.h>

/* Whether the file has chunks, and the scan has all that is left of the present one. */
TG_LOCAL bool tg_chunk_ends_in_sight(const tg_scan *scan);

#endif
