/* Any stream gives the same rows in order as through the workers' handoff, and the checker survives
 * it. The input's size picks the layout and the query, so that a plain stream is a seed. */
#include "tools/lib/caliper/check.h"
#include "tools/lib/caliper/expansion.h"
#include "tools/lib/context/report.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const queries[] = {
    "",
    "select region as r, phase as r, a where not count",
    "where region, not phase<solve, time.duration.ns>100",
    "where cali.attribute.type=int, not a=1",
    NULL, /* --list-globals */
};

/* Every diagnostic is worded, and thrown away. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    reporting = (report_settings){.as_json = true};
    must(freopen("/dev/null", "w", stdout));
    return 0;
}

static input open_input(tg_string stream) {
    input in = {.name = "fuzz", .format = &caliper_format};
    in.reader = must(tg_reader_new(&caliper_format, NULL));
    tg_reader_open_memory(in.reader, stream.data, stream.size, in.name);
    return in;
}

/* Reads the stream twice, as two files. Returns the rows. */
static tg_buffer expand(tg_string stream, unsigned threads) {
    const char *text = queries[stream.size / 3 % TG_COUNT(queries)];
    cali_query query = {0};
    if (text && !cali_query_parse(&query, (tg_string){text, strlen(text)}, "query")) abort();
    output out = {.fd = open_spool_file()};
    cali_expansion *expansion =
        cali_expansion_new(&query, (cali_layout)(stream.size % 3), !text, &out);
    for (int pass = 0; pass < 2; pass++) {
        input in = open_input(stream);
        cali_expansion_read(expansion, &in, threads);
        tg_reader_delete(in.reader);
    }
    cali_expansion_finish(expansion);
    cali_query_free(&query);

    tg_buffer rows = {0};
    size_t size = (size_t)lseek(out.fd, 0, SEEK_END);
    if (pread(out.fd, must(tg_buffer_reserve(&rows, size + 1)), size, 0) != (ssize_t)size) abort();
    rows.size = size;
    close(out.fd);
    return rows;
}

static void check(tg_string stream) {
    input in = open_input(stream);
    bool *allowed = allocate(caliper_checker.rule_count, sizeof *allowed);
    void *state = caliper_checker.begin_run(allowed);
    caliper_checker.begin_file(state, &in);
    size_t count;
    for (const tg_record *batch; (batch = tg_reader_next_batch(in.reader, &count));) {
        caliper_checker.check(state, batch, count);
    }
    caliper_checker.end_file(state, false);
    caliper_checker.end_run(state);
    free(allowed);
    tg_reader_delete(in.reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tg_string stream = {(const char *)data, size};
    tg_buffer in_order = expand(stream, 1), handed_on = expand(stream, 2);
    if (in_order.size != handed_on.size ||
        memcmp(in_order.data, handed_on.data, in_order.size) != 0)
        abort();
    tg_buffer_free(&in_order);
    tg_buffer_free(&handed_on);
    check(stream);
    return 0;
}
