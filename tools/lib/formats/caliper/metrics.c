#include "metrics.h"

#include "caliper.h"
#include "runtime/base/text.h"
#include "tools/lib/table/times.h"

#include <math.h>
#include <tracegram/internal/times.h>

/* A track's root has no name. The links are indices plus 1. */
typedef struct cali_region {
    const span_name *name;
    track *track;
    uint32_t parent, child, sibling;
} cali_region;

/* ---- What an attribute measures. Caliper's aggregations prefix its name, as in `max#sum#`. ----
 */

static bool name_has(const cali_attribute *self, const char *part) {
    return self->name.size && memmem(self->name.data, self->name.size, part, strlen(part));
}

static bool is_described(const cali_attribute *self, const char *property, const char *value) {
    for (const cali_node *node = self->node; node; node = node->parent) {
        const cali_pair *pair = &node->pair;
        if (pair->value.type == CALI_STRING && tg_string_is(pair->attribute->name, property))
            return tg_string_is(pair->value.as.string, value);
    }
    return false;
}

/* Aggregation drops the unit of the timer's own attributes. */
int64_t cali_time_unit(const cali_attribute *attribute) {
    static const char *const units[] = {"nsec", "usec", "msec", "sec"};
    int64_t unit = 1;
    for (size_t i = 0; i < TG_COUNT(units); i++, unit *= 1000) {
        if (is_described(attribute, "attribute.unit", units[i]) ||
            is_described(attribute, "time.unit", units[i]))
            return unit;
    }
    bool is_timer = name_has(attribute, "time.duration") || name_has(attribute, "time.offset") ||
                    name_has(attribute, "time.inclusive.duration");
    if (!is_timer || name_has(attribute, "/") || name_has(attribute, "percent")) return 0;
    if (name_has(attribute, ".ns") && !name_has(attribute, "scale#")) return 1;
    return attribute->type == CALI_DOUBLE ? TG_NANOSECONDS : 1000;
}

static bool is_inclusive(const cali_attribute *self) {
    return name_has(self, "inclusive") || name_has(self, "iscale#") || name_has(self, "ipercent");
}

static bool is_additive(const cali_attribute *self) {
    return !name_has(self, "min#") && !name_has(self, "max#") && !name_has(self, "avg#");
}

/* As the default: a time, or else the count of samples. 0 is none of them. */
static int merit_of(const cali_attribute *self) {
    if (!cali_time_unit(self) || name_has(self, "time.offset"))
        return tg_string_is(self->name, "count") || tg_string_is(self->name, "sum#count");
    return 2 + 4 * is_additive(self) + 2 * name_has(self, "avg#") + !is_inclusive(self);
}

static bool counts_calls(const cali_attribute *self) {
    return is_additive(self) && !is_inclusive(self) &&
           (name_has(self, "region.count") || name_has(self, "#rc.count"));
}

static const cali_attribute *choose_metric(const cali_metrics *self, const char *name,
                                           const char *file) {
    const cali_attribute *best = NULL;
    int most = 0;
    ARRAY_EACH(const cali_attribute *const, each, self->attributes) {
        int merit = name ? 2 * tg_string_is((*each)->name, name) +
                               is_described(*each, "attribute.alias", name)
                         : merit_of(*each);
        if (merit > most) best = *each;
        most = MAX(most, merit);
    }
    if (best) return best;
    tg_buffer all = new_buffer();
    ARRAY_EACH(const cali_attribute *const, each, self->attributes) {
        tg_buffer_append_text(&all, all.size ? ", " : "");
        tg_append_visible(&all, (*each)->name.data, (*each)->name.size);
    }
    job_fail("%s has no %s in its regions; --metric takes one of: %.*s", file,
             name ? format_text("number '%s'", name) : "time", (int)all.size, all.data);
}

/* ---- Adding up ---- */

static uint32_t region_at(cali_metrics *self, uint32_t parent, const span_name *name,
                          track *owner) {
    size_t count = self->regions.count;
    cali_region *found =
        KEYED_ITEM(self->regions, pair_key(parent, name ? name->index : owner->index),
                   (cali_region){name, owner, .parent = parent});
    uint32_t link = (uint32_t)(found - self->regions.items) + 1;
    if (parent && link > count) {
        found->sibling = self->regions.items[parent - 1].child;
        self->regions.items[parent - 1].child = link;
    }
    return link;
}

