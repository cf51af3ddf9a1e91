/* From the command's operands to one file for each rank. */
#include "liballprof.h"
#include "run.h"
#include "tools/common/report.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

/* A file's name, cut around its last number. */
typedef struct rank_name {
    input_path path;
    const char *base, *digits, *suffix;
    uint64_t rank;
    unsigned unlikeness; /* to the name that the user gave */
} rank_name;

typedef ARRAY(rank_name) name_list;

static rank_name cut_name(input_path path) {
    const char *slash = strrchr(path.name, '/');
    rank_name self = {path, .base = slash ? slash + 1 : path.name};
    self.digits = last_number_in_name(path.name);
    self.suffix = self.digits + strspn(self.digits, "0123456789");
    if (self.digits < self.suffix) self.rank = strtoull(self.digits, NULL, 10);
    return self;
}

static size_t width_of(const rank_name *self) {
    return (size_t)(self->suffix - self->digits);
}

static size_t size_before_packing(const char *suffix) {
    const char *dot = strrchr(suffix, '.');
    return dot && (!strcmp(dot, ".gz") || !strcmp(dot, ".zst")) ? (size_t)(dot - suffix)
                                                                : strlen(suffix);
}

static bool is_sibling(const rank_name *self, const rank_name *first) {
    size_t prefix = (size_t)(first->digits - first->base),
           suffix = size_before_packing(first->suffix);
    return width_of(self) && self->digits == self->base + prefix &&
           !memcmp(self->base, first->base, prefix) &&
           size_before_packing(self->suffix) == suffix &&
           !memcmp(self->suffix, first->suffix, suffix);
}

/* Of two siblings with one rank, the one that is padded and packed as the first is wins. */
static name_list find_siblings(const rank_name *first) {
    size_t size = (size_t)(first->base - first->path.name);
    char *directory = size ? copy_text(first->path.name, size) : format_text(".");
    path_list found = {0};
    paths_add(&found, directory);
    name_list names = {0};
    for (size_t i = 0; i < found.count; i++) {
        char *text = found.items[i].name;
        if (!size) memmove(text, text + 2, strlen(text + 2) + 1); /* the "./" */
        rank_name name = cut_name(found.items[i]);
        if (!is_sibling(&name, first) || !name.rank) {
            free(text);
            continue;
        }
        bool padded_alike = width_of(&name) == width_of(first) ||
                            (width_of(&name) > width_of(first) && *name.digits != '0');
        name.unlikeness = 2U * !padded_alike + (strcmp(name.suffix, first->suffix) != 0);
        ARRAY_PUSH(names, name);
    }
    ARRAY_PUSH(names, *first);
    free(found.items);
    free(directory);
    return names;
}

static int compare_names(const void *left, const void *right) {
    const rank_name *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->unlikeness != b->unlikeness) return a->unlikeness < b->unlikeness ? -1 : 1;
    return strcmp(a->path.name, b->path.name);
}

static name_list name_operands(char *const *operands, size_t count) {
    path_list paths = {0};
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (strcmp(operands[i], "-") != 0 && stat(operands[i], &status) != 0) {
            fail("cannot open %s: %s", operands[i], strerror(errno));
        }
        paths_add(&paths, operands[i]);
    }
    keep_traces(&paths, &liballprof_format);
    name_list names = {0};
    for (size_t i = 0; i < paths.count; i++) ARRAY_PUSH(names, cut_name(paths.items[i]));
    free(paths.items);
    if (names.count != 1) return names;

    rank_name first = names.items[0];
    if (first.path.was_found || first.rank || !width_of(&first)) return names;
    free(names.items);
    return find_siblings(&first);
}

/* `kept` is the last name that was given a rank, if any. */
static bool takes_next_rank(const rank_name *name, const rank_name *kept, bool is_alone) {
    uint64_t expected = kept ? kept->rank + 1 : 0;
    if (!width_of(name) && !is_alone) {
        report_at(TG_ERROR, name->path.name, 0, "the file's name has no number to give its rank");
        return false;
    }
    if (kept && name->rank == kept->rank) {
        if (name->unlikeness > kept->unlikeness) return false;
        report_at(TG_ERROR, name->path.name, 0, "rank %" PRIu64 " has another file: %s", name->rank,
                  kept->path.name);
        return false;
    }
    if (name->rank != expected) {
        report_at(TG_ERROR, NULL, 0, "the trace of rank %" PRIu64 " is missing; the next one is %s",
                  expected, name->path.name);
    }
    return true;
}

path_list find_rank_files(char *const *operands, size_t count) {
    uint64_t errors = reported(TG_ERROR);
    name_list names = name_operands(operands, count);
    if (names.count) qsort(names.items, names.count, sizeof *names.items, compare_names);
    path_list paths = {0};
    const rank_name *kept = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (takes_next_rank(&names.items[i], kept, names.count == 1)) {
            kept = &names.items[i];
            ARRAY_PUSH(paths, kept->path);
        } else {
            free(names.items[i].path.name);
        }
    }
    free(names.items);
    if (reported(TG_ERROR) > errors) paths_free(&paths);
    return paths;
}
