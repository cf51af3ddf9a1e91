/* The store of definitions, as an embedder uses it. */
#include "caliper.h"
#include "goal.h"
#include "legion-spy.h"

#include <tracegram/internal/definitions.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SPY "[0 - 1] {2}{legion_spy}: "

typedef struct lookup {
    const tg_format *format;
    uint32_t kind;
    const char *path;
    const char *files[3]; /* one run */
    const char *expected; /* a text for each record of that kind, with a comma after it */
} lookup;

static const lookup lookups[] = {
    {&legion_spy_format,
     legion_spy_kind_IndexTask,
     "tid.name",
     {SPY "Task ID Name 1 old\n" SPY "Index Task 1 1 7 a\n" SPY "Index Task 1 2 8 b\n",
      SPY "Task ID Name 1 new\n"},
     "new,-,"},
    {&legion_spy_format,
     legion_spy_kind_FieldCreate,
     "fid.name",
     {SPY "Field Creation 1 5 8 \n" SPY "Field Creation 2 5 8 \n" SPY "Field Creation 3 5 8 \n",
      SPY "Field Name 2 5 y\n" SPY "Field Name 1 5 x\n"},
     "x,y,-,"},
    {&legion_spy_format,
     legion_spy_kind_Requirement,
     "iid.name",
     {SPY "Logical Requirement 1 0 1 4 1 1 0 0 0 4\n" SPY
          "Logical Requirement 1 0 0 4 1 1 0 0 0 4\n",
      SPY "Index Space Name 4 space\n" SPY "Index Partition Name 4 partition\n"},
     "space,partition,"},
    {&caliper_format,
     caliper_kind_Ctx,
     "ref[-1].attr.data",
     {"__rec=ctx,ref=20=21\n__rec=node,id=20,attr=8,data=a\n__rec=node,id=21,attr=20\n",
      "__rec=node,id=21,attr=20\n__rec=ctx,ref=21\n__rec=ctx\n"},
     "a,-,-,"},
    {&goal_format,
     goal_kind_Calc,
     "label.label",
     {"num_ranks 2\nrank 0 {\na_long_label: calc 1\n}\nrank 1 {\nb: calc 2\ncalc 3\n}\n"},
     "a_long_label,b,-,"},
};

static tg_reader *open_text(const tg_format *format, const char *text) {
    tg_reader *reader = tg_reader_new(format, NULL);
    assert_int_equal(tg_reader_open_memory(reader, text, strlen(text), "text"), TG_OK);
    return reader;
}

static tg_status add_file(tg_definitions *store, const lookup *test, uint32_t file) {
    tg_reader *reader = open_text(test->format, test->files[file]);
    tg_status status = TG_OK;
    size_t count;
    for (const tg_record *records; (records = tg_reader_next_batch(reader, &count));)
        status = tg_definitions_add(store, test->format, (tg_origin){.file = file}, records, count);
    assert_int_equal(tg_reader_status(reader), TG_OK);
    tg_reader_delete(reader);
    return status;
}

static const tg_path *follow(tg_definitions *store, const lookup *test) {
    return tg_definitions_follow(store, &test->format->record_types[test->kind], test->path);
}

static void assert_values(const tg_path *path, const lookup *test) {
    tg_buffer found = {0};
    assert_int_equal(tg_path_type(path)->kind, TG_TYPE_STRING);
    for (uint32_t file = 0; test->files[file]; file++) {
        tg_reader *reader = open_text(test->format, test->files[file]);
        for (const tg_record *record; (record = tg_reader_next(reader));) {
            if (record->kind != test->kind) continue;
            const tg_string *value = tg_path_value(path, (tg_origin){.file = file}, record);
            tg_buffer_append(&found, value ? value->data : "-", value ? value->size : 1);
            tg_buffer_append(&found, ",", 1);
        }
        tg_reader_delete(reader);
    }
    tg_buffer_append(&found, "", 1);
    assert_string_equal(found.data, test->expected);
    tg_buffer_free(&found);
}

static void files_may_come_in_any_order_and_by_way_of_bytes(void **state) {
    (void)state;
    for (const lookup *test = lookups; test < lookups + TG_COUNT(lookups); test++) {
        tg_definitions *store = tg_definitions_new(NULL), *other = tg_definitions_new(NULL);
        const tg_path *path = follow(store, test), *others = follow(other, test);
        for (uint32_t file = TG_COUNT(test->files); file--;) {
            if (test->files[file]) assert_int_equal(add_file(store, test, file), TG_OK);
        }
        assert_values(path, test);
        tg_buffer packed = {0};
        tg_definitions_pack(store, &packed);
        tg_definitions_delete(store);
        assert_int_equal(tg_definitions_merge(other, (tg_string){packed.data, packed.size}), TG_OK);
        tg_buffer_free(&packed);
        assert_values(others, test);
        tg_definitions_delete(other);
    }
}

static void a_wrong_path_is_null(void **state) {
    (void)state;
    static const char *const paths[] = {"",        "ref.data",    "ref[",    "ref[]",
                                        "ref[0",   "ref[x]",      "ref[0]x", "ref[0][0]",
                                        "ref[0].", "data[0].data"};
    tg_definitions *store = tg_definitions_new(NULL);
    for (size_t i = 0; i < TG_COUNT(paths); i++) {
        assert_null(
            tg_definitions_follow(store, &caliper_format.record_types[caliper_kind_Ctx], paths[i]));
    }
    tg_definitions_delete(store);
}

typedef struct budget {
    int left, blocks;
} budget;

static void *resize_within(void *context, void *block, size_t size) {
    budget *self = context;
    if (size && self->left-- == 0) return NULL;
    self->blocks += !block - !size;
    if (size) return realloc(block, size);
    free(block);
    return NULL;
}

static void a_failed_allocation_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    for (const lookup *test = lookups; test < lookups + TG_COUNT(lookups); test++) {
        budget memory = {-1, 0};
        for (int allowed = 0; memory.left < 0; allowed++) {
            memory.left = allowed;
            tg_definitions *store =
                tg_definitions_new(&(tg_options){.allocator = {resize_within, &memory}});
            const tg_path *path = store ? follow(store, test) : NULL;
            bool is_fine = path;
            for (uint32_t file = 0; is_fine && test->files[file]; file++)
                is_fine = add_file(store, test, file) == TG_OK;
            assert_int_equal(is_fine, memory.left >= 0);
            if (is_fine) assert_values(path, test);
            tg_definitions_delete(store);
            assert_int_equal(memory.blocks, 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_may_come_in_any_order_and_by_way_of_bytes),
        cmocka_unit_test(a_wrong_path_is_null),
        cmocka_unit_test(a_failed_allocation_is_reported_and_leaks_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
