/* The cache holds a shared object per grammar, named by a hash of all that went into it. One is
 * built in a folder of its own and renamed into place, so processes that start together never see
 * half of one; a lock only saves them from all building it. Each ends with a hash of itself, since
 * the loader crashes on a file that was cut. */
#include "compile.h"

#include "gen/base/embedded.h"
#include "gen/base/files.h"
#include "generate.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A hash of the generator's and the runtime's sources, from the build. */
extern const char tracegram_build_id[];

enum { LARGEST_PARSER = 256 << 20 };

/* 128-bit FNV-1a. */
#define EMPTY_HASH ((tg_u128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)

static tg_u128 hash_bytes(tg_u128 hash, const char *data, size_t size) {
    while (size--) hash = (hash ^ (unsigned char)*data++) * ((tg_u128)1 << 88 | 0x13b);
    return hash;
}

/* ---- Compiling ---- */

static void write_in_workshop(generation *run, const char *name, tg_string text) {
    const char *path = arena_text(run, "%s/%s", run->workshop, name);
    make_folders(run, path);
    write_whole_file(run, path, text);
}

/* A parser calls the runtime. A program exports that to all, but a module that was loaded
 * privately, as Python's are, must be linked with. Returns its path, or NULL. */
static const char *private_runtime(void) {
    Dl_info own, found;
    void *program = dlopen(NULL, RTLD_NOW), *exported = dlsym(program, "tg_lines_encoding");
    dlclose(program);
    if (!dladdr(tracegram_build_id, &own)) return NULL;
    return exported && dladdr(exported, &found) && found.dli_fbase == own.dli_fbase ? NULL
                                                                                    : own.dli_fname;
}

/* Returns the path of the shared object, in the run's workshop. */
static const char *compile(grammar *checked, const char *optimisation) {
    static const char headers[] = "runtime/include/";
    generation *run = checked->run;
    generated files = generate_parser(checked, false);
    write_in_workshop(run, arena_text(run, "%s.h", checked->name), files.header);
    write_in_workshop(run, "parser.c", files.source);
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!strncmp(file->path, headers, strlen(headers)))
            write_in_workshop(run, file->path, (tg_string){file->text, file->size});
    }

    const char *compiler = getenv("CC"), *built = arena_text(run, "%s/parser.so", run->workshop);
    /* -Bsymbolic: the parser may have the name of a built-in one, and must not bind to that. */
    const char *const argv[] = {compiler && *compiler ? compiler : "cc",
                                optimisation,
                                "-w",
                                "-shared",
                                "-fPIC",
                                "-fvisibility=hidden",
                                "-Wl,-Bsymbolic",
                                arena_text(run, "-I%s/%s", run->workshop, headers),
                                "-o",
                                built,
                                arena_text(run, "%s/parser.c", run->workshop),
                                private_runtime(),
                                NULL};
    program_result result = run_program(run, argv, (tg_string){"", 0}, "compile the grammar");
    if (!result.failed) return built;
    refuse(run, (place){0}, result.errors.size ? result.errors.data : NULL,
           "'%s' failed to compile the grammar", argv[0]);
}

/* ---- Loading ---- */

/* Where a string's byte is written, within its quotes. */
static place place_in_string(const word *string, size_t index) {
    place at = string->at;
    for (at.offset++; index-- && at.offset + 1 < at.end;) {
        const char *written = at.file->text + at.offset;
        at.offset += *written != '\\' ? 1 : written[1] == 'x' ? 4 : 2;
    }
    return at;
}

typedef struct bad_example {
    const record *record;
    uint64_t offset;
    char message[400];
} bad_example;

/* The runtime calls back, so nothing here may escape. */
typedef struct bad_examples {
    const grammar *grammar;
    bad_example items[MOST_ERRORS];
    size_t count;
} bad_examples;

static void note_bad_example(void *context, const tg_diagnostic *diagnostic) {
    bad_examples *self = context;
    EACH(record, each, self->grammar->records) {
        if (self->count == MOST_ERRORS ||
            strcmp(strrchr(diagnostic->file, ' ') + 1, each->name) != 0)
            continue;
        bad_example *added = &self->items[self->count++];
        *added = (bad_example){each, diagnostic->offset, ""};
        strncat(added->message, diagnostic->message, sizeof added->message - 1);
    }
}

static _Noreturn void refuse_examples(const bad_examples *self) {
    const grammar *checked = self->grammar;
    generation *run = checked->run;
    if (!self->count) refuse(run, (place){0}, NULL, "out of memory");
    for (const bad_example *each = self->items; each < self->items + self->count; each++) {
        size_t header = strlen(checked->example_header);
        size_t offset =
            each->offset + (checked->free_blanks ? strspn(each->record->example.data, " \t") : 0);
        add_error(
            run,
            place_in_string(each->record->declared->example, offset > header ? offset - header : 0),
            each->message, arena_text(run, "the example is no %s", each->record->name));
    }
    refuse_all(run);
}

