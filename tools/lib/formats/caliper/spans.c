/* The spans of a Caliper stream. A snapshot's regions are those that were open since the snapshot
 * before, because an event's snapshot is taken before its region begins or ends. So spans follow
 * from the changes of the regions, and their self times are the sums of `time.duration`. */
#include "operators.h"
#include "snapshots.h"
#include "tools/lib/job/pieces.h"
#include "tools/lib/spans/reader.h"

/* Times that are not nanoseconds may have been cut to microseconds. */
enum { MICROSECONDS_SLACK = 2000 };

typedef struct reader {
    nester *maker;
    const record_query *wanted;
    oddities *found;
    const partition *file;
    memo *known; /* the nodes that each worker knows. The first also reads in order */
    cali_tree tree;
    cali_stream stream;
    cali_snapshot_reader snapshots;

    cali_strings values;
    cali_entries entries;
    bool has_regions;
    cali_threads threads;
    uint64_t timeless;
    cali_metrics metrics; /* of those */
} reader;

/* Once a stream has shown to be a trace, a duration is enough. */
static bool is_timed(const reader *self, const cali_snapshot *snapshot, bool is_trace) {
    return !self->wanted->metric && (snapshot->moment.time >= 0 ||
                                     (snapshot->duration >= 0 && (snapshot->is_event || is_trace)));
}

/* ---- In order ---- */

static void add_timed(reader *self, const cali_snapshot *snapshot) {
    self->threads.slack = self->snapshots.has_coarse_times ? MICROSECONDS_SLACK : 0;
    self->has_regions |= snapshot->moment.regions != NULL;
    cali_threads_add(&self->threads, snapshot);
}

static void add_snapshot(reader *self, const caliper_record *record, bool is_chosen) {
    cali_snapshot next;
    bool is_trace = self->threads.runs.count;
    if (!cali_read_snapshot(&self->snapshots, self->known, true, record, &next)) {
        cali_stream_check(&self->stream, record);
        return;
    }
    next.moment.is_chosen = is_chosen;
    if (is_timed(self, &next, is_trace)) {
        add_timed(self, &next);
    } else if (next.moment.regions) {
        self->has_regions = true;
        self->timeless += is_chosen;
        if (!is_chosen || is_trace || !self->wanted->takes_sums) return;
        track *owner = tracks_find(&self->maker->tracks, ~cali_key_of(next.ids));
        if (!owner->name.data) cali_name_track(self->maker, owner, next.ids, 1);
        cali_stream_entries(&self->stream, record, &self->entries);
        cali_metrics_add(&self->metrics, owner,
                         cali_list_regions(&self->snapshots, next.moment.regions), &self->entries);
    }
}

static void add_record(reader *self, const caliper_record *record, bool is_chosen) {
    if (record->kind == caliper_kind_Node) {
        job_lock();
        cali_stream_define(&self->stream, record);
        job_unlock();
    } else if (record->kind == caliper_kind_Ctx) {
        add_snapshot(self, record, is_chosen);
    }
}

static void add_pieces(void *state, tg_string bytes) {
    reader *self = state;
    for (const char *at = bytes.data; at < bytes.data + bytes.size;) {
        size_t tag;
        tg_string piece = piece_take(&at, &tag);
        if (tag == CALI_PIECE_RECORD) {
            caliper_record record = cali_receive_record(piece, &self->values);
            add_record(self, &record, true);
            continue;
        }
        while (piece.size) add_timed(self, unpack(&piece, sizeof(cali_snapshot)));
    }
}

/* ---- On any worker ---- */

/* It hands on the timed snapshots that it can read, and copies of the other records. */
static void map_records(reader *self, memo *known, const batch *records, tg_buffer *out) {
    size_t piece = piece_begin(out);
    for (size_t i = 0; i < records->count; i++) {
        const caliper_record *record = (const caliper_record *)records->rows[i];
        cali_snapshot *next = must(tg_buffer_room(out, sizeof *next));
        if (record->kind == caliper_kind_Ctx &&
            cali_read_snapshot(&self->snapshots, known, false, record, next) &&
            is_timed(self, next, false)) {
            next->moment.is_chosen = true;
            out->size += sizeof *next;
        } else if (record->kind == caliper_kind_Ctx || record->kind == caliper_kind_Node) {
            piece_end(out, piece, CALI_PIECE_BYTES);
            cali_pack_record(out, record);
            piece = piece_begin(out);
        }
    }
    piece_end(out, piece, CALI_PIECE_BYTES);
}

static void add_records(void *state, unsigned worker, const batch *records, tg_buffer *out) {
    reader *self = state;
    if (!self->file->is_ordered) map_records(self, &self->known[worker], records, out);
    for (size_t i = 0; self->file->is_ordered && i < records->count; i++)
        add_record(self, (const caliper_record *)records->rows[i], records->chosen >> i & 1);
}

/* ---- A file ---- */

static void *begin_file(const span_source *source) {
    reader *self = allocate(1, sizeof *self);
    *self = (reader){source->maker,
                     source->wanted,
                     source->found,
                     source->file,
                     allocate(source->file->workers, sizeof(memo)),
                     .stream = {&self->tree, .name = source->file->name},
                     {&self->stream, .regions = &source->maker->tree}};
    /* The workers take all records as chosen. */
    source->file->is_ordered |= source->wanted->records.count || !source->wanted->view;
    cali_tree_init(&self->tree);
    return self;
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
    for (size_t i = 0; i < self->file->workers; i++) memo_free(&self->known[i]);
    release(self->known);
    release(self->values.items);
    release(self->entries.items);
    cali_snapshot_reader_free(&self->snapshots);
    cali_tree_free(&self->tree);
    release(self);
}

const span_reader caliper_spans = {&caliper_format, begin_file, add_records, add_pieces, end_file};
