/* Of each thing that a newer writer has added, a file's first gets a warning.
 *
 * A scan warns of what is new to itself, since it may run beside others. Its reader then drops the
 * warnings that an earlier part of the file has had. */
#ifndef TRACEGRAM_RUNTIME_NEWS_H
#define TRACEGRAM_RUNTIME_NEWS_H

#include "runtime/scan/scan_state.h"

/* As tg_scan_fault(), but NULL also if the scan has warned of `thing`. */
TG_LOCAL tg_fault *tg_news_fault(tg_scan *scan, uint64_t thing, const char *at);
/* For the scans of a file in the order of their results. `known` is the file's. */
TG_LOCAL void tg_drop_old_news(tg_scan *scan, tg_news *known);

#endif
