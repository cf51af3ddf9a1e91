/* Fuzzes the files behind OTF2's anchor, whole and in pieces. The first byte chooses which file of
 * examples/otf2 the rest stands for, so run it from the project's root. */
#include "otf2.h"

#include <stdlib.h>

static uint64_t digest_of(const tg_trace *trace, size_t file, tg_string input, size_t piece) {
    tg_reader *reader = tg_trace_new_reader(trace, file, NULL);
    uint64_t digest = 0;
    tg_reader_open_push(reader, "input");
    for (bool has_ended = false; !has_ended;) {
        size_t size = input.size < piece ? input.size : piece;
        has_ended = !size;
        if (has_ended) {
            tg_reader_push_end(reader);
        } else {
            tg_reader_push(reader, input.data, size);
        }
        input = (tg_string){input.data + size, input.size - size};
        for (const tg_record *record; (record = tg_reader_next(reader));)
            digest = digest * 31 + record->offset + record->kind;
    }
    digest = digest * 31 + tg_reader_counts(reader).errors;
    tg_reader_delete(reader);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const tg_trace *trace;
    if (!trace) trace = tg_trace_new(&otf2_format, "examples/otf2/traces.otf2", NULL, NULL);
    if (!trace || tg_trace_file_count(trace) < 2) abort();
    if (!size) return 0;
    size_t file = data[0] % tg_trace_file_count(trace);
    tg_string input = {(const char *)data + 1, size - 1};
    bool is_same = digest_of(trace, file, input, size) == digest_of(trace, file, input, 13);
    /* Where corruption is noticed depends on how much the decompressor was given. */
    bool is_compressed = input.size && (data[1] == 0x1f || data[1] == 0x28);
    if (!is_same && !is_compressed) abort();
    return 0;
}
