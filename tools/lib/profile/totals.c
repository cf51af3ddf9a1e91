/* A file's rows are added up by path and track. At its end they become totals of their own, which
 * join the whole as bytes, just as those of another process do. */
#include "totals.h"

#include <inttypes.h>

/* The spans of one path on one stack of a track, of which only one is open at a time. */
typedef struct site {
    path_totals totals;
    tg_wide counted; /* for spans of the same name within the open one */
    const call_path *path;
    const track *track;
    uint32_t stack;
} site;

typedef struct file_state {
    op_state state;
    int64_t start, end;
    const summed_spans *summed; /* any of them, if the rows are such */
    KEYED_ARRAY(site) sites;
    tg_id_map stacks;       /* numbers those of all tracks */
    ARRAY(uint32_t) latest; /* by path: a site's index, plus 1 */
    activity activity;
} file_state;

/* ---- Rows ---- */

TG_OUTLINE site *find_site(file_state *self, const span_row *row, const call_path *path) {
    size_t stack = number_of_key(&self->stacks, pair_key(row->track->index, row->stack));
    site *found = KEYED_ITEM(self->sites, pair_key(stack, path->index),
                             (site){.path = path, row->track, row->stack});
    *ITEM_AT(self->latest, path->index) = (uint32_t)(found - self->sites.items) + 1;
    return found;
}

TG_INLINE site *site_of(file_state *self, const span_row *row, const call_path *path) {
    uint32_t latest = path->index < self->latest.count ? self->latest.items[path->index] : 0;
    if (!latest) return find_site(self, row, path);
    site *found = &self->sites.items[latest - 1];
    return found->track == row->track && found->stack == row->stack ? found
                                                                    : find_site(self, row, path);
}

static void add_rows(op_state *state, batch *rows) {
    file_state *self = (file_state *)state;
    bool needs_activity = ((totals *)state->op)->needs_activity;
    for (size_t i = 0; i < rows->count; i++) {
        const span_row *row = (const span_row *)rows->rows[i];
        site *own = site_of(self, row, row->path);
        tg_wide counted = own->counted;
        own->counted = 0;
        if (rows->chosen >> i & 1) {
            span_sums sums = {1, row->duration, row->self, row->wait};
            if (TG_UNLIKELY(row->summed)) {
                self->summed = row->summed;
                sums =
                    (span_sums){row->summed->count, row->summed->total, .self = row->summed->self};
            } else {
                self->start = MIN(self->start, row->start);
                self->end = MAX(self->end, row->start + row->duration);
                if (needs_activity) activity_add_row(&self->activity, row);
            }
            add_sums(&own->totals.sums, &sums);
            own->totals.once += sums.total - counted;
            counted = sums.total;
        }
        if (row->path->outer) site_of(self, row, row->path->outer)->counted += counted;
    }
}

/* ---- Totals as bytes ---- */

static void add_spread(spread *self, spread more) {
    uint64_t lanes = self->lanes + more.lanes;
    if (more.lanes && (!self->lanes || more.most > self->most ||
                       (more.most == self->most && more.greatest < self->greatest)))
        *self = more;
    self->lanes = lanes;
}

static void add_path(totals *self, const call_path *path, const path_totals *more) {
    path_totals *own = ITEM_AT(self->by_path, path->index);
    add_sums(&own->sums, &more->sums);
    own->once += more->once;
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
        tg_string name = unpack_bytes(in);
        added.lane.name.data = copy_text(name.data, name.size);
        ARRAY_PUSH(self->all, added);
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
        if (added.name != OTHER_NAMES) added.name = names[added.name]->index;
        activity_add(&self->activity, added);
    }
}

static void pack_totals(op *base, tg_buffer *out) {
    totals *self = (totals *)base;
    PACK(out, self->start);
    PACK(out, self->end);
    pack_word(out, self->measures.count);
    ARRAY_EACH(const measured_by, each, self->measures) {
        PACK(out, *each);
        pack_text(out, each->metric);
    }
    pack_word(out, self->tree.names.count);
    ARRAY_EACH(span_name *, each, self->tree.names)
        pack_bytes(out, (*each)->text.data, (*each)->text.size);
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
        added.metric = unpack_text(&later);
        add_measure(self, added);
    }
    size_t count = unpack_word(&later);
    const span_name **names = allocate(count, sizeof(span_name *));
    for (size_t i = 0; i < count; i++) names[i] = call_tree_name(&self->tree, unpack_bytes(&later));
    count = unpack_word(&later);
    const call_path **paths = allocate(count + 1, sizeof(call_path *));
    for (size_t i = 1; i <= count; i++) {
        uint64_t key = unpack_word(&later);
        path_totals more;
        UNPACK(&later, more);
        paths[i] = call_tree_path(&self->tree, paths[key >> 32], names[(uint32_t)key]);
        add_path(self, paths[i], &more);
    }
    unpack_lanes(&self->files, names, &later);
    if (self->files.all.count == 1) unpack_lanes(&self->tracks, names, &later);
    release(names);
    release(paths);
}

/* ---- The end of a file ---- */

/* Copies the paths of the spans that were chosen, and no others. */
typedef struct path_copier {
    call_tree *tree;
    ARRAY(const call_path *) copies, missing;
    ARRAY(uint32_t) names;
} path_copier;

