/* The files of a trace through the C interface: in any pieces, and short of memory. */
#include "otf2.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct tally {
    tg_status status;
    uint64_t records, sum;
} tally;

static void add_records(tally *self, tg_reader *reader) {
    for (const otf2_record *record; (record = otf2_next(reader)); self->records++) {
        self->sum = 31 * self->sum + record->time + record->location.value;
        if (record->kind == otf2_kind_Enter) self->sum += record->as.Enter.region.value;
    }
}

static void push_file(tally *self, tg_reader *reader, const char *path, size_t piece) {
    char bytes[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    tg_reader_open_push(reader, path);
    for (size_t size; (size = fread(bytes, 1, piece, file)); add_records(self, reader))
        tg_reader_push(reader, bytes, size);
    tg_reader_push_end(reader);
    add_records(self, reader);
    fclose(file);
}

static tally read_trace(const tg_options *options, size_t piece) {
    tg_trace *trace = tg_trace_new(&otf2_format, "examples/otf2/traces.otf2", options, NULL);
    tally total = {.status = trace ? tg_trace_status(trace) : TG_NO_MEMORY};
    for (size_t i = 0; !total.status && i < tg_trace_file_count(trace); i++) {
        tg_reader *reader = tg_trace_new_reader(trace, i, options);
        if (reader) push_file(&total, reader, tg_trace_file_path(trace, i), piece);
        total.status = reader ? tg_reader_status(reader) : TG_NO_MEMORY;
        tg_reader_delete(reader);
    }
    tg_trace_delete(trace);
    return total;
}

static void any_split_gives_the_same(void **state) {
    (void)state;
    tally whole = read_trace(NULL, 4096);
    assert_int_equal(whole.records, 1092);
    for (size_t piece = 1; piece < 40; piece++) {
        tally split = read_trace(NULL, piece);
        assert_int_equal(split.status, TG_OK);
        assert_int_equal(split.sum, whole.sum);
    }
}

typedef struct budget {
    long left, live;
} budget;

static void *resize_within(void *context, void *block, size_t size) {
    budget *self = context;
    if (size && self->left-- == 0) return NULL;
    self->live += size ? !block : -1;
    if (size) return realloc(block, size);
    free(block);
    return NULL;
}

static void each_failed_allocation_is_reported(void **state) {
    (void)state;
    tally whole = read_trace(NULL, 4096);
    for (long failing = 0, left = -1; left < 0; failing++) {
        budget memory = {failing, 0};
        tally starved = read_trace(&(tg_options){.allocator = {resize_within, &memory}}, 4096);
        assert_int_equal(memory.live, 0);
        assert_true(starved.status == TG_NO_MEMORY ||
                    (!starved.status && starved.sum == whole.sum));
        left = memory.left;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_split_gives_the_same),
                                       cmocka_unit_test(each_failed_allocation_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
