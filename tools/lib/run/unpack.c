#include "unpack.h"

#ifdef TRACEGRAM_WITH_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <tracegram/internal/decompress.h>
#include <unistd.h>

const char *const lack_of_libarchive = NULL;

enum { BLOCK = 64 << 10, TAR_BLOCK = 512 };

struct unpacker {
    struct archive *archive;
    /* NULL unless it is compressed. libarchive's own filters pass over some damage. */
    tg_decompressor *stream;
    tg_status stream_status; /* it fails once libarchive has had all that came before */
    const char *stream_failure;
    locale_t utf8; /* in the C locale, libarchive drops a zip member's name unless it is ASCII */
    int fd;
    off_t start;
    bool is_open;
    size_t block_size;
    la_int64_t block_end; /* in the decompressed stream */
    char block[BLOCK];
};

static void drop_unpacker(void *block) {
    unpacker *self = block;
    archive_read_free(self->archive);
    tg_decompressor_delete(self->stream);
    if (self->utf8) freelocale(self->utf8);
}

static const char *complaint(const unpacker *self) {
    if (self->stream_status == TG_NO_MEMORY || archive_errno(self->archive) == ENOMEM)
        out_of_memory();
    if (self->stream_failure) return format_text("%s", self->stream_failure);
    const char *why = archive_error_string(self->archive);
    if (!why) return "the archive is cut short or damaged";
    if (strcasestr(why, "passphrase") || strcasestr(why, "encrypt"))
        return "the archive is encrypted";
    return format_text("the archive is cut short or damaged: %.*s", (int)strcspn(why, "\n"), why);
}

/* ---- Data ---- */

typedef struct entry_feed {
    feed feed;
    unpacker *from;
    const char *damage;
    tg_string block;               /* what is left of the latest */
    la_int64_t done, block_offset; /* a sparse file has zeros between them */
    bool has_ended;
} entry_feed;

/* archive_read_data() would drop the bytes that it had when it met the damage. */
static size_t read_entry(feed *base, char *data, size_t room) {
    entry_feed *self = (entry_feed *)base;
    while (!self->block.size && self->done >= self->block_offset && !self->has_ended) {
        const void *block;
        size_t size = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(self->from->archive, &block, &size, &offset);
        self->has_ended = status != ARCHIVE_OK;
        if (status >= ARCHIVE_OK) self->block_offset = offset;
        if (status == ARCHIVE_OK) self->block = (tg_string){block, size};
        if (status < ARCHIVE_OK && !self->damage) self->damage = complaint(self->from);
    }
    bool is_hole = self->done < self->block_offset;
    size_t size = is_hole ? (size_t)(self->block_offset - self->done) : self->block.size;
    if (size > room) size = room;
    self->done += (la_int64_t)size;
    if (!size) {
        base->failure = self->damage;
    } else if (is_hole) {
        memset(data, 0, size);
    } else {
        memcpy(data, self->block.data, size);
        self->block = (tg_string){self->block.data + size, self->block.size - size};
    }
    return size;
}

feed *feed_of_entry(unpacker *self, const char *damage) {
    entry_feed *made = feed_new(sizeof *made, read_entry, NULL);
    made->from = self;
    made->damage = damage;
    return &made->feed;
}

/* ---- Archives ---- */

static la_ssize_t decompress_block(struct archive *archive, void *context, const void **data) {
    unpacker *self = context;
    size_t size = BLOCK;
    (void)archive;
    *data = self->block;
    self->stream_status = tg_decompress(self->stream, self->block, &size, &self->stream_failure);
    self->block_size = size;
    self->block_end += (la_int64_t)size;
    return self->stream_status ? ARCHIVE_FATAL : (la_ssize_t)size;
}

unpacker *unpacker_new(int fd) {
    unpacker *self = allocate_resource(sizeof *self, drop_unpacker);
    self->archive = must(archive_read_new());
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    self->fd = fd;
    self->start = lseek(fd, 0, SEEK_CUR);
    archive_read_support_format_tar(self->archive);
    archive_read_support_format_zip(self->archive);
    /* So it reads up to the checksum, and a header of zeros does not pass for the end. */
    archive_read_set_options(self->archive, "tar:read_concatenated_archives");
    char magic[4] = "";
    if (pread(fd, magic, sizeof magic, self->start) > 0 &&
        tg_is_compressed((tg_string){magic, sizeof magic})) {
        self->stream = must(tg_decompressor_new(fd, runtime_allocator()));
        self->is_open = !archive_read_open(self->archive, self, NULL, decompress_block, NULL);
    } else {
        self->is_open = !archive_read_open_fd(self->archive, fd, BLOCK);
    }
    return self;
}

