/* tracegram expand: a Caliper stream's snapshots as flat records, with cali-query's flags. */
#include "tools/cli/commands.h"
#include "tools/lib/caliper/expansion.h"
#include "tools/lib/context/report.h"

#include <errno.h>
#include <stdio.h>

enum {
    LONGEST_QUERY = 1 << 20,
    /* In a smaller file the workers would hand most records on, as their nodes are still new. */
    SMALLEST_SHARED_FILE = 256 << 10,
};

static void parse_query_file(cali_query *query, const char *path) {
    protect_file(path);
    FILE *file = fopen(path, "re");
    if (!file) fail("cannot open %s: %s", path, strerror(errno));
    char *text = allocate(LONGEST_QUERY + 1, 1);
    size_t size = fread(text, 1, LONGEST_QUERY + 1, file);
    if (ferror(file)) fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (size > LONGEST_QUERY) fail("%s is larger than the limit of 1 MiB for a query", path);
    if (!cali_query_parse(query, (tg_string){text, size}, path)) fail_with(&query->error);
    free(text);
}

static void read_query(cali_query *query, const arguments *given) {
    const char *text = option_text(given, "query"), *path = option_text(given, "query-file");
    const char *filter = option_text(given, "select"),
               *names = option_text(given, "print-attributes");
    if (text && !cali_query_parse(query, (tg_string){text, strlen(text)}, "--query")) {
        fail_with(&query->error);
    }
    if (path && !text) parse_query_file(query, path);
    if (filter && !cali_query_set_filter(query, filter)) fail_with(&query->error);
    if (names) cali_query_add_selection(query, names);
}

static void expand_file(cali_expansion *expansion, const input_path *path, read_settings settings) {
    if (path->size && path->size < SMALLEST_SHARED_FILE) settings.threads = 1;
    input in;
    if (!input_open(&in, path, &settings)) return;
    cali_expansion_read(expansion, &in, settings.threads);
    input_close(&in);
}

static void run_expand(const arguments *given) {
    cali_layout layout = (cali_layout)option_choice(given, "to");
    bool lists_globals = option_text(given, "list-globals");
    cali_query query = {0};
    read_query(&query, given);
    if (lists_globals) query.conditions.count = 0;

    arguments of_caliper = *given;
    of_caliper.reading.format = &caliper_format;
    path_list paths = operand_paths(&of_caliper);
    output *out = output_open(option_text(given, "output"), &paths);
    cali_expansion *expansion = cali_expansion_new(&query, layout, lists_globals, out);
    for (size_t i = 0; i < paths.count; i++)
        expand_file(expansion, &paths.items[i], of_caliper.reading);
    cali_expansion_finish(expansion);
    output_finish(out);
    paths_free(&paths);
    cali_query_free(&query);
}

static const option_spec options[] = {
    {"to", 0, "text|jsonl|csv", "name=value pairs (the default), or a typed row for each snapshot"},
    {"output", 'o', "FILE", "write to FILE, not to standard output"},
    {"print-attributes", 0, "A,B", "print only these attributes"},
    {"select", 's', "A,-B,C=x", "keep the snapshots that have A, lack B, and have x for C"},
    {"query", 'q', "CALQL", "apply a query's SELECT and WHERE"},
    {"query-file", 'Q', "FILE", "read the query from FILE"},
    {"list-globals", 'G', NULL, "print the run's global attributes, not its snapshots"},
    {"expand", 'e', NULL, "do nothing; for scripts written for cali-query"},
    {0},
};

const command expand_command = {
    "expand",         "FILE...", "Print the snapshots of Caliper streams as flat records",
    READS_ONE_FORMAT, options,   run_expand,
};
