/* The stages of a conversion. All that can be wrong with the input is found before the first byte
 * of the schedule is written. */
#include "tools/lib/run/content.h"
#include "tools/lib/run/file_names.h"
#include "translate.h"

#include <inttypes.h>

enum { MOST_LOGGOPSIM_CPU = 254 };

/* ---- Reading ---- */

/* A run whose files are all damaged is taken for liballprof's. */
static const tracer *tracer_of(const path_list *paths, const read_settings *reading) {
    examine_path(paths->items, reading);
    const input_path *first = NULL;
    ARRAY_EACH(const input_path, each, *paths) {
        if (!reads_format(reading, each->format)) continue;
        if (!first) first = each;
        if (each->format == first->format) continue;
        job_report_at(TG_ERROR, shown_name(each), 0, "this is a trace of %s, but %s is one of %s",
                      each->format->name, shown_name(first), first->format->name);
        break;
    }
    return first && first->format == liballprof2_tracer.format ? &liballprof2_tracer
                                                               : &liballprof_tracer;
}

/* Returns 0 if the trace does not tell. */
static uint32_t logged_world_size(const mpi_run *run, const rank_trace *trace) {
    const handle_use *uses = trace->handles.uses.items;
    uint32_t size = 0;
    if (run->tracer->logs_results) {
        for (size_t i = 0; i < trace->handles.uses.count; i++) {
            if (uses[i].is_world && uses[i].told_size) return uses[i].told_size;
        }
        uint64_t total = cut_name(trace->name).total;
        return total < MOST_GOAL_RANKS ? (uint32_t)total : MOST_GOAL_RANKS;
    }
    /* Before its first creating call, a rank has only the world and itself. */
    for (size_t i = 0; i < trace->handles.uses.count && !uses[i].creations_before; i++) {
        if (uses[i].size > size &&
            (uses[i].size > 1 || uses[i].id == MPICH_WORLD || uses[i].id == ABI_WORLD))
            size = uses[i].size;
    }
    return size;
}

static void check_world_size(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        const rank_trace *trace = &run->ranks[rank];
        uint32_t size = logged_world_size(run, trace);
        if (size > run->size) {
            job_report_at(TG_ERROR, trace->name, 0,
                          "the trace of rank %" PRIu32 " is missing: the world has %" PRIu32
                          " ranks",
                          run->size, size);
        } else if (size && size < run->size) {
            job_report_at(TG_ERROR, trace->name, 0,
                          "the world has %" PRIu32 " rank%s, but there is a file for rank %" PRIu32
                          ": %s",
                          size, plural(size), size, run->ranks[size].name);
        }
        if (size && size != run->size) return;
    }
}

/* Schedgen's own sample is four copies of rank 0, so this is no error by default. */
static void check_logged_ranks(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        uint32_t logged = run->ranks[rank].handles.logged_rank;
        if (logged == rank) continue;
        job_report_at(doubt_severity(run), run->ranks[rank].name, 0,
                      "the file's name says rank %" PRIu32
                      ", but it holds the trace of rank %" PRIu32,
                      rank, logged);
    }
}

static void report_faults(const rank_trace *trace) {
    ARRAY_EACH(const handle_use, use, trace->handles.uses) {
        if (use->fault && is_translatable(use->comm))
            job_report_at(TG_ERROR, trace->name, use->fault_line, "%s", use->fault);
    }
}

static void read_run(mpi_run *run) {
    if (run->settings->resume_file) load_resume_points(run);
    job_end_on_errors();
    for (uint32_t rank = 0; rank < run->size; rank++)
        run->ranks[rank].name = shown_name(&run->paths->items[rank]);
    job_begin_pass(paths_total_size(run->paths));
    run_pass(run->paths, &run->reading,
             &(pass){run, PARTITION_FILES, .read = gather_rank, .pack = pack_summaries,
                     .merge = merge_summaries, .feeds_later_passes = true});
    job_end_on_errors();
    check_world_size(run);
    job_end_on_errors();
    check_logged_ranks(run);
    job_end_on_errors();

    report_guesses(run);
    bind_communicators(run);
    for (uint32_t rank = 0; rank < run->size; rank++) report_faults(&run->ranks[rank]);
    job_end_on_errors();
    check_communicators(run);
    assign_tags(run);
    job_end_on_errors();
}

/* ---- Writing ---- */

/* Only translating finds the calls that are left out. */
static void refuse_omissions(mpi_run *run) {
    translator *trial = translator_new(run);
    translate_on_trial(trial, (pass){.pack = pack_findings, .merge = merge_findings});
    report_omissions(trial);
}

static void write_schedule(mpi_run *run, output *out) {
    uint32_t copies = run->settings->copies;
    tg_buffer head = new_buffer();
    tg_buffer_printf(&head, "num_ranks %" PRIu32 "\n", run->size * copies);
    output_write_once(out, &head);

    translator *writer = translator_new(run);
    writer->out = out;
    job_begin_pass(paths_total_size(run->paths) * copies);
    pass each_copy = {writer, PARTITION_FILES, .out = out, .read_all = translate_ranks};
    for (; writer->copy < copies; writer->copy++) run_pass(run->paths, NULL, &each_copy);
    merge_states(
        &(pass){writer, .pack = pack_findings, .merge = merge_findings, .finish = report_findings});
}

void convert_to_goal(const goal_settings *settings, const read_settings *reading,
                     const path_list *paths, output *out, tg_buffer *resume) {
    mpi_run run = {settings,
                   paths,
                   tracer_of(paths, reading),
                   *reading,
                   .workers = allocate(reading->threads, sizeof(worker_state)),
                   .ranks = allocate(paths->count, sizeof(rank_trace)),
                   .size = (uint32_t)paths->count};
    run.reading.format = run.tracer->format;
    if (settings->cpu > MOST_LOGGOPSIM_CPU) {
        job_report_at(TG_WARNING, NULL, 0,
                      "LogGOPSim counts cpus in 8 bits, and cannot run a --cpu above %d",
                      MOST_LOGGOPSIM_CPU);
    }
    read_run(&run);
    assign_scattered_tags(&run);
    find_shared_tags(&run);
    resolve_cancels(&run);
    if (settings->strict) refuse_omissions(&run);
    job_end_on_errors();
    write_schedule(&run, out);
    job_end_on_errors();
    if (settings->resume_file) print_resume_points(&run, resume);
}
