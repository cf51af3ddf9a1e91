#include "read.h"

#include "otf2_archive.h"
#include "tools/lib/formats/mpi/comms/comms.h"
#include "tools/lib/run/content.h"
#include "tools/lib/run/file_names.h"
#include "tools/lib/run/ranks.h"

#include <inttypes.h>

/* ---- Finding ---- */

static const tracer *tracer_of(const tg_format *format) {
    static const tracer *const all[] = {&liballprof_tracer, &liballprof2_tracer, &otf2_tracer,
                                        NULL};
    const tracer *const *each = all;
    while (*each && (*each)->format != format) each++;
    return *each;
}

bool is_mpi_format(const tg_format *format) {
    return tracer_of(format);
}

/* A run whose files are all damaged is taken for liballprof's. */
static const tg_format *format_of(mpi_run *self) {
    if (self->reading.format) return self->reading.format;
    examine_path(self->paths.items, &self->reading);
    const input_path *first = NULL;
    ARRAY_EACH(const input_path, each, self->paths) {
        if (!is_mpi_format(each->format)) continue;
        if (!first) first = each;
        if (each->format == first->format) continue;
        run_report(self, TG_ERROR, shown_name(each), 0,
                   "this is a trace of %s, but %s is one of %s", each->format->name,
                   shown_name(first), first->format->name);
        break;
    }
    return first ? first->format : liballprof_tracer.format;
}

static mpi_run *new_run(path_list files, const read_settings *reading, run_settings settings) {
    mpi_run *self = allocate(1, sizeof *self);
    self->settings = settings;
    self->reading = *reading;
    self->reading.is_quiet = settings.is_quiet;
    self->paths = files;
    self->reading.format = format_of(self);
    self->tracer = tracer_of(self->reading.format);
    self->logs_results = self->tracer->logs_results;
    self->tracer->open(self);
    self->size = (uint32_t)self->paths.count;
    self->workers = allocate(reading->threads, sizeof *self->workers);
    self->ranks = allocate(self->size, sizeof *self->ranks);
    for (uint32_t rank = 0; rank < self->size; rank++) {
        self->paths.items[rank].index = rank;
        self->ranks[rank].name = shown_name(&self->paths.items[rank]);
    }
    return self;
}

mpi_run *find_mpi_run(const input_options *inputs, const char *command, run_settings settings) {
    read_settings reading = settings_for(inputs);
    run_reader reader = {command, is_mpi_format, "liballprof, liballprof2 and otf2"};
    if (reading.format && !is_mpi_format(reading.format))
        job_fail("%s reads only the built-in %s", command, reader.formats);
    path_list files = find_one_run(inputs, &reading, reader);
    mpi_run *self = new_run(files, &reading, settings);
    job_end_on_errors();
    return self;
}

/* ---- What partitions know of their ranks: all but the calls ---- */

static void pack_summary(const rank_trace *trace, tg_buffer *out) {
    const handle_log *log = &trace->handles;
    PACK(out, *trace);
    PACK_ARRAY(out, log->uses);
    PACK_ARRAY(out, log->creations);
    PACK_ARRAY(out, log->stray_frees);
    PACK_ARRAY(out, log->peers);
    PACK_ARRAY(out, log->groups);
    PACK_ARRAY(out, log->numbers);
    ARRAY_EACH(const handle_use, use, log->uses) {
        if (use->fault) pack_text(out, use->fault);
    }
}

/* Until the binding, nothing else in a log points anywhere. */
static void unpack_summary(rank_trace *trace, tg_string in) {
    const rank_trace *sent = unpack(&in, sizeof *sent);
    trace->facts = sent->facts;
    handle_log *log = &trace->handles;
    *log = (handle_log){.library = sent->handles.library,
                        .is_fortran = sent->handles.is_fortran,
                        .has_cancels = sent->handles.has_cancels,
                        .logged_rank = sent->handles.logged_rank};
    UNPACK_ARRAY(&in, log->uses);
    UNPACK_ARRAY(&in, log->creations);
    UNPACK_ARRAY(&in, log->stray_frees);
    UNPACK_ARRAY(&in, log->peers);
    UNPACK_ARRAY(&in, log->groups);
    UNPACK_ARRAY(&in, log->numbers);
    ARRAY_EACH(handle_use, use, log->uses) {
        if (use->fault) use->fault = format_text("%s", unpack_text(&in));
    }
}

static void pack_summaries(void *run, tg_buffer *out) {
    const mpi_run *self = run;
    tg_buffer one = new_buffer();
    for (uint32_t rank = 0; rank < self->size; rank++) {
        if (!self->ranks[rank].facts.was_read) continue;
        one.size = 0;
        pack_summary(&self->ranks[rank], &one);
        pack_word(out, rank);
        pack_bytes(out, one.data, one.size);
    }
    tg_buffer_free(&one);
}

static void merge_summaries(void *run, tg_string later) {
    while (later.size) {
        rank_trace *trace = &((mpi_run *)run)->ranks[unpack_word(&later)];
        tg_string summary = unpack_bytes(&later);
        if (!trace->facts.was_read) unpack_summary(trace, summary);
    }
}

/* ---- Checks of the whole ---- */

