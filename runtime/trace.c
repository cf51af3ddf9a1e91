/* Finds the files of a trace, and gives each reader the values that earlier files leave.
 *
 * Files are read here without a word. Whatever is wrong with one is reported when its own reader
 * comes to it. */
#include "reader.h"

#include "runtime/scan/scan_state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct trace_file {
    char *path;
    const tg_file_kind *kind;
    uint64_t key;
    bool exists;
} trace_file;

/* What the one file of a kind has left, and the keys that it has listed for a kind. */
typedef struct kind_state {
    tg_reader *finished;
    tg_buffer keys;
} kind_state;

struct tg_trace {
    const tg_format *format;
    tg_options options;
    tg_file_system system;
    tg_status status;
    tg_counts listed;
    char *stem;
    tg_buffer files;
    kind_state kinds[];
};

static bool exists_on_disk(void *context, const char *path) {
    (void)context;
    return !access(path, F_OK) || (errno != ENOENT && errno != ENOTDIR);
}

static void read_from_disk(void *context, const char *path, tg_reader *reader,
                           const tg_mapper *mapper) {
    (void)context;
    if (tg_reader_open_path(reader, path) == TG_OK) tg_reader_map(reader, mapper);
}

static const trace_file *file_at(const tg_trace *self, size_t index) {
    return (const trace_file *)(const void *)self->files.data + index;
}

static unsigned index_of_kind(const tg_trace *self, const tg_file_kind *kind) {
    return (unsigned)(kind - self->format->engine->files);
}

/* Its path is NULL if memory runs out. The file may have been compressed, and so renamed. */
static trace_file find_trace_file(const tg_trace *self, const tg_file_kind *kind, uint64_t key) {
    static const char endings[][8] = {"", ".gz", ".zst", ".xz", ".bz2", ".lz4"};
    tg_buffer path = {.allocator = self->options.allocator};
    const char *slash = strrchr(self->stem, '/'), *base = slash ? slash + 1 : self->stem;
    tg_buffer_append(&path, self->stem, (size_t)(base - self->stem));
    for (const char *at = kind->path; *at; at++) {
        if (*at == '*')
            tg_buffer_append_text(&path, base);
        else if (*at == '{')
            tg_buffer_printf(&path, "%llu", (unsigned long long)key), at++;
        else
            tg_buffer_append(&path, at, 1);
    }
    char *ending = tg_buffer_reserve(&path, sizeof *endings);
    if (path.failed) tg_buffer_free(&path);
    trace_file file = {path.data, kind, key, .exists = false};
    for (size_t i = 0; file.path && !file.exists && i < TG_COUNT(endings); i++) {
        memcpy(ending, endings[i], sizeof *endings);
        file.exists = self->system.exists(self->system.context, file.path);
        if (!file.exists) *ending = 0;
    }
    return file;
}

/* ---- Readers ---- */

static void set_key(tg_scan *scan, const tg_file_kind *kind, uint64_t key) {
    const tg_field *field = &scan->format->engine->context_fields[kind->key_value];
    char *values = scan->context.values;
    memcpy(values + field->offset, &key, field->type->size);
    values[field->has_offset] = true;
}

static tg_reader *new_file_reader(const tg_trace *self, const tg_file_kind *kind, uint64_t key,
                                  const tg_options *options);

static tg_reader *read_silently(const tg_trace *self, const trace_file *file,
                                const tg_mapper *mapper) {
    tg_options silent = {.allocator = self->options.allocator, .unknown = self->options.unknown};
    tg_reader *reader = new_file_reader(self, file->kind, file->key, &silent);
    if (!reader) return NULL;
    self->system.read(self->system.context, file->path, reader, mapper);
    if (tg_reader_status(reader) != TG_NO_MEMORY) return reader;
    tg_reader_delete(reader);
    return NULL;
}

/* A file with a key is read anew each time, so that memory does not follow their number. If it is
 * damaged, its heir's ids or times would be wrong. */
