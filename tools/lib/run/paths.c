/* From a command's operands to its files. */
#include "companions.h"
#include "content.h"
#include "file_names.h"
#include "formats.h"
#include "members.h"
#include "partitions.h"
#include "processes.h"
#include "runtime/base/id_map.h"
#include "runtime/base/tickets.h"
#include "tools/lib/job/arrays.h"
#include "unpack.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

/* ---- Directories ---- */

/* A file that cannot be seen is reported later. */
static void look_up(input_path *path) {
    struct stat status = {.st_mode = strcmp(path->name, "-") ? S_IFREG : S_IFIFO};
    if (S_ISREG(status.st_mode)) stat(path->name, &status);
    path->is_directory = S_ISDIR(status.st_mode);
    path->is_stream = !S_ISREG(status.st_mode);
    path->size = path->is_stream ? 0 : (uint64_t)status.st_size;
}

static input_path *paths_of(const char *const *names, size_t count) {
    input_path *paths = allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++) paths[i].name = names[i];
    path_list own = own_slice(paths, count);
    for (size_t i = 0; i < own.count; i++) look_up(&own.items[i]);
    gather_findings(paths, count, NULL);
    return paths;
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
    ARRAY_SORT(names, in_version_order);
    return names;
}

static name_list entries_for_all(const char *directory) {
    name_list names = is_first_process() ? visible_entries(directory) : (name_list){0};
    tg_buffer bytes = new_buffer();
    for (size_t i = 0; process_count() > 1 && i < names.count; i++)
        pack_text(&bytes, names.items[i]);
    processes_broadcast(&bytes);
    for (tg_string in = bytes_in(&bytes); !is_first_process() && in.size;)
        ARRAY_PUSH(names, unpack_text(&in));
    return names;
}

/* `below` may be NULL. */
static path_list files_in(const char *directory, name_list *below) {
    name_list entries = entries_for_all(directory);
    path_list files = {paths_of(entries.items, entries.count), .capacity = entries.count};
    for (size_t i = 0; i < entries.count; i++) {
        input_path path = files.items[i];
        path.was_found = true;
        if (!path.is_directory)
            files.items[files.count++] = path;
        else if (below)
            ARRAY_PUSH(*below, path.name);
    }
    return files;
}

path_list list_directory(const char *directory) {
    return files_in(directory, NULL);
}

/* ---- Which files of a directory are traces ---- */

/* What the names of a directory's traces are like. */
typedef struct likeness {
    tg_id_map known; /* shapes and extensions */
    tg_buffer shape;
} likeness;

enum { IS_KNOWN = 1, STARTS_AT_ZERO = 2 };

static uint64_t *marks_of(likeness *self, tg_string text) {
    return id_map_put(&self->known, tg_id_map_name(&self->known, text));
}

static uint64_t *marks_of_shape(likeness *self, const name_parts *name) {
    self->shape.size = 0;
    append_name_shape(&self->shape, name);
    return marks_of(self, (tg_string){self->shape.data, self->shape.size});
}

/* A series from 0 is a run's ranks or nodes, whose writer gives no file another name. Any other
 * trace was named at will, and so a lost one may have any name with its extension. */
static likeness likeness_of(const input_path *files, size_t count, const read_settings *settings) {
    likeness self = {new_id_map(), new_buffer()};
    for (size_t i = 0; i < count; i++) {
        if (!reads_format(settings, files[i].format)) continue;
        name_parts name = cut_name(files[i].name);
        *marks_of_shape(&self, &name) |=
            name.has_number && !name.number ? STARTS_AT_ZERO : IS_KNOWN;
    }
    for (size_t i = 0; i < count; i++) {
        if (!reads_format(settings, files[i].format)) continue;
        name_parts name = cut_name(files[i].name);
        if (*marks_of_shape(&self, &name) == IS_KNOWN && extension_of(&name).size)
            *marks_of(&self, extension_of(&name)) = IS_KNOWN;
    }
    return self;
}

/* One that shares only its extension may well be no trace, so the user is told why it counts. */
static bool is_named_like_trace(likeness *self, const char *path) {
    name_parts name = cut_name(path);
    if (*marks_of_shape(self, &name)) return true;
    if (!*marks_of(self, extension_of(&name))) return false;
    job_report_at(TG_NOTE, path, 0,
                  "taken for a trace, by its extension; name the traces to leave it out");
    return true;
}

