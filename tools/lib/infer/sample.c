/* Draws the lines to learn from. The same input always gives the same lines. */
#include "infer.h"

#include "tools/lib/run/input.h"

#include <tracegram/internal/decompress.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINES = 10000,
    MOST_BYTES = 2 << 20, /* in those lines */
    MOST_READ = 32 << 20, /* from all files together */
    PIECE = 128 << 10,
    MOST_FILES = MOST_READ / (2 * PIECE),
};

/* ---- Text that the runtime's decoders can read ---- */

static void pad(tg_buffer *text) {
    memset(tg_buffer_reserve(text, TG_PADDING), '\n', TG_PADDING);
    text->size += TG_PADDING;
}

static tg_buffer begin_text(void) {
    tg_buffer text = new_buffer();
    pad(&text);
    return text;
}

static void add_line(tg_buffer *text, tg_string line) {
    tg_buffer_append(text, line.data, line.size);
    tg_buffer_append(text, "\n", 1);
}

static tg_string end_text(tg_buffer *text) {
    pad(text);
    return text_between(text->data + TG_PADDING, text->data + text->size - TG_PADDING);
}

/* ---- Files ---- */

static void drop_last_part_line(tg_buffer *text, size_t start) {
    const char *newline = memrchr(text->data + start, '\n', text->size - start);
    if (newline) text->size = (size_t)(newline - text->data);
}

/* Pieces at equal distances, from the file's first byte to its last. */
static void read_pieces(tg_buffer *text, int fd, uint64_t size, size_t share) {
    for (size_t i = 0, last = share / PIECE - 1; i <= last; i++) {
        size_t start = text->size;
        char *piece = tg_buffer_reserve(text, PIECE);
        ssize_t got = pread(fd, piece, PIECE, (off_t)((size - PIECE) * i / last));
        if (got < 0) job_fail("cannot read: %s", strerror(errno));
        const char *first = i ? memchr(piece, '\n', (size_t)got) : piece;
        if (!first) continue;
        text->size += (size_t)(piece + got - first);
        memmove(piece, first, text->size - start);
        if (i < last) drop_last_part_line(text, start);
    }
}

static void drop_decompressor(void *self) {
    tg_decompressor_delete(*(tg_decompressor **)self);
}

static void read_start(tg_buffer *text, int fd, const char *name, size_t share) {
    tg_decompressor **source = allocate_resource(sizeof(tg_decompressor *), drop_decompressor);
    *source = must(tg_decompressor_new(fd, runtime_allocator()));
    size_t start = text->size, size;
    do {
        const char *failure;
        size = PIECE;
        tg_status status = tg_decompress(*source, tg_buffer_reserve(text, size), &size, &failure);
        if (status == TG_NO_MEMORY) out_of_memory();
        if (status == TG_IO_ERROR) job_fail("%s: %s", name, failure);
        if (status) job_report_at(TG_ERROR, name, 0, "%s", failure);
        text->size += size;
    } while (size && text->size - start < share);
    release(source);
    if (!size) return;
    drop_last_part_line(text, start);
    job_report_at(TG_NOTE, name, 0, "only its first %zu KiB are sampled, since it cannot be sought",
                  share >> 10);
}

static void require_text(tg_string start, const char *name) {
    size_t size = MIN(start.size, 4096), controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += (unsigned char)start.data[i] < ' ' && !strchr("\t\n\r\33", start.data[i]);
    const char *zero = memchr(start.data, 0, size);
    if (zero) {
        job_report_at(
            TG_ERROR, name, 0,
            "expected text, found a zero byte at offset %td, as binary data and UTF-16 have",
            zero - start.data);
    } else if (controls * 10 > size) {
        job_report_at(TG_ERROR, name, 0, "expected text, found binary data");
    } else if (size && memchr(start.data, '\r', size - 1) &&
               !memchr(start.data, '\n', start.size)) {
        job_report_at(TG_ERROR, name, 0, "expected lines that end with LF or CRLF, found CR alone");
    }
}

