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

typedef enum role {
    UNKNOWN,
    OFFSET,
    DURATION,
    RANK,
    THREAD,
    REGION,
    EVENT,
    END_EVENT,
    NO_ROLE
} role;

/* What a snapshot says, or the path from a root to a node. */
typedef struct snapshot {
    const call_path *regions;
    uint64_t of[THREAD + 1]; /* by role: a time or an id, plus 1; or 0 */
    unsigned roles;          /* a bit for each that it has, also if the value is of no use */
} snapshot;

/* What has been worked out for a node, and for the attribute that it defines. */
typedef struct node_facts {
    bool is_known; /* its `path` */
    snapshot path;
    role role;
    int64_t unit;
} node_facts;

typedef struct reader {
    nester *maker;
    const record_query *wanted;
    oddities *found;
    cali_tree tree;
    cali_stream stream;
    ARRAY(node_facts) facts;
    memo nodes; /* by id */

    ARRAY(const cali_node *) unknown;
    cali_entries entries;
    cali_path path;
    bool has_regions;
    cali_threads threads;
    uint64_t timeless;
    cali_metrics metrics; /* of those */
} reader;

/* ---- Snapshots ---- */

/* A built-in node is not kept, since the file may yet replace it. */
TG_INLINE const cali_node *node_with_id(reader *self, uint64_t id) {
    const cali_node *node = memo_find(&self->nodes, id);
    if (TG_LIKELY(node)) return node;
    while (self->facts.count < self->tree.nodes.count) ARRAY_PUSH(self->facts, (node_facts){0});
    memo_add(&self->nodes, id, (void *)cali_stream_own_node(&self->stream, id));
    return cali_stream_node(&self->stream, id);
}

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

TG_INLINE const node_facts *facts_of(reader *self, const cali_attribute *attribute) {
    node_facts *own = &self->facts.items[attribute->node->id];
    if (TG_LIKELY(own->role)) return own;
    own->role = role_of(attribute);
    own->unit = cali_time_unit(attribute);
    if ((own->role == OFFSET || own->role == DURATION) && own->unit > 1)
        self->threads.slack = MICROSECONDS_SLACK;
    return own;
}

static const call_path *add_region(reader *self, const call_path *outer, const any_value *value) {
    tg_buffer text = new_buffer();
    cali_append_value(&text, value);
    const span_name *name = call_tree_name(&self->maker->tree, bytes_in(&text));
    tg_buffer_free(&text);
    return call_tree_path(&self->maker->tree, outer, name);
}

TG_INLINE int64_t nanoseconds_of(const any_value *value, int64_t unit) {
    double time = cali_as_real(value) * (double)unit;
    if (!(time >= 0 && time < (double)LATEST_NANOSECOND / 2)) return -1;
    return value->type == CALI_DOUBLE ? llround(time) : value->as.integer * unit;
}

/* It replaces what was said before, or is a region within those. */
TG_INLINE void add_pair(reader *self, snapshot *own, const cali_pair *pair) {
    const node_facts *facts = facts_of(self, pair->attribute);
    own->roles |= 1U << facts->role;
    if (facts->role <= DURATION) {
        own->of[facts->role] = (uint64_t)nanoseconds_of(&pair->value, facts->unit) + 1;
    } else if (facts->role <= THREAD) {
        own->of[facts->role] = pair->value.as.bits + 1;
    } else if (facts->role == REGION) {
        own->regions = add_region(self, own->regions, &pair->value);
    }
}

static TG_COLD void learn_path(reader *self, const cali_node *node) {
    for (; node && !self->facts.items[node->id].is_known; node = node->parent)
        ARRAY_PUSH(self->unknown, node);
    snapshot path = node ? self->facts.items[node->id].path : (snapshot){0};
    while (self->unknown.count) {
        node = self->unknown.items[--self->unknown.count];
        add_pair(self, &path, &node->pair);
        self->facts.items[node->id].path = path;
        self->facts.items[node->id].is_known = true;
    }
}

static void list_regions(reader *self, const call_path *path) {
    ARRAY_RESIZE(self->path, path->depth + 1);
    for (; path; path = path->parent) self->path.items[path->depth] = path->name;
}

