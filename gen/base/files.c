#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno, and closes the stream. */
static int read_stream(FILE *stream, size_t limit, tg_buffer *out) {
    enum { PIECE = 64 << 10 };
    for (char *room; out->size <= limit && (room = tg_buffer_reserve(out, PIECE));) {
        size_t size = fread(room, 1, PIECE, stream);
        out->size += size;
        if (size < PIECE) break;
    }
    int error = out->failed ? ENOMEM : ferror(stream) ? errno : 0;
    fclose(stream);
    return error;
}

static tg_string keep_in_arena(generation *run, tg_buffer *buffer) {
    tg_string text = {arena_copy(run, buffer->size ? buffer->data : "", buffer->size),
                      buffer->size};
    tg_buffer_free(buffer);
    return text;
}

tg_string read_whole_file(generation *run, const char *path, size_t limit, place wanted_at) {
    tg_buffer buffer = {0};
    FILE *stream = fopen(path, "rbe");
    int error = stream ? read_stream(stream, limit, &buffer) : errno;
    tg_string text = keep_in_arena(run, &buffer);
    if (error) refuse(run, wanted_at, NULL, "cannot read %s: %s", path, strerror(error));
    if (text.size > limit)
        refuse(run, wanted_at, NULL, "%s is larger than the limit of %zu MiB", path, limit >> 20);
    return text;
}

static bool already_holds(const char *path, tg_string text) {
    tg_buffer old = {0};
    FILE *stream = fopen(path, "rbe");
    bool same = stream && !read_stream(stream, text.size, &old) && old.size == text.size &&
                !memcmp(old.data, text.data, text.size);
    tg_buffer_free(&old);
    return same;
}

void write_whole_file(generation *run, const char *path, tg_string text) {
    if (already_holds(path, text)) return;
    const char *temporary = arena_text(run, "%s.%ld.tmp", path, (long)getpid());
    FILE *stream = fopen(temporary, "wbe");
    bool written = stream && fwrite(text.data, 1, text.size, stream) == text.size;
    if (stream && fclose(stream) != 0) written = false;
    if (written && rename(temporary, path) == 0) return;
    int error = errno;
    unlink(temporary);
    refuse(run, (place){0}, NULL, "cannot write %s: %s", path, strerror(error));
}

bool make_folders(generation *run, const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_copy(run, path, (size_t)(slash - path));
        if (mkdir(folder, 0700) != 0 && access(folder, F_OK) != 0) return false;
    }
    return true;
}

const char *temporary_folder(void) {
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/tmp";
}

enum { STANDARD_STREAMS = 3 };

/* Returns an errno, or 0 and the program's status. */
static int spawn_and_wait(const char *const *argv, FILE *const *streams, int *status) {
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int error = posix_spawn_file_actions_init(&actions);
    for (int fd = 0; !error && fd < STANDARD_STREAMS; fd++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[fd]), fd);
    if (!error) error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0) {
        if (errno != EINTR) error = errno;
    }
    return error;
}

program_result run_program(generation *run, const char *const *argv, tg_string input,
                           const char *purpose) {
    FILE *streams[STANDARD_STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    bool fed = streams[0] && streams[1] && streams[2] &&
               fwrite(input.data, 1, input.size, streams[0]) == input.size &&
               fseek(streams[0], 0, SEEK_SET) == 0;
    int status = 0, error = fed ? spawn_and_wait(argv, streams, &status) : errno;
    if (streams[0]) fclose(streams[0]);
    tg_buffer said[STANDARD_STREAMS] = {{0}};
    for (int fd = 1; fd < STANDARD_STREAMS; fd++) {
        if (streams[fd]) rewind(streams[fd]);
        int read_error = streams[fd] ? read_stream(streams[fd], SIZE_MAX, &said[fd]) : 0;
        if (!error) error = read_error;
    }
    program_result result = {status, keep_in_arena(run, &said[1]), keep_in_arena(run, &said[2])};
    if (!error) return result;
    refuse(run, (place){0}, error == ENOENT ? "install it, or add its folder to PATH" : NULL,
           "cannot run '%s', which is needed to %s: %s", argv[0], purpose, strerror(error));
}
