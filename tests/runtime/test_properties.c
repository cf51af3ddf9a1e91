/* What holds for every input: however it is split, cut, threaded or starved of memory. */
#include "chunked.h"
#include "events.h"
#include "framed.h"
#include "paged.h"
#include "profile.h"
#include "runtime/base/memory.h"
#include "sheet.h"
#include "stacks.h"
#include "tests/support/transcript.h"
#include "tools/lib/run/formats.h"

#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracegram/internal/json.h>
#include <zlib.h>

#include <cmocka.h>

#define ANY_BUILT_IN .candidates = built_in_formats, .candidate_count = built_in_format_count

static const struct {
    const char *format, *path;
    bool spans_lines; /* so a cut at the end of a line may shorten a record */
} samples[] = {
    {"legion-spy", .path = "examples/hello_world.log"},
    {"liballprof", .path = "examples/mpi/pmpi-trace-rank-1.txt"},
    {"goal", .path = "examples/typed.goal"},
    {"caliper", .path = "examples/solver.cali"},
    {"gwr", .path = "examples/ring.bin"},
    {"legion-prof", .path = "examples/circuit.prof.gz"},
    {"chrome-trace", .path = "examples/step.json"},
    {"events", .path = "examples/requests.jsonl"},
    {"framed", .path = "tests/grammars/framed.bin"},
    {"chunked", .path = "tests/grammars/chunked.bin"},
    {"paged", .path = "tests/grammars/paged.bin"},
    {"profile", .path = "examples/callgrind.out"},
    {"sheet", "tests/grammars/sheet.csv", true},
    {"stacks", "tests/grammars/stacks.txt", true},
};

/* The grammars that are not built in are compiled into this test. */
static const tg_format *format_of(size_t sample) {
    static const tg_format *const own[] = {&framed_format, &profile_format, &sheet_format,
                                           &stacks_format, &events_format,  &chunked_format,
                                           &paged_format};
    for (size_t i = 0; i < TG_COUNT(own); i++) {
        if (!strcmp(own[i]->name, samples[sample].format)) return own[i];
    }
    return find_format(samples[sample].format);
}

/* Recognition has to find a built-in format. */
static const tg_format *unless_built_in(size_t sample) {
    for (size_t i = 0; i < built_in_format_count; i++) {
        if (built_in_formats[i] == format_of(sample)) return NULL;
    }
    return format_of(sample);
}

static tg_buffer load(size_t sample, size_t at_least) {
    static char bytes[1 << 17];
    gzFile file = gzopen(samples[sample].path, "rb");
    assert_non_null(file);
    size_t size = gzfread(bytes, 1, sizeof bytes, file);
    assert_true(gzeof(file));
    gzclose(file);
    tg_buffer text = {0};
    do tg_buffer_append(&text, bytes, size);
    while (text.size < at_least);
    return text;
}

static tg_string view(const tg_buffer *text) {
    return (tg_string){text->data, text->size};
}

static void damage(tg_buffer *text, size_t places, uint64_t seed) {
    while (places--)
        text->data[next_random(&seed) % text->size] =
            "\n\r 9:=,x/*\\\0\xff\""[next_random(&seed) % 14];
}

static tg_buffer gzipped(const tg_buffer *text) {
    tg_buffer out = {0};
    z_stream stream = {(Bytef *)text->data, .avail_in = (uInt)text->size,
                       .avail_out = (uInt)text->size + 100};
    stream.next_out = (Bytef *)tg_buffer_reserve(&out, stream.avail_out);
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out.size = stream.total_out;
    deflateEnd(&stream);
    return out;
}

static void expect_same(const transcript *expected, tg_string input, reading how) {
    transcript actual = transcribe(input, how);
    assert_true(transcripts_equal(expected, &actual));
    transcript_free(&actual);
}

