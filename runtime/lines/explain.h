/* Messages for bad lines. Only a line that has already failed comes here. */
#ifndef TRACEGRAM_RUNTIME_EXPLAIN_H
#define TRACEGRAM_RUNTIME_EXPLAIN_H

#include "runtime/scan/scan_state.h"

/* Reports the scan's miss. `subject` is what was being read: a record's name, or "header". */
TG_LOCAL void tg_explain_miss(tg_scan *scan, const char *subject);
/* Reports that no record begins as the scan's `body` does. */
TG_LOCAL void tg_explain_unknown(tg_scan *scan, tg_severity severity);

TG_LOCAL void tg_say_miss(tg_fault *fault, const tg_scan *scan, const char *subject);
TG_LOCAL void tg_say_expected(tg_fault *fault, const tg_expectation *expected);

#define TG_DECIMAL_COMMA_ADVICE                                                                    \
    "a decimal comma is not read, nor one between thousands; write numbers as in 1234.5"

#endif
