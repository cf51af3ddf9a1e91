/* Drives a generated writer. Each record is read back before it is handed over, so whatever a
 * format cannot hold is refused without a rule for each case. */
#include "runtime/scan/scan_state.h"

struct tg_writer {
    const tg_format *format;
    tg_options options;
    tg_buffer written, packed, padded;
    tg_scan scan;
    tg_record *read_back;
    tg_joiner joiner;
};

tg_writer *tg_writer_new(const tg_format *format, const tg_options *options) {
    tg_options own = {.unknown = TG_UNKNOWN_KEEP};
    if (options) own.allocator = options->allocator;
    tg_writer *self = tg_allocate(&own.allocator, sizeof *self);
    if (!self) return NULL;
    tg_buffer empty = {.allocator = own.allocator};
    *self = (tg_writer){format, own, empty, empty, empty, .joiner.held = empty};
    tg_scan_init(&self->scan, format, &self->options);
    return self;
}

void tg_writer_delete(tg_writer *self) {
    if (!self) return;
    tg_allocator allocator = self->options.allocator;
    tg_buffer_free(&self->written);
    tg_buffer_free(&self->packed);
    tg_buffer_free(&self->padded);
    tg_buffer_free(&self->joiner.held);
    tg_scan_free(&self->scan);
    tg_release(&allocator, self->read_back);
    tg_release(&allocator, self);
}

static tg_status join_record(tg_writer *self, const tg_record *record, tg_string bytes,
                             tg_buffer *out) {
    tg_encoding_of(self->format)->join(&self->joiner, self->format, record, bytes, out);
    return out->failed || self->joiner.held.failed ? TG_NO_MEMORY : TG_OK;
}

tg_status tg_writer_finish(tg_writer *self, tg_buffer *out) {
    if (self->format->abi_version != TG_ABI_VERSION) return TG_MISUSE;
    return tg_encoding_of(self->format)->join ? join_record(self, NULL, (tg_string){0}, out)
                                              : TG_OK;
}

tg_status tg_writer_write(tg_writer *self, const tg_record *record, tg_buffer *out) {
    const tg_format *format = self->format;
    if (format->abi_version != TG_ABI_VERSION) return TG_MISUSE;
    if (record->kind >= format->record_type_count || !format->engine->write) return TG_MISUSE;
    if (!self->read_back)
        self->read_back = tg_allocate(&self->options.allocator, format->record_size);
    tg_context_prepare(&self->scan);
    if (!self->read_back || self->scan.out_of_memory) return TG_NO_MEMORY;
    const tg_encoding *encoding = tg_encoding_of(format);

    self->written.size = self->packed.size = 0;
    format->engine->write(&self->written, record, &self->scan.context);
    if (self->written.failed) return TG_NO_MEMORY;
    if (encoding->pack) encoding->pack(&self->packed, &self->written);
    const tg_buffer *bytes = encoding->pack ? &self->packed : &self->written;
    if (bytes->size > encoding->largest_record) return TG_BAD_INPUT;

    tg_string raw = {bytes->data, bytes->size};
    unsigned headers_read = self->scan.context.headers_read;
    bool parsed = tg_scan_one(&self->scan, &self->padded, raw, self->read_back);
    if (bytes->failed || self->scan.out_of_memory) return TG_NO_MEMORY;
    if (!parsed || !tg_record_equal(format, record, self->read_back)) {
        self->scan.context.headers_read = headers_read;
        return TG_BAD_INPUT;
    }

    if (encoding->join) return join_record(self, record, raw, out);
    if (!tg_buffer_room(out, raw.size + 1)) return TG_NO_MEMORY;
    tg_buffer_append(out, raw.data, raw.size);
    if (encoding->has_lines) tg_buffer_append(out, "\n", 1);
    return TG_OK;
}
