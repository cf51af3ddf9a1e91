#include <tracegram/internal/header.h>

/* Lets the float's last run of digits vary, if the float is digits with at most a point in them,
 * and few enough of them to convert exactly. Otherwise it must repeat as it is. */
static void free_last_digits(tg_last_header *last, const char *start, const char *at,
                             const char *end) {
    while (at < end && !tg_is_word(*at) && *at != '-' && *at != '.') at++; /* its separator */
    size_t whole = tg_decimal_run(at),
           fraction = at[whole] == '.' ? tg_decimal_run(at + whole + 1) : 0;
    if (!whole || at + whole + (fraction ? fraction + 1 : 0) != end ||
        whole + fraction > (fraction ? 15 : 16))
        return;
    uint64_t scale = tg_power_of_ten((unsigned)fraction);
    last->digit_count = fraction ? fraction : whole;
    last->digits = (size_t)(end - start) - last->digit_count;
    last->base = fraction ? tg_decimal_value(at, whole) * scale : 0;
    last->scale = (double)(int64_t)scale;
    last->fixed ^= ((1ULL << last->digit_count) - 1) << last->digits;
}

void tg_keep_header(tg_scan *scan, const char *start, const char *end, const void *fields,
                    size_t size) {
    tg_last_header *last = &scan->header;
    last->size = (size_t)(end - start);
    last->fixed = last->digit_count = 0;
    if (last->size >= sizeof last->text) return;
    memcpy(last->text, start, sizeof last->text);
    memcpy(last->fields, fields, size);
    last->fixed = (1ULL << last->size) - 1;
    if (scan->float_end) free_last_digits(last, start, scan->float_start, scan->float_end);
}
