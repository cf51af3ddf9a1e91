/* Any stream gives the same rows on one thread as on several, and the checker survives
 * it. The input's size picks the layout and the query, so that a plain stream is a seed. */
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const queries[] = {
    "",
    "select region as r, phase as r, a where not count",
    "where region, not phase<solve, time.duration.ns>100",
    "where cali.attribute.type=int, not a=1",
    "let l=leaf(), s=scale(a,2) select *, count(), inclusive_sum(s), any(l) group by path format tree",
    "select *, avg(time.duration.ns), variance(a) format cali",
    "format json-split",
    NULL, /* --list-globals */
};

/* A file this small would get one thread, but the size of standard input is not known. */
static tg_buffer expand(memory_file stream, size_t size, unsigned threads) {
    const char *paths[] = {"-", stream.path}, *query = queries[size / 3 % TG_COUNT(queries)];
    memory_file rows = memory_file_with("", 0);
    lseek(stream.fd, 0, SEEK_SET);
    run_expand(&(job_host){.input_fd = stream.fd, .output_fd = rows.fd},
               &(expand_options){{paths, 2, .threads = threads},
                                 {.query = query},
                                 .subject = query ? CALI_SNAPSHOTS : CALI_GLOBALS,
                                 .form = (output_form)(size % 3)});
    return memory_file_take(rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memory_file stream = memory_file_with(data, size);
    tg_buffer in_order = expand(stream, size, 1), on_threads = expand(stream, size, 2);
    if (!same_bytes(&in_order, &on_threads)) abort();
    tg_buffer_free(&in_order);
    tg_buffer_free(&on_threads);

    validate_options options = {.input = {(const char *[]){stream.path}, 1, .format = "caliper"}};
    if (run_validate(&(job_host){0}, &options, &(validate_summary){0}) > JOB_BAD_INPUT) abort();
    close(stream.fd);
    return 0;
}
