/* An event whose writer stopped in the middle takes no other with it. */
#include "runtime/base/memory.h"
#include "tests/support/transcript.h"
#include "tools/lib/run/formats.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <tracegram/internal/json.h>

#include <cmocka.h>

/* What looks like an event within a good one stays there. */
static const char good[] = "{\"ts\":1,\"args\":{\"in\":[{\"ph\":\"i\"}]},\"ph\":\"X\"}";
static const char *const wholes[] = {
    "{\"ph\":\"X\",\"name\":\"a:\\\"\\u00e9\",\"ts\":1.5,\"stack\":[1,{}],"
    "\"args\":{\"d\":[[1,2],[true]],\"s\":[\"},{\"],\"o\":{\"k\":null}}}",
    "{\"other\":[1,[2]],\"name\":\"a\",\"ph\":\"X\"}",
    "{\n    \"ph\": \"X\",\n    \"args\": {\n      \"d\": [\n        [\n          1,\n          2\n"
    "        ]\n      ]\n    }\n  }",
};

typedef struct layout {
    const char *start, *gap, *end;
    size_t headers;
} layout;

static const layout layouts[] = {
    {"[", ",", "]", 0},
    {"[", ",", ",", 0},
    {"[", ", ", "]\n[]", 0},
    {"[\n", ",\n", "\n]\n", 0},
    {"{\"traceEvents\":[", ",", "]}", 0},
    {"{\"traceEvents\":[", ",", "],\"x\":[1],\"traceName\":\"t\"}\n", 1},
    {"{\n\"traceEvents\": [\r\n  ", ",\r\n  ", "\r\n],\r\n\"traceName\": \"t\"\r\n}", 1},
    {"", "\n", "\n", 0},
    {"", ",\n", ",\n", 0},
};

typedef struct trace {
    const layout *shape;
    tg_buffer text, offsets; /* of the good events, a line for each */
    bool needs_gap;
} trace;

static trace begin(const layout *shape) {
    trace self = {.shape = shape};
    tg_buffer_append_text(&self.text, shape->start);
    return self;
}

static void add_text(trace *self, const char *text, size_t size, bool needs_gap) {
    if (self->needs_gap) tg_buffer_append_text(&self->text, self->shape->gap);
    tg_buffer_append(&self->text, text, size);
    self->needs_gap = needs_gap;
}

static void add_good(trace *self, size_t count) {
    while (count--) {
        add_text(self, good, strlen(good), true);
        tg_buffer_printf(&self->offsets, "@%zu Complete\n", self->text.size - strlen(good));
    }
}

static void expect_good_events(const trace *self, const transcript *found) {
    const char *row = found->records.data, *end = row + found->records.size;
    size_t count = 0;
    for (const char *at = self->offsets.data; at < self->offsets.data + self->offsets.size;
         count++) {
        size_t size = strcspn(at, "\n");
        row = row ? memchr(row, '@', (size_t)(end - row)) : NULL;
        if (!row || strncmp(row++, at, size) != 0)
            fail_msg("%.*s is not next in %.2000s", (int)size, at, self->text.data);
        at += size + 1;
    }
    if (found->counts.records != count + self->shape->headers)
        fail_msg("%zu records in %.2000s", (size_t)found->counts.records, self->text.data);
}

/* Returns the number of errors. */
static uint64_t finish(trace *self, reading other_way) {
    tg_buffer_append(&self->text, self->shape->end, strlen(self->shape->end) + 1);
    tg_string text = {self->text.data, self->text.size - 1};
    other_way.format = find_format("chrome-trace");
    transcript whole = transcribe(text, (reading){.format = other_way.format}),
               other = transcribe(text, other_way);
    expect_good_events(self, &whole);
    assert_true(transcripts_equal(&whole, &other));
    transcript_free(&whole);
    transcript_free(&other);
    tg_buffer_free(&self->text);
    tg_buffer_free(&self->offsets);
    return whole.counts.errors;
}

static void an_event_may_be_cut_at_any_byte(void **state) {
    (void)state;
    for (const layout *shape = layouts; shape < layouts + TG_COUNT(layouts); shape++) {
        for (size_t round = 0; round < 6 * TG_COUNT(wholes); round++) {
            const char *whole = wholes[round / 6];
            bool has_gap = round % 2;
            for (size_t size = 1; size < strlen(whole); size++) {
                trace self = begin(shape);
                add_good(&self, 1);
                for (size_t cuts = round % 3 ? 1 : 3; cuts--;) {
                    add_text(&self, whole, size, has_gap);
                    add_good(&self, round % 3 == 1 ? 1 : 3);
                }
                assert_int_equal(finish(&self, (reading){.piece = 1 + size}), round % 3 ? 1 : 3);
            }
        }
    }
}

