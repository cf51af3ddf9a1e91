#include "paths.h"

#include "file_names.h"
#include "formats.h"
#include "runtime/base/id_map.h"
#include "runtime/base/turns.h"
#include "tools/lib/context/job.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

/* ---- What a file holds ---- */

typedef enum content { HOLDS_TRACE, HOLDS_OTHER, CANNOT_BE_READ } content;

static void note_cause(void *context, const tg_diagnostic *diagnostic) {
    if (diagnostic->cause == TG_CAUSE_NO_RECORDS) *(content *)context = HOLDS_OTHER;
}

/* `only` is the one format to look for, or NULL. */
static content look_into(input_path *path, const tg_format *only) {
    if (path->is_stream) return HOLDS_OTHER;
    content found = CANNOT_BE_READ;
    tg_options options = {note_cause, &found, .allocator = runtime_allocator()};
    tg_reader *reader =
        must(only ? tg_reader_new_any(&only, 1, &options)
                  : tg_reader_new_any(built_in_formats, built_in_format_count, &options));
    tg_reader_open_path(reader, path->name);
    path->format = tg_reader_format(reader);
    tg_status status = tg_reader_status(reader);
    tg_reader_delete(reader);
    if (status == TG_NO_MEMORY) out_of_memory();
    return path->format ? HOLDS_TRACE : found;
}

const tg_format *recognise_path(input_path *path) {
    if (!path->format) look_into(path, NULL);
    return path->format;
}

/* A command with a format of its own looks for all, so that it can say what it was given. */
static content look_for(input_path *path, const read_settings *settings) {
    content found = look_into(path, settings->fixed_by ? NULL : settings->format);
    bool is_other = path->format && settings->format && path->format != settings->format;
    return is_other ? HOLDS_OTHER : found;
}

/* ---- Directories ---- */

typedef struct walk {
    path_list files;
    bool recursive, is_quiet;
    size_t *runs;
    tg_id_map visited; /* so that links cannot lead in a circle */
} walk;

static input_path path_of(const char *name, struct stat *status) {
    *status = (struct stat){.st_mode = S_IFREG}; /* a file that cannot be seen is reported later */
    if (!strcmp(name, "-")) return (input_path){name, .is_stream = true};
    stat(name, status);
    if (!S_ISREG(status->st_mode)) return (input_path){name, .is_stream = true};
    return (input_path){name, .size = (uint64_t)status->st_size};
}

