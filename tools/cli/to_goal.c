/* tracegram to-goal, with Schedgen's flags */
#include "commands.h"

static goal_settings settings_of(const arguments *args) {
    return (goal_settings){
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
}

static const char *output_name_of(const arguments *args) {
    const char *name = option_text(args, "traces") ? "schedule.goal" : NULL;
    for (const given_option *given = args->options; given->spec; given++) {
        if (given->spec->letter == 'o' || !strcmp(given->spec->name, "filename"))
            name = given->value;
    }
    return name;
}

static job_status run(const arguments *args) {
    option_choice(args, "ptrn");
    arguments named = *args;
    const char *first = option_text(args, "traces");
    if (first && args->operands.count)
        refuse_usage("give the traces with --traces or as operands, not both");
    if (first) named.operands = (text_list){&first, 1};

    to_goal_options wanted = {input_options_of(&named), settings_of(args), output_name_of(args)};
    return run_to_goal(host_for(args, wanted.output), &wanted);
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
    .run = run,
};