static tg_wide *sum_at(cali_metrics *self, size_t link, const cali_attribute *attribute) {
    return KEYED_ITEM(self->sums, pair_key(link, (uint32_t)attribute->node->id), 0);
}

void cali_metrics_add(cali_metrics *self, track *owner, const cali_path *path,
                      const cali_entries *snapshot) {
    uint32_t link = region_at(self, 0, NULL, owner);
    ARRAY_EACH(const span_name *const, name, *path) link = region_at(self, link, *name, owner);
    ARRAY_EACH(const cali_entry, each, *snapshot) {
        const cali_attribute *attribute = each->pair.attribute;
        double value = cali_as_real(&each->pair.value);
        if (each->node || !cali_is_number(each->pair.value.type) ||
            attribute->flags & CALI_HIDDEN || !(fabs(value) <= 0x1p64))
            continue;
        (void)KEYED_ITEM(self->attributes, attribute->node->id, attribute);
        *sum_at(self, link, attribute) += (tg_wide)roundl((long double)value * TG_NANOSECONDS);
    }
}

/* ---- As spans ---- */

/* By region. They last as long as the rows. */
static summed_spans *sum_regions(cali_metrics *self, const cali_attribute *metric, arena *memory) {
    size_t size = self->regions.count * sizeof(summed_spans);
    summed_spans *all = memset(arena_allocate(memory, size), 0, size);
    const char *name = copy_text(metric->name.data, metric->name.size);
    const cali_attribute *calls = NULL;
    ARRAY_EACH(const cali_attribute *const, each, self->attributes) {
        if (!calls && counts_calls(*each)) calls = *each;
    }
    int64_t unit = cali_time_unit(metric);
    bool has_children = is_inclusive(metric);
    for (size_t link = self->regions.count; link; link--) {
        const cali_region *region = &self->regions.items[link - 1];
        summed_spans *own = &all[link - 1];
        tg_wide amount = *sum_at(self, link, metric) / (unit ? TG_NANOSECONDS / unit : 1);
        tg_wide count = calls ? *sum_at(self, link, calls) / TG_NANOSECONDS : 1;
        amount = MAX(0, has_children ? amount - own->total : amount);
        *own = (summed_spans){own->total + amount, amount,       (uint64_t)MAX(1, count), name,
                              unit != 0,           calls != NULL};
        if (region->parent) all[region->parent - 1].total += own->total;
    }
    return all;
}

/* The spans of a track are laid end to end, so that conditions on their times mean something. */
static void nest_track(const cali_metrics *self, nester *maker, const cali_region *root,
                       const summed_spans *sums) {
    span *top = NULL;
    int64_t now = 0;
    for (uint32_t link = root->child; link;) {
        const cali_region *region = &self->regions.items[link - 1];
        top = span_new(maker, region->track);
        top->head = (span_head){now, INT64_MAX, .name = region->name, caliper_kind_Ctx, true};
        top->row.summed = &sums[link - 1];
        span_begin(maker, top);
        if (sums->is_time) now = (int64_t)MIN(now + top->row.summed->self, LATEST_NANOSECOND - 1);
        for (link = region->child; !link && top;
             region = &self->regions.items[region->parent - 1]) {
            span *closed = top;
            top = top->outer;
            span_end(maker, closed, now);
            link = region->sibling;
        }
    }
}

void cali_metrics_nest(cali_metrics *self, nester *maker, const char *name) {
    const cali_attribute *metric = choose_metric(self, name, maker->rows->name);
    const summed_spans *sums = sum_regions(self, metric, &maker->memory);
    ARRAY_EACH(const cali_region, each, self->regions) {
        if (!each->parent) nest_track(self, maker, each, sums);
    }
}

void cali_metrics_free(cali_metrics *self) {
    KEYED_FREE(self->regions);
    KEYED_FREE(self->attributes);
    KEYED_FREE(self->sums);
}
