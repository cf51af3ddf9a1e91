/* What tables share with other lines. */
#ifndef TRACEGRAM_RUNTIME_SLOW_PATH_H
#define TRACEGRAM_RUNTIME_SLOW_PATH_H

#include <tracegram/internal/scan.h>

TG_LOCAL void tg_move_past_line(tg_scan *scan, const char *newline);
/* Passes a blank line, a comment, a byte order mark or zero bytes. Returns false if there is none.
 */
TG_LOCAL bool tg_pass_filler_or_zeros(tg_scan *scan);

#endif
