#include "ranks.h"

#include "file_names.h"
#include "processes.h"
#include "tools/lib/job/arrays.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

typedef struct rank_name {
    input_path path;
    name_parts parts;    /* its number is the rank */
    unsigned unlikeness; /* to the name that the user gave */
} rank_name;

typedef ARRAY(rank_name) name_list;

static rank_name name_of(input_path path) {
    return (rank_name){path, .parts = cut_name(path.name)};
}

static size_t width_of(const rank_name *self) {
    return (size_t)(self->parts.suffix - self->parts.digits);
}

/* Of two siblings with one rank, the one that is padded and packed as the first is wins. */
static name_list find_siblings(const rank_name *first) {
    size_t size = (size_t)(first->parts.base - first->path.name);
    char *directory = size ? copy_text(first->path.name, size) : format_text(".");
    path_list found = list_directory(directory);
    name_list names = {0};
    for (size_t i = 0; i < found.count; i++) {
        if (!size) found.items[i].name += strlen("./");
        rank_name name = name_of(found.items[i]);
        if (compare_series(&name.parts, &first->parts) || !name.parts.number) continue;
        bool padded_alike = width_of(&name) == width_of(first) ||
                            (width_of(&name) > width_of(first) && *name.parts.digits != '0');
        name.unlikeness =
            2U * !padded_alike + (strcmp(name.parts.suffix, first->parts.suffix) != 0);
        job_protect(name.path.name);
        ARRAY_PUSH(names, name);
    }
    ARRAY_PUSH(names, *first);
    return names;
}

static int compare_names(const void *left, const void *right) {
    const rank_name *a = left, *b = right;
    if (a->parts.number != b->parts.number) return COMPARE(a->parts.number, b->parts.number);
    if (a->unlikeness != b->unlikeness) return COMPARE(a->unlikeness, b->unlikeness);
    return strcmp(a->path.name, b->path.name);
}

/* A trace of another format is skipped if it was found, and an error if it was named. */
static void drop_other_formats(path_list *paths, run_reader reader) {
    size_t kept = 0;
    ARRAY_EACH(const input_path, each, *paths) {
        if (!each->format || reader.reads(each->format)) {
            paths->items[kept++] = *each;
        } else if (each->was_found) {
            job_report_at(TG_NOTE, each->name, 0, "skipped: a trace of %s", each->format->name);
        } else {
            job_report_at(TG_ERROR, shown_name(each), 0,
                          "%s reads only %s, and this is a trace of %s", reader.command,
                          reader.formats, each->format->name);
        }
    }
    paths->count = kept;
    job_end_on_errors();
    if (!kept)
        job_report_at(TG_ERROR, NULL, 0, "%s reads only %s, and none of the files is such a trace",
                      reader.command, reader.formats);
    job_end_on_errors();
}

static path_list find_operands(const input_options *inputs, const read_settings *reading,
                               run_reader reader) {
    const char *const *operands = inputs->paths;
    for (size_t i = 0; is_first_process() && i < inputs->path_count; i++) {
        struct stat status;
        if (strcmp(operands[i], "-") != 0 && stat(operands[i], &status) != 0) {
            job_fail("cannot open %s: %s", operands[i], strerror(errno));
        }
    }
    path_list paths = find_inputs(inputs, reading);
    drop_other_formats(&paths, reader);
    for (size_t i = 1; i < paths.count; i++) {
        if (paths.items[i].run == paths.items[0].run) continue;
        job_fail("%s reads one run, but %s and %s are of two", reader.command, paths.items[0].name,
                 paths.items[i].name);
    }
    return paths;
}

static name_list name_ranks(path_list paths) {
    name_list names = {0};
    for (size_t i = 0; i < paths.count; i++) ARRAY_PUSH(names, name_of(paths.items[i]));

    if (names.count != 1) return names;

    rank_name first = names.items[0];
    if (first.path.was_found || first.parts.number || !width_of(&first)) return names;
    return find_siblings(&first);
}

/* `kept` is the last name that was given a rank, if any. */
static bool takes_next_rank(const rank_name *name, const rank_name *kept, bool is_alone) {
    uint64_t rank = name->parts.number, expected = kept ? kept->parts.number + 1 : 0;
    if (!width_of(name) && !is_alone) {
        const char *why = "the file's name has no number to give its rank";
        if (name->path.content == CANNOT_BE_READ) why = "cannot be read, and may be a rank's trace";
        if (name->path.content == HOLDS_ARCHIVE) why = "an archive within an archive is not read";
        job_report_at(TG_ERROR, name->path.name, 0, "%s", why);
        return false;
    }
    if (kept && rank == kept->parts.number) {
        if (name->unlikeness > kept->unlikeness) return false;
        job_report_at(TG_ERROR, name->path.name, 0, "rank %" PRIu64 " has another file: %s", rank,
                      kept->path.name);
        return false;
    }
    if (rank != expected) {
        job_report_at(TG_ERROR, NULL, 0,
                      "the trace of rank %" PRIu64 " is missing; the next one is %s", expected,
                      name->path.name);
    }
    return true;
}

path_list find_one_run(const input_options *inputs, const read_settings *reading,
                       run_reader reader) {
    path_list found = find_operands(inputs, reading, reader);
    if (found.items->trace) return found;
    name_list names = name_ranks(found);
    ARRAY_SORT(names, compare_names);
    path_list paths = {0};
    const rank_name *kept = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (takes_next_rank(&names.items[i], kept, names.count == 1)) {
            kept = &names.items[i];
            ARRAY_PUSH(paths, kept->path);
        }
    }
    relate_files(&paths);
    job_end_on_errors();
    return paths;
}
