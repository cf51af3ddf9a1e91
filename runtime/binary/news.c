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

/* NULL if it was past the limit on diagnostics. */
static tg_fault *warning_of(const tg_scan *scan, unsigned news) {
    tg_fault *fault;
    for (size_t i = 0; (fault = tg_scan_fault_at(scan, i)) && fault->news != news; i++) {
    }
    return fault;
}

static void drop_warning(tg_scan *scan, tg_fault *fault) {
    scan->counts.warnings--;
    if (!fault) return;
    scan->faults.size -= sizeof *fault;
    memmove(fault, fault + 1, scan->faults.size - (size_t)((char *)fault - scan->faults.data));
}

void tg_drop_old_news(tg_scan *scan, tg_news *known) {
    tg_news *own = &scan->news;
    while (own->delivered < own->count) {
        bool is_new = add_news(known, own->things[own->delivered++]);
        tg_fault *fault = warning_of(scan, own->delivered);
        if (!is_new)
            drop_warning(scan, fault);
        else if (fault && known->count == TG_COUNT(known->things))
            strcpy(fault->hint, "whatever else is new in this file is skipped without a warning");
    }
}
