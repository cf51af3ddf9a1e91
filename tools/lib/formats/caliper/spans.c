/* The spans of a Caliper stream. A snapshot's regions are those that were open since the snapshot
 * before, because an event's snapshot is taken before its region begins or ends. So spans follow
 * from the changes of the regions, and their self times are the sums of `time.duration`. */
#include "metrics.h"
#include "stream.h"
#include "threads.h"
#include "tools/lib/spans/reader.h"
#include "tools/lib/table/times.h"

#include <math.h>

/* Times that are not nanoseconds may have been cut to microseconds. */
enum { MICROSECONDS_SLACK = 2000 };

typedef enum role { NO_ROLE = 1, REGION, OFFSET, DURATION, EVENT, END_EVENT, RANK, THREAD } role;

/* What has been worked out for a node, or for the attribute that it defines. */
typedef struct node_facts {
    const span_name *name;
    role role;
    int64_t unit;
} node_facts;

/* What one snapshot says, besides its regions. */
typedef struct snapshot {
    int64_t offset, duration; /* -1 if absent */
    cali_ids ids;
    bool is_event, is_end;
} snapshot;

typedef struct reader {
    nester *maker;
    const record_query *wanted;
    oddities *found;
    cali_tree tree;
    cali_stream stream;
    ARRAY(node_facts) facts;

    cali_entries entries, pairs;
    cali_path path;
    bool has_regions;
    cali_threads threads;
    uint64_t timeless;
    cali_metrics metrics; /* of those */
} reader;

/* ---- Snapshots ---- */

static role role_of(const cali_attribute *attribute) {
    static const struct {
        const char *name; /* or its start, if it ends with '#' */
        role role;
    } known[] = {
        {"time.offset.ns", OFFSET},     {"time.offset", OFFSET},     {"mpi.rank", RANK},
        {"time.duration.ns", DURATION}, {"time.duration", DURATION}, {"omp.thread.id", THREAD},
        {"pthread.id", THREAD},         {"event.begin#", EVENT},     {"event.set#", EVENT},
        {"event.end#", END_EVENT},
    };
    if (attribute->flags & CALI_NESTED) return REGION;
    tg_string name = attribute->name;
    const char *mark = name.size ? memchr(name.data, '#', name.size) : NULL;
    if (mark) name.size = (size_t)(mark + 1 - name.data);
    for (size_t i = 0; i < TG_COUNT(known); i++) {
        if (tg_string_is(name, known[i].name) && (mark || cali_is_number(attribute->type)))
            return known[i].role;
    }
    return NO_ROLE;
}

static const node_facts *facts_of(reader *self, const cali_attribute *attribute) {
    node_facts *own = &self->facts.items[attribute->node->id];
    if (own->role) return own;
    *own = (node_facts){own->name, role_of(attribute), cali_time_unit(attribute)};
    if ((own->role == OFFSET || own->role == DURATION) && own->unit > 1)
        self->threads.slack = MICROSECONDS_SLACK;
    return own;
}

static const span_name *name_of(reader *self, const cali_entry *entry) {
    const span_name **known = entry->node ? &self->facts.items[entry->node->id].name : NULL;
    if (known && *known) return *known;
    tg_buffer text = new_buffer();
    cali_append_value(&text, &entry->pair.value);
    const span_name *name = call_tree_name(&self->maker->tree, bytes_in(&text));
    tg_buffer_free(&text);
    if (known) *known = name;
    return name;
}

static int64_t nanoseconds_of(const any_value *value, int64_t unit) {
    double time = cali_as_real(value) * (double)unit;
    if (!(time >= 0 && time < (double)LATEST_NANOSECOND / 2)) return -1;
    return value->type == CALI_DOUBLE ? llround(time) : value->as.integer * unit;
}

