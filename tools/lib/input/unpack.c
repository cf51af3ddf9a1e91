#include "unpack.h"

#ifdef TRACEGRAM_WITH_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <unistd.h>
#include <zlib.h>

const char *const lack_of_libarchive = NULL;

enum { BLOCK = 64 << 10, TAR_BLOCK = 512 };

struct unpacker {
    struct archive *archive;
    feed *packed;
    gzFile gzip;   /* libarchive would not check its checksum */
    locale_t utf8; /* in the C locale, libarchive drops a zip member's name unless it is ASCII */
    int fd;
    bool is_open;
    char block[];
};

static void drop_unpacker(void *block) {
    unpacker *self = block;
    archive_read_free(self->archive);
    if (self->gzip) gzclose(self->gzip);
    if (self->utf8) freelocale(self->utf8);
}

static unpacker *begin(size_t block_size) {
    unpacker *self = allocate_resource(sizeof *self + block_size, drop_unpacker);
    struct archive *archive = self->archive = must(archive_read_new());
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    return self;
}

static void support_archives(unpacker *self) {
    archive_read_support_format_tar(self->archive);
    archive_read_support_format_zip(self->archive);
}

static void support_streams(unpacker *self) {
    archive_read_support_format_raw(self->archive);
    archive_read_support_format_empty(self->archive);
}

static const char *complaint(const unpacker *self, const char *what) {
    if (archive_errno(self->archive) == ENOMEM) out_of_memory();
    const char *why = archive_error_string(self->archive);
    int status = Z_OK;
    if (self->gzip) gzerror(self->gzip, &status);
    if (status) why = status == Z_BUF_ERROR ? "the gzip stream ends early" : "bad gzip data";
    if (!why) return format_text("the %s is cut short or damaged", what);
    if (strcasestr(why, "passphrase") || strcasestr(why, "encrypt"))
        return format_text("the %s is encrypted", what);
    return format_text("the %s is cut short or damaged: %.*s", what, (int)strcspn(why, "\n"), why);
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
        if (status < ARCHIVE_OK && !self->damage) self->damage = complaint(self->from, "archive");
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

/* ---- Streams ---- */

static la_ssize_t take_piece(struct archive *archive, void *context, const void **data) {
    (void)archive;
    tg_string piece = feed_next(context);
    *data = piece.data;
    return (la_ssize_t)piece.size;
}

static int open_first_entry(unpacker *self, feed *packed) {
    struct archive_entry *entry;
    int status = archive_read_open(self->archive, packed, NULL, take_piece, NULL);
    return status ? status : archive_read_next_header(self->archive, &entry);
}

bool holds_files(feed *packed) {
    unpacker *self = begin(0);
    archive_read_support_filter_gzip(self->archive);
    support_archives(self);
    support_streams(self);
    open_first_entry(self, packed);
    int format = archive_format(self->archive) & ARCHIVE_FORMAT_BASE_MASK;
    bool is_stream = !format || format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY;
    release(self);
    return !is_stream;
}

static size_t read_stream(feed *base, char *data, size_t room) {
    unpacker *from = ((entry_feed *)base)->from;
    la_ssize_t size = from->is_open ? ARCHIVE_OK : open_first_entry(from, from->packed);
    from->is_open = true;
    if (size == ARCHIVE_OK)
        size = archive_read_data(from->archive, data, room);
    else if (size == ARCHIVE_EOF)
        size = 0;
    if (size > 0) return (size_t)size;
    base->failure = from->packed->failure;
    base->is_unreadable = from->packed->is_unreadable;
    if (size && !base->failure) base->failure = complaint(from, "compressed stream");
    return 0;
}

static void close_stream(feed *self) {
    release(((entry_feed *)self)->from);
}

feed *feed_decompressed(feed *packed) {
    entry_feed *self = feed_new(sizeof *self, read_stream, close_stream);
    self->from = begin(0);
    self->from->packed = packed;
    support_streams(self->from);
    return &self->feed;
}

/* ---- Archives ---- */

static la_ssize_t inflate_piece(struct archive *archive, void *context, const void **data) {
    unpacker *self = context;
    (void)archive;
    *data = self->block;
    int size = gzread(self->gzip, self->block, BLOCK), status;
    gzerror(self->gzip, &status);
    return size > 0 || !status ? size : ARCHIVE_FATAL;
}

unpacker *unpacker_new(int fd) {
    unpacker *self = begin(BLOCK);
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    self->fd = fd;
    support_archives(self);
    /* So it reads up to the checksum, and a header of zeros does not pass for the end. */
    archive_read_set_options(self->archive, "tar:read_concatenated_archives");
    char magic[2];
    if (pread(fd, magic, 2, lseek(fd, 0, SEEK_CUR)) != 2 || memcmp(magic, "\x1f\x8b", 2) != 0) {
        self->is_open = !archive_read_open_fd(self->archive, fd, BLOCK);
        return self;
    }
    int *copy = new_descriptor();
    if ((*copy = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0) job_fail("cannot read: %s", strerror(errno));
    self->gzip = must(gzdopen(*copy, "rb"));
    *copy = -1;
    release(copy);
    self->is_open = !archive_read_open(self->archive, self, NULL, inflate_piece, NULL);
    return self;
}

static bool has_zip_directory(int fd) {
    struct archive *archive = must(archive_read_new());
    archive_read_support_format_zip_seekable(archive);
    bool has = !lseek(fd, 0, SEEK_SET) && !archive_read_open_fd(archive, fd, BLOCK);
    archive_read_free(archive);
    return has;
}

/* libarchive takes an archive that stops after a member for whole. */
static bool lacks_end_mark(const unpacker *self) {
    struct archive *archive = self->archive;
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP)
        return archive_file_count(archive) && !self->gzip && archive_filter_count(archive) == 1 &&
               !has_zip_directory(self->fd);
    return archive_filter_bytes(archive, 0) - archive_read_header_position(archive) < TAR_BLOCK;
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
        if (is_bad && !*damage) *damage = complaint(self, "archive");
    } while (status == ARCHIVE_RETRY);
    if (status == ARCHIVE_EOF && !*damage && lacks_end_mark(self))
        *damage = "the archive is cut short: it has no end mark";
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

bool holds_files(feed *packed) {
    (void)packed;
    return true;
}

feed *feed_decompressed(feed *packed) {
    (void)packed;
    job_fail("%s", lack_of_libarchive);
}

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
