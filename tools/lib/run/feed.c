#include "feed.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE = 64 << 10,
    /* A look at the start needs far less, unless a compressed stream yields nothing. */
    MOST_KEPT = 16 << 20,
    FOLLOW_MILLISECONDS = 50,
    TAIL = 1 << 10,
};

void *feed_new(size_t size, size_t (*read)(feed *, char *, size_t), void (*close)(feed *)) {
    feed *self = allocate(1, size);
    *self = (feed){read, close, .bytes = new_buffer()};
    return self;
}

void feed_close(feed *self) {
    if (!self) return;
    if (self->close) self->close(self);
    tg_buffer_free(&self->bytes);
    release(self);
}

tg_string feed_next(feed *self) {
    tg_buffer *bytes = &self->bytes;
    if (self->given == bytes->size && !self->keeps) self->given = bytes->size = 0;
    if (self->given == bytes->size && !self->has_ended && bytes->size < MOST_KEPT) {
        size_t size = self->failure ? 0 : self->read(self, tg_buffer_reserve(bytes, PIECE), PIECE);
        bytes->size += size;
        self->has_ended = !size;
    }
    tg_string piece = {bytes->data ? bytes->data + self->given : "", bytes->size - self->given};
    self->given = bytes->size;
    return piece;
}

bool feed_push(feed *self, tg_reader *reader) {
    if (tg_reader_status(reader) != TG_NEED_INPUT) return false;
    tg_string piece = feed_next(self);
    /* After a failure the last line is known to be incomplete, and is left out. */
    if (!piece.size && self->failure) return false;
    return !(piece.size ? tg_reader_push(reader, piece.data, piece.size)
                        : tg_reader_push_end(reader));
}

void feed_keep(feed *self) {
    self->keeps = true;
}

void feed_rewind(feed *self) {
    self->keeps = false;
    self->given = 0;
}

/* ---- Files and pipes ---- */

typedef struct file_feed {
    feed feed;
    int *fd;
    off_t start;      /* -1 unless it is a regular file */
    bool follows;     /* until the host stops that */
    const char *name; /* if it is a regular file that was to be followed */
    char tail[TAIL];  /* the bytes that were last read of such a one */
    size_t tail_size;
} file_feed;

static size_t fail_file(file_feed *self, const char *message) {
    self->feed.failure = message;
    self->feed.is_unreadable = true;
    return 0;
}

/* A file that is written anew may be past its old size before the next look at it. */
static size_t check_tail(file_feed *self, const char *data, size_t size) {
    char now[TAIL];
    off_t start = lseek(*self->fd, 0, SEEK_CUR) - (off_t)(size + self->tail_size);
    if (pread(*self->fd, now, self->tail_size, start) != (ssize_t)self->tail_size ||
        memcmp(now, self->tail, self->tail_size) != 0)
        return fail_file(self, "the file was overwritten while it was read");
    if (!size) return 0;
    self->tail_size = size < TAIL ? size : TAIL;
    memcpy(self->tail, data + size - self->tail_size, self->tail_size);
    return size;
}

static bool is_replaced(const char *name, const struct stat *opened) {
    struct stat named;
    return strcmp(name, "-") != 0 && stat(name, &named) == 0 &&
           (named.st_ino != opened->st_ino || named.st_dev != opened->st_dev);
}

/* Returns whether more may come. */
static bool await_growth(file_feed *self) {
    struct stat status;
    if (!self->name || fstat(*self->fd, &status) != 0) return false;
    if (status.st_size < lseek(*self->fd, 0, SEEK_CUR)) {
        return fail_file(self, format_text("the file shrank to %lld bytes while it was read",
                                           (long long)status.st_size));
    }
    if (is_replaced(self->name, &status))
        return fail_file(self, "the file was replaced while it was read");
    check_tail(self, NULL, 0);
    if (!self->follows || self->feed.failure) return false;
    poll(NULL, 0, FOLLOW_MILLISECONDS);
    self->follows = job_keeps_following(); /* if not, it is still read to its present end */
    return true;
}

static size_t read_file(feed *base, char *data, size_t room) {
    file_feed *self = (file_feed *)base;
    struct pollfd watched = {.fd = *self->fd, .events = POLLIN};
    for (;;) {
        if (self->follows && poll(&watched, 1, FOLLOW_MILLISECONDS) <= 0) {
            if (job_keeps_following()) continue;
            return 0;
        }
        ssize_t size = read(*self->fd, data, room);
        if (size > 0) return self->name ? check_tail(self, data, (size_t)size) : (size_t)size;
        if (!size && !await_growth(self)) return 0;
        if (size && errno == EAGAIN)
            poll(&watched, 1, -1);
        else if (size && errno != EINTR)
            return fail_file(self, format_text("cannot read: %s", strerror(errno)));
    }
}

static void close_file(feed *self) {
    release(((file_feed *)self)->fd);
}

feed *feed_of_file(const char *name, bool follows) {
    file_feed *self = feed_new(sizeof *self, read_file, close_file);
    self->follows = follows;
    self->fd = new_descriptor();
    *self->fd = strcmp(name, "-") ? open(name, O_RDONLY | O_CLOEXEC)
                                  : fcntl(job_get_host()->input_fd, F_DUPFD_CLOEXEC, 0);
    if (*self->fd < 0) fail_file(self, format_text("cannot open: %s", strerror(errno)));
    struct stat status;
    bool is_regular = *self->fd >= 0 && fstat(*self->fd, &status) == 0 && S_ISREG(status.st_mode);
    self->start = is_regular ? lseek(*self->fd, 0, SEEK_CUR) : -1;
    self->name = follows && is_regular ? name : NULL;
    return &self->feed;
}

int feed_descriptor(feed *self) {
    const file_feed *file = (file_feed *)self;
    return file->start >= 0 && lseek(*file->fd, file->start, SEEK_SET) >= 0 ? *file->fd : -1;
}
