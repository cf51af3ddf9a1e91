/* A launcher puts its label before each piece of output that it forwards, and a piece may begin
 * within a line. */
#ifndef TRACEGRAM_RUNTIME_LABELS_H
#define TRACEGRAM_RUNTIME_LABELS_H

#include <tracegram/internal/scan.h>

/* For a line that begins with a label. Returns where its last process took over: the scan's `at`,
 * if all its labels are the same. */
TG_LOCAL const char *tg_last_new_label(const tg_scan *scan, const char *newline);
/* Whether such a line may hold a record, or a part of one. */
TG_LOCAL bool tg_may_mix_records(const tg_scan *scan, const char *newline);
/* Moves the copies of its one label, of `size` bytes, to the front of the line, so that its text is
 * in one piece and no other line moves. Returns where the text now begins. */
TG_LOCAL const char *tg_gather_labels(tg_scan *scan, size_t size, const char *newline);

#endif
