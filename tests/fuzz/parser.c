/* Fuzzes the parser, the rules and the writer of FUZZED_FORMAT; without one, recognition and then
 * whichever format that picks. A fuzzer with a single parser in it runs many times as fast. */
#include "tests/support/transcript.h"
#include "tools/lib/run/formats.h"

#include <stdlib.h>

static void write_back(const tg_format *format, tg_string input) {
    tg_reader *reader = tg_reader_new(format, &(tg_options){.unknown = TG_UNKNOWN_KEEP});
    tg_writer *writer = tg_writer_new(format, NULL);
    tg_buffer out = {0};
    tg_reader_open_memory(reader, input.data, input.size, "input");
    for (const tg_record *record; (record = tg_reader_next(reader)); out.size = 0)
        tg_writer_write(writer, record, &out);
    tg_writer_finish(writer, &out);
    tg_buffer_free(&out);
    tg_writer_delete(writer);
    tg_reader_delete(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tg_string input = {(const char *)data, size};
    reading how = {.options.max_diagnostics = 8, .checked = true};
#ifdef FUZZED_FORMAT
    extern const tg_format FUZZED_FORMAT;
    how.format = &FUZZED_FORMAT;
#else
    how.candidates = built_in_formats;
    how.candidate_count = built_in_format_count;
#endif
    transcript whole = transcribe(input, how);
    reading in_pieces = how;
    in_pieces.piece = 40;
    transcript split = transcribe(input, in_pieces);
    /* Pieces settle the radix at the first evidence, which later lines may contradict. */
    if (split.is_decimal && !whole.is_decimal) {
        transcript_free(&whole);
        how.is_decimal = true;
        whole = transcribe(input, how);
    }
    /* Where corruption is noticed depends on how much the decompressor was given. */
    bool compressed = size && (data[0] == 0x1f || data[0] == 0x28);
    if (!compressed &&
        (!buffers_equal(&whole.records, &split.records) || whole.status != split.status))
        abort();
    if (how.format) write_back(how.format, input);
    transcript_free(&whole);
    transcript_free(&split);
    return 0;
}
