/* The vector kernels against their portable twins, and conversions against libc. */
#include "runtime/base/newline.h"
#include "runtime/capnp/capnp_pack.h"
#include "runtime/scan/scan_state.h"
#include "tests/support/transcript.h"

#include "gwr.h"

#include <tracegram/internal/header.h>
#include <tracegram/internal/lines.h>
#include <tracegram/internal/print.h>

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 100000 };

static void fill(char *text, size_t size, const char *alphabet, size_t letters, uint64_t *seed) {
    for (size_t i = 0; i < size; i++) {
        uint64_t dice = next_random(seed);
        text[i] =
            (char)(dice % 13 ? (uint8_t)alphabet[dice / 13 % letters] : (uint8_t)(dice >> 32));
    }
}

static void digit_kernels_agree(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        char text[64], *at = text + 24;
        fill(text, sizeof text, "0123456789abcdefABCDEF", round % 2 ? 10 : 22, &seed);
        size_t size = tg_decimal_run(at);
        assert_int_equal(size, tg_decimal_run_portable(at));
        if (size) assert_int_equal(tg_decimal_value(at, size), tg_decimal_value_portable(at, size));
        size = tg_hex_run(at);
        assert_int_equal(size, tg_hex_run_portable(at));
        if (size) assert_int_equal(tg_hex_value(at, size), tg_hex_value_portable(at, size));
        assert_int_equal(TG_RUN(TG_RANGE(at, 0, '8') | TG_RANGE(at, 'b', 0xf0)),
                         __builtin_ctz(~(tg_range_bits_portable(at, 0, '8') |
                                         tg_range_bits_portable(at, 'b', 0xf0))));
        assert_int_equal(tg_plain_run(at, 'a', '=', '\xff'),
                         tg_plain_run_portable(at, 'a', '=', '\xff'));
    }
}

static void newline_kernels_agree(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t round = 0; round < 5000; round++) {
        char text[300 + TG_PADDING];
        fill(text, sizeof text, "\x0b\x8a\x80 \n", 4 + round % 2, &seed);
        text[299] = '\n';
        assert_int_equal(tg_equal_bytes(text, text + 99), tg_equal_bytes_portable(text, text + 99));
        size_t start = round % 40, size = round % 260, newlines = 0;
        for (size_t i = 0; i < size; i++) newlines += text[start + i] == '\n';
        assert_int_equal(tg_count_newlines(text + start, size), newlines);
        assert_int_equal(tg_count_newlines_portable(text + start, size), newlines);
        assert_ptr_equal(tg_find_break(text + start), text + start + strcspn(text + start, "\n"));
        assert_ptr_equal(tg_find_break_portable(text + start), tg_find_break(text + start));
    }
}

static void unpackers_undo_packing(void **state) {
    (void)state;
    uint64_t seed = 3;
    const tg_options options = {0};
    tg_scan scan;
    tg_scan_init(&scan, &gwr_format, &options);
    for (size_t round = 0; round < 3000; round++) {
        char words[8 * 600], padding[TG_PADDING] = {0};
        tg_buffer segment = {words, .size = 8 * (1 + round % 600)}, packed = {0};
        fill(words, sizeof words, round % 3 ? "x\0" : "\0x", 1 + round % 2, &seed);
        if (round % 5 == 0)
            memcpy(words, &(uint64_t){1ULL << 48 | 3ULL << 32}, 8); /* a root pointer */
        tg_capnp_encoding.pack(&packed, &segment);
        size_t size = packed.size;
        tg_buffer_append(&packed, padding, sizeof padding);
        tg_message message;
        tg_scan_start(&scan, packed.data, size, 0, 0);
        assert_true(tg_capnp_unpack(&scan, &message));
        assert_int_equal(message.raw.size, size);
        assert_int_equal(message.first.size * 8, segment.size);
        assert_memory_equal(message.first.words, words, segment.size);
        const uint64_t *shuffles = tg_capnp_shuffles();
        if (shuffles && message.first.size < 256) {
            uint64_t out[256];
            assert_ptr_equal(tg_capnp_unpack_words(shuffles, (const uint8_t *)packed.data + 2, out,
                                                   out + message.first.size),
                             packed.data + size);
            assert_memory_equal(out, words, segment.size);
        }
        tg_buffer_free(&packed);
    }
    tg_scan_free(&scan);
}

