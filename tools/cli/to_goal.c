/* tracegram to-goal, with Schedgen's flags */
#include "commands.h"

static void choose_algorithm(goal_settings *settings, tg_string choice) {
    const struct {
        const char *text;
        collective_algorithm *setting, algorithm;
    } choices[] = {
        {"allreduce=dissemination", &settings->allreduce, BY_DEFAULT},
        {"allreduce=ring", &settings->allreduce, BY_RING},
        {"allreduce=recursive-doubling", &settings->allreduce, BY_RECURSIVE_DOUBLING},
        {"allgather=bruck", &settings->allgather, BY_DEFAULT},
        {"allgather=dissemination", &settings->allgather, BY_DISSEMINATION},
        {"allgather=ring", &settings->allgather, BY_RING},
        {"allgather=recursive-doubling", &settings->allgather, BY_RECURSIVE_DOUBLING},
        {"bcast=binomial", &settings->bcast, BY_DEFAULT},
        {"bcast=linear", &settings->bcast, BY_LINEAR},
    };
    for (size_t i = 0; i < TG_COUNT(choices); i++) {
        if (!tg_string_is(choice, choices[i].text)) continue;
        *choices[i].setting = choices[i].algorithm;
        return;
    }
    refuse_usage(
        "--collective takes allreduce= or allgather= with dissemination, ring or "
        "recursive-doubling, allgather=bruck, or bcast= with binomial or linear, not '%.*s'",
        (int)choice.size, choice.data);
}

static void choose_algorithms(goal_settings *settings, text_list given) {
    for (size_t i = 0; i < given.count; i++) {
        const char *at = given.items[i];
        do {
            size_t size = strcspn(at, ",");
            choose_algorithm(settings, (tg_string){at, size});
            at += size;
        } while (*at++);
    }
}

static goal_settings settings_of(const arguments *args) {
    goal_settings settings = {
        .time_factor = option_number(args, "timemult", 1000, 0, 1ULL << 53),
        .cpu = (uint32_t)option_number(args, "cpu", 0, 0, UINT32_MAX),
        .copies = (uint32_t)option_number(args, "traces-extr", 1, 1, MOST_GOAL_RANKS),
        .most_collectives = option_number(args, "traces-nops", 0, 0, INT64_MAX),
        .head_start = option_number(args, "traces-nbcify", 0, 0, INT64_MAX),
        .has_background = option_text(args, "nb"),
        .background = option_number(args, "nb", 0, 0, INT64_MAX),
        .background_piece = option_number(args, "nb-poll", 0, 0, INT64_MAX),
        .request_size = (unsigned)option_number(args, "request-size", 0, 1, 1024),
        .eager_limit = option_number(args, "eager-limit", DEFAULT_EAGER_LIMIT, 0, UINT64_MAX),
        .resume_file = option_text(args, "traces-start"),
        .skips_messages = option_text(args, "traces-nop2p"),
        .skips_collectives = option_text(args, "traces-nocolls"),
        .ignores_polls = option_text(args, "ignore-polls"),
        .describes_calls = option_number(args, "traces-print", 0, 0, INT32_MAX),
        .strict = option_text(args, "strict"),
    };
    choose_algorithms(&settings, option_texts(args, "collective"));
    return settings;
}

static const char *output_name_of(const arguments *args) {
    const char *name = option_text(args, "output"), *filename = option_text(args, "filename");
    if (name && filename) refuse_usage("give --output or --filename, not both");
    if (name || filename) return name ? name : filename;
    return option_text(args, "traces") ? "schedule.goal" : NULL;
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
    {"strict", 0, NULL,
     "fail if a call is left out, or a communicator, a wait or a tag is a guess"},
    {"collective", 0, "CALL=ALGORITHM",
     "such as allreduce=ring, allgather=recursive-doubling, bcast=linear"},
    {"eager-limit", 0, "BYTES",
     "LogGOPSim's -S; warn of messages whose ends lie across it (65535)"},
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
    "RANK0_FILE | ANCHOR | DIRECTORY | FILE...",
    "Translate an MPI run of liballprof, liballprof2 or OTF2 to a GOAL schedule",
    READS_ONE_FORMAT,
    options,
    .run = run,
};