static void any_split_gives_the_same(void **state) {
    (void)state;
    for (size_t round = 0; round < 8 * TG_COUNT(samples); round++) {
        size_t sample = round % TG_COUNT(samples), places = round / TG_COUNT(samples);
        tg_buffer text = load(sample, 0);
        damage(&text, places, round);
        tg_buffer packed = gzipped(&text);
        reading how = {places ? format_of(sample) : unless_built_in(sample), ANY_BUILT_IN};
        transcript whole = transcribe(view(&text), how);
        assert_true(places || (whole.status == TG_OK && whole.counts.records > 10));
        for (how.piece = 1; how.piece < 10000; how.piece *= 9) {
            how.mapped = !how.mapped;
            expect_same(&whole, view(&text), how);
            expect_same(&whole, view(&packed), how);
        }
        transcript_free(&whole);
        tg_buffer_free(&text);
        tg_buffer_free(&packed);
    }
}

static void a_packed_input_is_known_however_it_is_split(void **state) {
    (void)state;
    char tar[1024] = "run/rank-0.txt";
    unsigned sum = 8 * ' ';
    for (const char *at = tar; *at; at++) sum += (unsigned char)*at;
    snprintf(tar + 148, 8, "%06o", sum);
    const tg_string inputs[] = {{tar, sizeof tar}, {"PK\3\4\24\0\0\0", 8}};
    for (size_t i = 0; i < TG_COUNT(inputs); i++) {
        transcript split = transcribe(inputs[i], (reading){find_format("goal"), .piece = 1});
        assert_non_null(
            memmem(split.diagnostics.data, split.diagnostics.size, "but the input is", 16));
        transcript_free(&split);
    }
}

/* The size of the records, without the last if that may have been cut. */
static size_t certain_size(const transcript *cut) {
    if (!cut->counts.unterminated_line || !cut->records.size) return cut->records.size;
    const char *newline = memrchr(cut->records.data, '\n', cut->records.size - 1);
    return newline ? (size_t)(newline - cut->records.data) : 0;
}

static void expect_prefixes(const tg_buffer *input, const transcript *whole, reading how,
                            bool compressed) {
    for (size_t size = 1; size < input->size; size += size < 1200 ? 1 : 97 + input->size / 300) {
        transcript cut = transcribe((tg_string){input->data, size}, how);
        assert_true(certain_size(&cut) <= whole->records.size);
        if (certain_size(&cut))
            assert_memory_equal(cut.records.data, whole->records.data, certain_size(&cut));
        if (compressed) assert_int_equal(cut.status, TG_BAD_INPUT);
        if (!compressed && how.format->engine->encoding->has_lines)
            assert_int_equal(!cut.counts.unterminated_line, input->data[size - 1] == '\n');
        transcript_free(&cut);
    }
}

static void any_cut_gives_a_prefix(void **state) {
    (void)state;
    for (size_t sample = 0; sample < TG_COUNT(samples); sample++) {
        tg_buffer text = load(sample, 0), packed = gzipped(&text);
        reading how = {.format = format_of(sample)};
        transcript whole = transcribe(view(&text), how);
        if (!samples[sample].spans_lines) expect_prefixes(&text, &whole, how, false);
        expect_prefixes(&packed, &whole, how, true);
        transcript_free(&whole);
        tg_buffer_free(&text);
        tg_buffer_free(&packed);
    }
}

static void expect_threads_change_nothing(const tg_buffer *text, const tg_format *format) {
    tg_buffer packed = gzipped(text);
    reading how = {format, {.max_diagnostics = 30}, .mapped = false};
    transcript alone = transcribe(view(text), how);
    for (how.options.threads = 2; how.options.threads <= 7; how.options.threads++) {
        how.mapped = !how.mapped;
        how.from_file = how.options.threads % 3;
        expect_same(&alone, view(how.options.threads < 6 ? text : &packed), how);
    }
    transcript_free(&alone);
    tg_buffer_free(&packed);
}

