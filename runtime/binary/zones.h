/* What lies between the records of plain binary: the heads of chunks, padding and the end. */
#ifndef TRACEGRAM_RUNTIME_ZONES_H
#define TRACEGRAM_RUNTIME_ZONES_H

#include <tracegram/internal/binary.h>

/* Whether the file has chunks, and the scan has all that is left of the present one. */
TG_LOCAL bool tg_chunk_ends_in_sight(const tg_scan *scan);
/* The size of the chunks, if the scan is among some that stand alone; else 0. */
TG_LOCAL uint64_t tg_lone_chunk_size(const tg_scan *scan);
/* For such a scan: how far `offset` in its file lies into a chunk. */
TG_LOCAL uint64_t tg_place_in_chunk(const tg_scan *scan, uint64_t offset);
/* See tg_encoding. */
TG_LOCAL void tg_pass_chunks(tg_scan *scan);

#endif
