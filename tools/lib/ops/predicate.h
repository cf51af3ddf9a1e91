/* A --where, compiled for one record type: tests that each name the test to go on with.
 * predicate.c builds it; evaluate.c runs it. */
#ifndef TRACEGRAM_LIB_OPS_PREDICATE_H
#define TRACEGRAM_LIB_OPS_PREDICATE_H

#include "gen/condition/condition.h"
#include "tools/lib/table/table.h"

/* Where a test leads: to a verdict, or to the test at this index less FIRST_TEST. */
typedef uint32_t test_label;
enum { REJECT, ACCEPT, FIRST_TEST };

typedef enum test_kind {
    TEST_RANGE, /* an integer field against a constant: the usual comparison, made quick */
    TEST_REAL,  /* likewise a float field, or the difference of two */
    TEST_COMPARE,
    TEST_MATCH,
    TEST_HAS
} test_kind;

/* Takes the 8 bytes that end with the field, so a value of any width is in the top bits. It is in
 * range if it exceeds `first` by at most `span`, modulo 2^64: that serves signed values and `!=`.
 */
typedef struct integer_range {
    uint32_t offset, has_offset;
    uint64_t first, span;
} integer_range;

typedef struct row_test {
    test_kind kind;
    unsigned outcomes;
    test_label if_true, if_false;
    const term *left, *right; /* only `left` may be a list */
    integer_range range;
    double bound; /* of TEST_REAL */
} row_test;

typedef struct predicate {
    test_label start;
    /* The first test if it is of a range, or else one that any record passes on to `start`. */
    row_test opening;
    ARRAY(row_test) tests;
} predicate;

/* Narrows `self` to the records of this kind that meet `wanted` too. `name_type` is that of the
 * field `record`. */
void predicate_require(predicate *self, const term *wanted, uint32_t kind,
                       const tg_type *name_type);
/* Call it after the last predicate_require(). */
void predicate_finish(predicate *self);

/* Absent if a field is. */
tg_scalar term_value(const term *self, const tg_record *record);
bool test_passes(const row_test *self, const tg_record *record);
bool predicate_accepts(const predicate *self, const tg_record *record);
/* Returns a bit for each row that is accepted. There is a predicate for each kind of row. */
uint64_t predicates_choose(const predicate *predicates, const batch *rows);

#endif
