/* The stages of a conversion. All that can be wrong with the input is found before the first byte
 * of the schedule is written. */
#include "tools/lib/formats/mpi/decode/read.h"
#include "translate.h"

#include <inttypes.h>

enum { MOST_LOGGOPSIM_CPU = 254 };

static void check_times(const conversion *self) {
    for (const rank_trace *each = self->run->ranks; each < self->run->ranks + self->run->size;
         each++) {
        double span = each->facts.latest - each->facts.earliest;
        if (span * (double)self->settings->time_factor < 0x1.fffffp63) continue;
        job_report_at(
            TG_ERROR, each->name, 0,
            "the times are too far apart: multiplied by --timemult, they need more than 64 bits");
    }
}

/* Only translating finds the calls that are left out. */
static void refuse_losses(conversion *self) {
    translator *trial = translator_new(self);
    translate_on_trial(trial, (pass){.pack = pack_findings, .merge = merge_findings});
    report_losses(trial);
}

static uint64_t measure_copy(void *measurer) {
    translator *self = measurer;
    self->measured = 0;
    translate_on_trial(self, (pass){0});
    return self->measured;
}

static void write_schedule(conversion *self, output *out) {
    const mpi_run *run = self->run;
    uint32_t ranks = run->size * self->settings->copies;
    tg_buffer head = new_buffer();
    tg_buffer_printf(&head, "num_ranks %" PRIu32 "\n", ranks);
    output_write_once(out, &head);

    translator *writer = translator_new(self), *measurer = translator_new(self);
    measurer->measures = measurer->walk.is_repeat = true;
    writer->out = out;
    job_begin_pass(paths_total_size(&run->paths) * self->settings->copies);
    pass each_copy = {writer, PARTITION_FILES, .out = out, .read_all = translate_ranks};
    for (; writer->first_rank < ranks; writer->first_rank += run->size) {
        measurer->first_rank = writer->first_rank;
        output_place(out, measure_copy, measurer);
        run_pass(&run->paths, NULL, &each_copy);
        writer->walk.is_repeat = true;
    }
    merge_states(
        &(pass){writer, .pack = pack_findings, .merge = merge_findings, .finish = report_findings});
}

void convert_to_goal(mpi_run *run, const goal_settings *settings, output *out, tg_buffer *resume) {
    conversion self = {run, settings, .printers = allocate(run->reading.threads, sizeof(void *))};
    if (settings->cpu > MOST_LOGGOPSIM_CPU) {
        job_report_at(TG_WARNING, NULL, 0,
                      "LogGOPSim counts cpus in 8 bits, and cannot run a --cpu above %d",
                      MOST_LOGGOPSIM_CPU);
    }
    if (settings->resume_file) load_resume_points(run, settings->resume_file);
    job_end_on_errors();
    if (read_mpi_run(run)) check_times(&self);
    job_end_on_errors();

    assign_tags(&self);
    find_shared_tags(&self);
    resolve_cancels(&translator_new(&self)->walk, translate_ranks);
    if (run->settings.strict) refuse_losses(&self);
    job_end_on_errors();
    write_schedule(&self, out);
    job_end_on_errors();
    if (settings->resume_file) print_resume_points(run, resume);
}