static void note_skipped(const input_path *path, const read_settings *settings) {
    if (path->is_stream) {
        job_report_at(TG_NOTE, path->name, 0, "skipped: not a regular file; name it to read it");
    } else if (path->content == HOLDS_ARCHIVE) {
        job_report_at(TG_NOTE, path->name, 0, "skipped: an archive; %s",
                      lack_of_libarchive ? lack_of_libarchive : "name it to read it");
    } else if (path->format) {
        job_report_at(TG_NOTE, path->name, 0, "skipped: a trace of %s", path->format->name);
    } else {
        job_report_at(TG_NOTE, path->name, 0, "skipped: not a trace of %s",
                      settings->format ? settings->format->name : "a known format");
    }
}

/* ---- Walking ---- */

typedef struct walk {
    const read_settings *settings;
    path_list chosen;
    size_t runs, files;       /* so far */
    tg_id_map visited;        /* so that links cannot lead in a circle */
    tg_id_map claimed;        /* the files and folders that belong to a trace of several files */
    const path_list *members; /* of the archive at hand */
} walk;

static size_t folder_size(const input_path *path) {
    return (size_t)(cut_name(path->name).base - path->name);
}

static uint64_t *claim_on(walk *self, tg_string name) {
    return id_map_put(&self->claimed, tg_id_map_name(&self->claimed, name));
}

static bool is_claimed(walk *self, tg_string name) {
    return self->claimed.count &&
           tg_id_map_get(&self->claimed, tg_id_map_name(&self->claimed, name));
}

/* It is a run of its own, since another trace gives the same ids other meanings. */
static void add_trace(walk *self, input_path *first, const tg_format *format) {
    size_t before = self->chosen.count;
    first->run = ++self->runs;
    add_with_companions(&self->chosen, first, format, self->members, self->settings);
    for (const input_path *each = self->chosen.items + before; each < ARRAY_END(self->chosen);
         each++) {
        *claim_on(self, string_of(each->name)) = 1;
        if (folder_size(each) > folder_size(first))
            *claim_on(self, (tg_string){each->name, folder_size(each) - 1}) = 1;
    }
}

/* `files` are those of one directory. */
static void choose_traces(walk *self, input_path *files, size_t count) {
    const read_settings *settings = self->settings;
    examine_files(files, count, settings);
    likeness names = likeness_of(files, count, settings);
    bool are_all_pipes = true;
    for (size_t i = 0; i < count; i++) are_all_pipes &= files[i].is_stream;
    size_t run = settings->recursive ? ++self->runs : 0;
    for (input_path *path = files; path < files + count; path++) {
        path->run = run;
        if (reads_format(settings, path->format) && has_companions(path->format))
            add_trace(self, path, path->format);
    }
    for (input_path *path = files; path < files + count; path++) {
        bool is_refused = path->content == HOLDS_ARCHIVE && path->member;
        if (is_claimed(self, string_of(path->name))) continue;
        if (reads_format(settings, path->format) || path->content == CANNOT_BE_READ || is_refused ||
            (are_all_pipes && count > 1) || is_named_like_trace(&names, path->name)) {
            ARRAY_PUSH(self->chosen, *path);
        } else {
            note_skipped(path, settings);
            self->chosen.skipped++;
        }
    }
    self->files += count;
    tg_id_map_free(&names.known);
    tg_buffer_free(&names.shape);
}

static void note_directory(const char *name) {
    job_report_at(TG_NOTE, name, 0, "skipped: a directory; --recursive reads it");
}

static bool is_first_visit(walk *self, const char *directory) {
    struct stat status = {0};
    stat(directory, &status);
    uint64_t *seen = id_map_put(&self->visited, status.st_ino ^ status.st_dev << 44);
    return !(*seen)++;
}

static void walk_directory(walk *self, const char *directory) {
    bool recursive = self->settings->recursive;
    if (recursive && !is_first_visit(self, directory)) return;
    name_list below = {0};
    path_list files = files_in(directory, &below);
    choose_traces(self, files.items, files.count);
    release(files.items);
    for (size_t i = 0; i < below.count; i++) {
        if (is_claimed(self, string_of(below.items[i]))) continue;
        if (recursive)
            walk_directory(self, below.items[i]);
        else
            note_directory(below.items[i]);
    }
}

/* The directory that an archive holds is the deepest one with all its traces in or below it. */
static tg_string root_of(const path_list *members) {
    tg_string root = {0};
    for (size_t i = 0; i < members->count; i++) {
        const input_path *each = &members->items[i];
        if (!each->format) continue;
        if (!root.data) root = (tg_string){each->name, folder_size(each)};
        while (strncmp(root.data, each->name, root.size) != 0 || root.data[root.size - 1] != '/')
            root.size--;
    }
    return root;
}