static const char in_array[] = "{\"ph\":\"X\",\"args\":{\"d\":[1";

static void cuts_may_pass_the_limits_of_an_event(void **state) {
    (void)state;
    for (size_t events_between = 0; events_between < 3; events_between++) {
        trace self = begin(&layouts[0]);
        for (size_t i = 0; i < 1364; i++) {
            add_text(&self, in_array, strlen(in_array), true);
            add_good(&self, i % 341 == 340 ? 1 : events_between);
        }
        assert_true(finish(&self, (reading){.piece = 5000}) >= (events_between ? 1364 : 4));
    }
    trace self = begin(&layouts[5]);
    for (size_t i = 0; i < 2; i++) {
        add_text(&self, in_array, strlen(in_array), true);
        for (size_t j = 0; j < 900; j++) {
            add_good(&self, 1);
            tg_buffer_printf(&self.text, "%10000s", "");
        }
    }
    assert_int_equal(finish(&self, (reading){.options.threads = 3, .mapped = true}), 2);
}

static clock_t time_for_cuts(size_t count, size_t events_between) {
    trace self = begin(&layouts[0]);
    add_good(&self, 1);
    for (size_t i = 0; i < count; i++) {
        add_text(&self, in_array, strlen(in_array), true);
        add_good(&self, events_between);
    }
    add_text(&self, in_array, strlen(in_array), true);
    for (size_t i = 0; i < 200000; i++) tg_buffer_append_text(&self.text, ",1");
    add_good(&self, 1);
    clock_t start = clock();
    finish(&self, (reading){.options.threads = 2});
    return clock() - start;
}

static void cuts_within_cuts_are_not_each_read_to_the_end(void **state) {
    (void)state;
    clock_t one = time_for_cuts(1, 1);
    assert_true(time_for_cuts(300, 0) < 30 * one);
    assert_true(time_for_cuts(300, 1) < 30 * one);
}

static void what_a_damaged_event_has_closed_is_its_own(void **state) {
    (void)state;
    static const char *const damaged[] = {
        "{\"ph\":\"X\",\"args\":{\"d\":[{\"ph\":\"i\"}]},\"ts\":?}",
        "{\"ph\":\"X\",\"args\":{\"d\":[{\"ph\":\"i\"}]} \"ts\":1}",
        "{\"ph\":\"X\",\"args\":{\"ph\":\"i\"} \"ts\":1}",
        "{\"ph\":\"X\",\"args\":{\"ph\":\"i\"},}",
        "{\"ph\":\"X\",\"args\":{\"ph\":\"i\",?}}",
    };
    for (size_t round = 0; round < TG_COUNT(layouts) * TG_COUNT(damaged); round++) {
        trace self = begin(&layouts[round / TG_COUNT(damaged)]);
        const char *text = damaged[round % TG_COUNT(damaged)];
        add_text(&self, text, strlen(text), true);
        add_good(&self, 2);
        assert_int_equal(finish(&self, (reading){.piece = 3}), 1);
    }
}

static void what_stands_before_the_events_is_judged_alike_in_any_pieces(void **state) {
    (void)state;
    static const char *const starts[] = {
        "{\"x\":{\"traceEvents\":[{\"ph\":\"i\"}] , \"y\":1 } ,\"traceEvents\":[", /* sound */
        "{\"x\":{\"y\":1,\"traceEvents\":[",
        "{\"distributedInfo\":{\"y\":1,\"traceEvents\":[",
        "{\"traceEvents\":",
        "{\"traceEvents\":[{\"ph\":\"X\",\"na{\"traceEvents\":[",
    };
    for (size_t i = 0; i < TG_COUNT(starts); i++) {
        for (size_t piece = 1; piece < 40; piece++) {
            const layout shape = {starts[i], ",\n", "],\n\"traceName\":\"t\"\n}\n", 1};
            trace self = begin(&shape);
            add_good(&self, 3);
            assert_int_equal(finish(&self, (reading){.piece = piece}), i > 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_may_be_cut_at_any_byte),
        cmocka_unit_test(cuts_may_pass_the_limits_of_an_event),
        cmocka_unit_test(cuts_within_cuts_are_not_each_read_to_the_end),
        cmocka_unit_test(what_a_damaged_event_has_closed_is_its_own),
        cmocka_unit_test(what_stands_before_the_events_is_judged_alike_in_any_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
