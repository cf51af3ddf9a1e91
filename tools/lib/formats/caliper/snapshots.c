#include "snapshots.h"

#include "tools/lib/table/times.h"

#include <math.h>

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

/* What some pairs say. A later one replaces an earlier, or is a region within it. */
typedef struct pair_facts {
    const call_path *regions;
    uint64_t of[THREAD + 1]; /* by role: a time or an id, plus 1; or 0 */
    unsigned roles;          /* a bit for each that it has, also if the value is of no use */
} pair_facts;

typedef struct node_facts {
    const cali_node *node;
    role role; /* of the attribute that it defines */
    int64_t unit;
    bool has_path;
    pair_facts path; /* from its root */
} node_facts;

/* ---- Pairs ---- */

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

static const call_path *add_region(cali_snapshot_reader *self, const call_path *outer,
                                   const any_value *value) {
    tg_buffer text = new_buffer();
    cali_append_value(&text, value);
    const span_name *name = call_tree_name(self->regions, bytes_in(&text));
    tg_buffer_free(&text);
    return call_tree_path(self->regions, outer, name);
}

TG_INLINE int64_t nanoseconds_of(const any_value *value, int64_t unit) {
    if (value->type == CALI_INT || value->type == CALI_UINT) {
        tg_u128 time = (tg_u128)value->as.bits * (uint64_t)unit;
        return time < LATEST_NANOSECOND / 2 ? (int64_t)time : -1;
    }
    double time = cali_as_real(value) * (double)unit;
    return time >= 0 && time < (double)LATEST_NANOSECOND / 2 ? llround(time) : -1;
}

TG_INLINE void add_pair(cali_snapshot_reader *self, pair_facts *own, const node_facts *attribute,
                        const any_value *value) {
    own->roles |= 1U << attribute->role;
    if (attribute->role <= DURATION) {
        own->of[attribute->role] = (uint64_t)nanoseconds_of(value, attribute->unit) + 1;
    } else if (attribute->role <= THREAD) {
        own->of[attribute->role] = value->as.bits + 1;
    } else if (attribute->role == REGION) {
        own->regions = add_region(self, own->regions, value);
    }
}

const cali_path *cali_list_regions(cali_snapshot_reader *self, const call_path *regions) {
    ARRAY_RESIZE(self->path, regions->depth + 1);
    for (; regions; regions = regions->parent) self->path.items[regions->depth] = regions->name;
    return &self->path;
}

TG_INLINE void add_path(cali_snapshot_reader *self, pair_facts *own, const pair_facts *path) {
    own->roles |= path->roles;
    for (role each = OFFSET; each <= THREAD; each++) {
        if (path->roles >> each & 1) own->of[each] = path->of[each];
    }
    if (!own->regions) {
        own->regions = path->regions;
    } else if (path->regions) {
        cali_list_regions(self, path->regions);
        ARRAY_EACH(const span_name *const, name, self->path)
            own->regions = call_tree_path(self->regions, own->regions, *name);
    }
}

/* ---- Nodes, under the job's lock ---- */

static node_facts *facts_of(cali_snapshot_reader *self, const cali_node *node) {
    while (self->facts.count <= node->id) ARRAY_PUSH(self->facts, NULL);
    node_facts **own = &self->facts.items[node->id];
    if (!*own) {
        *own = arena_allocate(&self->memory, sizeof **own);
        **own = (node_facts){.node = node};
    }
    return *own;
}

static const node_facts *learn_attribute(cali_snapshot_reader *self,
                                         const cali_attribute *attribute) {
    node_facts *own = facts_of(self, attribute->node);
    if (own->role) return own;
    own->role = role_of(attribute);
    own->unit = cali_time_unit(attribute);
    self->has_coarse_times |= own->role <= DURATION && own->unit > 1;
    return own;
}

static void learn_path(cali_snapshot_reader *self, const cali_node *node) {
    for (; node && !facts_of(self, node)->has_path; node = node->parent)
        ARRAY_PUSH(self->unknown, node);
    pair_facts path = node ? facts_of(self, node)->path : (pair_facts){0};
    while (self->unknown.count) {
        node = self->unknown.items[--self->unknown.count];
        add_pair(self, &path, learn_attribute(self, node->pair.attribute), &node->pair.value);
        facts_of(self, node)->path = path;
        facts_of(self, node)->has_path = true;
    }
}

/* Only the thread that reads in order learns, so that names are numbered alike on any threads. */
static TG_COLD const node_facts *find_node(cali_snapshot_reader *self, memo *known, bool in_order,
                                           uint64_t id) {
    job_lock();
    const cali_node *node = cali_stream_node(self->stream, id);
    node_facts *own = node ? facts_of(self, node) : NULL;
    if (own && in_order && node->defines) learn_attribute(self, node->defines);
    if (own && in_order && !node->defines) learn_path(self, node);
    if (own && !(node->defines ? own->role != UNKNOWN : own->has_path)) own = NULL;
    bool is_final = cali_stream_own_node(self->stream, id); /* a file may replace a built-in one */
    job_unlock();
    if (is_final) return memo_add(known, id, own);
    return in_order ? own : NULL;
}

/* ---- Snapshots ---- */

TG_INLINE const node_facts *node_with_id(cali_snapshot_reader *self, memo *known, bool in_order,
                                         uint64_t id) {
    const node_facts *found = memo_find(known, id);
    return TG_LIKELY(found) ? found : find_node(self, known, in_order, id);
}

/* The last entry is the outermost. */
bool cali_read_snapshot(cali_snapshot_reader *self, memo *known, bool in_order,
                        const caliper_record *record, cali_snapshot *out) {
    const caliper_Ctx *fields = &record->as.Ctx;
    pair_facts all = {0};
    if (fields->attr.count != fields->data.count) return false;
    for (size_t i = fields->attr.count; i--;) {
        const node_facts *each = node_with_id(self, known, in_order, fields->attr.items[i].value);
        any_value value;
        if (!each || !each->node->defines || (!in_order && each->role == REGION) ||
            !cali_read_value(each->node->type, fields->data.items[i], record->base.raw, &value))
            return false;
        add_pair(self, &all, each, &value);
    }
    for (size_t i = fields->ref.count; i--;) {
        const node_facts *each = node_with_id(self, known, in_order, fields->ref.items[i].value);
        if (!each || (!in_order && (each->node->defines || (all.regions && each->path.regions))))
            return false;
        if (each->node->defines) {
            add_pair(self, &all, each, &each->node->pair.value);
        } else {
            add_path(self, &all, &each->path);
        }
    }
    *out = (cali_snapshot){{(int64_t)all.of[OFFSET] - 1, all.regions, record->base.offset,
                            record->base.line, .ends_region = all.roles >> END_EVENT & 1},
                           (int64_t)all.of[DURATION] - 1,
                           {all.of[RANK], all.of[THREAD]},
                           all.roles & (1 << EVENT | 1 << END_EVENT)};
    return true;
}

void cali_snapshot_reader_free(cali_snapshot_reader *self) {
    release(self->facts.items);
    release(self->unknown.items);
    release(self->path.items);
    arena_free(&self->memory);
}
