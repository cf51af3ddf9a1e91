#include "zones.h"

#include "runtime/scan/scan_state.h"

static uint64_t offset_in_file(const tg_scan *scan, const char *at) {
    return scan->origin_offset + (uint64_t)(at - scan->origin);
}

bool tg_chunk_ends_in_sight(const tg_scan *scan) {
    return tg_file_kind_of(scan)->chunk_size &&
           scan->context.chunk_end <= offset_in_file(scan, scan->end);
}

static const char *end_in_sight(const tg_scan *scan) {
    if (!tg_chunk_ends_in_sight(scan)) return scan->end;
    return scan->at + (scan->context.chunk_end - offset_in_file(scan, scan->at));
}

const char *tg_binary_mark(tg_scan *scan, const char *at, const char *end) {
    const tg_file_kind *kind = tg_file_kind_of(scan);
    bool is_end = kind->end.size && tg_may_begin(at, end, kind->end);
    size_t size = is_end ? kind->end.size : kind->padding.size;
    if (size > (size_t)(end - at)) return tg_binary_cut(scan, at, end, &(tg_extent){NULL, size});
    scan->context.zone = is_end ? TG_PAST_END : TG_IN_PADDING;
    scan->flaw = (tg_flaw){at, .resume = at + size, .kind = TG_FLAW_MARK};
    return NULL;
}

/* Records after the padding or the end mean that damage only looked like one of those. */
static void pass_padding_zone(tg_scan *scan) {
    const tg_file_kind *kind = tg_file_kind_of(scan);
    tg_context *context = &scan->context;
    const char *end = end_in_sight(scan);
    while (scan->at < end && kind->padding.size && *scan->at == *kind->padding.data) scan->at++;
    if (scan->at == end) return;
    tg_scan_report(scan, TG_ERROR, scan->at, "expected %s after the last record, found more; %s",
                   kind->padding.size ? "only padding" : "nothing",
                   kind->chunk_size ? "reading goes on at the next chunk"
                                    : "nothing more can be read");
    if (scan->format->engine->unset) scan->format->engine->unset(context, 0);
    context->zone = TG_IN_DAMAGE;
    context->stuck = !kind->chunk_size;
}

/* Returns false if that needs more input, or cannot be done. */
static bool begin_chunk(tg_scan *scan) {
    const tg_file_kind *kind = tg_file_kind_of(scan);
    tg_context *context = &scan->context;
    int64_t size = kind->chunk_size(context->values);
    if (size < 1) {
        tg_scan_report(scan, TG_ERROR, scan->at,
                       "the size of a chunk is not known; nothing more can be read");
        context->stuck = true;
        return false;
    }
    const char *start = scan->at;
    context->chunk_end = offset_in_file(scan, start) + (uint64_t)size;
    context->zone = TG_IN_RECORDS;
    const char *stop = kind->read_chunk_head(scan, start, end_in_sight(scan));
    if (stop)
        scan->at = stop;
    else
        tg_binary_slow_path(scan, &(tg_record){.kind = TG_CHUNK_HEAD});
    if (!stop && scan->at == start) context->chunk_end = 0;
    return context->chunk_end;
}

const char *tg_binary_find_records(tg_scan *scan) {
    const tg_context *context = &scan->context;
    if (!context->file && context->headers_read < scan->format->engine->header_count)
        return scan->end;
    while (scan->at < scan->end && !context->stuck) {
        if (tg_file_kind_of(scan)->chunk_size &&
            offset_in_file(scan, scan->at) >= context->chunk_end) {
            if (!begin_chunk(scan)) break;
        } else if (context->zone == TG_IN_RECORDS) {
            return end_in_sight(scan);
        } else if (context->zone == TG_IN_DAMAGE) {
            scan->at = end_in_sight(scan);
        } else {
            pass_padding_zone(scan);
        }
    }
    return NULL;
}

uint64_t tg_lone_chunk_size(const tg_scan *scan) {
    const tg_file_kind *kind = tg_file_kind_of(scan);
    if (!kind->chunks_stand_alone || !scan->context.chunk_end) return 0;
    return (uint64_t)kind->chunk_size(scan->context.values);
}

uint64_t tg_place_in_chunk(const tg_scan *scan, uint64_t offset) {
    uint64_t size = tg_lone_chunk_size(scan);
    return size ? (offset + size - scan->context.chunk_end) % size : 0;
}

/* A chunk's records are passed as damage is, without a look. */
void tg_pass_chunks(tg_scan *scan) {
    do scan->context.zone = TG_IN_DAMAGE;
    while (tg_binary_find_records(scan));
}
