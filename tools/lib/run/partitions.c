#include "partitions.h"

#include "formats.h"
#include "processes.h"
#include "runtime/base/newline.h"
#include "survey.h"

#include <fcntl.h>
#include <tracegram/internal/scan.h>
#include <unistd.h>

enum {
    COST_OF_FILE = 8 << 10 /* opening one takes about as long as reading this much */
};

void refuse_undivided(const input_path *path) {
    if (!job_get_host()->processes || (!path->is_stream && path->content != HOLDS_ARCHIVE)) return;
    require_one_process(
        format_text("the %s %s", path->is_stream ? "pipe" : "archive", shown_name(path)));
}

/* ---- Looking ---- */

path_list own_slice(input_path *paths, size_t count) {
    size_t first = count * process_rank() / process_count(),
           end = count * (process_rank() + 1) / process_count();
    return (path_list){first ? paths + first : paths, .count = end - first};
}

typedef struct finding {
    uint64_t size;
    uint16_t format; /* from 1; after those that are built in comes the named one */
    uint8_t content;
    bool is_stream, is_directory, is_divisible, has_radix;
    tg_radix radix;
} finding;

static const tg_format *format_at(size_t number, const tg_format *named) {
    return number > built_in_format_count ? named : number ? built_in_formats[number - 1] : NULL;
}

void gather_findings(input_path *paths, size_t count, const tg_format *named) {
    if (process_count() == 1 || !count) return;
    tg_buffer bytes = new_buffer();
    path_list own = own_slice(paths, count);
    for (const input_path *each = own.items; each < ARRAY_END(own); each++) {
        finding found = {each->size,
                         0,
                         (uint8_t)each->content,
                         each->is_stream,
                         each->is_directory,
                         each->is_divisible,
                         each->has_radix,
                         each->radix};
        while (format_at(found.format, named) != each->format) found.format++;
        PACK(&bytes, found);
    }
    processes_gather(&bytes);
    const finding *found = (const void *)bytes.data;
    for (input_path *each = paths; each < paths + count; each++, found++) {
        each->size = found->size;
        each->format = format_at(found->format, named);
        each->content = (content)found->content;
        each->is_stream = found->is_stream;
        each->is_directory = found->is_directory;
        each->is_divisible = found->is_divisible;
        each->has_radix = found->has_radix;
        each->radix = found->radix;
    }
    tg_buffer_free(&bytes);
}

/* ---- Dealing by size ---- */

/* All inputs, laid end to end, and cut into an equal range for each process. */
typedef struct dealer {
    uint64_t total, start; /* of the file or the run at hand */
} dealer;

/* How many processes have their range before the point. */
static size_t owner_at(const dealer *self, uint64_t offset) {
    return (size_t)((tg_u128)(self->start + offset) * process_count() / self->total);
}

/* The first of the file's grains that lies in the range of `rank` or after it. */
static uint64_t first_grain(const dealer *self, const input_path *path, size_t rank) {
    uint64_t point = (uint64_t)((tg_u128)self->total * rank / process_count());
    uint64_t grain = point > self->start ? (point - self->start + GRAIN / 2) / GRAIN : 0;
    return grain < path->size / GRAIN ? grain : path->size / GRAIN;
}

/* Returns whether this process has any of it, and sets the part unless it has all. Finding the
 * lines takes another pass, which is not worth it for a file that is small beside a range. */
static bool take_file(const dealer *self, input_path *path, partition_unit unit) {
    uint64_t grains = path->size / GRAIN;
    if (unit != PARTITION_LINES || !path->is_divisible || grains < 2 ||
        path->size < self->total / process_count() / 4)
        return owner_at(self, path->size / 2) == process_rank();
    uint64_t first = first_grain(self, path, process_rank()),
             end = first_grain(self, path, process_rank() + 1);
    if (first || end < grains)
        path->part = (file_part){first * GRAIN, end < grains ? end * GRAIN : 0, .line = 1};
    return first < end;
}

/* ---- Moving the cuts to the starts of lines ---- */

/* A line over the limit may end the reading of its file, so such a file is left whole. So is one
 * that cannot be read, whose reader will say why. */