static void threads_change_nothing(void **state) {
    (void)state;
    for (size_t sample = 0; sample < TG_COUNT(samples); sample++) {

        tg_buffer text = load(sample, 900000);
        if (format_of(sample)->binary) expect_threads_change_nothing(&text, format_of(sample));
        damage(&text, 60, sample);
        expect_threads_change_nothing(&text, format_of(sample));
        tg_buffer_free(&text);
    }
}

static void a_line_may_span_many_blocks(void **state) {
    (void)state;
    static const int sizes[] = {4000, 4100, 131072, 400000, TG_MAX_LINE + 1, 9};
    tg_buffer text = {0};
    for (size_t i = 0; i < TG_COUNT(sizes); i++) {
        for (int j = 0; j < 30000; j++) tg_buffer_printf(&text, "calc %d\n", j);
        tg_buffer_printf(&text, "calc%*d\n", sizes[i], 1);
    }
    text.size--;
    expect_threads_change_nothing(&text, find_format("goal"));
    tg_buffer_free(&text);
}

/* An EndActivity of gwr, with `extra` words after it that nothing points at. */
static void begin_message(tg_buffer *out, int id, int extra) {
    const char bytes[] = {0x10, (char)(5 + extra), 0x50, 3, 1, 1, (char)(1 + id % 200), 1, 10, 0,
                          1};
    tg_buffer_append(out, bytes, sizeof bytes);
}

static void a_message_within_another_is_no_record(void **state) {
    (void)state;
    tg_buffer text = {0};
    for (int i = 0; i < 900; i++) {
        begin_message(&text, i, 1 + 121);
        tg_buffer_printf(&text,
                         "\xff"
                         "raw word%c",
                         121);
        for (int j = 0; j < 88; j++) begin_message(&text, j, 0);
    }
    transcript alone = transcribe(view(&text), (reading){.format = find_format("gwr")});
    assert_int_equal(alone.status, TG_OK);
    assert_int_equal(alone.counts.records, 900);
    expect_threads_change_nothing(&text, find_format("gwr"));
    transcript_free(&alone);
    tg_buffer_free(&text);
}

/* Some of its records are a newer writer's, with more tags than are warned of. */
static tg_buffer pages_of(uint32_t size, uint32_t count) {
    tg_buffer text = {0};
    tg_buffer_append_text(&text, "PAGED");
    tg_buffer_append(&text, &size, 4);
    for (uint32_t page = 0; page < count; page++) {
        size_t end = text.size + size;
        uint32_t records = (size - 24) / 42;
        tg_buffer_append_text(&text, "P");
        tg_buffer_append(&text, &records, 4);
        tg_buffer_printf(&text, "%u%c=", page, 0);
        tg_buffer_append(&text, &page, 4);
        while (records--) {
            char record[42] = {(char)(text.size % 199 ? 1 : 128 + text.size / 9973 % 90), 40};
            tg_buffer_append(&text, record, sizeof record);
        }
        if (page + 1 == count) tg_buffer_append_text(&text, "\x7f\x7f");
        while (text.size < end) tg_buffer_append(&text, "", 1);
    }
    return text;
}

static void chunks_that_stand_alone_go_side_by_side(void **state) {
    (void)state;
    assert_true(paged_format.engine->files->chunks_stand_alone);
    assert_true(find_format("otf2")->engine->files[3].chunks_stand_alone);
    assert_false(find_format("otf2")->engine->files[1].chunks_stand_alone);
    assert_false(chunked_format.engine->files->chunks_stand_alone);
    static const uint32_t sizes[] = {128, 150001};
    for (size_t i = 0; i < TG_COUNT(sizes); i++) {
        tg_buffer text = pages_of(sizes[i], 910000 / sizes[i]);
        transcript alone = transcribe(view(&text), (reading){.format = &paged_format});
        assert_true(alone.status == TG_OK && alone.counts.warnings > 10);
        transcript_free(&alone);
        expect_threads_change_nothing(&text, &paged_format);
        text.size -= sizes[i];
        text.data[9 + 500000 / sizes[i] * sizes[i]] = 'Q';
        expect_threads_change_nothing(&text, &paged_format);
        text.size -= sizes[i] / 2;
        damage(&text, 8, i);
        expect_threads_change_nothing(&text, &paged_format);
        tg_buffer_free(&text);
    }
}