static const call_path *copy_path(path_copier *self, const call_path *path) {
    for (; path && !*ITEM_AT(self->copies, path->index); path = path->parent)
        ARRAY_PUSH(self->missing, path);
    const call_path *copy = path ? self->copies.items[path->index] : NULL;
    while (self->missing.count) {
        path = self->missing.items[--self->missing.count];
        copy = call_tree_path(self->tree, copy, call_tree_name(self->tree, path->name->text));
        self->copies.items[path->index] = copy;
        *ITEM_AT(self->names, path->name->index) = copy->name->index;
    }
    return copy;
}

static int by_track_and_name(const void *left, const void *right) {
    const site *a = left, *b = right;
    if (a->track != b->track) return COMPARE(a->track->index, b->track->index);
    return COMPARE(a->path->name->index, b->path->name->index);
}

/* Returns the last track that has spans, or NULL. */
static const track *add_sites(file_state *self, totals *own, path_copier *copier) {
    const track *current = NULL;
    size_t chosen = 0;
    ARRAY_EACH(const site, each, self->sites) {
        if (each->totals.sums.count) self->sites.items[chosen++] = *each;
    }
    self->sites.count = chosen;
    ARRAY_SORT(self->sites, by_track_and_name);
    tg_wide of_name = 0;
    ARRAY_EACH(const site, each, self->sites) {
        const call_path *path = copy_path(copier, each->path);
        add_path(own, path, &each->totals);
        if (!current || each->track != current)
            ARRAY_PUSH(own->tracks.all,
                       (lane_totals){each->track->index, false, "", {each->track->title, 0, 1}});
        current = each->track;
        ARRAY_END(own->tracks.all)[-1].lane.self += each->totals.sums.self;
        of_name += each->totals.sums.self;
        if (each + 1 < ARRAY_END(self->sites) && !by_track_and_name(each, each + 1)) continue;
        add_spread(ITEM_AT(own->tracks.by_name, path->name->index),
                   (spread){of_name, 1, current->index});
        spread *of_file = ITEM_AT(own->files.by_name, path->name->index);
        *of_file =
            (spread){of_file->most + of_name, 1, (uint32_t)self->state.partition->file->index};
        of_name = 0;
    }
    return current;
}

static void add_file_lane(totals *own, const partition *file, const track *last, tg_buffer *name) {
    lane_totals added = {(uint32_t)file->file->index,
                         .file = file->name,
                         {string_of(file->name), 0, own->tracks.all.count}};
    ARRAY_EACH(const lane_totals, each, own->tracks.all) added.lane.self += each->lane.self;
    if (added.lane.tracks == 1 && last->was_named) {
        added.lane.name = last->title;
    } else if (file->file->has_rank) {
        tg_buffer_printf(name, "rank %" PRIu64, file->file->rank);
        added.lane.name = bytes_in(name);
        added.is_rank = true;
    }
    ARRAY_PUSH(own->files.all, added);
}

static void add_activity(file_state *self, totals *own, const path_copier *copier) {
    activity *of_tracks = &own->tracks.activity, *of_file = &own->files.activity;
    *of_tracks = self->activity;
    activity_coarsen(of_file, of_tracks->time_shift, 0);
    ARRAY_EACH(activity_cell, each, of_tracks->cells) {
        if (each->name != OTHER_NAMES) each->name = copier->names.items[each->name];
        activity_add(of_file, (activity_cell){each->self, each->time, own->files.all.items->number,
                                              each->name});
    }
    activity_trim(of_tracks);
    activity_trim(of_file);
}

static void free_lanes(lane_set *self) {
    release(self->all.items);
    release(self->by_name.items);
    activity_free(&self->activity);
}

static void end_file(op_state *state) {
    file_state *self = (file_state *)state;
    totals own = {.start = self->start, self->end};
    path_copier copier = {.tree = &own.tree};
    tg_buffer bytes = new_buffer(), name = new_buffer();
    const track *last = add_sites(self, &own, &copier);
    if (last) {
        add_file_lane(&own, state->partition, last, &name);
        add_activity(self, &own, &copier);
        const summed_spans *summed = self->summed;
        ARRAY_PUSH(own.measures,
                   summed ? (measured_by){summed->metric, summed->is_time, summed->has_count}
                          : (measured_by){"", true, true});
        pack_totals(&own.op, &bytes);
        job_lock();
        unpack_totals(state->op, bytes_in(&bytes));
        job_unlock();
    }
    tg_buffer_free(&bytes);
    tg_buffer_free(&name);
    release(copier.copies.items);
    release(copier.missing.items);
    release(copier.names.items);
    call_tree_free(&own.tree);
    release(own.by_path.items);
    release(own.measures.items);
    free_lanes(&own.files);
    free_lanes(&own.tracks);
    KEYED_FREE(self->sites);
    tg_id_map_free(&self->stacks);
    release(self->latest.items);
}

/* ---- The operator ---- */

static schema *prepare(op *base, schema *table) {
    totals *self = (totals *)base;
    ARRAY_PUSH(self->formats, table->format_name);
    self->has_waits |= ((const span_table *)table->details)->has_waits;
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

totals *totals_new(const record_query *wanted) {
    totals *self = op_new(sizeof *self, (op){prepare, .begin = begin_file, end_file, add_rows,
                                             .pack = pack_totals, unpack_totals, finish,
                                             .state_size = sizeof(file_state), true});
    self->needs_activity = wanted->needs_activity;
    self->start = INT64_MAX;
    self->end = INT64_MIN;
    return self;
}
