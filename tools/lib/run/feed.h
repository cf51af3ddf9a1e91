/* Bytes that are pushed to a reader, since it cannot fetch them itself: those of a pipe that has
 * been looked into, of a file that still grows, or of an archive's member. */
#ifndef TRACEGRAM_LIB_RUN_FEED_H
#define TRACEGRAM_LIB_RUN_FEED_H

#include "tools/lib/job/files.h"

/* The most that is kept in TMPDIR for one archive. */
enum { MOST_SPOOLED = 1 << 30 };

typedef struct feed feed;

/* Each kind of feed is a struct that begins with this. */
struct feed {
    /* Returns 0 at the end, and after it has set `failure`. */
    size_t (*read)(feed *self, char *data, size_t room);
    void (*close)(feed *self); /* may be NULL */
    const char *failure;
    bool is_unreadable; /* the failure is the system's, and not the data's */

    tg_buffer bytes;
    size_t given;
    bool keeps, has_ended;
};

/* `size` is that of the whole struct. */
void *feed_new(size_t size, size_t (*read)(feed *, char *, size_t), void (*close)(feed *));
/* `self` may be NULL. */
void feed_close(feed *self);
/* Empty at the end. It lasts until the next call. */
tg_string feed_next(feed *self);
/* Pushes the next piece, or the end, if the reader waits for that. Returns whether it did. */
bool feed_push(feed *self, tg_reader *reader);

/* What is taken between these two is given again. The first comes before any other use. */
void feed_keep(feed *self);
void feed_rewind(feed *self);

/* "-" is the host's input. One that `follows` waits at the file's end while the host wants it to.
 */
feed *feed_of_file(const char *name, bool follows);
/* For such a feed, once it is rewound. If it is a regular file, returns its descriptor, put back to
 * where the feed began; otherwise -1. */
int feed_descriptor(feed *self);

#endif
