#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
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

static FILE *scratch_stream(generation *run) {
    FILE *stream = tmpfile();
    if (!stream) refuse(run, (place){0}, NULL, "cannot make a temporary file: %s", strerror(errno));
    return stream;
}

/* Returns an errno, or 0 and the program's status. */
static int spawn_and_wait(const char *const *argv, FILE *in, FILE *out, int *status) {
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    if (!error) error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0) {
        if (errno != EINTR) error = errno;
    }
    return error;
}

tg_string run_program(generation *run, const char *const *argv, tg_string input,
                      const char *purpose) {
    FILE *in = scratch_stream(run), *out = scratch_stream(run);
    int status = 0;
    bool fed = fwrite(input.data, 1, input.size, in) == input.size && fseek(in, 0, SEEK_SET) == 0;
    int error = fed ? spawn_and_wait(argv, in, out, &status) : errno;
    fclose(in);
    rewind(out);
    tg_buffer buffer = {0};
    int read_error = read_stream(out, SIZE_MAX, &buffer);
    tg_string output = keep_in_arena(run, &buffer);
    if (error || read_error) {
        refuse(run, (place){0}, error == ENOENT ? "install it, or add its folder to PATH" : NULL,
               "cannot run '%s', which is needed to %s: %s", argv[0], purpose,
               strerror(error ? error : read_error));
    }
    if (status) refuse(run, (place){0}, NULL, "'%s' failed to %s", argv[0], purpose);
    return output;
}
