/* A profile as a table for the usual writers, with a row for each name or each path. */
#include "profile.h"

#include <tracegram/internal/times.h>

typedef struct figures {
    uint64_t count;
    double total, self, wait;
} figures;

typedef struct profile_row {
    tg_record base;
    tg_string name, greatest;
    tg_list path;
    uint64_t depth, lanes;
    figures own, other;
    double share, change, mean, most, imbalance;
} profile_row;

static const tg_type path_type = {TG_TYPE_LIST, sizeof(tg_list),
                                  .element = &basic_types[TYPE_STRING]};

static schema *describe(const profile *self, bool is_tree) {
    field_list columns = {0};
#define ADD(name, type, member)                                                                    \
    ARRAY_PUSH(columns, (tg_field){name, type, .offset = offsetof(profile_row, member)})
#define BASIC(name, type, member) ADD(name, &basic_types[type], member)
#define AMOUNT(name, member) BASIC(self->metric ? name : name "_s", TYPE_F64, member)
    BASIC("name", TYPE_STRING, name);
    if (is_tree) {
        ADD("path", &path_type, path);
        BASIC("depth", TYPE_I64, depth);
    }
    if (!self->lacks_counts) BASIC("count", TYPE_I64, own.count);
    AMOUNT("total", own.total);
    AMOUNT("self", own.self);
    if (self->has_waits) AMOUNT("wait", own.wait);
    BASIC("share", TYPE_F64, share);
    if (self->has_other) {
        if (!self->lacks_counts) BASIC("other_count", TYPE_I64, other.count);
        AMOUNT("other_total", other.total);
        AMOUNT("other_self", other.self);
        if (self->has_waits) AMOUNT("other_wait", other.wait);
        AMOUNT("change", change);
    } else if (!is_tree) {
        BASIC("lanes", TYPE_I64, lanes);
        AMOUNT("lane_mean", mean);
        AMOUNT("lane_max", most);
        BASIC("imbalance", TYPE_F64, imbalance);
        BASIC("greatest", TYPE_STRING, greatest);
    }
    schema *table = schema_new("profile", self->format_name);
    schema_add_type(table, (tg_record_type){.fields = columns.items, .field_count = columns.count});
    return table;
}

static double seconds(tg_wide time) {
    return (double)time / TG_NANOSECONDS;
}

static figures figures_of(const span_sums *sums) {
    return (figures){sums->count, seconds(sums->total), seconds(sums->self), seconds(sums->wait)};
}

static profile_row row_of(const profile *self, tg_string name, const span_sums *own,
                          const span_sums *other) {
    return (profile_row){.name = name,
                         .own = figures_of(own),
                         figures_of(other),
                         self->sums.self ? (double)own->self / (double)self->sums.self : 0,
                         seconds(own->self - other->self)};
}

static void put_row(partition *rows, const profile_row *row) {
    partition_put(rows, &(batch){rows->table, &(const tg_record *){&row->base}, 1, .chosen = 1});
}

static void put_names(const profile *self, uint64_t left, partition *rows) {
    ARRAY_EACH(const profile_name, name, self->names) {
        if (!name->sums.count && !name->other.count) continue;
        if (!left--) return;
        profile_row row = row_of(self, name->text, &name->sums, &name->other);
        if (name->lanes) {
            row.lanes = name->lanes;
            row.mean = row.own.self / (double)name->lanes;
            row.most = seconds(name->most);
            row.imbalance = imbalance_of(name);
            row.greatest = name->greatest->name;
        }
        put_row(rows, &row);
    }
}

static void put_nodes(const profile *self, uint64_t top, partition *rows) {
    tg_string *path = allocate(self->nodes.count, sizeof *path);
    bool *is_shown = choose_nodes(self, top);
    ARRAY_EACH(const profile_node, node, self->nodes) {
        if (!*is_shown++) continue;
        path[node->depth] = node->name->text;
        profile_row row = row_of(self, node->name->text, &node->sums, &node->other);
        row.path = (tg_list){.items = path, .count = node->depth + 1};
        row.depth = node->depth;
        put_row(rows, &row);
    }
}

void write_profile_table(const profile *self, profile_layout layout, op *writer) {
    schema *table = describe(self, layout.is_tree);
    ops_prepare(writer, table);
    partition rows = {table, .is_ordered = true};
    partition_begin(&rows, writer);
    (layout.is_tree ? put_nodes : put_names)(self, layout.top ? layout.top : UINT64_MAX, &rows);
    partition_end(&rows);
    ops_finish(writer);
}