static void inherit_from(const tg_trace *self, const tg_file_kind *earlier, uint64_t key,
                         tg_reader *heir) {
    if (!earlier) return;
    tg_scan *scan = tg_reader_scan(heir);
    tg_reader *left = self->kinds[index_of_kind(self, earlier)].finished;
    if (left) {
        tg_context_inherit(scan, tg_reader_scan_left(left));
        return;
    }
    trace_file file = find_trace_file(self, earlier, key);
    if (file.path && !file.exists) {
        inherit_from(self, earlier->after, key, heir);
    } else if (file.path && (left = read_silently(self, &file, &(tg_mapper){0}))) {
        tg_context_inherit(scan, tg_reader_scan_left(left));
        if (earlier->key && tg_reader_status(left)) tg_reader_refuse(heir, file.path);
        tg_reader_delete(left);
    } else {
        scan->out_of_memory = true;
    }
    tg_release(&self->options.allocator, file.path);
}

static tg_reader *new_file_reader(const tg_trace *self, const tg_file_kind *kind, uint64_t key,
                                  const tg_options *options) {
    tg_reader *reader = tg_reader_new(self->format, options);
    if (!reader) return NULL;
    tg_scan *scan = tg_reader_scan(reader);
    tg_context_prepare(scan);
    scan->context.file = index_of_kind(self, kind);
    if (scan->context.file) scan->context.headers_read = self->format->engine->header_count;
    if (!scan->out_of_memory) inherit_from(self, kind->after, key, reader);
    if (!scan->out_of_memory && kind->key) set_key(scan, kind, key);
    if (!scan->out_of_memory) return reader;
    tg_reader_delete(reader);
    return NULL;
}

tg_reader *tg_trace_new_reader(const tg_trace *self, size_t index, const tg_options *options) {
    return new_file_reader(self, file_at(self, index)->kind, file_at(self, index)->key, options);
}

/* ---- Finding the files ---- */

static void note_keys(void *context, unsigned worker, const tg_record *records, size_t count,
                      tg_buffer *out) {
    tg_trace *self = context;
    const struct tg_engine *engine = self->format->engine;
    (void)worker, (void)out;
    for (size_t i = 0; i < count * engine->file_count; i++) {
        const tg_record *record = tg_record_at(self->format, records, i / engine->file_count);
        const tg_file_kind *kind = &engine->files[i % engine->file_count];
        if (record->kind != kind->lister || !kind->key) continue;
        const tg_field *field = self->format->record_types[kind->lister].fields;
        while (strcmp(field->name, kind->key) != 0) field++;
        const void *value = tg_field_value(field, record);
        uint64_t key = value ? tg_unsigned_value(field->type, value) : 0;
        if (value) tg_buffer_append(&self->kinds[index_of_kind(self, kind)].keys, &key, sizeof key);
    }
}

static bool is_needed_later(const tg_trace *self, const tg_file_kind *kind) {
    const struct tg_engine *engine = self->format->engine;
    for (const tg_file_kind *later = engine->files; later < engine->files + engine->file_count;
         later++) {
        if (later->after == kind ||
            (later->key &&
             self->format->record_types[later->lister].file_kind == index_of_kind(self, kind)))
            return !kind->key;
    }
    return false;
}

static void report_missing(tg_trace *self, const trace_file *file) {
    tg_severity severity = file->kind->is_optional ? TG_WARNING : TG_ERROR;
    tg_buffer message = {.allocator = self->options.allocator};
    tg_buffer_printf(&message, "the trace lacks this file, which has its %s", file->kind->name);
    if (severity == TG_ERROR) self->status = TG_BAD_INPUT;
    if (message.failed) {
        self->status = TG_NO_MEMORY;
    } else if (tg_count_diagnostic(&self->listed, &self->options, severity)) {
        self->options.on_diagnostic(
            self->options.context,
            &(tg_diagnostic){.severity = severity, .file = file->path, .message = message.data});
    }
    tg_buffer_free(&message);
}

/* It takes the path, which is NULL if memory has run out. */
static void add_trace_file(tg_trace *self, trace_file file, bool is_expected) {
    if (!file.path || !tg_buffer_reserve(&self->files, sizeof file)) {
        self->status = TG_NO_MEMORY;
    } else if (file.exists) {
        tg_buffer_append(&self->files, &file, sizeof file);
        if (!is_needed_later(self, file.kind)) return;
        tg_reader *left = read_silently(self, &file, &(tg_mapper){note_keys, .context = self});
        self->kinds[index_of_kind(self, file.kind)].finished = left;
        if (!left) self->status = TG_NO_MEMORY;
        return;
    } else if (is_expected) {
        report_missing(self, &file);
    }
    tg_release(&self->options.allocator, file.path);
}

