/* Every job is fit to run inside another program: again, beside itself, cancelled, or short of
 * memory, it gives the same result or a status, and leaves nothing behind. */
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <dirent.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct sample {
    const char *job, *path;
    output_form form;
    const char *target; /* in a folder of the attempt's own */
    const char *grammar;
    job_status status;
} sample;

/* Of several chunks, with a bad record; and of ranks that are out of order. */
static char long_stream[32], archive[32];

static const sample samples[] = {
    {"dump", "examples/solver.cali", .form = FORM_JSONL},
    {"dump", "examples/ring.bin", FORM_PERFETTO, .target = "out.json"},
    {"dump", "examples/typed.goal", FORM_CSV, .target = "tables/"},
#ifdef TRACEGRAM_WITH_SQLITE
    {"dump", "examples/typed.goal", FORM_SQLITE, .target = "out.db"},
#endif
    {"dump", "examples/typed.goal", .form = FORM_NATIVE},
    {"stats", .path = "examples/ring.bin"},
    {"profile", .path = "examples/solver.cali"},
    {"validate", .path = "examples/mpi"},
    {"validate", .path = "examples/typed.goal"},
    {"validate", .path = "examples/solver.cali"},
    {"read", .path = "examples/typed.goal"},
    {"scan", .path = "examples/ring.bin"},
    {"read", long_stream, .status = JOB_BAD_INPUT},
    {"expand to Arrow", .path = "examples/solver.cali"},
    {"to-goal", .path = "examples/mpi"},
    {"expand", .path = "examples/solver.cali"},
    {"validate", "examples/access.log", .grammar = "examples/access-log.tg"},
    {"dump", long_stream, FORM_JSONL, .status = JOB_BAD_INPUT},
    {"expand", long_stream, .status = JOB_BAD_INPUT},
#ifdef TRACEGRAM_WITH_LIBARCHIVE
    {"to-goal", .path = archive},
#endif
    {"infer", .path = "examples/queue/queue.log"},
    {"formats", .path = NULL},
};

typedef struct attempt {
    const sample *sample;
    unsigned threads;
    long failing_allocation, cancelling_call; /* counted from 1; 0 is none */

    atomic_long allocations, live_blocks;
    long progress_calls, files_left;
    bool blames_memory;
    job_status status;
    tg_buffer result;
} attempt;

static void *resize(void *context, void *block, size_t size) {
    attempt *self = context;
    if (!size) {
        self->live_blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (++self->allocations == self->failing_allocation) return NULL;
    self->live_blocks += !block;
    return realloc(block, size);
}

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    attempt *self = context;
    (void)done, (void)total;
    return ++self->progress_calls != self->cancelling_call;
}

static void on_message(void *context, const tg_diagnostic *message) {
    attempt *self = context;
    self->blames_memory |= strstr(message->message, "memory") != NULL;
}

static bool on_batch(void *context, arrow_batch *rows) {
    const job_host *host = context;
    struct ArrowSchema columns;
    struct ArrowArray array;
    if (arrow_export_schema(rows, &columns)) columns.release(&columns);
    if (arrow_export_array(rows, &array)) array.release(&array);
    dprintf(host->output_fd, "%s %zu\n", arrow_batch_name(rows), arrow_batch_length(rows));
    return true;
}

static job_status run_sample(const attempt *self, const job_host *host, const char *target) {
    static const char *const test = "record ~ '*' or 1 + 1 == 2";
    const sample *wanted = self->sample;
    input_options named = {&wanted->path, 1, .grammar = wanted->grammar, .threads = self->threads};
    record_query chosen = {.conditions = {&test, 1}};
    if (!strcmp(wanted->job, "dump"))
        return run_query(host, &(query_options){named, chosen, wanted->form, .output = target});
    const arrow_receiver receiver = {on_batch, (void *)host};
    if (!strcmp(wanted->job, "read") || !strcmp(wanted->job, "scan"))
        return run_query(host,
                         &(query_options){named, chosen,
                                          *wanted->job == 's' ? FORM_ARROW : FORM_ARROW_BY_TYPE,
                                          .receiver = receiver});
    if (!strcmp(wanted->job, "expand to Arrow"))
        return run_expand(host, &(expand_options){named, .receiver = receiver});
    if (!strcmp(wanted->job, "profile"))
        return run_profile(host, &(profile_options){named, .form = PROFILE_HTML});
    chosen.groups = true;
    if (!strcmp(wanted->job, "stats"))
        return run_query(host, &(query_options){named, chosen, .form = FORM_JSONL});
    if (!strcmp(wanted->job, "validate")) {
        validate_summary summary;
        job_status status = run_validate(host, &(validate_options){.input = named}, &summary);
        dprintf(host->output_fd, "%llu", (unsigned long long)summary.counts.records);
        return status;
    }
    if (!strcmp(wanted->job, "to-goal"))
        return run_to_goal(host, &(to_goal_options){named, .translation = {1000, .copies = 1}});
    if (!strcmp(wanted->job, "expand"))
        return run_expand(host,
                          &(expand_options){named, .flags.query = "SELECT * WHERE NOT absent"});
    if (!strcmp(wanted->job, "infer")) return run_infer(host, &(infer_options){.input = named});
    return run_formats(host, NULL);
}

