#include "runtime/scan/scan_state.h"

#include <tracegram/internal/lines.h>

static uint64_t opens_comment(const tg_format *format, tg_string text) {
    const char *open = format->engine->syntax.comment_open;
    /* This is far faster than memmem(). */
    const char *first = open ? memchr(text.data, *open, text.size) : NULL;
    return first && memmem(first, (size_t)(text.data + text.size - first), open, strlen(open));
}

/* Only a scan can tell whether a block comment is open at the end of a frame. */
static bool may_end_in_comment(const tg_scan *scan, uint64_t opens) {
    return opens || scan->context.comment_line;
}

static void finish_lines(tg_scan *scan) {
    if (!scan->context.comment_line) return;
    tg_scan_report_line(scan, scan->context.comment_line,
                        "expected the end of this comment, found the end of the input");
}

const tg_encoding tg_lines_encoding = {true,          TG_MAX_LINE,        NULL,
                                       opens_comment, may_end_in_comment, .finish = finish_lines};

/* More may follow the last line that is not indented, unless it is blank. */
static size_t before_last_owner(const tg_scan *scan, tg_string lines) {
    (void)scan;
    const char *start = lines.data + lines.size;
    do {
        const char *newline = memrchr(lines.data, '\n', (size_t)(start - 1 - lines.data));
        start = newline ? newline + 1 : lines.data;
    } while (start > lines.data && tg_is_indented(start));
    if (tg_ends_line(tg_skip_blanks(start))) start = strchr(start, '\n') + 1;
    return (size_t)(start - lines.data);
}

const tg_encoding tg_indented_encoding = {
    true,          TG_MAX_LINE,        before_last_owner,
    opens_comment, may_end_in_comment, .finish = finish_lines};
