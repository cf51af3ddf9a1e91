/* Finds the parts of a document. Only reading it tells a record from an object within one. So each
 * process guesses where its part and the next begin, and reads from the one to the other. If all
 * arrive exactly, all have guessed right. */
#include "survey.h"

#include "processes.h"

#include <fcntl.h>
#include <tracegram/internal/scan.h>
#include <unistd.h>

typedef struct trial {
    tg_reader *reader;
} trial;

typedef struct arrival {
    tg_place place;
    uint64_t line;
    tg_counts counts;
    bool is_clean;
} arrival;

static void drop_trial(void *self) {
    tg_reader_delete(((trial *)self)->reader);
}

static arrival read_range(const input_path *path, uint64_t begin, uint64_t end, uint8_t layout) {
    trial *self = allocate_resource(sizeof *self, drop_trial);
    self->reader = must(tg_reader_new(
        path->format, &(tg_options){.unknown = TG_UNKNOWN_WARN, .allocator = runtime_allocator()}));
    tg_reader_open_path(self->reader, path->name);
    tg_reader_narrow(self->reader, begin, end, 1);
    tg_reader_set_place(self->reader, layout, begin);
    for (size_t count; tg_reader_next_batch(self->reader, &count);) job_advance(0);
    arrival found = {.counts = tg_reader_counts(self->reader)};
    found.place = *tg_reader_place(self->reader, &found.line);
    found.is_clean = tg_reader_status(self->reader) == TG_OK;
    release(self);
    return found;
}

/* Many records must follow, and no error but that of the cut. 0 if there is no such place. */
static uint64_t guess_start(const input_path *path, uint64_t from, uint8_t layout, char *grain) {
    enum { MOST_GUESSES = 256, TRIAL_SIZE = 64 << 10 };
    int *fd = new_descriptor();
    *fd = open(path->name, O_RDONLY | O_CLOEXEC);
    bool is_read = pread(*fd, grain, GRAIN, (off_t)from) == GRAIN;
    release(fd);
    for (size_t at = 1, guesses = 0; is_read && at < GRAIN - TRIAL_SIZE && guesses < MOST_GUESSES;
         at++) {
        if (!path->format->engine->encoding->seems_to_begin(grain + at, grain)) continue;
        guesses++;
        arrival tried = read_range(path, from + at, from + at + TRIAL_SIZE, layout);
        if (tried.counts.records && tried.counts.errors <= 1) return from + at;
    }
    return 0;
}

/* A part with an error leaves its file whole, since the search for the next record might pass the
 * cut. */
part_survey survey_document(const input_path *path, char *grain) {
    part_survey found = {path->index, .rank = process_rank()};
    const file_part *part = &path->part;
    uint8_t layout = read_range(path, 0, GRAIN, 0).place.layout;
    if (part->begin) {
        found.layout = layout;
        found.first_start = guess_start(path, part->begin, layout, grain);
    }
    uint64_t end = part->end ? guess_start(path, part->end, layout, grain) : 0;
    found.is_sound = layout && !found.first_start == !part->begin && !end == !part->end;
    if (!found.is_sound || !end) return found;
    arrival there = read_range(path, found.first_start, end, found.layout);
    found.is_sound = there.is_clean && there.place.layout == layout &&
                     (there.place.expects == TG_EXPECTS_RECORD ||
                      (there.place.expects == TG_EXPECTS_RECORD_COMMA && layout == TG_IN_LINES));
    found.newlines = there.line - 1;
    found.last_line_start = there.place.line_start;
    return found;
}
