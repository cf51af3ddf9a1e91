/* A file's rows are added up by site and by path. At its end those sums join the whole. */
#include "totals.h"

#include <inttypes.h>

typedef struct site_sums {
    span_sums sums; /* in `total`, a span within another of the site counts once */
    const span_name *name;
    const track *track;
} site_sums;

typedef struct path_sums {
    span_sums sums;
    const call_path *path;
} path_sums;

typedef struct file_state {
    op_state state;
    int64_t start, end;
    const summed_spans *summed; /* any of them, if the rows are such */
    ARRAY(site_sums) sites;
    ARRAY(path_sums) paths;
    ARRAY(tg_wide) counted; /* by an open span's number: the total of its namesakes within */
    activity activity;

    /* At its end: its names and paths in the whole's tree, if they have been needed. */
    ARRAY(const span_name *) names;
    ARRAY(const call_path *) copies, missing;
} file_state;

/* ---- Rows ---- */

/* Returns the span's total. */
TG_INLINE tg_wide add_row(file_state *self, const span_row *row, tg_wide counted) {
    const totals *whole = (const totals *)self->state.op;
    span_sums sums = {1, row->duration, row->self, row->wait};
    if (TG_UNLIKELY(row->summed)) {
        self->summed = row->summed;
        sums = (span_sums){row->summed->count, row->summed->total, .self = row->summed->self};
    } else {
        self->start = MIN(self->start, row->start);
        self->end = MAX(self->end, row->start + row->duration);
        if (whole->needs_activity) activity_add_row(&self->activity, row);
    }
    if (whole->needs_paths) {
        path_sums *path = ITEM_AT(self->paths, row->path->index);
        path->path = row->path;
        add_sums(&path->sums, &sums);
    }
    site_sums *site = ITEM_AT(self->sites, row->site);
    site->name = row->label;
    site->track = row->track;
    add_sums(&site->sums, &sums);
    site->sums.total -= counted;
    return sums.total;
}

static void add_rows(op_state *state, batch *rows) {
    file_state *self = (file_state *)state;
    for (size_t i = 0; i < rows->count; i++) {
        const span_row *row = (const span_row *)rows->rows[i];
        tg_wide *within = ITEM_AT(self->counted, row->number), counted = *within;
        *within = 0;
        if (rows->chosen >> i & 1) counted = add_row(self, row, counted);
        if (row->namesake) *ITEM_AT(self->counted, row->namesake) += counted;
    }
}

/* ---- Adding to the whole ---- */

static void add_spread(spread *self, spread more) {
    uint64_t lanes = self->lanes + more.lanes;
    if (more.lanes && (!self->lanes || more.most > self->most ||
                       (more.most == self->most && more.greatest < self->greatest)))
        *self = more;
    self->lanes = lanes;
}

static void add_cell(activity *self, activity_cell added, const span_name *const *names) {
    if (added.name != OTHER_NAMES) added.name = names[added.name]->index;
    activity_add(self, added);
}

static void add_measure(totals *self, measured_by added) {
    ARRAY_EACH(const measured_by, each, self->measures) {
        if (!strcmp(each->metric, added.metric) && each->is_time == added.is_time &&
            each->has_counts == added.has_counts)
            return;
    }
    added.metric = format_text("%s", added.metric);
    ARRAY_PUSH(self->measures, added);
}

static void add_lane(lane_set *self, lane_totals added) {
    added.lane.name.data = copy_text(added.lane.name.data, added.lane.name.size);
    ARRAY_PUSH(self->all, added);
}

/* ---- Totals as bytes ---- */

static void pack_lanes(const lane_set *self, tg_buffer *out) {
    pack_word(out, self->all.count);
    ARRAY_EACH(const lane_totals, each, self->all) {
        PACK(out, *each);
        pack_text(out, each->file);
        pack_bytes(out, each->lane.name.data, each->lane.name.size);
    }
    pack_word(out, self->by_name.count);
    ARRAY_EACH(const spread, each, self->by_name) PACK(out, *each);
    pack_word(out, self->activity.time_shift);
    pack_word(out, self->activity.lane_shift);
    pack_word(out, self->activity.cells.count);
    ARRAY_EACH(const activity_cell, each, self->activity.cells) PACK(out, *each);
}

static void unpack_lanes(lane_set *self, const span_name *const *names, tg_string *in) {
    for (size_t left = unpack_word(in); left--;) {
        lane_totals added;
        UNPACK(in, added);
        added.file = format_text("%s", unpack_text(in));
        added.lane.name = unpack_bytes(in);
        add_lane(self, added);
    }
    for (size_t i = 0, count = unpack_word(in); i < count; i++) {
        spread more;
        UNPACK(in, more);
        add_spread(ITEM_AT(self->by_name, names[i]->index), more);
    }
    unsigned time_shift = (unsigned)unpack_word(in);
    activity_coarsen(&self->activity, time_shift, (unsigned)unpack_word(in));
    for (size_t left = unpack_word(in); left--;) {
        activity_cell added;
        UNPACK(in, added);
        add_cell(&self->activity, added, names);
    }
}

