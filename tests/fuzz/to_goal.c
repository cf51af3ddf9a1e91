/* Converts a run whose ranks' traces are the pieces of the input between form feeds, with flags
 * from its last byte. Whatever is accepted must give a schedule that reads back as GOAL.
 *
 * A seed is a run's files joined by form feeds. An input with none is given to three ranks. */
#include "goal.h"
#include "liballprof.h"
#include "tools/lib/context/report.h"
#include "tools/lib/mpi/run.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANKS = 12, RANKS_OF_ONE_PIECE = 3 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int add_rank(path_list *paths, const char *text, size_t size) {
    int fd = memfd_create("rank", MFD_CLOEXEC);
    if (fd < 0 || !write_all(fd, text, size)) abort();
    ARRAY_PUSH(*paths, (input_path){format_text("/proc/self/fd/%d", fd), .size = size});
    return fd;
}

static goal_settings settings_from(uint8_t bits) {
    return (goal_settings){
        .reading = {&liballprof_format, .threads = 1},
        .time_factor = 1000,
        .copies = bits & 1 ? 2 : 1,
        .ignores_polls = bits & 4,
        .skips_messages = bits & 16,
        .skips_collectives = bits & 32,
        .most_collectives = bits & 64 ? 2 : 0,
        .head_start = bits & 128 ? 5 : 0,
    };
}

static void require_goal(int fd) {
    tg_reader *reader = must(tg_reader_new(&goal_format, NULL));
    tg_validator *validator = must(tg_validator_new(&goal_format, NULL));
    lseek(fd, 0, SEEK_SET);
    tg_reader_open_fd(reader, fd, "schedule");
    tg_validator_begin_file(validator, "schedule");
    size_t count;
    for (const tg_record *records; (records = tg_reader_next_batch(reader, &count));) {
        tg_validator_check(validator, records, count);
    }
    if (tg_reader_status(reader) || tg_validator_finish(validator)) abort();
    tg_validator_delete(validator);
    tg_reader_delete(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    goal_settings settings = settings_from(data[size - 1]);
    const char *text = (const char *)data, *end = text + size - 1;
    path_list paths = {0};
    int files[MOST_RANKS];
    size_t ranks = 0;
    for (const char *cut;
         ranks + 1 < MOST_RANKS && (cut = memchr(text, '\f', (size_t)(end - text)));
         text = cut + 1) {
        files[ranks++] = add_rank(&paths, text, (size_t)(cut - text));
    }
    for (size_t copies = ranks ? 1 : RANKS_OF_ONE_PIECE; copies--;) {
        files[ranks++] = add_rank(&paths, text, (size_t)(end - text));
    }

    output schedule = {memfd_create("schedule", MFD_CLOEXEC), .path = "the schedule"};
    if (convert_to_goal(&settings, &paths, &schedule, NULL)) require_goal(schedule.fd);
    close(schedule.fd);
    while (ranks) close(files[--ranks]);
    paths_free(&paths);
    return 0;
}
