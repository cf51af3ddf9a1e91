/* A profile that Caliper has made: the numbers of its snapshots, added up by their regions. */
#ifndef TRACEGRAM_LIB_FORMATS_CALIPER_METRICS_H
#define TRACEGRAM_LIB_FORMATS_CALIPER_METRICS_H

#include "entries.h"
#include "tools/lib/spans/nesting.h"

typedef ARRAY(const span_name *) cali_path;

/* Empty when all zeros. All numbers are kept, since the best one is known only at the end. */
typedef struct cali_metrics {
    KEYED_ARRAY(struct cali_region) regions;
    KEYED_ARRAY(const cali_attribute *) attributes;
    KEYED_ARRAY(tg_wide) sums; /* by region and attribute, in billionths */
} cali_metrics;

void cali_metrics_add(cali_metrics *self, track *owner, const cali_path *path,
                      const cali_entries *snapshot);
/* Hands on a span for each path. `name` is that of --metric, or NULL. */
void cali_metrics_nest(cali_metrics *self, nester *maker, const char *name);
void cali_metrics_free(cali_metrics *self);

/* The nanoseconds in its unit; 0 if it is no time. */
int64_t cali_time_unit(const cali_attribute *attribute);

#endif
