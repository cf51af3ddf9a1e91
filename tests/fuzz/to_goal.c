/* Converts a run whose ranks' traces are the pieces of the input between form feeds, with flags
 * from its last byte. Whatever is accepted must give a schedule that reads back as GOAL.
 *
 * A seed is a run's files joined by form feeds. An input with none is given to three ranks. */
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_FUZZED_RANKS = 12, RANKS_OF_ONE_PIECE = 3 };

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
    char directory[32], names[MOST_FUZZED_RANKS][48];
    memory_file ranks[MOST_FUZZED_RANKS];
    size_t count;
} fuzzed_run;

/* A file's name gives its rank. */
static void add_rank(fuzzed_run *self, const char *text, const char *end) {
    size_t rank = self->count++;
    char name[sizeof *self->names];
    snprintf(name, sizeof name, "%s/rank-%u", self->directory, (unsigned)rank);
    memcpy(self->names[rank], name, sizeof name);
    self->ranks[rank] = memory_file_with(text, (size_t)(end - text));
    if (symlink(self->ranks[rank].path, name)) abort();
}

static void remove_run(fuzzed_run *self) {
    while (self->count--) {
        close(self->ranks[self->count].fd);
        unlink(self->names[self->count]);
    }
    rmdir(self->directory);
}

/* A damaged run need not pair its messages, nor end. */
static void require_goal(const char *path) {
    validate_options options = {{&path, 1, .format = "goal"},
                                .allowed = {(const char *[]){"unpaired-receive", "deadlock"}, 2}};
    if (run_validate(&(job_host){0}, &options, &(validate_summary){0})) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    fuzzed_run run = {.directory = "/tmp/fuzz-to-goal-XXXXXX"};
    if (!mkdtemp(run.directory)) abort();
    const char *text = (const char *)data, *end = text + size - 1;
    for (const char *cut;
         run.count + 1 < MOST_FUZZED_RANKS && (cut = memchr(text, '\f', (size_t)(end - text)));
         text = cut + 1)
        add_rank(&run, text, cut);
    for (size_t copies = run.count ? 1 : RANKS_OF_ONE_PIECE; copies--;) add_rank(&run, text, end);

    const char *first = run.names[0];
    to_goal_options options = {{&first, .path_count = 1},
                               .translation = settings_from(data[size - 1])};
    memory_file schedule = memory_file_with("", 0);
    if (!run_to_goal(&(job_host){.output_fd = schedule.fd}, &options)) require_goal(schedule.path);
    close(schedule.fd);
    remove_run(&run);
    return 0;
}
