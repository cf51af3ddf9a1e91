/* Tar and zip archives, through libarchive. The runtime decompresses them, as it does a trace. */
#ifndef TRACEGRAM_LIB_RUN_UNPACK_H
#define TRACEGRAM_LIB_RUN_UNPACK_H

#include "feed.h"

/* NULL, or in a build without libarchive what to do about that. No function here may then be
 * called. */
extern const char *const lack_of_libarchive;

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
