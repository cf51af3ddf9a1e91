#include "timeline.h"

#include "items.h"
#include "rows.h"
#include "tools/lib/formats/mpi/match/arrows.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/run/file_names.h"
#include "tools/lib/spans/columns.h"
#include "tools/lib/write/json.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { WORTH_SPOOLING = 64 << 10 };

/* Of two slices that begin together, a viewer takes the first for the outer one. Spans come
 * children first, so such a slice waits for its parent. */
typedef struct waiting_slices {
    tg_buffer items;
    ARRAY(size_t) offsets;
} waiting_slices;

typedef struct shown_track {
    const track *track;
    track_rows rows;
    ARRAY(waiting_slices) by_stack; /* as far as any have waited */
    const span_name *counter;
} shown_track;

/* With --from-zero, a run's items wait until its earliest time is known. */
typedef struct held_run {
    spool blocks;
    tg_buffer block;
    int64_t earliest;
    size_t clock;
} held_run;

/* The viewer sorts processes by how many slices they have, which would shuffle a run's ranks. So in
 * a .pftrace those with one track share a process, as long as their titles differ. */
typedef struct shared_process {
    uint64_t number;
    call_tree titles;
} shared_process;

typedef struct timeline {
    op op;
    item_writer *writer;
    bool keeps_open; /* the spans that never end */
    bool from_zero, is_protobuf;
    held_run run;
    time_window window;
    mpi_arrows *arrows; /* NULL if a filter may hide their ends */
    shared_process shared;
    uint64_t processes;
    row_counts counts;

    /* Of the file at hand. */
    ARRAY(shown_track) tracks; /* by their index */
    call_tree counter_names;
    bool has_events;
    tg_buffer text;
} timeline;

/* ---- Items on their way out ---- */

static void pack_item(tg_buffer *out, const timeline_item *item) {
    PACK(out, *item);
    pack(out, item->name.data, item->name.size);
    pack(out, item->category.data, item->category.size);
    pack(out, item->arguments.data, item->arguments.size);
    pack(out, item->tails.data, item->tails.size);
    pack(out, item->heads.data, item->heads.size);
}

static timeline_item unpack_item(tg_string *in) {
    timeline_item item;
    UNPACK(in, item);
    item.name.data = unpack(in, item.name.size);
    item.category.data = unpack(in, item.category.size);
    item.arguments.data = unpack(in, item.arguments.size);
    item.tails.data = unpack(in, item.tails.size);
    item.heads.data = unpack(in, item.heads.size);
    return item;
}

static void spool_block(held_run *run) {
    if (run->block.size) spool_append_block(&run->blocks, bytes_in(&run->block));
    run->block.size = 0;
}

static void put(timeline *self, const timeline_item *item) {
    if (!self->from_zero) {
        self->writer->write(self->writer, item);
        return;
    }
    if (item->kind < ITEM_PROCESS) self->run.earliest = MIN(self->run.earliest, item->time);
    pack_item(&self->run.block, item);
    if (self->run.block.size >= WORTH_SPOOLING) spool_block(&self->run);
}

static void end_run(timeline *self) {
    held_run *run = &self->run;
    spool_block(run);
    for (uint64_t offset = 0; spool_read_block(&run->blocks, &offset, &run->block);) {
        for (tg_string left = bytes_in(&run->block); left.size;) {
            timeline_item item = unpack_item(&left);
            item.time -= run->earliest;
            self->writer->write(self->writer, &item);
        }
    }
    release(run->blocks.fd);
    run->blocks = (spool){0};
    run->block.size = 0;
    run->earliest = INT64_MAX;
}

/* ---- Events ---- */

/* Those that begin at `since` or later, outer ones first. */
static void put_waiting(timeline *self, waiting_slices *waiting, int64_t since) {
    for (; waiting->offsets.count; waiting->offsets.count--) {
        size_t offset = ARRAY_END(waiting->offsets)[-1];
        timeline_item item =
            unpack_item(&(tg_string){waiting->items.data + offset, waiting->items.size - offset});
        if (item.time < since) break;
        put(self, &item);
        waiting->items.size = offset;
    }
}

static shown_track *track_of(timeline *self, const span_row *span) {
    while (self->tracks.count <= span->track->index) ARRAY_PUSH(self->tracks, (shown_track){0});
    shown_track *found = &self->tracks.items[span->track->index];
    found->track = span->track;
    return found;
}

/* With --view spans, --fields chooses among the span's own. */
static tg_string arguments_of(timeline *self, const schema *table, const span_row *span) {
    if (!table->columns.count) return span->arguments;
    const tg_record_type *shown = &table->types.items->shown;
    self->text.size = 0;
    json_append_value(
        &self->text,
        &(tg_type){TG_TYPE_STRUCT, .fields = shown->fields, .count = shown->field_count}, span);
    return bytes_in(&self->text);
}