/* The same for all pairs from the root to the node. */
TG_INLINE void add_path(reader *self, snapshot *own, const cali_node *node) {
    if (!self->facts.items[node->id].is_known) learn_path(self, node);
    const snapshot *path = &self->facts.items[node->id].path;
    own->roles |= path->roles;
    for (role each = OFFSET; each <= THREAD; each++) {
        if (path->roles >> each & 1) own->of[each] = path->of[each];
    }
    if (!own->regions) {
        own->regions = path->regions;
    } else if (path->regions) {
        list_regions(self, path->regions);
        ARRAY_EACH(const span_name *const, name, self->path)
            own->regions = call_tree_path(&self->maker->tree, own->regions, *name);
    }
}

/* Returns false unless the record is sound. Its last entry is the outermost. */
TG_INLINE bool read_snapshot(reader *self, const caliper_record *record, snapshot *own) {
    const caliper_Ctx *fields = &record->as.Ctx;
    if (fields->attr.count != fields->data.count) return false;
    for (size_t i = fields->attr.count; i--;) {
        const cali_node *node = node_with_id(self, fields->attr.items[i].value);
        cali_pair pair;
        if (!node || !(pair.attribute = node->defines) ||
            !cali_read_value(node->type, fields->data.items[i], record->base.raw, &pair.value))
            return false;
        add_pair(self, own, &pair);
    }
    for (size_t i = fields->ref.count; i--;) {
        const cali_node *node = node_with_id(self, fields->ref.items[i].value);
        if (!node) return false;
        if (node->defines) {
            add_pair(self, own, &(cali_pair){node->defines, node->pair.value});
        } else {
            add_path(self, own, node);
        }
    }
    return true;
}

static void add_snapshot(reader *self, const caliper_record *record, bool is_chosen) {
    snapshot next = {0};
    if (!read_snapshot(self, record, &next)) {
        cali_stream_check(&self->stream, record);
        return;
    }
    cali_ids ids = {next.of[RANK], next.of[THREAD]};
    bool is_trace = self->threads.runs.count, is_end = next.roles >> END_EVENT & 1;
    if (!self->wanted->metric &&
        (next.of[OFFSET] ||
         (next.of[DURATION] && (is_trace || is_end || next.roles >> EVENT & 1)))) {
        cali_threads_add(&self->threads, ids,
                         (cali_moment){(int64_t)next.of[OFFSET] - 1, next.regions,
                                       record->base.offset, record->base.line, is_chosen, is_end},
                         (int64_t)next.of[DURATION] - 1);
    } else if (is_chosen && next.regions) {
        self->timeless++;
        if (is_trace || !self->wanted->takes_sums) return;
        track *owner = tracks_find(&self->maker->tracks, ~cali_key_of(ids));
        if (!owner->name.data) cali_name_track(self->maker, owner, ids, 1);
        list_regions(self, next.regions);
        cali_stream_entries(&self->stream, record, &self->entries);
        cali_metrics_add(&self->metrics, owner, &self->path, &self->entries);
    }
    self->has_regions |= next.regions != NULL;
}

/* ---- A file ---- */

static void *begin_file(const span_source *source) {
    reader *self = allocate(1, sizeof *self);
    *self = (reader){source->maker, source->wanted, source->found,
                     .stream = {&self->tree, .name = source->file->name}};
    source->file->is_ordered = true;
    cali_tree_init(&self->tree);
    return self;
}

static void add_records(void *state, unsigned worker, const batch *records, tg_buffer *out) {
    reader *self = state;
    (void)worker, (void)out;
    for (size_t i = 0; i < records->count; i++) {
        const caliper_record *record = (const caliper_record *)records->rows[i];
        if (record->kind == caliper_kind_Node) {
            cali_stream_define(&self->stream, record);
        } else if (record->kind == caliper_kind_Ctx) {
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
    memo_free(&self->nodes);
    release(self->entries.items);
    release(self->unknown.items);
    release(self->path.items);
    cali_tree_free(&self->tree);
    release(self);
}

const span_reader caliper_spans = {&caliper_format, begin_file, add_records, NULL, end_file};
