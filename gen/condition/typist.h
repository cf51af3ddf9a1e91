/* What the files that type a condition share. */
#ifndef TRACEGRAM_GEN_TYPIST_H
#define TRACEGRAM_GEN_TYPIST_H

#include "condition.h"

typedef struct typist {
    generation *run;
    const scope *within;
    bool in_grammar;
    flaw *flaw; /* of the test at hand */
    bool is_count;
} typist;

/* Keeps the first flaw that it is given, and returns NULL. */
TG_PRINTF(4, 5)
const term *reject_term(typist *self, const expression *node, const char *hint, const char *format,
                        ...);
const term *keep_term(typist *self, term value);
const term *integer_term(typist *self, sort of, tg_wide value);

/* time_terms.c. The first two leave a value as it is if it has nothing to do with times. */

/* A time that is kept as its text is its number beside a time, or what is meant for one. */
const term *as_its_time(typist *self, const term *value, const term *other, bool is_ordered);
/* Seconds or a text become a time if `other` is one. */
const term *beside_time(typist *self, const expression *node, const term *value, const term *other);
/* A literal such as `2ms` becomes a plain number if `other` has a unit. If `must_fit`, it is
 * rejected beside a field that has none. */
const term *in_unit_of(typist *self, const expression *node, const term *value, const term *other,
                       bool must_fit);
/* The number that follows a field with `has_rate`. */
const term *rate_of(typist *self, tg_field ticks);
/* A sum, product or the like of two plain numbers, with the unit that it has. */
const term *calculate_with_units(typist *self, const term *left, char sign, const term *right);
const term *calculate_with_time(typist *self, const expression *node, const term *left,
                                const term *right);

/* time_constant.re. Reads ISO 8601, or a span as [days-]hours:minutes:seconds. Returns what the
 * text should have been, or NULL. */
const char *parse_time_constant(tg_string text, tg_meaning meaning, int64_t *time);

#endif
