/* The maps of ids, against a plain array. */
#include "runtime/base/id_pages.h"
#include "tests/support/transcript.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

enum { IDS = 3000 };

static void pages_hold_dense_and_sparse_ids(void **state) {
    (void)state;
    static const uint64_t strides[] = {1, 3, 8, 16, 1ULL << 32, UINT64_MAX};
    tg_id_pages pages;
    tg_id_pages_init(&pages, &(tg_allocator){0});
    for (uint64_t round = 0, seed = 1; round < TG_COUNT(strides); round++) {
        uint64_t expected[IDS] = {0};
        for (int i = 0; i < 10 * IDS; i++) {
            uint64_t index = next_random(&seed) % IDS, id = index * strides[round];
            assert_int_equal(tg_id_pages_get(&pages, id), expected[index]);
            if (i % 4) continue;
            expected[index] = next_random(&seed) >> (64 - TG_ID_VALUE_BITS) | 1;
            assert_true(tg_id_pages_set(&pages, id, expected[index]));
        }
        if (strides[round] == 16) assert_int_equal(pages.pages.size, 0);
        tg_id_pages_clear(&pages);
    }
    tg_id_pages_free(&pages);
}

static void names_of_any_length_spell_back(void **state) {
    (void)state;
    tg_id_map map;
    tg_id_map_init(&map, NULL);
    for (int i = 0; i < IDS; i++) {
        char text[40], room[8];
        tg_string name = {
            text, (size_t)snprintf(text, sizeof text, "%c%0*d", i % 7 ? 'l' : 0xe9, i % 20, i)};
        uint64_t id = tg_id_map_name(&map, name);
        assert_int_equal(tg_id_map_name(&map, name), id);
        tg_string spelled = tg_id_map_spell(&map, id, room);
        assert_int_equal(spelled.size, name.size);
        assert_memory_equal(spelled.data, text, name.size);
    }
    tg_id_map_free(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pages_hold_dense_and_sparse_ids),
                                       cmocka_unit_test(names_of_any_length_spell_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
