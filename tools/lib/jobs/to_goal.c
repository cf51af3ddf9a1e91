/* tracegram to-goal: the command line, which takes Schedgen's flags as Schedgen spells them. */
#include "liballprof.h"
#include "tools/cli/commands.h"
#include "tools/lib/context/report.h"
#include "tools/lib/mpi/run.h"

static goal_settings settings_of(const arguments *args) {
    goal_settings self = {
        .reading = args->reading,
        .time_factor = option_number(args, "timemult", 1000, 0, 1ULL << 53),
        .cpu = (uint32_t)option_number(args, "cpu", 0, 0, UINT32_MAX),
        .copies = (uint32_t)option_number(args, "traces-extr", 1, 1, MOST_GOAL_RANKS),
        .most_collectives = option_number(args, "traces-nops", 0, 0, INT64_MAX),
        .head_start = option_number(args, "traces-nbcify", 0, 0, INT64_MAX),
        .has_background = option_text(args, "nb"),
        .background = option_number(args, "nb", 0, 0, INT64_MAX),
        .background_piece = option_number(args, "nb-poll", 0, 0, INT64_MAX),
        .request_size = (unsigned)option_number(args, "request-size", 0, 1, 1024),
        .resume_file = option_text(args, "traces-start"),
        .skips_messages = option_text(args, "traces-nop2p"),
        .skips_collectives = option_text(args, "traces-nocolls"),
        .ignores_polls = option_text(args, "ignore-polls"),
        .describes_calls = option_number(args, "traces-print", 0, 0, INT32_MAX),
        .strict = option_text(args, "strict"),
    };
    self.reading.format = &liballprof_format;
    if (self.request_size & (self.request_size - 1))
        fail("--request-size takes a power of two, such as 4 or 8");
    if (self.resume_file && !strcmp(self.resume_file, "-"))
        fail("--traces-start takes a file, not '-'");
    option_choice(args, "ptrn");
    return self;
}

static path_list paths_of(const arguments *args, const read_settings *reading) {
    char *first = (char *)option_text(args, "traces");
    if (first && args->operand_count)
        fail("give the traces with --traces or as operands, not both");
    if (first) return find_rank_files(&first, 1, reading);
    if (!args->operand_count)
        fail("to-goal needs rank 0's file, a directory, or the file of each rank");
    return find_rank_files(args->operands, args->operand_count, reading);
}

static const char *output_name_of(const arguments *args) {
    const char *name = option_text(args, "traces") ? "schedule.goal" : NULL;
    for (size_t i = 0; i < args->options.count; i++) {
        const given_option *given = &args->options.items[i];
        if (given->spec->letter == 'o' || !strcmp(given->spec->name, "filename"))
            name = given->value;
    }
    return name;
}

static void run_to_goal(const arguments *args) {
    goal_settings settings = settings_of(args);
    path_list paths = paths_of(args, &settings.reading);
    if (!paths.count) return;
    if (paths.count > MOST_GOAL_RANKS / settings.copies)
        fail("--traces-extr gives more than %d ranks", MOST_GOAL_RANKS);

    output *schedule = output_open(output_name_of(args), &paths);
    output *resume = settings.resume_file ? output_open(settings.resume_file, &paths) : NULL;
    if (resume && outputs_collide(schedule, resume))
        fail("%s is both the schedule and the file of --traces-start", settings.resume_file);
    tg_buffer points = {0};
    bool is_sound = convert_to_goal(&settings, &paths, schedule, &points);
    if (resume && is_sound) output_drain(resume, &points);
    void (*finish)(output *) = is_sound ? output_commit : output_discard;
    finish(schedule);
    if (resume) finish(resume);
    tg_buffer_free(&points);
    paths_free(&paths);
}

static const option_spec options[] = {
    {"output", 'o', "FILE", "write the schedule here, not to standard output"},
    {"strict", 0, NULL, "fail if a call that communicates is left out"},
    {"ignore-polls", 0, NULL, "do not guess at which poll a request ends"},
    {"request-size", 0, "BYTES", "the size of MPI_Request; by default it is worked out"},
    {"timemult", 0, "N", "GOAL time units per microsecond (1000)"},
    {"cpu", 0, "C", "the cpu of the computation (0)"},
    {"traces", 0, "FILE", "rank 0's file; the default output is then schedule.goal"},
    {"filename", 0, "FILE", "the same as --output"},
    {"ptrn", 'p', "trace", "accepted for Schedgen's sake"},
    {"traces-nop2p", 0, NULL, "skip point-to-point calls"},
    {"traces-nocolls", 0, NULL, "skip collectives"},
    {"traces-extr", 0, "K", "make K copies of the ranks"},
    {"traces-nops", 0, "M", "stop each rank after M collectives on the world"},
    {"traces-start", 0, "FILE", "resume where FILE says, if it exists, and rewrite it"},
    {"traces-nbcify", 0, "T", "start each collective up to T microseconds early"},
    {"traces-print", 0, "1", "describe each call, on standard error and in a comment"},
    {"nb", 0, "T", "give each rank an independent calc of T units"},
    {"nb-poll", 0, "I", "make that a chain of pieces of I units"},
    {0},
};

const command to_goal_command = {
    "to-goal",
    "RANK0_FILE | DIRECTORY | FILE...",
    "Translate liballprof MPI traces to a GOAL schedule",
    READS_ONE_FORMAT,
    options,
    run_to_goal,
};