static int compare_file_keys(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void add_files_of_kind(tg_trace *self, const tg_file_kind *kind) {
    if (!kind->key) {
        add_trace_file(self, find_trace_file(self, kind, 0), !kind->is_optional);
        return;
    }
    tg_buffer *listed = &self->kinds[index_of_kind(self, kind)].keys;
    uint64_t *keys = (void *)listed->data;
    size_t count = listed->size / sizeof *keys;
    if (listed->failed) self->status = TG_NO_MEMORY;
    if (count) qsort(keys, count, sizeof *keys, compare_file_keys);
    /* A writer makes an optional file for all keys or for none. */
    bool is_expected = !kind->is_optional;
    for (size_t i = 0; i < count && !is_expected; i++) {
        trace_file file = find_trace_file(self, kind, keys[i]);
        if (!file.path) self->status = TG_NO_MEMORY;
        is_expected = !file.path || file.exists;
        tg_release(&self->options.allocator, file.path);
    }
    for (size_t i = 0; i < count && self->status != TG_NO_MEMORY; i++) {
        if (!i || keys[i] != keys[i - 1])
            add_trace_file(self, find_trace_file(self, kind, keys[i]), is_expected);
    }
    tg_buffer_free(listed);
}

/* What follows the first file's own ending, such as ".gz", is no part of the stem either. */
static size_t stem_size(const char *path, const tg_file_kind *first) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *end = NULL;
    for (const char *at = base; (at = strstr(at, first->path + 1)); at++) end = at;
    if (!end) end = strrchr(base, '.');
    return end ? (size_t)(end - path) : strlen(path);
}

tg_trace *tg_trace_new(const tg_format *format, const char *path, const tg_options *options,
                       const tg_file_system *files) {
    tg_options own = options ? *options : (tg_options){0};
    if (format->abi_version != TG_ABI_VERSION) return NULL;
    const struct tg_engine *engine = format->engine;
    tg_trace *self =
        tg_allocate(&own.allocator, sizeof *self + engine->file_count * sizeof(kind_state));
    if (!self) return NULL;
    self->format = format;
    self->options = own;
    self->system = files ? *files : (tg_file_system){exists_on_disk, read_from_disk, NULL};
    self->files.allocator = own.allocator;
    for (unsigned i = 0; i < engine->file_count; i++) self->kinds[i].keys.allocator = own.allocator;
    self->stem = tg_duplicate(&own.allocator, path,
                              engine->files->path ? stem_size(path, engine->files) : 0);
    char *first = self->stem ? tg_duplicate(&own.allocator, path, strlen(path)) : NULL;
    add_trace_file(self, (trace_file){first, engine->files, .exists = true}, true);
    /* Whatever the first file is, if it is damaged it may be none of this format. */
    bool is_sound = !self->kinds->finished || !tg_reader_status(self->kinds->finished);
    for (unsigned i = 1; is_sound && i < engine->file_count && self->status != TG_NO_MEMORY; i++)
        add_files_of_kind(self, &engine->files[i]);
    if (self->status != TG_NO_MEMORY) return self;
    tg_trace_delete(self);
    return NULL;
}

void tg_trace_delete(tg_trace *self) {
    if (!self) return;
    tg_allocator allocator = self->options.allocator;
    for (size_t i = 0; i < tg_trace_file_count(self); i++)
        tg_release(&allocator, file_at(self, i)->path);
    for (unsigned i = 0; i < self->format->engine->file_count; i++) {
        tg_reader_delete(self->kinds[i].finished);
        tg_buffer_free(&self->kinds[i].keys);
    }
    tg_buffer_free(&self->files);
    tg_release(&allocator, self->stem);
    tg_release(&allocator, self);
}

tg_status tg_trace_status(const tg_trace *self) {
    return self->status;
}

size_t tg_trace_file_count(const tg_trace *self) {
    return self->files.size / sizeof(trace_file);
}

const char *tg_trace_file_path(const tg_trace *self, size_t index) {
    return file_at(self, index)->path;
}

unsigned tg_trace_file_kind(const tg_trace *self, size_t index) {
    return index_of_kind(self, file_at(self, index)->kind);
}
