/* The input is a sample. Its draft must pass the grammar's checks. Nothing is compiled. */
#include "tools/lib/infer/infer.h"
#include "tests/support/files.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void draft_and_check(const void *argument) {
    const char *path = argument;
    draft self = {"fuzzed", path, .settings = new_buffer()};
    sample lines = sample_files(&(input_options){&path, .path_count = 1});
    draft_grammar(&self, &lines);
    name_draft(&self);
    check_draft(&self);
}

static void crash(void *context, const tg_diagnostic *failure) {
    (void)context;
    fprintf(stderr, "%s\n%.*s\n", failure->message, (int)failure->source.size,
            failure->source.data);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memory_file file = memory_file_with(data, size);
    job_run(&(job_host){.on_failure = crash}, draft_and_check, file.path);
    close(file.fd);
    return 0;
}
