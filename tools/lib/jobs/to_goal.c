/* An MPI run as a GOAL schedule. */
#include "tools/lib/jobs.h"

static void to_goal(const void *argument) {
    const to_goal_options *options = argument;
    goal_settings settings = options->translation;
    settings.copies += !settings.copies;
    if (settings.request_size & (settings.request_size - 1))
        job_fail("--request-size takes a power of two, such as 4 or 8");
    if (settings.resume_file && !strcmp(settings.resume_file, "-"))
        job_fail("--traces-start takes a file, not '-'");

    mpi_run *run = find_mpi_run(&options->input, "to-goal",
                                (run_settings){settings.request_size, settings.skips_messages,
                                               settings.skips_collectives, settings.ignores_polls,
                                               .strict = settings.strict});
    if (run->size > MOST_GOAL_RANKS / settings.copies)
        job_fail("--traces-extr gives more than %d ranks", MOST_GOAL_RANKS);

    output *schedule = output_open(options->output);
    output *resume = settings.resume_file ? output_open(settings.resume_file) : NULL;
    if (resume && outputs_collide(schedule, resume))
        job_fail("%s is both the schedule and the file of --traces-start", settings.resume_file);
    tg_buffer points = new_buffer();
    convert_to_goal(run, &settings, schedule, &points);
    if (resume) output_write_once(resume, &points);
    output_finish(schedule);
    if (resume) output_finish(resume);
}

job_status run_to_goal(const job_host *host, const to_goal_options *options) {
    return job_run(host, to_goal, options);
}