static void walk_archive(walk *self, const input_path *archive) {
    path_list members;
    archive_file *file = list_members(archive, self->settings, &members);
    size_t before = self->chosen.count;
    tg_string root = root_of(&members);
    self->members = &members;
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        const char *name = members.items[first].name;
        size_t size = folder_size(&members.items[first]);
        while (end < members.count && !compare_folders(name, members.items[end].name)) end++;
        if (is_claimed(self, (tg_string){name, size - 1})) continue;
        if (self->settings->recursive || !root.data || size <= root.size ||
            strncmp(name, root.data, root.size) != 0) {
            choose_traces(self, members.items + first, end - first);
        } else {
            note_directory(copy_text(name, size - 1));
            self->files++;
        }
    }
    plan_members(file, self->chosen.items ? self->chosen.items + before : NULL,
                 self->chosen.count - before);
    self->members = NULL;
    release(members.items);
}

static void add_contents(walk *self, const input_path *holder, bool is_archive) {
    const tg_format *wanted = self->settings->format;
    size_t before = self->chosen.count;
    uint64_t errors = job_counts().errors;
    self->files = 0;
    tg_id_map_clear(&self->visited);
    tg_id_map_clear(&self->claimed);
    if (is_archive)
        walk_archive(self, holder);
    else
        walk_directory(self, holder->name);
    if (self->chosen.count > before || job_counts().errors > errors) return;
    if (self->files) {
        job_report_at(TG_ERROR, shown_name(holder), 0, "none of the files is a trace%s%s",
                      wanted ? " of " : "", wanted ? wanted->name : "");
    } else {
        job_report_at(TG_ERROR, shown_name(holder), 0, "the %s has no files",
                      is_archive ? "archive" : "directory");
    }
}

/* ---- Operands ---- */

static void add_file(walk *self, input_path *path) {
    const read_settings *settings = self->settings;
    const tg_format *format = settings->format ? settings->format : path->format;
    if (settings->follows && path->content == HOLDS_ARCHIVE)
        job_fail("--follow reads no archive, and %s is one", shown_name(path));
    if (path->content == HOLDS_ARCHIVE && !lack_of_libarchive) {
        add_contents(self, path, true);
    } else if (settings->fixed_by && path->format && !reads_format(settings, path->format)) {
        /* One message says more than an error for each line. */
        job_report_at(TG_ERROR, shown_name(path), 0, "%s reads only %s, and this is a trace of %s",
                      settings->fixed_by, settings->format->name, path->format->name);
    } else if (has_companions(format) && path->content != CANNOT_BE_READ) {
        add_trace(self, path, format);
    } else {
        ARRAY_PUSH(self->chosen, *path);
    }
}

read_settings settings_for(const input_options *options) {
    if (options->format && options->grammar) job_fail("give --format or --grammar, not both");
    read_settings settings = {
        .unknown = options->unknown, .recursive = options->recursive, .follows = options->follows};
    settings.threads = options->threads < TG_MOST_THREADS ? options->threads : TG_MOST_THREADS;
    settings.threads += !settings.threads;
    if (options->explains) {
        require_one_process("--explain");
        settings.threads = 1;
        settings.marked = allocate(built_in_format_count, sizeof(tg_format *));
    }
    if (options->format)
        settings.format = with_marks(find_format(options->format), settings.marked);
    if (!options->grammar) return settings;
    /* The others wait, and then find it in the cache if they share that. */
    if (is_first_process()) settings.format = load_grammar(options->grammar, options->explains);
    processes_sum(0);
    if (!is_first_process()) settings.format = load_grammar(options->grammar, options->explains);
    return settings;
}

path_list find_inputs(const input_options *options, const read_settings *settings) {
    walk found = {settings, .visited = new_id_map(), new_id_map()};
    input_path *named = paths_of(options->paths, options->path_count);
    bool has_stream = false;
    if (settings->follows) require_one_process("--follow");
    for (size_t i = 0; i < options->path_count; i++) {
        if (settings->follows && (options->path_count > 1 || named[i].is_directory))
            job_fail("--follow takes one file");
        if (settings->follows) named[i] = (input_path){named[i].name, .is_stream = true};
        job_protect(named[i].name);
    }
    examine_files(named, options->path_count, settings);
    for (input_path *path = named; path < named + options->path_count; path++) {
        if (path->is_directory) {
            add_contents(&found, path, false);
            continue;
        }
        refuse_undivided(path);
        if (!has_stream) examine_path(path, settings);
        has_stream |= path->is_stream;
        add_file(&found, path);
    }
    for (size_t i = 0; i < found.chosen.count; i++) {
        const input_path *each = &found.chosen.items[i];
        if (each->was_found && !each->member) job_protect(each->name);
    }
    relate_files(&found.chosen);
    job_begin_pass(paths_total_size(&found.chosen));
    return found.chosen;
}
