/* What libarchive unpacks: tar and zip archives, and xz, bzip2 and lz4 streams. */
#ifndef TRACEGRAM_TOOLS_INPUT_UNPACK_H
#define TRACEGRAM_TOOLS_INPUT_UNPACK_H

#include "feed.h"

/* NULL, or in a build without libarchive what to do about that. Every packed input then counts as
 * an archive, and no other function here may be called. */
extern const char *const lack_of_libarchive;

/* Whether a packed input holds files, and not just one compressed stream. It reads from `packed`.
 */
bool holds_files(feed *packed);
/* `packed` must outlive the result. */
feed *feed_decompressed(feed *packed);

/* One pass through an archive. */
typedef struct unpacker unpacker;

typedef struct unpacked_entry {
    const char *name;
    const char *same_as; /* of a hard link */
    uint64_t size;       /* UINT64_MAX if it is not told */
    bool is_file, is_directory;
} unpacked_entry;

/* `fd` is at the archive's start. Release the result. */
unpacker *unpacker_new(int fd);
/* Returns false at the end. Sets `*damage` to what is wrong before that entry or end, or NULL. The
 * entry's texts last until the next call. */
bool unpacker_next(unpacker *self, unpacked_entry *entry, const char **damage);
/* The latest entry's data. `damage` is a failure for its end, or NULL. */
feed *feed_of_entry(unpacker *self, const char *damage);

#endif