static _Thread_local long files_removed;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)walk;
    files_removed += kind == FTW_F;
    return remove(path);
}

static void *run(void *context) {
    attempt *self = context;
    char folder[] = P_tmpdir "/tracegram-test-XXXXXX", target[sizeof folder + 16];
    if (!mkdtemp(folder)) abort();
    snprintf(target, sizeof target, "%s/%s", folder,
             self->sample->target ? self->sample->target : "");
    memory_file out = memory_file_with("", 0);
    job_host host = {self,
                     on_message,
                     on_message,
                     .on_progress = on_progress,
                     .output_fd = out.fd,
                     .allocator = {resize, self}};
    self->status = run_sample(self, &host, self->sample->target ? target : NULL);
    self->result = memory_file_take(out);
    files_removed = 0;
    nftw(folder, remove_entry, 4, FTW_DEPTH);
    self->files_left = files_removed;
    return NULL;
}

static int open_descriptors(void) {
    int count = 0;
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing)) count++;
    if (listing) closedir(listing);
    return count;
}

static void run_cleanly(attempt *self) {
    int before = open_descriptors();
    run(self);
    assert_int_equal(self->live_blocks, 0);
    assert_int_equal(open_descriptors(), before);
}

static void expect_same(attempt *self, const attempt *first) {
    assert_int_equal(self->status, self->sample->status);
    assert_true(same_bytes(&self->result, &first->result));
    assert_int_equal(self->files_left, first->files_left);
    assert_int_equal(self->live_blocks, 0);
    tg_buffer_free(&self->result);
}

static void expect_end(attempt *self, job_status status) {
    assert_int_equal(self->status, status);
    assert_int_equal(self->blames_memory, status == JOB_TROUBLE);
    assert_int_equal(self->files_left, 0);
    tg_buffer_free(&self->result);
}

static void try_again_and_side_by_side(const attempt *first) {
    attempt again[3];
    pthread_t other;
    for (size_t i = 0; i < 3; i++) again[i] = (attempt){first->sample, .threads = first->threads};
    run_cleanly(&again[0]);
    assert_int_equal(pthread_create(&other, NULL, run, &again[1]), 0);
    run(&again[2]);
    pthread_join(other, NULL);
    for (size_t i = 0; i < 3; i++) expect_same(&again[i], first);
}

static void try_cancelling(const attempt *first) {
    assert_true(first->progress_calls > 1 || !first->sample->path);
    for (long call = 1; call <= first->progress_calls; call++) {
        attempt cut = {first->sample, first->threads, .cancelling_call = call};
        run_cleanly(&cut);
        if (cut.progress_calls < call) { /* threads may have needed fewer */
            expect_same(&cut, first);
        } else {
            expect_end(&cut, JOB_CANCELLED);
        }
    }
}

static void try_each_failed_allocation(const attempt *first) {
    long refusals = 0;
    for (long number = 1; number <= first->allocations; number++) {
        attempt starved = {first->sample, first->threads, .failing_allocation = number};
        run_cleanly(&starved);
        refusals += starved.status == JOB_TROUBLE;
        if (starved.status != JOB_TROUBLE) {
            expect_same(&starved, first);
        } else {
            expect_end(&starved, JOB_TROUBLE);
        }
    }
    assert_true(refusals > first->allocations / 2);
}

static void for_each_sample(void **state) {
    void (*const *trial)(const attempt *) = *state;
    for (size_t i = 0; i < TG_COUNT(samples); i++) {
        for (unsigned threads = 1; threads <= 3; threads += 2) {
            attempt first = {&samples[i], .threads = threads};
            run_cleanly(&first);
            assert_int_equal(first.status, samples[i].status);
            assert_true(first.result.size || first.files_left);
            (*trial)(&first);
            tg_buffer_free(&first.result);
        }
    }
}

static void make_input(char *path, const char *command) {
    tg_buffer bytes = {0};
    FILE *made = popen(command, "r"); /* NOLINT(cert-env33-c) */
    for (size_t size; (size = fread(tg_buffer_reserve(&bytes, BUFSIZ), 1, BUFSIZ, made));)
        bytes.size += size;
    pclose(made);
    memory_file file = memory_file_with(bytes.data, bytes.size);
    memcpy(path, file.path, sizeof file.path);
    tg_buffer_free(&bytes);
}

int main(void) {
    make_input(
        long_stream,
        "cat examples/solver.cali; yes __rec=ctx,attr=8,data=$(seq -s x 99) | head -n 2000 | sed 900s/8/x/");
    make_input(archive, "tar cz $(ls -r examples/mpi/*)");
    static void (*trials[])(const attempt *) = {try_again_and_side_by_side, try_cancelling,
                                                try_each_failed_allocation};
    const struct CMUnitTest tests[] = {
        {"again and side by side", for_each_sample, .initial_state = &trials[0]},
        {"cancelled at each point", for_each_sample, .initial_state = &trials[1]},
        {"each allocation failing", for_each_sample, .initial_state = &trials[2]},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