/* Sets `entries` and `path` too. The record is sound. */
static snapshot read_snapshot(reader *self, const caliper_record *record) {
    cali_stream_entries(&self->stream, record, &self->entries);
    self->path.count = 0;
    while (self->facts.count < self->tree.nodes.count) ARRAY_PUSH(self->facts, (node_facts){0});
    cali_flatten(&self->entries, &self->pairs);
    snapshot own = {.offset = -1, -1};
    for (size_t i = self->pairs.count; i--;) {
        const cali_entry *each = &self->pairs.items[i];
        const node_facts *facts = facts_of(self, each->pair.attribute);
        switch (facts->role) {
        case REGION: ARRAY_PUSH(self->path, name_of(self, each)); break;
        case OFFSET: own.offset = nanoseconds_of(&each->pair.value, facts->unit); break;
        case DURATION: own.duration = nanoseconds_of(&each->pair.value, facts->unit); break;
        case EVENT: own.is_event = true; break;
        case END_EVENT: own.is_event = own.is_end = true; break;
        case RANK: own.ids.rank = each->pair.value.as.bits + 1; break;
        case THREAD: own.ids.thread = each->pair.value.as.bits + 1; break;
        case NO_ROLE: break;
        }
    }
    return own;
}

static void add_snapshot(reader *self, const caliper_record *record, bool is_chosen) {
    snapshot next = read_snapshot(self, record);
    bool is_trace = self->threads.runs.count;
    if (!self->wanted->metric &&
        (next.offset >= 0 || (next.duration >= 0 && (next.is_event || is_trace)))) {
        const call_path *path = NULL;
        ARRAY_EACH(const span_name *const, name, self->path)
            path = call_tree_path(&self->maker->tree, path, *name);
        cali_threads_add(&self->threads, next.ids,
                         (cali_moment){next.offset, path, record->base.offset, record->base.line,
                                       is_chosen, next.is_end},
                         next.duration);
    } else if (is_chosen && self->path.count) {
        self->timeless++;
        if (is_trace || !self->wanted->takes_sums) return;
        track *owner = tracks_find(&self->maker->tracks, ~cali_key_of(next.ids));
        if (!owner->name.data) cali_name_track(self->maker, owner, next.ids, 1);
        cali_metrics_add(&self->metrics, owner, &self->path, &self->entries);
    }
    self->has_regions |= self->path.count != 0;
}

/* ---- A file ---- */

static void *begin_file(const span_source *source) {
    reader *self = allocate(1, sizeof *self);
    *self = (reader){source->maker, source->wanted, source->found,
                     .stream = {&self->tree, .name = source->file->name}};
    cali_tree_init(&self->tree);
    return self;
}

static void add_records(void *state, const batch *records) {
    reader *self = state;
    for (size_t i = 0; i < records->count; i++) {
        const caliper_record *record = (const caliper_record *)records->rows[i];
        if (record->kind == caliper_kind_Node) {
            cali_stream_define(&self->stream, record);
        } else if (record->kind == caliper_kind_Ctx && cali_stream_check(&self->stream, record)) {
            add_snapshot(self, record, records->chosen >> i & 1);
        }
    }
}

static void end_file(void *state) {
    reader *self = state;
    const record_query *wanted = self->wanted;
    bool is_trace = self->threads.runs.count && self->has_regions;
    cali_stream_end(&self->stream);
    self->found->unfinished += cali_threads_nest(&self->threads, self->maker);
    if (is_trace) {
        self->found->timeless += self->timeless;
    } else if (self->timeless && (!wanted->takes_sums || wanted->from || wanted->until)) {
        job_fail("%s gives sums by region and no times, so it has no %s; 'tracegram profile' "
                 "shows its call tree",
                 self->stream.name, wanted->takes_sums ? "window" : "spans");
    } else if (self->metrics.attributes.count) {
        cali_metrics_nest(&self->metrics, self->maker, wanted->metric);
    } else if (!wanted->records.count) {
        job_report_at(TG_WARNING, self->stream.name, 0,
                      "no snapshot has a number and a region, which is a nested attribute");
    }
    cali_metrics_free(&self->metrics);
    release(self->facts.items);
    release(self->entries.items);
    release(self->pairs.items);
    release(self->path.items);
    cali_tree_free(&self->tree);
    release(self);
}

const span_reader caliper_spans = {&caliper_format, begin_file, add_records, end_file};
