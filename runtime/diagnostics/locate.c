/* Scanners keep no positions, since that would slow every good line. But one that is given a line
 * cut off just before a field says that it expected that field there. */
#include "locate.h"

#include "runtime/scan/scan_state.h"

/* Each cut costs a scan, so only this much of a line is tried. */
enum { LONGEST_LOCATED_LINE = 512 };

static bool names_field(const char *missed, const char *field) {
    size_t size = strlen(field);
    return missed && !strncmp(missed, field, size) && (!missed[size] || missed[size] == '.');
}

static bool misses_field(const tg_miss *miss, const char *field) {
    for (unsigned i = 0; i < miss->count; i++) {
        if (miss->expected[i].kind != TG_EXPECT_LITERAL &&
            names_field(miss->expected[i].field, field))
            return true;
    }
    return false;
}

size_t tg_locate_field(const tg_format *format, const tg_allocator *allocator, tg_string raw,
                       const char *field) {
    const tg_options options = {.allocator = *allocator};
    tg_record *record =
        format->binary || !field ? NULL : tg_allocate(allocator, format->record_size);
    if (!record) return 0;
    tg_buffer line = {.allocator = *allocator}, padded = line;
    tg_scan scan;
    tg_scan_init(&scan, format, &options);
    size_t found = 0;
    for (size_t cut = 0; cut < raw.size && cut < LONGEST_LOCATED_LINE && !found; cut++) {
        line.size = 0;
        tg_buffer_append(&line, raw.data, cut);
        tg_buffer_append(&line, "\x7f", 1); /* unlike a newline, this is no end for a record */
        scan.miss.count = 0;
        tg_scan_one(&scan, &padded, (tg_string){line.data, line.size}, record);
        if (misses_field(&scan.miss, field)) found = cut;
    }
    tg_scan_free(&scan);
    tg_buffer_free(&line);
    tg_buffer_free(&padded);
    tg_release(allocator, record);
    return found;
}
