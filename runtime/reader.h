/* What the files of a trace need of a reader. */
#ifndef TRACEGRAM_RUNTIME_READER_H
#define TRACEGRAM_RUNTIME_READER_H

#include <tracegram/internal/scan.h>

/* For a new reader with a format: its input will begin with this scan's context. */
TG_LOCAL tg_scan *tg_reader_scan(tg_reader *self);
/* With the context that the input has left. */
TG_LOCAL const tg_scan *tg_reader_scan_left(const tg_reader *self);
/* Makes a new reader give an error in place of its records, which would be wrong without the values
 * of the `damaged` file. A failed allocation shows in its scan. */
TG_LOCAL void tg_reader_refuse(tg_reader *self, const char *damaged);

#endif