static timeline_item item_of(timeline *self, const schema *table, const span_row *span) {
    self->has_events = true;
    return (timeline_item){.process = self->processes + 1,
                           .time = span->start,
                           span->duration,
                           span->name,
                           span->has_record ? span->record : span->name,
                           arguments_of(self, table, span)};
}

static void add_span(timeline *self, const schema *table, const span_row *span, bool is_chosen) {
    shown_track *owner = track_of(self, span);
    if (is_chosen) {
        bool is_open = span->is_unfinished && self->keeps_open;
        int64_t end = is_open ? INT64_MAX : span->start + span->duration;
        timeline_item item = item_of(self, table, span);
        item.kind = is_open ? ITEM_OPEN_SLICE : ITEM_SLICE;
        item.row = rows_place(&owner->rows, &self->counts, span, end);
        arrow_ids arrows =
            self->arrows ? arrows_take(self->arrows, span->name, span->start) : (arrow_ids){0};
        item.tails = arrows.tails;
        /* A receive may begin before its send, and an arrow cannot go back in time. */
        if (!span->duration) item.heads = arrows.heads;
        if (span->begins_with_parent && end > span->start) {
            while (owner->by_stack.count <= span->stack)
                ARRAY_PUSH(owner->by_stack, (waiting_slices){.items = new_buffer()});
            waiting_slices *waiting = &owner->by_stack.items[span->stack];
            ARRAY_PUSH(waiting->offsets, waiting->items.size);
            pack_item(&waiting->items, &item);
        } else {
            put(self, &item);
        }
        if (!is_open && span->duration)
            put(self, &(timeline_item){ITEM_END, item.process, item.row, .time = end,
                                       .heads = arrows.heads});
    }
    if (!span->begins_with_parent && !span->is_crossed && span->stack < owner->by_stack.count)
        put_waiting(self, &owner->by_stack.items[span->stack], span->start);
}

/* A viewer knows a counter by its name, so those of two tracks must differ. */
static const span_name *name_counter(timeline *self, const span_row *sample) {
    size_t taken = self->counter_names.names.count;
    const span_name *name = call_tree_name(&self->counter_names, sample->track_name);
    for (size_t number = taken + 1; name->index < taken; number++) {
        self->text.size = 0;
        tg_buffer_append(&self->text, sample->track_name.data, sample->track_name.size);
        tg_buffer_printf(&self->text, " #%zu", number);
        name = call_tree_name(&self->counter_names, bytes_in(&self->text));
    }
    return name;
}

static void add_moment(timeline *self, const schema *table, const span_row *moment) {
    shown_track *owner = track_of(self, moment);
    timeline_item item = item_of(self, table, moment);
    if (moment->kind == EVENT_INSTANT) {
        item.kind = ITEM_INSTANT;
        item.row = rows_first(&owner->rows, &self->counts);
    } else {
        if (!owner->counter) owner->counter = name_counter(self, moment);
        item.kind = ITEM_SAMPLE;
        item.name = owner->counter->text;
        item.category = moment->name;
        item.sample = moment->sample;
    }
    put(self, &item);
}

static void add_rows(op_state *state, batch *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const span_row *row = (const span_row *)rows->rows[i];
        bool is_chosen = rows->chosen >> i & 1;
        if (row->kind == EVENT_SPAN) {
            add_span((timeline *)state->op, rows->schema, row, is_chosen);
        } else if (is_chosen) {
            add_moment((timeline *)state->op, rows->schema, row);
        }
    }
}

/* ---- Files ---- */

/* A slice shows its own times. Without them among the arguments many slices have equal ones, which
 * the viewer keeps only once. */
static schema *hide_times(op *self, schema *table) {
    (void)self;
    schema *records = ((const span_columns *)table->details)->records;
    for (size_t kind = 0; records && !records->columns.count && kind < records->types.count;
         kind++) {
        tg_record_type *shown = &records->types.items[kind].shown;
        tg_field *kept = schema_allocate(records, shown->field_count, sizeof *kept);
        size_t count = 0;
        for (size_t i = 0; i < shown->field_count; i++) {
            tg_role role = shown->fields[i].role;
            if (role != TG_ROLE_TIME && role != TG_ROLE_UNTIL) kept[count++] = shown->fields[i];
        }
        shown->fields = kept;
        shown->field_count = count;
    }
    return table;
}

static void pair_messages(op *base, const path_list *files, const read_settings *reading) {
    timeline *self = (timeline *)base;
    self->arrows = find_arrows(files, reading, self->window);
}

