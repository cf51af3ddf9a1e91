#include "news.h"

static bool add_news(tg_news *self, uint64_t thing) {
    for (unsigned i = 0; i < self->count; i++) {
        if (self->things[i] == thing) return false;
    }
    if (self->count == TG_COUNT(self->things)) return false;
    self->things[self->count++] = thing;
    return true;
}

tg_fault *tg_news_fault(tg_scan *scan, uint64_t thing, const char *at) {
    tg_fault *fault = add_news(&scan->news, thing) ? tg_scan_fault(scan, TG_WARNING, at) : NULL;
    if (fault) fault->news = scan->news.count;
    return fault;
}

/* It is not there if it was past the limit on diagnostics. */
static void drop_warning(tg_scan *scan, unsigned news) {
    size_t kept = 0;
    for (size_t i = 0; tg_scan_fault_at(scan, i); i++) {
        const tg_fault fault = *tg_scan_fault_at(scan, i);
        if (fault.news != news) *tg_scan_fault_at(scan, kept++) = fault;
    }
    scan->faults.size = kept * sizeof(tg_fault);
    scan->counts.warnings--;
}

void tg_drop_old_news(tg_scan *scan, tg_news *known) {
    tg_news *own = &scan->news;
    while (own->delivered < own->count) {
        if (!add_news(known, own->things[own->delivered++])) drop_warning(scan, own->delivered);
    }
}
