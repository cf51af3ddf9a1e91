#include "run.h"

#include "file_names.h"
#include "tools/lib/job/arrays.h"

typedef struct named_file {
    input_path *file;
    name_parts name;
} named_file;

static int by_series(const named_file *a, const named_file *b) {
    if (a->file->run != b->file->run) return COMPARE(a->file->run, b->file->run);
    return compare_series(&a->name, &b->name);
}

static int by_series_and_rank(const void *left, const void *right) {
    const named_file *a = left, *b = right;
    int order = by_series(a, b);
    return order ? order : COMPARE(a->name.number, b->name.number);
}

static int by_folder(const void *left, const void *right) {
    const named_file *a = left, *b = right;
    return compare_folders(a->file->name, b->file->name);
}

static void number_series(const path_list *files) {
    named_file *all = allocate(files->count, sizeof *all), *last = all + files->count;
    for (size_t i = 0; i < files->count; i++)
        all[i] = (named_file){&files->items[i], cut_name(files->items[i].name)};
    qsort(all, files->count, sizeof *all, by_series_and_rank);
    size_t series = 0;
    for (named_file *first = all, *end; first < last; first = end) {
        bool repeats = false;
        for (end = first + 1; end < last && !by_series(first, end); end++)
            repeats |= end->name.has_number && end->name.number == end[-1].name.number;
        if (repeats) qsort(first, (size_t)(end - first), sizeof *first, by_folder);
        for (const named_file *each = first; each < end; each++) {
            series += each == first || (repeats && by_folder(each - 1, each));
            each->file->series = series;
            each->file->has_rank = each->name.has_number;
            each->file->rank = each->name.number;
        }
    }
    release(all);
}

static bool have_one_clock(const input_path *a, const input_path *b) {
    if (a->trace || b->trace) return a->trace == b->trace;
    if (a->was_found || b->was_found) return !compare_folders(a->name, b->name);
    return a->series == b->series && a->rank != b->rank;
}

/* A file that does not show its radix has that of the others in its directory, if they agree. */
static void spread_radix(input_path *files, size_t count) {
    const input_path *shown = NULL;
    for (const input_path *each = files; each < files + count; each++) {
        if (!each->has_radix || each->radix == TG_RADIX_UNKNOWN ||
            each->format->engine->syntax.radix != TG_RADIX_UNKNOWN)
            continue;
        if (shown && (shown->radix != each->radix || shown->format != each->format)) return;
        shown = each;
    }
    for (input_path *each = files; shown && each < files + count; each++) {
        if (each->format == shown->format) each->radix = shown->radix;
    }
}

void relate_files(path_list *files) {
    input_path *all = files->items;
    number_series(files);
    for (size_t i = 1; i < files->count; i++)
        all[i].clock = all[i - 1].clock + !have_one_clock(&all[i - 1], &all[i]);
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        while (end < files->count && !compare_folders(all[first].name, all[end].name)) end++;
        spread_radix(all + first, end - first);
    }
}

uint64_t paths_total_size(const path_list *self) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->count; i++) total += self->items[i].size;
    return total;
}

path_list run_at(const path_list *self, size_t first) {
    path_list run = {&self->items[first], .count = 1};
    while (first + run.count < self->count && run.items[run.count].run == run.items->run)
        run.count++;
    return run;
}