static int in_version_order(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void close_directory(void *self) {
    if (*(DIR **)self) closedir(*(DIR **)self);
}

typedef ARRAY(const char *) name_list;

static name_list visible_entries(const char *directory) {
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    name_list names = {0};
    DIR **stream = allocate_resource(sizeof(DIR *), close_directory);
    *stream = opendir(directory);
    for (const struct dirent *entry; *stream && (errno = 0, entry = readdir(*stream));) {
        if (entry->d_name[0] != '.')
            ARRAY_PUSH(names, format_text("%s%s%s", directory, slash, entry->d_name));
    }
    if (errno) job_fail("cannot read %s: %s", directory, strerror(errno));
    release(stream);
    if (names.count) qsort(names.items, names.count, sizeof *names.items, in_version_order);
    return names;
}

static bool is_first_visit(walk *self, const char *directory) {
    struct stat status = {0};
    stat(directory, &status);
    uint64_t *seen = id_map_put(&self->visited, status.st_ino ^ status.st_dev << 44);
    return !(*seen)++;
}

static void walk_directory(walk *self, const char *directory) {
    if (self->recursive && !is_first_visit(self, directory)) return;
    name_list entries = visible_entries(directory), below = {0};
    size_t run = self->recursive ? ++*self->runs : 0;
    for (size_t i = 0; i < entries.count; i++) {
        struct stat status;
        input_path path = path_of(entries.items[i], &status);
        path.was_found = true;
        path.run = run;
        if (S_ISDIR(status.st_mode)) ARRAY_PUSH(below, path.name);
        if (!S_ISDIR(status.st_mode)) ARRAY_PUSH(self->files, path);
    }
    for (size_t i = 0; i < below.count; i++) {
        if (self->recursive) {
            walk_directory(self, below.items[i]);
        } else if (!self->is_quiet) {
            job_report_at(TG_NOTE, below.items[i], 0, "skipped: a directory; --recursive reads it");
        }
    }
}

path_list list_directory(const char *directory) {
    walk flat = {.is_quiet = true};
    walk_directory(&flat, directory);
    return flat.files;
}

/* ---- Which files of a directory are traces ---- */

/* The names of the traces: their shapes, and the extensions of those that are in no series. */
typedef struct likeness {
    tg_id_map known;
    tg_buffer shape;
} likeness;

static uint64_t id_of_shape(likeness *self, const name_parts *name) {
    self->shape.size = 0;
    append_name_shape(&self->shape, name);
    return tg_id_map_name(&self->known, (tg_string){self->shape.data, self->shape.size});
}

static void learn_name(likeness *self, const char *path) {
    name_parts name = cut_name(path);
    *id_map_put(&self->known, id_of_shape(self, &name)) = 1;
    tg_string extension = telling_extension(&name);
    if (extension.size && name.suffix != extension.data)
        *id_map_put(&self->known, tg_id_map_name(&self->known, extension)) = 1;
}

static bool is_named_like_trace(likeness *self, const char *path) {
    name_parts name = cut_name(path);
    return tg_id_map_get(&self->known, id_of_shape(self, &name)) ||
           tg_id_map_get(&self->known, tg_id_map_name(&self->known, telling_extension(&name)));
}

static void keep_traces(path_list *self, path_list *found, const read_settings *settings) {
    content *contents = allocate(found->count, sizeof *contents);
    likeness names = {new_id_map(), new_buffer()};
    for (size_t i = 0; i < found->count; i++) {
        contents[i] = look_for(&found->items[i], settings);
        if (contents[i] == HOLDS_TRACE) learn_name(&names, found->items[i].name);
    }
    for (size_t i = 0; i < found->count; i++) {
        input_path path = found->items[i];
        /* Where there is no trace to go by, a pipe is all that could be one. */
        bool may_be_trace = path.is_stream && !names.known.count;
        if (contents[i] != HOLDS_OTHER || may_be_trace || is_named_like_trace(&names, path.name)) {
            ARRAY_PUSH(*self, path);
            continue;
        }
        if (path.is_stream) {
            job_report_at(TG_NOTE, path.name, 0, "skipped: not a regular file; name it to read it");
        } else if (path.format) {
            job_report_at(TG_NOTE, path.name, 0, "skipped: a trace of %s", path.format->name);
        } else {
            job_report_at(TG_NOTE, path.name, 0, "skipped: not a trace of %s",
                          settings->format ? settings->format->name : "a known format");
        }
        self->skipped++;
    }
}

static void add_directory(path_list *self, const char *directory, const read_settings *settings,
                          size_t *runs) {
    walk tree = {.recursive = settings->recursive, .runs = runs};
    tree.visited = new_id_map();
    walk_directory(&tree, directory);
    size_t before = self->count;
    keep_traces(self, &tree.files, settings);
    if (!tree.files.count) {
        job_report_at(TG_ERROR, directory, 0, "the directory has no files");
    } else if (self->count == before) {
        job_report_at(TG_ERROR, directory, 0, "none of the files is a trace%s%s",
                      settings->format ? " of " : "",
                      settings->format ? settings->format->name : "");
    }
}

/* ---- Operands ---- */

/* One message says more than an error for each line. */
static bool suits_command(input_path *path, const read_settings *settings) {
    if (!settings->fixed_by || look_for(path, settings) != HOLDS_OTHER || !path->format)
        return true;
    job_report_at(TG_ERROR, path->name, 0, "%s reads only %s, and this is a trace of %s",
                  settings->fixed_by, settings->format->name, path->format->name);
    return false;
}

read_settings settings_for(const input_options *options) {
    if (options->format && options->grammar) job_fail("give --format or --grammar, not both");
    read_settings settings = {.unknown = options->unknown, .recursive = options->recursive};
    settings.threads = options->threads < TG_MOST_THREADS ? options->threads : TG_MOST_THREADS;
    settings.threads += !settings.threads;
    if (options->format) settings.format = find_format(options->format);
    if (options->grammar) settings.format = load_grammar(options->grammar);
    return settings;
}

path_list find_inputs(const input_options *options, const read_settings *settings) {
    path_list paths = {0};
    size_t runs = 0;
    for (size_t i = 0; i < options->path_count; i++) {
        struct stat status;
        input_path path = path_of(options->paths[i], &status);
        if (S_ISDIR(status.st_mode)) {
            add_directory(&paths, path.name, settings, &runs);
        } else if (suits_command(&path, settings)) {
            ARRAY_PUSH(paths, path);
        }
    }
    for (size_t i = 0; i < paths.count; i++) job_protect(paths.items[i].name);
    job_begin_pass(paths_total_size(&paths));
    return paths;
}

uint64_t paths_total_size(const path_list *self) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->count; i++) total += self->items[i].size;
    return total;
}