static void put_frame(tg_buffer *out, char kind, tg_string fields) {
    tg_buffer_append(out, &(uint16_t){(uint16_t)(fields.size + 4)}, 2);
    tg_buffer_append(out, &kind, 1);
    tg_buffer_append(out, fields.data, fields.size);
    tg_buffer_append(out, "", 1);
}

/* Shapes carry a text that changes every `period` records. Some records hold what looks like
 * others, and a few are a newer writer's. */
static tg_buffer frames_of(uint32_t period) {
    tg_buffer text = {0}, decoy = {0};
    tg_buffer_append(&decoy, "\0four\0", 6);
    for (int i = 0; i < 200; i++) put_frame(&decoy, 8, (tg_string){"fake", 4});
    tg_buffer_append(&text, "FRAM\0II\2\0", 9);
    for (uint32_t i = 0; i < 150000; i++) {
        const char setting[] = {1, (char)('a' + i / period % 26), 0};
        if (i % period == 0 || i % 999 == 0) put_frame(&text, 9, (tg_string){setting, 3});
        if (i % 500 == 0) put_frame(&text, 2, view(&decoy));
        if (i % 20000 == 19999) put_frame(&text, (char)(20 + i / 50000), (tg_string){"new", 3});
        put_frame(&text, 8, (tg_string){(const char *)&i, 4});
    }
    tg_buffer_free(&decoy);
    return text;
}

static void a_guess_needs_the_right_place_and_values(void **state) {
    (void)state;
    for (uint32_t period = 7; period < 200000; period *= 90) {
        tg_buffer text = frames_of(period);
        transcript alone = transcribe(view(&text), (reading){.format = &framed_format});
        assert_true(alone.status == TG_OK && alone.counts.warnings == 3);
        transcript_free(&alone);
        expect_threads_change_nothing(&text, &framed_format);
        for (size_t seam = 5 << 17; seam < text.size; seam += 3 << 17) text.data[seam + 2] ^= 64;
        expect_threads_change_nothing(&text, &framed_format);
        tg_buffer_free(&text);
    }
}

static void a_guess_knows_the_declared_layouts(void **state) {
    (void)state;
    tg_buffer once = load(5, 0), text = load(5, 0);
    const char *body = (char *)memmem(once.data, once.size, "\n\n", 2) + 2;
    while (text.size < 2000000)
        tg_buffer_append(&text, body, once.size - (size_t)(body - once.data));
    expect_threads_change_nothing(&text, format_of(5));
    /* A record that the file lacks gets an objection, which is met only near the end. */
    char *unused = memmem(text.data, text.size, "GPUTaskInfo {id:", 16);
    *unused = 'X';
    tg_buffer_append(&text, &(uint32_t){(uint32_t)strtoul(unused + 16, NULL, 10)}, 4);
    transcript alone = transcribe(view(&text), (reading){.format = format_of(5)});
    assert_true(alone.counts.bytes > 2000000);
    assert_non_null(memmem(alone.diagnostics.data, alone.diagnostics.size, "declares XPU", 12));
    expect_threads_change_nothing(&text, format_of(5));
    transcript_free(&alone);
    tg_buffer_free(&once);
    tg_buffer_free(&text);
}