static part_survey survey_part(const input_path *path, char *grain) {
    part_survey found = {path->index, .rank = process_rank()};
    int *fd = new_descriptor();
    *fd = open(path->name, O_RDONLY | O_CLOEXEC);
    uint64_t at = path->part.begin, end = path->part.end, line_start = at;
    for (; (end ? at < end : !found.newlines) && at - line_start < TG_MAX_LINE &&
           pread(*fd, grain, GRAIN, (off_t)at) == GRAIN;
         at += GRAIN) {
        const char *newline = memchr(grain, '\n', GRAIN);
        if (!newline) continue;
        line_start = at + (uint64_t)(newline + 1 - grain);
        if (!found.newlines && path->part.begin) found.first_start = line_start;
        found.newlines += tg_count_newlines(grain, GRAIN);
        job_advance(0);
    }
    release(fd);
    found.is_sound = found.newlines && (!end || at == end);
    return found;
}

/* Returns false if the file goes to another process after all. */
static bool align_part(input_path *path, const part_survey *each, const part_survey *end) {
    while (each->file != path->index) each++;
    size_t first_rank = each->rank;
    bool is_sound = true;
    file_part part = {0};
    for (uint64_t newlines = 0, line_start = 0; each < end && each->file == path->index; each++) {
        is_sound &= each->is_sound;
        if (each->rank == process_rank())
            part = (file_part){each->first_start, 0,
                               1 + newlines + (each->rank != first_rank && !each->layout),
                               each->layout, line_start};
        if (each->rank > process_rank() && !part.end) part.end = each->first_start;
        newlines += each->newlines;
        if (each->newlines) line_start = each->last_line_start;
    }
    path->part = is_sound ? part : (file_part){0};
    if (is_sound) path->size = (part.end ? part.end : path->size) - part.begin;
    return is_sound || first_rank == process_rank();
}

static void align_parts(path_list *own) {
    tg_buffer surveys = new_buffer();
    char *grain = allocate_raw(GRAIN);
    for (size_t i = 0; i < own->count; i++) {
        if (!own->items[i].part.line) continue;
        const input_path *path = &own->items[i];
        part_survey found =
            (path->format->engine->syntax.json ? survey_document : survey_part)(path, grain);
        PACK(&surveys, found);
    }
    processes_gather(&surveys);
    size_t kept = 0;
    for (input_path *each = own->items; each < ARRAY_END(*own); each++) {
        if (!each->part.line || align_part(each, (const void *)surveys.data,
                                           (const void *)(surveys.data + surveys.size)))
            own->items[kept++] = *each;
    }
    own->count = kept;
    release(grain);
    tg_buffer_free(&surveys);
}

path_list own_partitions(const path_list *all, partition_unit unit) {
    dealer deal = {.total = paths_total_size(all) + all->count * COST_OF_FILE};
    path_list own = {0};
    bool takes_run = false;
    for (size_t i = 0, run_end = 0; i < all->count; i++) {
        input_path path = all->items[i];
        path.index = i;
        refuse_undivided(&path);
        if (i == run_end) {
            path_list run = run_at(all, i);
            takes_run = owner_at(&deal, paths_total_size(&run) / 2) == process_rank();
            run_end += run.count;
        }
        if (unit == PARTITION_RUNS ? takes_run : take_file(&deal, &path, unit))
            ARRAY_PUSH(own, path);
        deal.start += all->items[i].size + COST_OF_FILE;
    }
    if (unit == PARTITION_LINES && process_count() > 1) align_parts(&own);
    return own;
}

bool suits_whole_runs(const path_list *all) {
    uint64_t largest_run = 0, one_by_one = 0;
    for (size_t done = 0; done < all->count;) {
        path_list run = run_at(all, done);
        uint64_t size = paths_total_size(&run), slowest = size / process_count();
        for (const input_path *each = run.items; each < ARRAY_END(run); each++) {
            if (!each->run) return false;
            if (!each->is_divisible && each->size > slowest) slowest = each->size;
        }
        if (size > largest_run) largest_run = size;
        one_by_one += slowest;
        done += run.count;
    }
    return largest_run <= one_by_one;
}