static tg_string read_file(const char *path, size_t share) {
    const char *name = shown_name(&(input_path){.name = path});
    int *fd = new_descriptor();
    *fd = name == path ? open(path, O_RDONLY | O_CLOEXEC)
                       : fcntl(job_get_host()->input_fd, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (*fd < 0 || fstat(*fd, &status) != 0) job_fail("%s: cannot open: %s", name, strerror(errno));

    char magic[4];
    tg_buffer text = begin_text();
    if ((uint64_t)status.st_size > share && pread(*fd, magic, sizeof magic, 0) == sizeof magic &&
        !tg_is_compressed((tg_string){magic, sizeof magic})) {
        read_pieces(&text, *fd, (uint64_t)status.st_size, share);
    } else {
        read_start(&text, *fd, name, share);
    }
    release(fd);
    job_advance(text.size);
    return end_text(&text);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_directory(void *self) {
    if (*(DIR **)self) closedir(*(DIR **)self);
}

/* The path itself, or the files in it if it is a directory. */
static void add_files(name_list *files, const char *path) {
    DIR **directory = allocate_resource(sizeof(DIR *), close_directory);
    *directory = strcmp(path, "-") ? opendir(path) : NULL;
    name_list found = {0};
    if (!*directory) ARRAY_PUSH(found, path);
    for (const struct dirent *each; *directory && (each = readdir(*directory));) {
        const char *file = format_text("%s/%s", path, each->d_name);
        struct stat status;
        if (*each->d_name != '.' && !stat(file, &status) && S_ISREG(status.st_mode))
            ARRAY_PUSH(found, file);
    }
    release(directory);
    ARRAY_SORT(found, compare_names);
    ARRAY_EACH(const char *, each, found) {
        job_protect(*each);
        ARRAY_PUSH(*files, *each);
    }
}

/* ---- Choosing lines ---- */

static tg_string take_line(const char **at) {
    const char *start = *at + bom_size(*at), *end = rawmemchr(start, '\n');
    *at = end + 1;
    return text_between(start, end - (end > start && end[-1] == '\r'));
}

static bool is_usable(tg_string line) {
    return strspn(line.data, " \t") < line.size && line.size <= LONGEST_SAMPLED_LINE &&
           !memchr(line.data, 0, line.size);
}

static bool has_odd_quotes(tg_string line) {
    bool is_odd = false;
    for (size_t i = 0; i < line.size; i++) is_odd ^= line.data[i] == '"';
    return is_odd;
}

/* The first lines are all kept, for a table's header. Equal steps through the others could miss a
 * record that comes round as regularly, so chance picks them. The lines of a quoted cell stay
 * together. */
static sample choose_lines(tg_string text) {
    enum { FIRST_LINES = 20 };
    const char *end = text.data + text.size;
    size_t count = 0;
    for (const char *at = text.data; at < end;) count += is_usable(take_line(&at));
    size_t wanted = MIN(MOST_LINES, count * MOST_BYTES / (text.size + 1) + 1);

    tg_buffer chosen = begin_text();
    uint64_t random = 0;
    size_t taken = 0, left_in_quotes = 0;
    bool takes = true;
    for (const char *at = text.data; at < end && (taken < wanted || left_in_quotes);) {
        tg_string line = take_line(&at);
        if (!is_usable(line)) continue;
        random = random * 6364136223846793005 + 1442695040888963407;
        if (!left_in_quotes) takes = taken < FIRST_LINES || (random >> 33) % count < wanted - taken;
        if (takes) add_line(&chosen, line);
        taken += takes;
        if (has_odd_quotes(line))
            left_in_quotes = left_in_quotes ? 0 : MOST_LINES_IN_A_ROW;
        else if (left_in_quotes)
            left_in_quotes--;
        count--;
    }
    sample self = {.text = end_text(&chosen)};
    for (const char *at = self.text.data; taken--; take_line(&at)) ARRAY_PUSH(self.lines, at);
    return self;
}

sample sample_files(const input_options *inputs) {
    name_list files = {0};
    for (size_t i = 0; i < inputs->path_count; i++) add_files(&files, inputs->paths[i]);
    tg_buffer all = begin_text();
    const char *json_records = NULL;
    job_begin_pass(0);
    for (size_t i = 0, count = MIN(files.count, MOST_FILES); i < count; i++) {
        const char *path = files.items[i * files.count / count];
        tg_string text = read_file(path, MOST_READ / count);
        require_text(text, shown_name(&(input_path){.name = path}));
        size_t start = all.size;
        const char *place = unfold_document(text, &all);
        if (place) json_records = place;
        if (all.size == start) add_line(&all, text);
    }
    job_end_on_errors();

    tg_string text = end_text(&all);
    sample self = choose_lines(text);
    self.json_records = json_records;
    if (self.lines.count) return self;
    job_report_at(TG_ERROR, shown_name(&(input_path){.name = inputs->paths[0]}), 0, "%s",
                  strspn(text.data, " \t\r\n") < text.size
                      ? "expected lines of up to 64 KiB, found none"
                      : "expected lines to learn from, but the input is empty");
    job_end_on_errors();
    return self;
}

/* ---- Unknown records ---- */

static void drop_reader(void *self) {
    tg_reader_delete(*(tg_reader **)self);
}

tg_reader *read_sample(const sample *self, const tg_format *format) {
    tg_reader **reader = allocate_resource(sizeof(tg_reader *), drop_reader);
    tg_options options = {.unknown = TG_UNKNOWN_KEEP, .allocator = runtime_allocator()};
    *reader = must(tg_reader_new(format, &options));
    tg_reader_open_memory(*reader, self->text.data, self->text.size, "sample");
    return *reader;
}

static void add_unknown_records(tg_buffer *text, const input_path *path,
                                const read_settings *settings) {
    input *file = input_open(path, settings);
    if (!file) job_fail("%s cannot be read as %s", shown_name(path), settings->format->name);
    size_t count;
    for (const tg_record *batch;
         text->size < MOST_READ && (batch = input_next_batch(file, &count));) {
        for (size_t i = 0; i < count; i++) {
            const tg_record *each = tg_record_at(settings->format, batch, i);
            if (!each->kind) add_line(text, each->raw);
        }
    }
    input_close(file);
}

sample sample_unknown_records(const input_options *inputs, const tg_format *format) {
    read_settings settings = {format, .unknown = TG_UNKNOWN_KEEP, .threads = 1};
    path_list paths = find_inputs(inputs, &settings);
    tg_buffer all = begin_text();
    ARRAY_EACH(const input_path, path, paths) add_unknown_records(&all, path, &settings);

    sample self = choose_lines(end_text(&all));
    const tg_field *body = &format->record_types[0].fields[format->record_types[0].field_count - 1];
    tg_reader *reader = read_sample(&self, format);
    for (const tg_record *each; self.lines.count && (each = tg_reader_next(reader));) {
        const tg_string *text = tg_field_value(body, each);
        if (!each->kind) self.lines.items[each->line - 1] += text->data - each->raw.data;
    }
    if (tg_reader_status(reader) == TG_NO_MEMORY) out_of_memory();
    return self;
}
