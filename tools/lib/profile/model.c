/* Puts totals in an order that depends only on their values and names. */
#include "totals.h"

/* A name or a path, with what it is sorted by. */
typedef struct draft_name {
    tg_wide weight;
    const span_name *name;
} draft_name;

typedef struct draft_node {
    tg_wide within, other_within;
    const call_path *path;
    size_t size;        /* of its subtree */
    size_t next_place;  /* for a child */
    profile_node *made; /* in the profile */
} draft_node;

/* Its lists are by the numbers of `own`'s tree. */
typedef struct builder {
    profile *made;
    totals *own;
    sums_list other_by_name, other_by_path;
    profile_name **in_order; /* in the profile */
} builder;

static int compare_texts(tg_string a, tg_string b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

static tg_wide distance(tg_wide a, tg_wide b) {
    return a > b ? a - b : b - a;
}

/* ---- Lanes ---- */

static int by_number(const void *a, const void *b) {
    return COMPARE(((const lane_totals *)a)->number, ((const lane_totals *)b)->number);
}

static bool have_different_names(const lane_set *lanes) {
    call_tree seen = {0};
    ARRAY_EACH(const lane_totals, each, lanes->all) call_tree_name(&seen, each->lane.name);
    bool differ = seen.names.count == lanes->all.count;
    call_tree_free(&seen);
    return differ;
}

static void add_lanes(profile *self, lane_set *lanes, bool are_files) {
    bool needs_file_names = are_files && !have_different_names(lanes), are_ranks = true;
    bool are_tracks = !needs_file_names;
    ARRAY_SORT(lanes->all, by_number);
    ARRAY_EACH(lane_totals, each, lanes->all) {
        if (needs_file_names) each->lane.name = string_of(each->file);
        are_ranks &= each->is_rank && !needs_file_names;
        are_tracks &= each->lane.tracks == 1 && !tg_string_is(each->lane.name, each->file);
        ARRAY_PUSH(self->lanes, each->lane);
    }
    self->lane_kind = !are_files ? "track" : are_ranks ? "rank" : are_tracks ? "track" : "file";
}

static const profile_lane *lane_numbered(const profile *self, const lane_set *lanes,
                                         uint32_t number) {
    const lane_totals *found = bsearch(&(lane_totals){.number = number}, lanes->all.items,
                                       lanes->all.count, sizeof *found, by_number);
    return &self->lanes.items[found - lanes->all.items];
}

/* ---- Names and paths ---- */

static span_sums sums_at(const sums_list *list, size_t index) {
    return index < list->count ? list->items[index] : (span_sums){0};
}

static void join_other(builder *self, const totals *other) {
    call_tree *tree = &self->own->tree;
    ARRAY_EACH(span_name *const, each, other->tree.names)
        *ITEM_AT(self->other_by_name, call_tree_name(tree, (*each)->text)->index) =
            sums_at(&other->by_name, (*each)->index);
    const call_path **joined = allocate(other->tree.paths.count, sizeof(call_path *));
    for (size_t i = 0; i < other->tree.paths.count; i++) {
        const call_path *path = other->tree.paths.items[i];
        joined[i] = call_tree_path(tree, path->parent ? joined[path->parent->index] : NULL,
                                   call_tree_name(tree, path->name->text));
        *ITEM_AT(self->other_by_path, joined[i]->index) = sums_at(&other->by_path, i);
    }
    release(joined);
}

static int compare_names(const void *left, const void *right) {
    const draft_name *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : compare_texts(a->name->text, b->name->text);
}

static void add_names(builder *self, const lane_set *lanes) {
    profile *made = self->made;
    const sums_list *own = &self->own->by_name, *other = &self->other_by_name;
    size_t count = self->own->tree.names.count;
    draft_name *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (draft_name){distance(sums_at(own, i).self, sums_at(other, i).self),
                                 self->own->tree.names.items[i]};
    qsort(sorted, count, sizeof *sorted, compare_names);
    ARRAY_RESIZE(made->names, count);
    self->in_order = allocate(count, sizeof(profile_name *));
    for (size_t i = 0; i < count; i++) {
        size_t index = sorted[i].name->index;
        spread over = index < lanes->by_name.count ? lanes->by_name.items[index] : (spread){0};
        profile_name *name = self->in_order[index] = &made->names.items[i];
        *name = (profile_name){sorted[i].name->text, sums_at(own, index), sums_at(other, index),
                               .lanes = over.lanes, over.most};
        if (over.lanes) name->greatest = lane_numbered(made, lanes, over.greatest);
        add_sums(&made->sums, &name->sums);
        add_sums(&made->other, &name->other);
    }
    release(sorted);
}

static int compare_nodes(const void *left, const void *right) {
    const draft_node *a = *(draft_node *const *)left, *b = *(draft_node *const *)right;
    if (a->path->depth != b->path->depth) return COMPARE(a->path->depth, b->path->depth);
    int order = COMPARE(distance(b->within, b->other_within), distance(a->within, a->other_within));
    return order ? order : compare_texts(a->path->name->text, b->path->name->text);
}

/* Level by level, each node takes the next places within its parent's. */
static void add_nodes(builder *self) {
    const sums_list *sums = &self->own->by_path, *other = &self->other_by_path;
    size_t count = self->own->tree.paths.count;
    draft_node *drafts = allocate(count, sizeof *drafts), root = {0};
    draft_node **sorted = allocate(count, sizeof(draft_node *));
    for (size_t i = count; i--;) {
        draft_node *own = sorted[i] = &drafts[i];
        own->path = self->own->tree.paths.items[i];
        draft_node *parent = own->path->parent ? &drafts[own->path->parent->index] : &root;
        parent->size += ++own->size;
        parent->within += own->within += sums_at(sums, i).self;
        parent->other_within += own->other_within += sums_at(other, i).self;
    }
    qsort(sorted, count, sizeof(draft_node *), compare_nodes);
    ARRAY_RESIZE(self->made->nodes, count);
    for (size_t i = 0; i < count; i++) {
        draft_node *own = sorted[i];
        const call_path *path = own->path;
        draft_node *parent = path->parent ? &drafts[path->parent->index] : &root;
        own->made = &self->made->nodes.items[parent->next_place];
        *own->made = (profile_node){self->in_order[path->name->index],
                                    parent->made,
                                    path->depth,
                                    sums_at(sums, path->index),
                                    sums_at(other, path->index),
                                    own->within,
                                    own->other_within};
        own->next_place = parent->next_place + 1;
        parent->next_place += own->size;
    }
    release(sorted);
    release(drafts);
}

typedef struct weighed_node {
    tg_wide weight;
    size_t index;
} weighed_node;

static int by_weight(const void *left, const void *right) {
    const weighed_node *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

/* No node weighs more than its parent, so those that are chosen hang together. */
bool *choose_nodes(const profile *self, uint64_t top) {
    size_t count = self->nodes.count;
    weighed_node *all = allocate(count, sizeof *all);
    for (size_t i = count; i--;) {
        const profile_node *node = &self->nodes.items[i];
        all[i] = (weighed_node){all[i].weight + distance(node->sums.self, node->other.self), i};
        if (node->parent) all[node->parent - self->nodes.items].weight += all[i].weight;
    }
    qsort(all, count, sizeof *all, by_weight);
    bool *is_shown = allocate(count, sizeof *is_shown);
    for (size_t i = 0; i < MIN(count, top); i++) is_shown[all[i].index] = true;
    release(all);
    return is_shown;
}

/* ---- Activity ---- */

static void add_activity(const builder *self, lane_set *lanes) {
    activity *found = &lanes->activity;
    profile_activity *made = &self->made->activity;
    if (!found->cells.count) return;
    ARRAY_EACH(activity_cell, each, found->cells) {
        if (each->name != OTHER_NAMES)
            each->name = (uint32_t)(self->in_order[each->name] - self->made->names.items);
    }
    activity_sort(found);
    made->step = INT64_C(1) << found->time_shift;
    made->start = (found->first >> found->time_shift) * made->step;
    made->steps = (size_t)((found->last - made->start) / made->step) + 1;
    const activity_cell *cell = found->cells.items;
    for (size_t i = 0, end = 0; i < lanes->all.count; i = end) {
        uint32_t block = lanes->all.items[i].number >> found->lane_shift;
        while (end < lanes->all.count && lanes->all.items[end].number >> found->lane_shift == block)
            end++;
        size_t before = made->cells.count;
        for (; cell < ARRAY_END(found->cells) && cell->lane >> found->lane_shift == block; cell++) {
            ARRAY_PUSH(made->cells,
                       (profile_cell){
                           (uint32_t)made->blocks.count,
                           (uint32_t)((cell->time - made->start) / made->step),
                           cell->name == OTHER_NAMES ? NULL : &self->made->names.items[cell->name],
                           cell->self});
        }
        if (made->cells.count > before) ARRAY_PUSH(made->blocks, (lane_block){i, end - i});
    }
    activity_free(found);
}

/* ---- The whole ---- */

static const char *joined_formats(const totals *own) {
    const char *all = own->formats.count ? own->formats.items[0] : "";
    for (size_t i = 1; i < own->formats.count; i++)
        all = format_text("%s, %s", all, own->formats.items[i]);
    return all;
}

static int by_metric(const void *a, const void *b) {
    return strcmp(((const measured_by *)a)->metric, ((const measured_by *)b)->metric);
}

/* Times go together, whatever they are called. */
static void set_measure(profile *self, totals *own, const totals *other) {
    for (size_t i = 0; other && i < other->measures.count; i++)
        ARRAY_PUSH(own->measures, other->measures.items[i]);
    ARRAY_SORT(own->measures, by_metric);
    const measured_by *first = own->measures.items;
    ARRAY_EACH(const measured_by, each, own->measures) {
        if (each->is_time != first->is_time || (!each->is_time && by_metric(each, first)))
            job_fail("some files measure %s and others %s; choose one with --metric",
                     first->is_time ? "time" : first->metric,
                     each->is_time ? "time" : each->metric);
        self->lacks_counts |= !each->has_counts;
        if (!each->is_time) self->metric = each->metric;
    }
    if (first && first->is_time && *first->metric &&
        !by_metric(first, ARRAY_END(own->measures) - 1))
        self->source = first->metric;
}

profile *profile_of(totals *own, totals *other) {
    profile *made = allocate(1, sizeof *made);
    *made =
        (profile){joined_formats(own), .has_waits = own->has_waits || (other && other->has_waits),
                  .has_other = other};
    set_measure(made, own, other);
    if (own->start < own->end) {
        made->start = own->start;
        made->end = own->end;
    }
    lane_set *lanes = own->files.all.count > 1 ? &own->files : &own->tracks;
    add_lanes(made, lanes, lanes == &own->files);

    builder self = {made, own, .in_order = NULL};
    if (other) join_other(&self, other);
    add_names(&self, lanes);
    release(own->by_name.items);
    add_nodes(&self);
    add_activity(&self, lanes);
    return made;
}