/* Its strings and its nested objects look like events, so that threads guess wrong. */
static void json_is_divided_only_between_events(void **state) {
    (void)state;
    static const char *const gaps[] = {",", ",\r\n  ", "\n"};
    const tg_format *format = find_format("chrome-trace");
    for (size_t layout = 0; layout < TG_COUNT(gaps); layout++) {
        tg_buffer text = {0};
        tg_buffer_append_text(&text, layout == 2 ? "" : "{\"traceEvents\":[");
        for (int i = 0; i < 12000; i++) {
            tg_buffer_printf(
                &text,
                "%s{\"ph\":\"i\",\"ts\":%d,\"name\":\"},{\\\"ph\\\":\\\"i\\\"},{\",%s\"args\":[",
                i ? gaps[layout] : "", i, layout == 1 ? "\n" : "");
            for (int j = 0; i % 50 == 0 && j < 200; j++)
                tg_buffer_append_text(&text, "{\"ph\":\"i\"},");
            tg_buffer_append_text(&text, "1]}");
        }
        tg_buffer_append_text(&text, layout == 2 ? "\n" : "]}");
        transcript alone = transcribe(view(&text), (reading){.format = format});
        assert_true(alone.status == TG_OK && alone.counts.records == 12000);
        expect_threads_change_nothing(&text, format);
        damage(&text, 12, layout);
        expect_threads_change_nothing(&text, format);
        transcript_free(&alone);
        tg_buffer_free(&text);
    }
}

static void damaged_json_is_the_same_at_any_split(void **state) {
    (void)state;
    for (size_t sample = 0; sample < TG_COUNT(samples); sample++) {
        for (uint64_t round = 1; format_of(sample)->engine->syntax.json && round < 300; round++) {
            tg_buffer text = load(sample, 0);
            for (uint64_t seed = round, left = round % 9 + 1; left--;)
                text.data[next_random(&seed) % text.size] =
                    "{}[]\",:\\\n \0e"[next_random(&seed) % 12];
            text.size -= round % 3 ? 0 : round;
            reading how = {.format = format_of(sample)};
            transcript whole = transcribe(view(&text), how);
            for (how.piece = 1; how.piece < 100; how.piece *= 7)
                expect_same(&whole, view(&text), how);
            transcript_free(&whole);
            tg_buffer_free(&text);
        }
    }
}

static void the_kernels_of_json_agree(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 20000; round++) {
        char text[64];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)(next_random(&seed) % 16 ? 'a' : next_random(&seed));
        assert_int_equal(tg_json_plain_run(text), tg_json_plain_run_portable(text));
        assert_int_equal(tg_json_differences(text, text + 32),
                         tg_json_differences_portable(text, text + 32));
    }
}

static void *resize_below_4_mib(void *context, void *block, size_t size) {
    (void)context;
    if (!size) free(block);
    return size && size < 4 << 20 ? realloc(block, size) : NULL;
}

static void messages_of_zeros_take_little_memory(void **state) {
    (void)state;
    tg_buffer text = {0};
    for (int i = 0; i < 60000; i++) {
        begin_message(&text, i, 250);
        tg_buffer_append(&text, "\0\xf9", 2);
    }
    text.size--;
    reading how = {find_format("gwr"), {.allocator.resize = resize_below_4_mib}, .mapped = false};
    transcript alone = transcribe(view(&text), how);
    assert_int_equal(alone.counts.records, 59999);
    how.options.threads = 3;
    expect_same(&alone, view(&text), how);
    how.mapped = true;
    expect_same(&alone, view(&text), how);
    transcript_free(&alone);
    tg_buffer_free(&text);
}

/* ISA-L by itself forgets a header's flags between two pieces. */
static void a_gzip_header_may_have_every_part(void **state) {
    (void)state;
    tg_buffer text = load(2, 0), plain = gzipped(&text), packed = {0};
    static const char head[] = "\x1f\x8b\x08\x1e\0\0\0\0\0\3"
                               "\4\0ab\0\0"
                               "name\0"
                               "comment";
    uint32_t sum = (uint32_t)crc32(0, (const Bytef *)head, sizeof head);
    tg_buffer_append(&packed, head, sizeof head);
    tg_buffer_append(&packed, &sum, 2);
    tg_buffer_append(&packed, plain.data + 10, plain.size - 10);
    reading how = {.format = format_of(2)};
    transcript whole = transcribe(view(&text), how);
    for (how.piece = 0; how.piece < 8; how.piece++) expect_same(&whole, view(&packed), how);
    transcript_free(&whole);
    tg_buffer_free(&text);
    tg_buffer_free(&plain);
    tg_buffer_free(&packed);
}

