#include "radix.h"

#include "runtime/scan/scan_state.h"

enum { CONVINCING_HEX_RECORDS = 2 };

/* Those that were read ahead, and lie in the sample. */
static tg_string unsearched_lines(const tg_radix_search *self, const tg_framer *framer) {
    tg_string text = tg_framer_pending(framer);
    size_t start = self->searched > framer->offset ? self->searched - framer->offset : 0;
    size_t end = text.size + (framer->ended && text.size); /* the padding ends the last line */
    if (framer->offset + end > TG_MAX_SAMPLE)
        end = framer->offset < TG_MAX_SAMPLE ? TG_MAX_SAMPLE - framer->offset : 0;
    const char *newline = start < end ? memrchr(text.data + start, '\n', end - start) : NULL;
    return newline ? (tg_string){text.data + start, (size_t)(newline + 1 - text.data) - start}
                   : (tg_string){0};
}

/* Only good records count. */
static void gather_signs(tg_radix_search *self, tg_framer *framer, const tg_format *format) {
    tg_string lines = unsearched_lines(self, framer);
    if (!lines.size) return;
    const tg_options options = {.allocator = *framer->source.allocator};
    tg_record *record = tg_allocate(&options.allocator, format->record_size);
    tg_scan scan;
    tg_scan_init(&scan, format, &options);
    tg_scan_start(&scan, lines.data, lines.size, 0, 1);
    scan.context.radix = TG_RADIX_UNKNOWN;
    while (record && !scan.out_of_memory && scan.at < scan.end &&
           self->hex_records < CONVINCING_HEX_RECORDS) {
        scan.radix_signs = 0;
        if (!format->engine->scan(&scan, record, 1)) continue;
        bool shows_hex = scan.radix_signs & TG_SHOWS_HEX;
        self->hex_records += shows_hex;
        self->other_signs |= scan.radix_signs & (shows_hex ? TG_NEEDS_RADIX : ~0U);
    }
    self->searched = framer->offset + (size_t)(scan.end - tg_framer_pending(framer).data);
    if (!record || scan.out_of_memory) {
        tg_source_fail(&framer->source, TG_NO_MEMORY, "out of memory");
        framer->ended = true;
    }
    tg_scan_free(&scan);
    tg_release(&options.allocator, record);
}

static tg_radix shown_radix(const tg_radix_search *self) {
    bool shows_decimal = self->other_signs & TG_SHOWS_DECIMAL;
    if (self->hex_records >= (shows_decimal ? CONVINCING_HEX_RECORDS : 1)) return TG_RADIX_HEX;
    return shows_decimal && !self->hex_records ? TG_RADIX_DECIMAL : TG_RADIX_UNKNOWN;
}

bool tg_search_radix(tg_radix_search *self, tg_framer *framer, const tg_format *format,
                     bool is_urgent) {
    if (!self->is_over) self->radix = format->engine->syntax.radix;
    self->is_over |= self->radix != TG_RADIX_UNKNOWN;
    while (!self->is_over) {
        gather_signs(self, framer, format);
        bool has_lines_due =
            is_urgent && self->searched > framer->offset && !tg_source_is_at_hand(&framer->source);
        bool is_needed = self->other_signs & TG_NEEDS_RADIX;
        if (self->hex_records == CONVINCING_HEX_RECORDS || framer->ended ||
            framer->offset + tg_framer_pending(framer).size > TG_MAX_SAMPLE ||
            (has_lines_due && is_needed && shown_radix(self) != TG_RADIX_UNKNOWN)) {
            self->radix = shown_radix(self);
            self->is_over = true;
        } else if (has_lines_due && !is_needed) {
            break;
        } else if (!tg_framer_read(framer) && !framer->ended) {
            return false;
        }
    }
    return true;
}
