/* A file does not say its rank, but no communicator is larger than the world. So a run lacks a rank
 * if it has fewer files than its largest communicator has members. One file alone is not a run. */
#include "rank_check.h"

#include "liballprof.h"
#include "tools/common/paths.h"
#include "tools/common/report.h"

#include <inttypes.h>

static const tg_rule rules[] = {{"missing-trace", TG_WARNING, "a rank's trace is missing"}};

static struct {
    bool allowed;
    uint32_t *comm_offsets; /* by kind of record; 0 if it has no `comm` */
    int64_t largest;
    ARRAY(uint64_t) ranks; /* by the files' names */
} run;

static uint32_t *find_comm_offsets(void) {
    uint32_t *offsets = allocate(liballprof_format.record_type_count, sizeof *offsets);
    for (size_t kind = 0; kind < liballprof_format.record_type_count; kind++) {
        const tg_record_type *type = &liballprof_format.record_types[kind];
        for (const tg_field *field = type->fields; field < type->fields + type->field_count;
             field++) {
            if (field->type->kind == TG_TYPE_STRUCT && !strcmp(field->type->name, "Comm"))
                offsets[kind] = field->offset;
        }
    }
    return offsets;
}

static void *begin_file(const char *name, const bool *allowed) {
    if (!run.comm_offsets) run.comm_offsets = find_comm_offsets();
    run.allowed = allowed[0];
    const char *digits = last_number_in_name(name);
    ARRAY_PUSH(run.ranks, tg_is_digit(*digits) ? strtoull(digits, NULL, 10) : UINT64_MAX);
    return NULL;
}

static void check(void *state, const tg_record *records, size_t count) {
    (void)state;
    for (const liballprof_record *record = (const void *)records; count--; record++) {
        uint32_t offset = run.comm_offsets[record->kind];
        const liballprof_type_Comm *comm = (const void *)((const char *)record + offset);
        if (offset && comm->size > run.largest) run.largest = comm->size;
    }
}

static void end_file(void *state, bool damaged) {
    (void)state, (void)damaged;
}

static void report_missing(void) {
    size_t files = run.ranks.count, first = 0;
    bool *named = allocate(files + 1, sizeof *named), numbered = true;
    for (size_t i = 0; i < files; i++) {
        numbered &= run.ranks.items[i] != UINT64_MAX;
        if (run.ranks.items[i] < files) named[run.ranks.items[i]] = true;
    }
    while (named[first]) first++;
    char *message = format_text("%s: a communicator has %" PRId64 " ranks, but there are %zu files",
                                rules[0].message, run.largest, files);
    char *hint = format_text("by their names, none is of rank %zu", first);
    report(&(tg_diagnostic){rules[0].severity, .message = message, .hint = numbered ? hint : NULL,
                            .rule = rules[0].name});
    free(hint);
    free(message);
    free(named);
}

static void end_run(void) {
    if (!run.allowed && run.ranks.count > 1 && (int64_t)run.ranks.count < run.largest)
        report_missing();
    free(run.comm_offsets);
    free(run.ranks.items);
    memset(&run, 0, sizeof run);
}

const checker rank_checker = {&liballprof_format, rules,  TG_COUNT(rules), begin_file, check,
                              end_file,           end_run};