static void a_comment_may_span_many_chunks(void **state) {
    (void)state;
    tg_buffer text = {0};
    for (int i = 0; i < 90000; i++)
        tg_buffer_printf(&text, "%scalc %d\n", i == 35000 ? "/*" : i == 80000 ? "*/" : "", i);
    transcript alone = transcribe(view(&text), (reading){.format = find_format("goal")});
    assert_int_equal(alone.counts.records, 45000);
    expect_threads_change_nothing(&text, find_format("goal"));
    transcript_free(&alone);
    tg_buffer_free(&text);
}

typedef struct miser {
    atomic_long left, live;
} miser;

static void *resize_grudgingly(void *context, void *block, size_t size) {
    miser *self = context;
    if (!size) {
        self->live--;
        free(block);
        return NULL;
    }
    if (self->left-- == 0) return NULL;
    self->live += !block;
    return realloc(block, size);
}

/* Fails one allocation after another, until there is none left to fail. */
static long starve(tg_string input, reading how) {
    transcript fed = transcribe(input, how);
    for (long failing = 0;; failing++) {
        miser allocator = {failing, 0};
        how.options.allocator = (tg_allocator){resize_grudgingly, &allocator};
        transcript starved = transcribe(input, how);
        assert_int_equal(allocator.live, 0);
        /* A failure that the library can do without, as for a caret, must lose no record. */
        if (starved.status != TG_NO_MEMORY)
            assert_true(starved.status == fed.status &&
                        buffers_equal(&starved.records, &fed.records));
        transcript_free(&starved);
        if (allocator.left < 0) continue;
        transcript_free(&fed);
        return failing;
    }
}

static void each_failed_allocation_is_reported(void **state) {
    (void)state;
    for (size_t sample = 0; sample < TG_COUNT(samples); sample++) {
        tg_buffer text = load(sample, 0);
        tg_buffer_append(&text, "\nnonsense\n", 10);
        tg_buffer packed = gzipped(&text);
        assert_true(starve(view(&packed),
                           (reading){unless_built_in(sample), .checked = true, ANY_BUILT_IN}) > 8);
        tg_buffer_free(&text);
        tg_buffer_free(&packed);
    }
    tg_buffer large = load(0, 500000);
    assert_true(starve(view(&large), (reading){format_of(0), {.threads = 2}, .mapped = true}) > 10);
    tg_buffer_free(&large);
    large = frames_of(60000);
    large.size = 700000;
    assert_true(starve(view(&large), (reading){&framed_format, {.threads = 2}, .mapped = true}) >
                10);
    tg_buffer_free(&large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same),
        cmocka_unit_test(a_packed_input_is_known_however_it_is_split),
        cmocka_unit_test(any_cut_gives_a_prefix),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(a_line_may_span_many_blocks),
        cmocka_unit_test(chunks_that_stand_alone_go_side_by_side),
        cmocka_unit_test(a_guess_needs_the_right_place_and_values),
        cmocka_unit_test(a_guess_knows_the_declared_layouts),
        cmocka_unit_test(json_is_divided_only_between_events),
        cmocka_unit_test(damaged_json_is_the_same_at_any_split),
        cmocka_unit_test(the_kernels_of_json_agree),
        cmocka_unit_test(a_message_within_another_is_no_record),
        cmocka_unit_test(messages_of_zeros_take_little_memory),
        cmocka_unit_test(a_gzip_header_may_have_every_part),
        cmocka_unit_test(a_comment_may_span_many_chunks),
        cmocka_unit_test(each_failed_allocation_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
