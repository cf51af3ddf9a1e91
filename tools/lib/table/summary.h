/* The count, sum, least and greatest of some numbers. Sums are exact, those of floats too, and are
 * rounded once when they are read. So no result depends on the order of adding and merging. */
#ifndef TRACEGRAM_LIB_TABLE_SUMMARY_H
#define TRACEGRAM_LIB_TABLE_SUMMARY_H

#include "tools/lib/job/job.h"

#include <tracegram/internal/scalar.h>

/* All zeros is empty. */
typedef struct number_summary {
    uint64_t integers;
    struct real_summary *reals; /* NULL until there is one */
    /* Of the integers. They have at most 82 bits, which leaves room for 2^45 of them. */
    tg_wide total, min, max;
} number_summary;

TG_INLINE void summary_add_integer(number_summary *self, tg_wide value) {
    if (TG_UNLIKELY(!self->integers++)) self->min = self->max = value;
    if (TG_UNLIKELY(value < self->min)) self->min = value;
    if (TG_UNLIKELY(value > self->max)) self->max = value;
    self->total += value;
}

/* A NaN makes the sum NaN, and is neither least nor greatest while there is any other value. */
void summary_add_real(number_summary *self, double value);
/* Keeps the total exact, as perhaps several values. So only the total has a meaning then. */
void summary_add_square(number_summary *self, tg_scalar value);
void summary_merge(number_summary *self, const number_summary *other);
void summary_clear(number_summary *self);
void summary_pack(const number_summary *self, tg_buffer *out);
void summary_merge_packed(number_summary *self, tg_string *in);

uint64_t summary_count(const number_summary *self);
/* These three are absent if there is no value, and integers if all values are. */
tg_scalar summary_least(const number_summary *self);
tg_scalar summary_greatest(const number_summary *self);
tg_scalar summary_total(const number_summary *self);

/* Of a population of `count`, which is not 0. `squares` is from summary_add_square(). */
double summary_mean(const number_summary *self, uint64_t count);
double summary_variance(const number_summary *self, const number_summary *squares, uint64_t count);

#endif