/* Returns 0 if the trace does not tell. */
static uint32_t logged_world_size(const mpi_run *run, const rank_trace *trace) {
    const handle_use *uses = trace->handles.uses.items;
    uint32_t size = 0;
    if (run->logs_results) {
        for (size_t i = 0; i < trace->handles.uses.count; i++) {
            if (uses[i].is_world && uses[i].told_size) return uses[i].told_size;
        }
        uint64_t total = cut_name(trace->name).total;
        return total < MOST_RANKS ? (uint32_t)total : MOST_RANKS;
    }
    /* Before its first creating call, a rank has only the world and itself. */
    for (size_t i = 0; i < trace->handles.uses.count && !uses[i].creations_before; i++) {
        if (uses[i].size > size &&
            (uses[i].size > 1 || uses[i].id == MPICH_WORLD || uses[i].id == ABI_WORLD))
            size = uses[i].size;
    }
    return size;
}

static void check_world_size(mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        const rank_trace *trace = &run->ranks[rank];
        uint32_t size = logged_world_size(run, trace);
        if (size > run->size) {
            run_report(run, TG_ERROR, trace->name, 0,
                       "the trace of rank %" PRIu32 " is missing: the world has %" PRIu32 " ranks",
                       run->size, size);
        } else if (size && size < run->size) {
            run_report(run, TG_ERROR, trace->name, 0,
                       "the world has %" PRIu32 " rank%s, but there is a file for rank %" PRIu32
                       ": %s",
                       size, plural(size), size, run->ranks[size].name);
        }
        if (size && size != run->size) return;
    }
}

/* Schedgen's own sample is four copies of rank 0, so this is no error by default. */
static void check_logged_ranks(mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        uint32_t logged = run->ranks[rank].handles.logged_rank;
        if (logged == rank) continue;
        run_report(run, doubt_severity(run), run->ranks[rank].name, 0,
                   "the file's name says rank %" PRIu32 ", but it holds the trace of rank %" PRIu32,
                   rank, logged);
    }
}

static void report_faults(mpi_run *run, const rank_trace *trace) {
    ARRAY_EACH(const handle_use, use, trace->handles.uses) {
        if (use->fault && is_translatable(use->comm))
            run_report(run, TG_ERROR, trace->name, use->fault_line, "%s", use->fault);
    }
}

static void report_doubts(mpi_run *run) {
    tally all[RANK_DOUBTS] = {0};
    for (uint32_t rank = 0; rank < run->size; rank++) {
        for (size_t i = 0; i < RANK_DOUBTS; i++)
            merge_tally(&all[i], run->ranks[rank].facts.doubts[i]);
    }
    report_tally(
        run, all[GUESSED_ENDINGS], doubt_severity(run), "", "request",
        " may have ended at another wait: the tracer logs an ended one as MPI_REQUEST_NULL");
    report_tally(
        run, all[GUESSED_PROBES], doubt_severity(run), "", "receive",
        " may be of another probe: the tracer logs a received message as MPI_MESSAGE_NULL");
    if (run->settings.skips_collectives) return;
    report_tally(run, all[MAYBE_IN_PLACE], TG_NOTE, "took ", "collective call",
                 " not to be in place; with MPI_IN_PLACE, the same bytes would mean more data");
}

static void note_wildcards(const handle_log *log) {
    ARRAY_EACH(const handle_use, use, log->uses) {
        communicator *comm = use->comm;
        if (!is_translatable(comm) || !use->traffic.has_any_tag) continue;
        if (!comm->takes_any_tag) comm->takes_any_tag = allocate(comm->size, sizeof(bool));
        comm->takes_any_tag[use->rank] = true;
    }
}

bool read_mpi_run(mpi_run *self) {
    if (self->has_errors) return false;
    job_begin_pass(paths_total_size(&self->paths));
    run_pass(&self->paths, &self->reading,
             &(pass){self, PARTITION_FILES, .read = gather_rank, .pack = pack_summaries,
                     .merge = merge_summaries, .feeds_later_passes = true});
    for (uint32_t rank = 0; rank < self->size; rank++) {
        if (self->ranks[rank].facts.has_errors) return false;
    }
    if (!self->archive) check_world_size(self);
    if (!self->has_errors) check_logged_ranks(self);
    if (self->has_errors) return false;

    if (!self->settings.is_quiet) report_doubts(self);
    (self->archive ? bind_defined_communicators : bind_communicators)(self);
    for (uint32_t rank = 0; rank < self->size; rank++) {
        report_faults(self, &self->ranks[rank]);
        note_wildcards(&self->ranks[rank].handles);
    }
    if (!self->has_errors) check_communicators(self);
    return !self->has_errors;
}

static bool is_like_first(const input_path *file, const input_path *first) {
    return file->format == first->format && file->trace == first->trace && !file->is_stream &&
           (file->trace || file->series == first->series);
}

mpi_run *reread_mpi_run(const path_list *files, const read_settings *reading) {
    size_t count = files->count;
    if (!count || !is_mpi_format(reading->format ? reading->format : files->items->format))
        return NULL;
    path_list paths = {allocate(count, sizeof(input_path)), count, .capacity = count};
    for (size_t i = 0; i < count; i++) {
        const input_path *file = &files->items[i];
        uint64_t place = file->trace ? i : file->rank;
        if (!is_like_first(file, files->items) || place >= count || paths.items[place].name) {
            release(paths.items);
            return NULL;
        }
        paths.items[place] = *file;
    }
    mpi_run *self = new_run(paths, reading, (run_settings){.is_quiet = true});
    if (read_mpi_run(self)) return self;
    drop_calls(self);
    return NULL;
}

uint32_t rank_of_file(const mpi_run *self, const input_path *file) {
    if (!self->archive) return (uint32_t)file->rank;
    return (uint32_t)tg_id_map_get(&self->archive->rank_of_events, file->trace_index) - 1;
}
