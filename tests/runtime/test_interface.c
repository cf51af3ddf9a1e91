/* The library as an embedder uses it: typed records, the visitor, the writer and misuse. */
#include "goal.h"
#include "legion-spy.h"

#include <tracegram/reflect.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static tg_reader *open_text(const tg_format *format, const char *text) {
    tg_reader *reader = tg_reader_new(format, NULL);
    tg_reader_open_memory(reader, text, strlen(text), "text");
    return reader;
}

static void records_are_typed_and_placed(void **state) {
    (void)state;
    tg_reader *reader =
        open_text(&legion_spy_format,
                  "hello\n[2 - ab] {3}{legion_spy}: Index Space Rect f 2 1 2 -3 4 0 0\r\n");
    const legion_spy_record *record = legion_spy_next(reader);
    assert_int_equal(record->kind, legion_spy_kind_IspaceRect);
    assert_true(record->node == 2 && record->thread == 0xab && !record->has.time);
    assert_true(record->base.line == 2 && record->base.offset == 6 && record->base.raw.size == 59);
    const legion_spy_IspaceRect *rect = &record->as.IspaceRect;
    assert_int_equal(rect->uid.value, 15);
    assert_true(rect->rect.lo.count == 2 && rect->rect.lo.items[1] == -3 &&
                rect->rect.hi.items[1] == 4);
    assert_null(legion_spy_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_OK);
    assert_int_equal(tg_reader_counts(reader).skipped_lines, 1);
    tg_reader_delete(reader);
}

static bool add_time(void *context, const goal_record *record, const goal_Calc *calc) {
    (void)record;
    *(uint64_t *)context += calc->time;
    return calc->time != 7;
}

static bool count_other(void *context, const goal_record *record) {
    (void)record;
    *(uint64_t *)context += 1000;
    return true;
}

static void a_visit_can_stop_and_resume(void **state) {
    (void)state;
    tg_reader *reader = open_text(&goal_format, "rank 0 {calc 5\ncalc 7\ncalc x\ncalc 100\n");
    const goal_visitor visitor = {.on_Calc = add_time, .otherwise = count_other};
    uint64_t total = 0;
    assert_int_equal(goal_visit(reader, &visitor, &total), TG_STOPPED);
    assert_int_equal(total, 1012);
    /* Nobody listens for diagnostics, and still the bad line is not lost in silence. */
    assert_int_equal(goal_visit(reader, &visitor, &total), TG_BAD_INPUT);
    assert_int_equal(total, 1112);
    assert_int_equal(legion_spy_visit(reader, &(legion_spy_visitor){0}, NULL), TG_MISUSE);
    tg_reader_delete(reader);
}

static void a_pushed_line_is_delivered_at_once(void **state) {
    (void)state;
    tg_reader *reader = tg_reader_new(&goal_format, NULL);
    tg_reader_open_push(reader, "stream");
    tg_reader_push(reader, "calc 1\ncalc 2", 13);
    assert_int_equal(tg_reader_push(reader, "3", 1), TG_MISUSE);
    assert_int_equal(goal_next(reader)->as.Calc.time, 1);
    assert_null(goal_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_NEED_INPUT);
    tg_reader_push(reader, "3", 1);
    tg_reader_push_end(reader);
    assert_int_equal(goal_next(reader)->as.Calc.time, 23);
    assert_null(goal_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_OK);
    tg_reader_delete(reader);
}

static void the_writer_refuses_what_would_not_read_back(void **state) {
    (void)state;
    tg_writer *writer = tg_writer_new(&goal_format, NULL);
    tg_buffer out = {0};
    goal_record record = {.kind = goal_kind_Send,
                          .as.Send = {.label = {"a1", 2},
                                      .size = 8,
                                      .to = {1},
                                      .tag = -2,
                                      .has = {.label = true, .tag = true}}};
    assert_int_equal(goal_write(writer, &record, &out), TG_OK);
    static const char *const labels[] = {"rank", "a\nb", "calc 1\nb", ""};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) {
        record.as.Send.label = (tg_string){labels[i], strlen(labels[i])};
        assert_int_equal(goal_write(writer, &record, &out), TG_BAD_INPUT);
    }
    tg_buffer_append(&out, "", 1);
    assert_string_equal(out.data, "a1: send 8b to 1 tag 18446744073709551614\n");
    tg_buffer_free(&out);
    tg_writer_delete(writer);
}

static void misuse_is_an_error(void **state) {
    (void)state;
    tg_format stale = goal_format;
    stale.abi_version++;
    tg_reader *reader = open_text(&stale, "calc 1\n");
    assert_null(tg_reader_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_MISUSE);
    tg_reader_delete(reader);

    reader = tg_reader_new(&goal_format, NULL);
    assert_null(tg_reader_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_MISUSE);
    assert_int_equal(tg_reader_open_path(reader, "examples/no-such-file"), TG_IO_ERROR);
    assert_int_equal(tg_reader_open_path(reader, "examples/typed.goal"), TG_MISUSE);
    tg_reader_delete(reader);
}

typedef struct errand {
    const tg_format *format;
    const char *path;
    uint64_t records;
} errand;

static void *run_errand(void *argument) {
    errand *self = argument;
    for (int i = 0; i < 50; i++) {
        tg_reader *reader = tg_reader_new(self->format, NULL);
        tg_reader_open_path(reader, self->path);
        while (tg_reader_next(reader)) self->records++;
        tg_reader_delete(reader);
    }
    return NULL;
}

static void readers_on_threads_share_nothing(void **state) {
    (void)state;
    errand errands[] = {{&goal_format, "examples/typed.goal", 0},
                        {&legion_spy_format, "examples/hello_world.log", 0},
                        {&legion_spy_format, "examples/hello_world.log", 0}};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_errand, &errands[i]), 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    assert_int_equal(errands[0].records, 50 * 13);
    assert_int_equal(errands[1].records, 50 * 39);
    assert_int_equal(errands[2].records, 50 * 39);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_typed_and_placed),
        cmocka_unit_test(a_visit_can_stop_and_resume),
        cmocka_unit_test(a_pushed_line_is_delivered_at_once),
        cmocka_unit_test(the_writer_refuses_what_would_not_read_back),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(readers_on_threads_share_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
