/* Converts a run whose ranks' traces are the pieces of the input between form feeds, with flags
 * from its last byte. Whatever is accepted must give a schedule that reads back as GOAL.
 *
 * A seed is a run's files joined by form feeds. An input with none is given to three ranks. */
#include "liballprof.h"
#include "liballprof2.h"
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <unistd.h>

enum { MOST_RANKS = 12, RANKS_OF_ONE_PIECE = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static goal_settings settings_from(uint8_t bits) {
    return (goal_settings){
        .time_factor = 1000,
        .copies = bits & 1 ? 2 : 1,
        .allreduce = bits & 2 ? BY_RING : BY_RECURSIVE_DOUBLING,
        .allgather = bits & 2 ? BY_RECURSIVE_DOUBLING : BY_DEFAULT,
        .bcast = bits & 8 ? BY_LINEAR : BY_DEFAULT,
        .ignores_polls = bits & 4,
        .skips_messages = bits & 16,
        .skips_collectives = bits & 32,
        .most_collectives = bits & 64 ? 2 : 0,
        .head_start = bits & 128 ? 5 : 0,
    };
}

typedef struct fuzzed_run {
    goal_settings settings;
    memory_file ranks[MOST_RANKS];
    size_t count;
} fuzzed_run;

static void convert(const void *argument) {
    const fuzzed_run *run = argument;
    path_list paths = {0};
    for (size_t i = 0; i < run->count; i++)
        ARRAY_PUSH(paths, (input_path){.name = run->ranks[i].path});
    read_settings reading = {&liballprof_format, "to-goal", &liballprof2_format, .threads = 1};
    convert_to_goal(&run->settings, &reading, &paths, output_open(NULL), NULL);
}

/* A damaged run need not pair its messages, nor end. */
static void require_goal(const char *path) {
    validate_options options = {{&path, 1, .format = "goal"},
                                .allowed = {(const char *[]){"unpaired-receive", "deadlock"}, 2}};
    if (run_validate(&(job_host){0}, &options, &(validate_summary){0})) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    fuzzed_run run = {.settings = settings_from(data[size - 1])};
    const char *text = (const char *)data, *end = text + size - 1;
    for (const char *cut;
         run.count + 1 < MOST_RANKS && (cut = memchr(text, '\f', (size_t)(end - text)));
         text = cut + 1)
        run.ranks[run.count++] = memory_file_with(text, (size_t)(cut - text));
    for (size_t copies = run.count ? 1 : RANKS_OF_ONE_PIECE; copies--;)
        run.ranks[run.count++] = memory_file_with(text, (size_t)(end - text));

    memory_file schedule = memory_file_with("", 0);
    if (!job_run(&(job_host){.output_fd = schedule.fd}, convert, &run)) require_goal(schedule.path);
    close(schedule.fd);
    while (run.count) close(run.ranks[--run.count].fd);
    return 0;
}