static uint32_t load_u32(const char *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static bool is_zip(const unpacker *self) {
    return (archive_format(self->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

/* Of joined zip files libarchive reads one, and says nothing. The last end record tells where it
 * lies within its own file. */
static bool follows_other_zip(unpacker *self) {
    enum { END = 22, SIZE_AT = 12, OFFSET_AT = 16, LOCATOR = 20, LOCATED_AT = 8, END64 = 56 };
    off_t size = lseek(self->fd, 0, SEEK_END) - self->start, from = size > BLOCK ? size - BLOCK : 0;
    ssize_t at = pread(self->fd, self->block, BLOCK, self->start + from) - END;
    while (at >= 0 && memcmp(self->block + at, "PK\5\6", 4) != 0) at--;
    if (at < LOCATOR) return false;
    const char *end = self->block + at;
    uint32_t told = memcmp(end - LOCATOR, "PK\6\7", 4) == 0
                        ? load_u32(end - LOCATOR + LOCATED_AT) + END64 + LOCATOR
                        : load_u32(end + OFFSET_AT) + load_u32(end + SIZE_AT);
    return told != (uint32_t)(from + at);
}

/* A compressed one is read up to its first directory, after which no member may begin. */
static bool precedes_other_zip(unpacker *self) {
    size_t left = (size_t)(self->block_end - archive_filter_bytes(self->archive, 0));
    size_t at = left < self->block_size ? self->block_size - left : 0;
    const void *block;
    uint32_t last = 0;
    do {
        for (; at < self->block_size; at++) {
            last = last >> 8 | (uint32_t)(unsigned char)self->block[at] << 24;
            if (!memcmp(&last, "PK\3\4", 4)) return true;
        }
        at = 0;
        job_advance(0);
    } while (decompress_block(self->archive, self, &block) > 0);
    return false;
}

static bool has_zip_directory(int fd) {
    struct archive *archive = must(archive_read_new());
    archive_read_support_format_zip_seekable(archive);
    bool has = !lseek(fd, 0, SEEK_SET) && !archive_read_open_fd(archive, fd, BLOCK);
    archive_read_free(archive);
    return has;
}

/* libarchive takes an archive that stops after a member for whole. */
static const char *damage_at_end(unpacker *self) {
    struct archive *archive = self->archive;
    if (is_zip(self) && (self->stream ? precedes_other_zip(self) : follows_other_zip(self)))
        return "the archive is several zip files joined, of which only one is read";
    if (self->stream_failure) return complaint(self);
    bool has_end_mark =
        is_zip(self)
            ? self->stream || !archive_file_count(archive) || has_zip_directory(self->fd)
            : archive_filter_bytes(archive, 0) - archive_read_header_position(archive) >= TAR_BLOCK;
    return has_end_mark ? NULL : "the archive is cut short: it has no end mark";
}

bool unpacker_next(unpacker *self, unpacked_entry *entry, const char **damage) {
    struct archive_entry *header = NULL;
    int status;
    *damage = NULL;
    do {
        locale_t before = uselocale(self->utf8);
        status = self->is_open ? archive_read_next_header(self->archive, &header) : ARCHIVE_FATAL;
        uselocale(before);
        bool is_bad = status < ARCHIVE_WARN || status == ARCHIVE_RETRY;
        if (is_bad && !*damage) *damage = complaint(self);
    } while (status == ARCHIVE_RETRY);
    if (status == ARCHIVE_EOF && !*damage) *damage = damage_at_end(self);
    if (status == ARCHIVE_EOF || status < ARCHIVE_WARN) return false;

    const char *name = archive_entry_pathname(header);
    *entry = (unpacked_entry){
        name ? name : format_text("unnamed-%d", archive_file_count(self->archive)),
        archive_entry_hardlink(header),
        archive_entry_size_is_set(header) ? (uint64_t)archive_entry_size(header) : UINT64_MAX,
        archive_entry_filetype(header) == AE_IFREG, archive_entry_filetype(header) == AE_IFDIR};
    return true;
}

#else

const char *const lack_of_libarchive =
    "this build cannot unpack it; install libarchive-dev and build again";

unpacker *unpacker_new(int fd) {
    (void)fd;
    job_fail("%s", lack_of_libarchive);
}

bool unpacker_next(unpacker *self, unpacked_entry *entry, const char **damage) {
    (void)self, (void)entry, (void)damage;
    job_fail("%s", lack_of_libarchive);
}

feed *feed_of_entry(unpacker *self, const char *damage) {
    (void)self, (void)damage;
    job_fail("%s", lack_of_libarchive);
}

#endif
