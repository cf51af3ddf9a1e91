#include "runtime/scan/scan_state.h"

/* Only a scan can tell whether a block comment is open at the end of a frame. */
static bool may_end_in_comment(const tg_scan *scan) {
    const char *open = scan->format->engine->syntax.comment_open;
    if (!open || scan->at == scan->end) return false;
    if (scan->context.comment_line) return true;
    /* This is far faster than memmem(). */
    const char *first = memchr(scan->at, *open, (size_t)(scan->end - scan->at));
    return first && memmem(first, (size_t)(scan->end - first), open, strlen(open));
}

static void finish_lines(tg_scan *scan) {
    if (!scan->context.comment_line) return;
    tg_scan_report_line(scan, scan->context.comment_line,
                        "expected the end of this comment, found the end of the input");
}

const tg_encoding tg_lines_encoding = {true, TG_MAX_LINE, may_end_in_comment,
                                       .finish = finish_lines};
