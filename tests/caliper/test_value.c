#include "tools/lib/formats/caliper/value.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void assert_prints_as_printf(double value) {
    char expected[CALI_VALUE_ROOM], printed[CALI_VALUE_ROOM];
    snprintf(expected, sizeof expected, "%f", value);
    *cali_print_fixed(printed, value) = '\0';
    assert_string_equal(printed, expected);
}

static uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

static double from_bits(uint64_t bits) {
    return (any_value){.as.bits = bits}.as.real;
}

static void fixed_at_the_edges(void **state) {
    (void)state;
    static const double values[] = {0,
                                    1,
                                    0.5,
                                    5e-7,
                                    0.9999995,
                                    0.99999949999,
                                    999999.9999995,
                                    0x1p52,
                                    0x1p52 - 0.5,
                                    0x1p53,
                                    0x1p63,
                                    0x1p64,
                                    0x1p64 - 2048,
                                    0x1p-11,
                                    0x1p-12,
                                    0x1p-75,
                                    0x1p-76,
                                    DBL_MIN,
                                    DBL_TRUE_MIN,
                                    DBL_MAX,
                                    INFINITY,
                                    NAN};
    for (size_t i = 0; i < TG_COUNT(values); i++) {
        assert_prints_as_printf(values[i]);
        assert_prints_as_printf(-values[i]);
    }
}

/* Odd multiples of 2^-7 lie exactly between two millionths. */
static void fixed_rounds_ties_to_even(void **state) {
    (void)state;
    for (int i = 1; i < 2000; i++) {
        uint64_t bits = (any_value){.as.real = i / 128.0}.as.bits;
        for (uint64_t near = bits - 1; near <= bits + 1; near++)
            assert_prints_as_printf(from_bits(near));
    }
}

static void fixed_on_random_doubles(void **state) {
    (void)state;
    uint64_t seed = 88172645463325252;
    for (int i = 0; i < 200000; i++) {
        uint64_t exponent = 1023 - 30 + next_random(&seed) % 100;
        assert_prints_as_printf(
            from_bits((next_random(&seed) & 0x800fffffffffffff) | exponent << 52));
        assert_prints_as_printf((double)(next_random(&seed) % 100000000) / 1e7);
    }
}

static void values_are_read_whole_and_printed_anew(void **state) {
    (void)state;
    static const struct {
        const tg_type *type;
        const char *text, *printed; /* NULL if it does not fit */
    } cases[] = {
        {CALI_INT, "-9223372036854775808", "-9223372036854775808"},
        {CALI_INT, "-9223372036854775809", NULL},
        {CALI_INT, "9223372036854775807", "9223372036854775807"},
        {CALI_INT, "9223372036854775808", NULL},
        {CALI_INT, "+007", "7"},
        {CALI_INT, "-0", "0"},
        {CALI_INT, "-", NULL},
        {CALI_INT, "", ""},
        {CALI_INT, "1.5", NULL},
        {CALI_INT, "1a", NULL},
        {CALI_UINT, "18446744073709551615", "18446744073709551615"},
        {CALI_UINT, "18446744073709551616", NULL},
        {CALI_UINT, "-1", NULL},
        {CALI_ADDR, "0x00DeadBeef", "deadbeef"},
        {CALI_ADDR, "0", "0"},
        {CALI_ADDR, "0x", NULL},
        {CALI_ADDR, "10000000000000000", NULL},
        {CALI_DOUBLE, "1e-3", "0.001000"},
        {CALI_DOUBLE, "+2", "2.000000"},
        {CALI_DOUBLE, "+-2", NULL},
        {CALI_DOUBLE, "-nan", "-nan"},
        {CALI_DOUBLE, "1e999", NULL},
        {CALI_DOUBLE, "1s", NULL},
        {CALI_DOUBLE, "-7.", "-7.000000"},
        {CALI_DOUBLE, "1.5.", NULL},
        {CALI_DOUBLE, ".", NULL},
        {CALI_DOUBLE, "", ""},
        {CALI_BOOL, "T", "true"},
        {CALI_BOOL, "False", "false"},
        {CALI_BOOL, "2", "true"},
        {CALI_BOOL, "yes", NULL},
        {CALI_TYPE, "double", "double"},
        {CALI_TYPE, "inv", NULL},
        {CALI_TYPE, "integer", NULL},
        {CALI_STRING, "", ""},
        {CALI_USR, "01:02:", ""},
        {NULL, "1", NULL},
    };
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        any_value value;
        tg_string text = {cases[i].text, strlen(cases[i].text)};
        bool fits = cali_parse_value(cases[i].type, text, &value);
        if (fits != (cases[i].printed != NULL)) fail_msg("wrong verdict on '%s'", text.data);
        if (!fits) continue;
        tg_buffer out = {0};
        cali_append_value(&out, &value);
        tg_buffer_append(&out, "", 1);
        assert_string_equal(out.data, cases[i].printed);
        tg_buffer_free(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_at_the_edges),
        cmocka_unit_test(fixed_rounds_ties_to_even),
        cmocka_unit_test(fixed_on_random_doubles),
        cmocka_unit_test(values_are_read_whole_and_printed_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
