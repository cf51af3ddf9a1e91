/* Input that the grammar refuses, and knows as another version or kind of file. One error names
 * that, in place of one for each record. */
#ifndef TRACEGRAM_RUNTIME_OTHER_DIALECTS_H
#define TRACEGRAM_RUNTIME_OTHER_DIALECTS_H

#include <tracegram/internal/scan.h>

/* Each returns whether it has reported the refused input as such. */

/* For a line. From here on an error is counted as a skipped line, by the scan and by the reader. */
TG_LOCAL bool tg_name_dialect(tg_scan *scan, const char *at);
/* Binary records of another layout cannot be told from good ones, so the reading ends. */
TG_LOCAL bool tg_stop_at_dialect(tg_scan *scan, tg_string bytes);

#endif
