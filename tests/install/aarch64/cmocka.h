/* As much of cmocka as the kernels' test needs, since the cross compiler has none. */
#ifndef TRACEGRAM_TESTS_CMOCKA_H
#define TRACEGRAM_TESTS_CMOCKA_H

#include <assert.h>
#include <string.h>

#define assert_int_equal(a, b) assert((uint64_t)(a) == (uint64_t)(b))
#define assert_ptr_equal(a, b) assert((const void *)(a) == (const void *)(b))
#define assert_true(a) assert(a)
#define assert_null(a) assert(!(a))
#define assert_string_equal(a, b) assert(!strcmp(a, b))
#define assert_memory_equal(a, b, size) assert(!memcmp(a, b, size))
#define fail_msg(...) (fprintf(stderr, __VA_ARGS__), abort())

struct CMUnitTest {
    void (*run)(void **state);
};

#define cmocka_unit_test(function)                                                                 \
    { function }
#define cmocka_run_group_tests(tests, ...) run_tests(tests, sizeof(tests) / sizeof *(tests))

static inline int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) tests[i].run(NULL);
    return 0;
}

#endif
