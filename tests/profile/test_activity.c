/* The activity of a profile: exact sums in bounded memory, whatever the order. */
#include "tools/lib/profile/activity.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CELLS = 20000 };

static activity_cell cell_numbered(uint32_t number) {
    return (activity_cell){number + 1, (int64_t)number * number - 5000000, number * 7 % 1500,
                           number % 3};
}

static void add_in_two_orders(const void *unused) {
    (void)unused;
    activity rising = {0}, mixed = {0};
    for (uint32_t i = 0; i < CELLS; i++) {
        activity_add(&rising, cell_numbered(i));
        activity_add(&mixed, cell_numbered(i * 7919 % CELLS));
    }
    activity_sort(&rising);
    activity_sort(&mixed);
    assert_int_equal(rising.time_shift, 20);
    assert_int_equal(rising.lane_shift, 3);
    assert_int_equal(rising.cells.count, mixed.cells.count);
    assert_memory_equal(rising.cells.items, mixed.cells.items,
                        rising.cells.count * sizeof(activity_cell));
    tg_wide sum = 0;
    ARRAY_EACH(const activity_cell, each, rising.cells) sum += each->self;
    assert_true(sum == (tg_wide)CELLS * (CELLS + 1) / 2);
}

static void add_part(activity *self, uint32_t name, time_part part) {
    activity_add_row(
        self,
        &(span_row){.label = &(span_name){.index = name}, .track = &(track){0}, .parts = &part, 1});
}

/* Twelve names in the first step, and one more that fills the rest from the middle of a step. */
static void divide_and_trim(const void *unused) {
    (void)unused;
    activity all = {0};
    for (uint32_t name = 0; name < 12; name++)
        add_part(&all, name, (time_part){0, 20, name + 1, false});
    add_part(&all, 12, (time_part){48, 10000, 10000 - 48, false});
    add_part(&all, 13, (time_part){0, 99999, 99999, true});
    activity_trim(&all);
    activity_sort(&all);
    const activity_cell *cells = all.cells.items;
    assert_int_equal(all.time_shift, 5);
    assert_int_equal(all.cells.count, 9 + 312);
    assert_true(cells[0].name == 11 && cells[0].self == 12);
    assert_true(cells[3].name == OTHER_NAMES && cells[3].self == 1 + 2 + 3 + 4);
    assert_true(cells[9].time == 32 && cells[9].self == 16 && cells[10].self == 32);
    assert_true(cells[320].time == 9984 && cells[320].self == 16);
}

static void order_changes_nothing(void **state) {
    (void)state;
    assert_int_equal(job_run(&(job_host){0}, add_in_two_orders, NULL), JOB_FINE);
}

static void parts_are_divided_among_steps(void **state) {
    (void)state;
    assert_int_equal(job_run(&(job_host){0}, divide_and_trim, NULL), JOB_FINE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(order_changes_nothing),
                                       cmocka_unit_test(parts_are_divided_among_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