static void pack_totals(op *base, tg_buffer *out) {
    totals *self = (totals *)base;
    PACK(out, self->start);
    PACK(out, self->end);
    pack_word(out, self->measures.count);
    ARRAY_EACH(const measured_by, each, self->measures) {
        PACK(out, *each);
        pack_bytes(out, each->metric, strlen(each->metric) + 1);
    }
    pack_word(out, self->tree.names.count);
    ARRAY_EACH(span_name *, each, self->tree.names) {
        pack_bytes(out, (*each)->text.data, (*each)->text.size);
        PACK(out, *ITEM_AT(self->by_name, (*each)->index));
    }
    pack_word(out, self->tree.paths.count);
    ARRAY_EACH(call_path *, each, self->tree.paths) {
        const call_path *path = *each;
        pack_word(out, pair_key(path->parent ? path->parent->index + 1 : 0, path->name->index));
        PACK(out, *ITEM_AT(self->by_path, path->index));
    }
    pack_lanes(&self->files, out);
    pack_lanes(&self->tracks, out);
}

static void unpack_totals(op *base, tg_string later) {
    totals *self = (totals *)base;
    int64_t start = (int64_t)unpack_word(&later), end = (int64_t)unpack_word(&later);
    self->start = MIN(self->start, start);
    self->end = MAX(self->end, end);
    for (size_t left = unpack_word(&later); left--;) {
        measured_by added;
        UNPACK(&later, added);
        added.metric = unpack_bytes(&later).data;
        add_measure(self, added);
    }
    size_t count = unpack_word(&later);
    const span_name **names = allocate(count, sizeof(span_name *));
    span_sums more;
    for (size_t i = 0; i < count; i++) {
        names[i] = call_tree_name(&self->tree, unpack_bytes(&later));
        UNPACK(&later, more);
        add_sums(ITEM_AT(self->by_name, names[i]->index), &more);
    }
    count = unpack_word(&later);
    const call_path **paths = allocate(count + 1, sizeof(call_path *));
    for (size_t i = 1; i <= count; i++) {
        uint64_t key = unpack_word(&later);
        UNPACK(&later, more);
        paths[i] = call_tree_path(&self->tree, paths[key >> 32], names[(uint32_t)key]);
        add_sums(ITEM_AT(self->by_path, paths[i]->index), &more);
    }
    unpack_lanes(&self->files, names, &later);
    if (self->files.all.count == 1) unpack_lanes(&self->tracks, names, &later);
    release(names);
    release(paths);
}

/* ---- The end of a file ---- */

/* The whole gets only the names and paths that lead to chosen spans. */
static const span_name *copy_name(file_state *self, totals *whole, const span_name *name) {
    const span_name **copy = ITEM_AT(self->names, name->index);
    if (!*copy) *copy = call_tree_name(&whole->tree, name->text);
    return *copy;
}

static const call_path *copy_path(file_state *self, totals *whole, const call_path *path) {
    for (; path && !*ITEM_AT(self->copies, path->index); path = path->parent)
        ARRAY_PUSH(self->missing, path);
    const call_path *copy = path ? self->copies.items[path->index] : NULL;
    while (self->missing.count) {
        path = self->missing.items[--self->missing.count];
        copy = call_tree_path(&whole->tree, copy, copy_name(self, whole, path->name));
        self->copies.items[path->index] = copy;
    }
    return copy;
}

static int by_name_and_track(const void *left, const void *right) {
    const site_sums *a = left, *b = right;
    return a->name != b->name ? COMPARE(a->name->index, b->name->index)
                              : COMPARE(a->track->index, b->track->index);
}

/* Leaves one site for each name and track that has chosen spans, in that order. */
static void join_sites(file_state *self) {
    size_t count = 0;
    ARRAY_EACH(const site_sums, each, self->sites) {
        if (each->name) self->sites.items[count++] = *each;
    }
    self->sites.count = count;
    ARRAY_SORT(self->sites, by_name_and_track);
    count = 0;
    ARRAY_EACH(const site_sums, each, self->sites) {
        if (count && !by_name_and_track(each, &self->sites.items[count - 1])) {
            add_sums(&self->sites.items[count - 1].sums, &each->sums);
        } else {
            self->sites.items[count++] = *each;
        }
    }
    self->sites.count = count;
}

static void add_names(file_state *self, totals *whole) {
    uint32_t file = (uint32_t)self->state.partition->file->index;
    tg_wide of_file = 0;
    ARRAY_EACH(const site_sums, each, self->sites) {
        uint32_t name = copy_name(self, whole, each->name)->index;
        add_sums(ITEM_AT(whole->by_name, name), &each->sums);
        if (!whole->files.all.count)
            add_spread(ITEM_AT(whole->tracks.by_name, name),
                       (spread){each->sums.self, 1, each->track->index});
        of_file += each->sums.self;
        if (each + 1 < ARRAY_END(self->sites) && each[1].name == each->name) continue;
        add_spread(ITEM_AT(whole->files.by_name, name), (spread){of_file, 1, file});
        of_file = 0;
    }
}

