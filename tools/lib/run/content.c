#include "content.h"

#include "formats.h"
#include "partitions.h"
#include "processes.h"
#include "tools/lib/job/tasks.h"

#include <tracegram/internal/decompress.h>
#include <tracegram/internal/scan.h>

typedef struct look {
    tg_reader *reader;
    content found;
} look;

static void note_cause(void *context, const tg_diagnostic *diagnostic) {
    look *self = context;
    if (diagnostic->cause == TG_CAUSE_NO_RECORDS) self->found = HOLDS_OTHER;
    if (diagnostic->cause == TG_CAUSE_PACKED) self->found = HOLDS_ARCHIVE;
}

static void drop_look(void *self) {
    tg_reader_delete(((look *)self)->reader);
}

/* No part of a file could tell that the whole has none. */
static bool soon_has_record(tg_reader *reader, feed *bytes) {
    enum { MOST_PIECES = 16 };
    for (size_t pieces = 0; !tg_reader_next(reader); pieces++) {
        if (pieces == MOST_PIECES || !feed_push(bytes, reader)) return false;
    }
    return true;
}

enum { BYTES_THAT_SHOW_DIALECT = 256 << 10 };

/* Another dialect shows early, and only one reader of the whole file can name it just once. */
static bool may_divide(tg_reader *reader, feed *bytes) {
    if (!soon_has_record(reader, bytes) || !tg_reader_may_narrow(reader)) return false;
    while (tg_reader_format(reader)->engine->syntax.measure_dialect &&
           tg_reader_counts(reader).bytes < BYTES_THAT_SHOW_DIALECT &&
           soon_has_record(reader, bytes)) {
    }
    return tg_reader_may_narrow(reader);
}

/* A command with a format of its own looks for all, so that it can say what it was given. */
void examine_feed(input_path *path, feed *bytes, const read_settings *settings) {
    bool has_one = settings->format && !settings->fixed_by;
    look *self = allocate_resource(sizeof *self, drop_look);
    self->found = CANNOT_BE_READ;
    tg_options options = {note_cause, self, .allocator = runtime_allocator()};
    tg_reader *reader = self->reader =
        must(has_one ? tg_reader_new_any(&settings->format, 1, &options)
                     : tg_reader_new_any(built_in_formats, built_in_format_count, &options));
    tg_reader_open_push(reader, NULL);
    feed_keep(bytes);
    /* If the user has named both file and format, the first piece says all that is wanted. */
    size_t pieces = has_one && !path->was_found ? 1 : SIZE_MAX;
    while (!(path->format = tg_reader_format(reader)) && pieces-- && feed_push(bytes, reader)) {
    }
    while (path->format && !path->is_stream &&
           !(path->has_radix = tg_reader_find_radix(reader, &path->radix)) &&
           feed_push(bytes, reader)) {
    }
    if (tg_reader_status(reader) == TG_NO_MEMORY) out_of_memory();
    if (tg_lacks_codec((tg_string){bytes->bytes.data, bytes->bytes.size}))
        self->found = CANNOT_BE_READ;
    path->content = path->format ? HOLDS_TRACE : self->found;
    path->is_divisible = process_count() > 1 && !path->is_stream && may_divide(reader, bytes);
    if (path->is_divisible) path->format = tg_reader_format(reader);
    path->format = with_marks(path->format, settings->marked);
    release(self);
    feed_rewind(bytes);
}

void examine_path(input_path *path, const read_settings *settings) {
    if (path->content) return;
    feed *stored = feed_of_file(path->name, settings->follows);
    examine_feed(path, stored, settings);
    if (path->is_stream) {
        path->stream = stored;
    } else {
        feed_close(stored);
    }
}

typedef struct examination {
    input_path *paths;
    const read_settings *settings;
} examination;

static void examine_if_file(void *context, size_t index, unsigned worker) {
    const examination *self = context;
    (void)worker;
    if (!self->paths[index].is_stream) examine_path(&self->paths[index], self->settings);
}

void examine_files(input_path *paths, size_t count, const read_settings *settings) {
    enum { FILES_WORTH_A_THREAD = 16 };
    path_list own = own_slice(paths, count);
    size_t most = own.count / FILES_WORTH_A_THREAD + 1;
    run_tasks(own.count, most < settings->threads ? (unsigned)most : settings->threads,
              examine_if_file, &(examination){own.items, settings});
    gather_findings(paths, count, settings->format);
}