static const tg_format *load(const grammar *checked, const char *path) {
    generation *run = checked->run;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const tg_format *format =
        library ? dlsym(library, arena_text(run, "%s_format", checked->prefix)) : NULL;
    if (!format) refuse(run, (place){0}, NULL, "cannot load the compiled grammar: %s", dlerror());

    bad_examples found = {.grammar = checked};
    if (tg_format_check_examples(format, &(tg_options){note_bad_example, .context = &found}))
        refuse_examples(&found);
    return format;
}

void try_parser(grammar *checked) {
    generation *run = checked->run;
    bool has_examples = false;
    EACH(record, each, checked->records) has_examples |= each->example.data != NULL;
    if (!has_examples) {
        generate_parser(checked, false);
        return;
    }
    char *pattern = arena_text(run, "%s/tracegram-XXXXXX", temporary_folder());
    if (!(run->workshop = mkdtemp(pattern)))
        refuse(run, (place){0}, NULL, "cannot make %s: %s", pattern, strerror(errno));
    load(checked, compile(checked, "-O0"));
}

/* ---- The cache ---- */

/* Code is loaded from here, so nobody else may be able to put any in. */
static const char *private_cache(generation *run) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!base || *base != '/')
        base = home && *home == '/' ? arena_text(run, "%s/.cache", home) : NULL;
    if (!base) {
        refuse(run, (place){0}, NULL,
               "--grammar needs a cache: set XDG_CACHE_HOME or HOME to an absolute path");
    }

    const char *cache = arena_text(run, "%s/tracegram", base);
    if (!make_folders(run, arena_text(run, "%s/", cache))) {
        refuse(run, (place){0}, "set XDG_CACHE_HOME to a folder that you can write",
               "cannot make the cache folder %s", cache);
    }
    struct stat status;
    if (lstat(cache, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & 077) {
        refuse(run, (place){0}, "remove it, or run chmod 700 on it",
               "the cache %s is not a folder that is yours alone", cache);
    }
    return cache;
}

/* Each text is hashed with its terminator, so that they cannot run into each other. */
static const char *cache_key(generation *run) {
    tg_u128 hash = hash_bytes(EMPTY_HASH, tracegram_build_id, strlen(tracegram_build_id) + 1);
    const char *runtime = private_runtime();
    if (runtime) hash = hash_bytes(hash, runtime, strlen(runtime) + 1);
    EACH(grammar_file, each, run->files) hash = hash_bytes(hash, each->text, each->size + 1);
    return arena_text(run, "%016llx%016llx", (unsigned long long)(hash >> 64),
                      (unsigned long long)hash);
}

static bool is_whole_entry(generation *run, const char *path) {
    if (access(path, R_OK) != 0) return false;
    tg_string entry = read_whole_file(run, path, LARGEST_PARSER, (place){0});
    if (entry.size < sizeof(tg_u128)) return false;
    tg_u128 hash = hash_bytes(EMPTY_HASH, entry.data, entry.size - sizeof hash);
    return !memcmp(&hash, entry.data + entry.size - sizeof hash, sizeof hash);
}

static void build_entry(grammar *checked, const char *stem, const char *path) {
    generation *run = checked->run;
    run->lock = open(arena_text(run, "%s.lock", stem), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    bool alone = run->lock >= 0 && flock(run->lock, LOCK_EX) == 0;
    if (is_whole_entry(run, path)) return;

    /* Under the lock the folder's name is fixed, so what an interrupted build left is reused. */
    run->workshop = arena_text(run, "%s.build-%ld", stem, alone ? 0L : (long)getpid());
    /* Whoever wants marks is editing the grammar, and reads little with it. */
    const char *built = compile(checked, checked->has_marks ? "-O0" : "-O2");
    tg_string code = read_whole_file(run, built, LARGEST_PARSER, (place){0});
    tg_u128 hash = hash_bytes(EMPTY_HASH, code.data, code.size);
    char *entry = arena_take(run, code.size + sizeof hash);
    memcpy(mempcpy(entry, code.data, code.size), &hash, sizeof hash);
    write_whole_file(run, path, (tg_string){entry, code.size + sizeof hash});
}

const tg_format *load_cached_parser(grammar *checked) {
    generation *run = checked->run;
    const char *stem = arena_text(run, "%s/%s-%s%s", private_cache(run), checked->name,
                                  cache_key(run), checked->has_marks ? "-marks" : "");
    const char *path = arena_text(run, "%s.so", stem);
    if (!is_whole_entry(run, path)) build_entry(checked, stem, path);
    return load(checked, path);
}
