/* The first line is a --where, and the rest a trace. A condition is refused with a caret that lies
 * in it, or each record meets either it or its negation. The line is also tried as keys and as
 * fields. */
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_caret(void *context, const tg_diagnostic *failure) {
    (void)context;
    if (!*failure->message || failure->caret > failure->source.size) abort();
}

/* The size of the output; SIZE_MAX if the condition is refused. */
static size_t size_chosen(const char *path, const char *text) {
    memory_file out = memory_file_with("", 0);
    query_options options = {{&path, 1, .unknown = TG_UNKNOWN_KEEP},
                             .query.conditions = {&text, text != NULL}};
    job_status status =
        run_query(&(job_host){.on_failure = require_caret, .output_fd = out.fd}, &options);
    size_t size = (size_t)lseek(out.fd, 0, SEEK_END);
    close(out.fd);
    return status == JOB_TROUBLE ? SIZE_MAX : size;
}

static void group_by(const char *path, const char *text, size_t dice) {
    memory_file out = memory_file_with("", 0);
    job_host host = {.on_failure = require_caret, .output_fd = out.fd};
    record_query wanted = {.fields = {&text, dice % 4 != 0},
                           .groups = true,
                           .keys = {&text, dice % 4 != 1},
                           .bucket = dice % 5 ? NULL : "1ms"};
    run_query(&host,
              &(query_options){{&path, .path_count = 1}, wanted, .form = (output_form)(dice % 3)});
    wanted.groups = false;
    run_query(&host, &(query_options){{&path, .path_count = 1},
                                      wanted,
                                      .form = dice % 3 ? FORM_CSV : FORM_PERFETTO});
    close(out.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data, *newline = size ? memchr(bytes, '\n', size) : NULL;
    int length = (int)(newline ? (size_t)(newline - bytes) : size);
    tg_buffer plain = {0}, negated = {0};
    tg_buffer_printf(&plain, "%.*s", length, size ? bytes : "");
    tg_buffer_printf(&negated, "not (%s)", plain.data);
    memory_file trace = memory_file_with(data + length, size - (size_t)length);

    size_t chosen = size_chosen(trace.path, plain.data),
           others = size_chosen(trace.path, negated.data);
    if (chosen != SIZE_MAX && others != SIZE_MAX &&
        chosen + others != size_chosen(trace.path, NULL))
        abort();
    group_by(trace.path, plain.data, size);
    close(trace.fd);
    tg_buffer_free(&plain);
    tg_buffer_free(&negated);
    return 0;
}