static void integers_print_as_libc_does(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t value = round < 60 ? tg_power_of_ten(round / 3) + round % 3 - 1
                                    : next_random(&seed) >> round % 64;
        char ours[5 * TG_NUMBER_ROOM], theirs[sizeof ours];
        char *end = tg_print_hex(tg_print_i64(tg_print_u64(ours, value), (int64_t)value), value);
        *tg_print_hex_portable(end, value) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64 "%" PRId64 "%" PRIx64 "%" PRIx64, value,
                 (int64_t)value, value, value);
        assert_string_equal(ours, theirs);
    }
    for (uint64_t four = 0; four < 10000; four++) {
        char ours[2 * TG_NUMBER_ROOM], theirs[sizeof ours];
        *tg_print_u64(tg_print_u64(ours, four), four * 1000100010001) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64 "%" PRIu64, four, four * 1000100010001);
        assert_string_equal(ours, theirs);
    }
}

static void expect_float(const char *number) {
    char line[2048] = "";
    char *text = line + TG_PADDING;
    tg_scan scan = {.end = text + snprintf(text, 1500, " %s\n", number)};
    double ours = 0, theirs = strtod(number, NULL);
    assert_ptr_equal(tg_read_f64(&scan, text, ' ', &ours, NULL), scan.end - 1);
    if (tg_load64(&ours) != tg_load64(&theirs))
        fail_msg("%s reads as %a, not %a", number, ours, theirs);
}

static void floats_read_as_libc_does(void **state) {
    (void)state;
    static const char *const edges[] = {"0",
                                        "-0.0",
                                        ".5",
                                        "5e-324",
                                        "2.4703282292062328e-324",
                                        "1e-400",
                                        "1.7976931348623157e308",
                                        "inf",
                                        "-Infinity",
                                        "9007199254740993",
                                        "9007199254740993.00000000000000000000000000001",
                                        "18446744073709551616",
                                        "1e23",
                                        "1E+27",
                                        "0.000000000000000000000000000000000001",
                                        "184467440737095516160",
                                        "1700000000321098.50"};
    for (size_t i = 0; i < TG_COUNT(edges); i++) expect_float(edges[i]);
    uint64_t seed = 5;
    for (unsigned round = 0; round < ROUNDS; round++) {
        char text[100];
        uint64_t dice = next_random(&seed), whole = next_random(&seed) >> dice % 64;
        int size = snprintf(text, sizeof text, "%" PRIu64, whole);
        if (dice & 64)
            size += snprintf(text + size, 40, ".%0*" PRIu64, (int)(round % 9),
                             next_random(&seed) >> dice / 256 % 64);
        if (dice & 128) snprintf(text + size, 20, "e%d", (int)(round % 81) - 40);
        expect_float(text);
    }
}

static size_t significant_digits(const char *text) {
    size_t count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '0') zeros += count > 0;
        if (*text < '1' || *text > '9') continue;
        count += zeros + 1;
        zeros = 0;
    }
    return count;
}

static void floats_print_shortest(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0.0"},
                 {-0.0, "-0.0"},
                 {100, "100.0"},
                 {-2.5, "-2.5"},
                 {-INFINITY, "-inf"},
                 {-NAN, "nan"},
                 {0.999999999, "0.999999999"},
                 {9999999.99999999, "9999999.99999999"},
                 {1e7, "10000000.0"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {1e22, "1e+22"},
                 {5e-324, "5e-324"},
                 {1.5e-9, "1.5e-09"},
                 {0.005226, "0.005226"},
                 {1700000000321098.5, "1700000000321098.5"}};
    char text[TG_NUMBER_ROOM], shorter[TG_NUMBER_ROOM];
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        *tg_print_f64(text, cases[i].value) = '\0';
        assert_string_equal(text, cases[i].text);
    }
    uint64_t seed = 6;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t bits = next_random(&seed) >> 12 << round % 53 & ((1ULL << 52) - 1);
        bits |= (round % 8 ? 970 + next_random(&seed) % 120 : next_random(&seed) % 2047) << 52;
        double value;
        memcpy(&value, &bits, sizeof value);
        if (round % 5 == 0)
            value = (double)(next_random(&seed) >> 20) / (double)tg_power_of_ten(round % 17);
        *tg_print_f64(text, value) = '\0';
        if (strtod(text, NULL) != value) fail_msg("%a prints as %s", value, text);
        int digits = (int)significant_digits(text);
        snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? digits - 2 : 0, value);
        if (digits > 1 && strtod(shorter, NULL) == value) fail_msg("%s could be %s", text, shorter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digit_kernels_agree),      cmocka_unit_test(newline_kernels_agree),
        cmocka_unit_test(unpackers_undo_packing),   cmocka_unit_test(integers_print_as_libc_does),
        cmocka_unit_test(floats_read_as_libc_does), cmocka_unit_test(floats_print_shortest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
