#include "other_dialects.h"

#include "scan_state.h"

/* Returns how much fits the dialect's pattern, or 0. */
static size_t report_dialect(tg_scan *scan, tg_string input, const char *outcome) {
    const tg_line_syntax *syntax = &scan->format->engine->syntax;
    const char *name = NULL;
    size_t matched = syntax->measure_dialect ? syntax->measure_dialect(input.data, &name) : 0;
    if (!matched || matched > input.size) return 0;
    tg_scan_report(scan, TG_ERROR, input.data, "expected %s, found %s; %s", scan->format->name,
                   name, outcome);
    return matched;
}

bool tg_name_dialect(tg_scan *scan, const char *at) {
    tg_string rest = {at, (size_t)(scan->end - at)};
    if (scan->counts.other_dialect_line ||
        !report_dialect(scan, rest, "further bad lines are skipped"))
        return false;
    scan->counts.other_dialect_line = scan->line;
    return true;
}

bool tg_stop_at_dialect(tg_scan *scan, tg_string bytes) {
    size_t matched = report_dialect(scan, bytes, "nothing more can be read");
    scan->understood += 2 * matched; /* there may be no record to recognise the format by */
    scan->context.stuck |= matched > 0;
    return matched;
}
