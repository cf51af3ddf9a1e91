/* The cache holds a shared object per grammar, named by a hash of all that went into it. One is
 * built in a folder of its own and renamed into place, so processes that start together never see
 * half of one; a lock only saves them from all building it. */
#include "load.h"

#include "gen/embedded.h"
#include "gen/files.h"
#include "gen/generate.h"
#include "tools/common/alloc.h"
#include "tools/common/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A hash of the generator's and the runtime's sources, from the build. */
extern const char tracegram_build_id[];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* `context` points to the folder of the build under way, if any. */
static void on_grammar_error(void *context, const tg_diagnostic *diagnostic) {
    const char *const *workshop = context;
    if (*workshop) remove_folder(*workshop);
    fail_with(diagnostic);
}

/* Makes the folders that lead to the last slash of `path`. */
static void make_folders(generation *run, const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_copy(run, path, (size_t)(slash - path));
        if (mkdir(folder, 0700) != 0 && access(folder, F_OK) != 0) {
            refuse(run, (place){0}, "set XDG_CACHE_HOME to a folder that you can write",
                   "cannot make the cache folder %s", folder);
        }
    }
}

/* Code is loaded from here, so nobody else may be able to put any in. */
static const char *private_cache(generation *run) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!base || *base != '/')
        base = home && *home == '/' ? arena_text(run, "%s/.cache", home) : NULL;
    if (!base) fail("--grammar needs a cache: set XDG_CACHE_HOME or HOME to an absolute path");
    const char *cache = arena_text(run, "%s/tracegram", base);
    make_folders(run, arena_text(run, "%s/", cache));
    struct stat status;
    if (lstat(cache, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & 077) {
        refuse(run, (place){0}, "remove it, or run chmod 700 on it",
               "the cache %s is not a folder that is yours alone", cache);
    }
    return cache;
}

/* 128-bit FNV-1a, with the terminator, so that texts cannot run into each other. */
static tg_u128 hash_text(tg_u128 hash, const char *text) {
    do hash = (hash ^ (unsigned char)*text) * ((tg_u128)1 << 88 | 0x13b);
    while (*text++);
    return hash;
}

static const char *compiler(void) {
    const char *named = getenv("CC");
    return named && *named ? named : "cc";
}

static const char *cache_key(generation *run) {
    tg_u128 hash =
        hash_text((tg_u128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d, tracegram_build_id);
    EACH(grammar_file, each, run->files) hash = hash_text(hash, each->text);
    return arena_text(run, "%016llx%016llx", (unsigned long long)(hash >> 64),
                      (unsigned long long)hash);
}

static void write_in(generation *run, const char *folder, const char *name, tg_string text) {
    const char *path = arena_text(run, "%s/%s", folder, name);
    make_folders(run, path);
    write_whole_file(run, path, text);
}

static void compile(grammar *checked, const char *workshop, const char *target) {
    static const char headers[] = "runtime/include/";
    generation *run = checked->run;
    generated files = generate_parser(checked, false);
    write_in(run, workshop, arena_text(run, "%s.h", checked->name), files.header);
    write_in(run, workshop, "parser.c", files.source);
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!strncmp(file->path, headers, strlen(headers)))
            write_in(run, workshop, file->path, (tg_string){file->text, file->size});
    }
    const char *built = arena_text(run, "%s/parser.so", workshop);
    /* -Bsymbolic: the parser may have the name of a built-in one, and must not bind to that. */
    const char *const argv[] = {compiler(),
                                "-O2",
                                "-w",
                                "-shared",
                                "-fPIC",
                                "-fvisibility=hidden",
                                "-Wl,-Bsymbolic",
                                arena_text(run, "-I%s/%s", workshop, headers),
                                "-o",
                                built,
                                arena_text(run, "%s/parser.c", workshop),
                                NULL};
    run_program(run, argv, (tg_string){"", 0}, "compile the grammar");
    if (rename(built, target) != 0)
        refuse(run, (place){0}, NULL, "cannot write %s: %s", target, strerror(errno));
}

static void *build_and_open(grammar *checked, const char *stem, const char *target,
                            const char **workshop) {
    generation *run = checked->run;
    int lock = open(arena_text(run, "%s.lock", stem), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    bool alone = lock >= 0 && flock(lock, LOCK_EX) == 0;
    void *library = dlopen(target, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        /* Under the lock the folder's name is fixed, so what an interrupted build left is reused.
         */
        *workshop = arena_text(run, "%s.build-%ld", stem, alone ? 0L : (long)getpid());
        compile(checked, *workshop, target);
        remove_folder(*workshop);
        *workshop = NULL;
        library = dlopen(target, RTLD_NOW | RTLD_LOCAL);
    }
    if (lock >= 0) close(lock);
    return library;
}

static void on_bad_example(void *context, const tg_diagnostic *diagnostic) {
    const grammar *checked = context;
    EACH(record, each, checked->records) {
        if (strcmp(strrchr(diagnostic->file, ' ') + 1, each->name) != 0) continue;
        refuse(checked->run, each->declared->example->at, diagnostic->message,
               "the example is no %s", each->name);
    }
}

const tg_format *load_grammar(const char *path) {
    const char *workshop = NULL;
    generation run = {.on_error = on_grammar_error, .context = &workshop};
    grammar *checked = check_grammar(&run, load_declarations(&run, path));
    const char *stem =
        arena_text(&run, "%s/%s-%s", private_cache(&run), checked->name, cache_key(&run));
    const char *target = arena_text(&run, "%s.so", stem);
    void *library = dlopen(target, RTLD_NOW | RTLD_LOCAL);
    if (!library) library = build_and_open(checked, stem, target, &workshop);
    const tg_format *format =
        library ? dlsym(library, arena_text(&run, "%s_format", checked->prefix)) : NULL;
    if (!format) fail("cannot load the compiled grammar: %s", dlerror());
    if (tg_format_check_examples(format, &(tg_options){on_bad_example, .context = checked}))
        out_of_memory();
    arena_free(&run);
    return format;
}