static void add_paths(file_state *self, totals *whole) {
    ARRAY_EACH(const path_sums, each, self->paths) {
        if (each->path)
            add_sums(ITEM_AT(whole->by_path, copy_path(self, whole, each->path)->index),
                     &each->sums);
    }
}

static void add_activity(const file_state *self, activity *whole, const activity *more) {
    activity_coarsen(whole, more->time_shift, more->lane_shift);
    ARRAY_EACH(const activity_cell, each, more->cells) add_cell(whole, *each, self->names.items);
}

static void add_lanes(const file_state *self, totals *whole) {
    const partition *file = self->state.partition;
    KEYED_ARRAY(lane_totals) tracks = {0};
    lane_totals added = {(uint32_t)file->file->index, .file = format_text("%s", file->name),
                         .lane.name = string_of(file->name)};
    ARRAY_EACH(const site_sums, each, self->sites) {
        const track *own = each->track;
        KEYED_ITEM(tracks, own->index, (lane_totals){own->index, false, "", {own->title, 0, 1}})
            ->lane.self += each->sums.self;
        added.lane.self += each->sums.self;
    }
    added.lane.tracks = tracks.count;
    if (tracks.count == 1 && self->sites.items->track->was_named) {
        added.lane.name = self->sites.items->track->title;
    } else if (file->file->has_rank) {
        added.lane.name = string_of(format_text("rank %" PRIu64, file->file->rank));
        added.is_rank = true;
    }
    if (!whole->files.all.count) {
        ARRAY_EACH(const lane_totals, each, tracks) add_lane(&whole->tracks, *each);
        add_activity(self, &whole->tracks.activity, &self->activity);
    }
    add_lane(&whole->files, added);
    KEYED_FREE(tracks);
}

/* That of all its tracks together. */
static activity activity_of_file(const file_state *self) {
    activity all = {.time_shift = self->activity.time_shift};
    ARRAY_EACH(const activity_cell, each, self->activity.cells)
        activity_add(&all,
                     (activity_cell){each->self, each->time,
                                     (uint32_t)self->state.partition->file->index, each->name});
    return all;
}

static void add_file(file_state *self, totals *whole) {
    const summed_spans *summed = self->summed;
    activity of_file = activity_of_file(self);
    activity_trim(&of_file);
    activity_trim(&self->activity);
    job_lock();
    whole->start = MIN(whole->start, self->start);
    whole->end = MAX(whole->end, self->end);
    add_measure(whole, summed ? (measured_by){summed->metric, summed->is_time, summed->has_count}
                              : (measured_by){"", true, true});
    add_names(self, whole);
    add_paths(self, whole);
    add_activity(self, &whole->files.activity, &of_file);
    add_lanes(self, whole);
    job_unlock();
    activity_free(&of_file);
}

static void end_file(op_state *state) {
    file_state *self = (file_state *)state;
    join_sites(self);
    if (state->worker) {
        file_state *first = (file_state *)first_worker_of(state);
        first->start = MIN(first->start, self->start);
        first->end = MAX(first->end, self->end);
        ARRAY_EACH(const site_sums, each, self->sites) ARRAY_PUSH(first->sites, *each);
    } else if (self->sites.count) {
        add_file(self, (totals *)state->op);
    }
    release(self->sites.items);
    release(self->paths.items);
    release(self->counted.items);
    release(self->names.items);
    release(self->copies.items);
    release(self->missing.items);
    activity_free(&self->activity);
}

/* ---- The operator ---- */

static schema *prepare(op *base, schema *table) {
    totals *self = (totals *)base;
    ARRAY_PUSH(self->formats, table->format_name);
    span_table *about = (span_table *)table->details;
    self->has_waits |= about->has_waits;
    about->needs_paths = self->needs_paths;
    about->needs_sites = true;
    about->takes_any_order = !self->needs_activity; /* which is trimmed as it grows */
    return table;
}

static void begin_file(op_state *state) {
    ((file_state *)state)->start = INT64_MAX;
    ((file_state *)state)->end = INT64_MIN;
}

static void finish(op *base) {
    job_begin_pass(0); /* so that a host wipes its progress line */
    job_remark_on_unlisted();
    ((totals *)base)->is_finished = true;
}

totals *totals_new(const record_query *wanted, bool needs_paths) {
    totals *self = op_new(sizeof *self, (op){prepare, .begin = begin_file, end_file, add_rows,
                                             .pack = pack_totals, unpack_totals, finish,
                                             .state_size = sizeof(file_state), true});
    self->needs_paths = needs_paths;
    self->needs_activity = wanted->needs_activity;
    self->start = INT64_MAX;
    self->end = INT64_MIN;
    return self;
}