static void begin_file(op_state *state) {
    timeline *self = (timeline *)state->op;
    if (self->arrows) arrows_begin_file(self->arrows, state->partition->file);
    if (state->partition->file->clock == self->run.clock) return;
    end_run(self);
    self->run.clock = state->partition->file->clock;
    call_tree_free(&self->shared.titles);
    self->shared = (shared_process){0};
}

/* The process has the whole path already. */
static tg_string title_of(const track *named, const char *file) {
    bool has_title = named->title.size && !tg_string_is(named->title, file);
    return has_title ? named->title : string_of(cut_name(file).base);
}

static bool joins_run(timeline *self, const partition *file) {
    const shown_track *only = NULL;
    ARRAY_EACH(const shown_track, each, self->tracks) {
        if (each->counter || (only && each->rows.nested.count)) return false;
        if (each->rows.nested.count) only = each;
    }
    size_t taken = self->shared.titles.names.count;
    return only && (file->file->has_rank || file->file->trace) &&
           call_tree_name(&self->shared.titles, title_of(only->track, file->name))->index == taken;
}

/* Names the process that the file's rows belong to, and returns its number. */
static uint64_t put_process(timeline *self, const partition *file) {
    timeline_item item = {ITEM_PROCESS, ++self->processes, .name = string_of(file->name)};
    if (self->is_protobuf && joins_run(self, file)) {
        if (self->shared.number) return self->shared.number;
        self->shared.number = item.process;
        name_parts name = cut_name(file->name);
        self->text.size = 0;
        tg_buffer_append(&self->text, file->name, (size_t)(name.base - file->name));
        append_name_shape(&self->text, &name);
        item.name = bytes_in(&self->text);
    }
    put(self, &item);
    return item.process;
}

static void end_track(timeline *self, shown_track *ended, uint64_t process, const char *file) {
    ARRAY_EACH(waiting_slices, each, ended->by_stack) {
        put_waiting(self, each, INT64_MIN);
        tg_buffer_free(&each->items);
        release(each->offsets.items);
    }
    const track_rows *rows = &ended->rows;
    for (size_t i = 0; i < rows->nested.count + rows->further.count; i++) {
        const timeline_row *row = i < rows->nested.count
                                      ? &rows->nested.items[i]
                                      : &rows->further.items[i - rows->nested.count];
        put(self,
            &(timeline_item){ITEM_ROW, process, row->number, .name = title_of(ended->track, file),
                             .first_row = rows->nested.items->number, i});
    }
    release(ended->by_stack.items);
    rows_free(&ended->rows);
}

static void end_file(op_state *state) {
    timeline *self = (timeline *)state->op;
    uint64_t process = self->has_events ? put_process(self, state->partition) : 0;
    ARRAY_EACH(shown_track, each, self->tracks)
        end_track(self, each, process, state->partition->name);
    self->has_events = false;
    self->tracks.count = 0;
    call_tree_free(&self->counter_names);
    self->counter_names = (call_tree){0};
}

static void finish(op *base) {
    timeline *self = (timeline *)base;
    end_run(self);
    self->writer->finish(self->writer);
    if (self->counts.crowded) {
        job_report_at(
            TG_WARNING, NULL, 0,
            "%" PRIu64
            " slice%s found no free row among a track's %d, and the viewer may not show them; choose fewer with a filter",
            self->counts.crowded, plural(self->counts.crowded), MOST_ROWS);
    }
    output_finish(base->out);
}

op *timeline_writer(const char *path, const record_query *wanted, size_t files, bool from_zero) {
    timeline *self = op_new(sizeof *self, (op){.begin = begin_file,
                                               end_file,
                                               add_rows,
                                               .finish = finish,
                                               .order = FILES_ONE_BY_ONE,
                                               "--to perfetto",
                                               .out = output_open(path)});
    self->is_protobuf = path && (!fnmatch("*.pftrace", path, FNM_CASEFOLD) ||
                                 !fnmatch("*.perfetto-trace", path, FNM_CASEFOLD));
    self->writer = (self->is_protobuf ? protobuf_writer_new : json_writer_new)(self->op.out);
    if (self->is_protobuf) self->op.prepare = hide_times;
    if (!wanted->records.count && !wanted->conditions.count && !wanted->has_limit)
        self->op.read_ahead = pair_messages;
    self->window = window_of(wanted);
    self->keeps_open = !wanted->view;
    self->from_zero = from_zero;
    self->run = (held_run){.block = new_buffer(), INT64_MAX};
    /* The viewer takes a thread whose number is a process's for that process's main thread. */
    self->counts.latest_number = files;
    self->text = new_buffer();
    return &self->op;
}
