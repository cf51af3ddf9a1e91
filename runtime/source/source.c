#include "source.h"

#include "parts.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tracegram/internal/decompress.h>
#include <unistd.h>

enum { STORED_READ_SIZE = 64 << 10, TAR_HEADER = 512 };

void tg_source_init(tg_source *self, const tg_allocator *allocator) {
    *self = (tg_source){.allocator = allocator, .fd = -1, .stored.allocator = *allocator};
}

void tg_source_free(tg_source *self) {
    tg_free_parts(self);
    if (self->codec_state) self->codec->close(self->codec_state, self->allocator);
    if (self->owns_fd) close(self->fd);
    tg_buffer_free(&self->stored);
}

bool tg_source_is_at_hand(const tg_source *self) {
    struct stat status;
    if (self->fd < 0) return !self->more_will_be_lent;
    return fstat(self->fd, &status) == 0 && S_ISREG(status.st_mode);
}

size_t tg_source_fail(tg_source *self, tg_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(self->failure, sizeof self->failure, format, values);
    va_end(values);
    self->status = status;
    return 0;
}

size_t tg_source_fail_with_errno(tg_source *self, const char *action) {
    return tg_source_fail(self, TG_IO_ERROR, "cannot %s: %s", action, strerror(errno));
}

/* 0 unless the descriptor is a regular file's. */
static int64_t size_of_file(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

/* The files of /proc and /sys have made-up sizes, but those do not change. */
static size_t check_for_shrinking(tg_source *self) {
    int64_t size = self->first_size ? size_of_file(self->fd) : 0;
    if (!self->end && (size == self->first_size ||
                       (size > self->first_size && size >= lseek(self->fd, 0, SEEK_CUR))))
        return 0;
    return tg_source_fail(self, TG_IO_ERROR, "the file shrank to %lld bytes while it was read",
                          (long long)size);
}

static size_t read_descriptor(tg_source *self, char *out, size_t room) {
    if (!self->stored_total) self->first_size = size_of_file(self->fd);
    if (self->end && room > self->end - self->stored_total) room = self->end - self->stored_total;
    while (room) {
        ssize_t size = read(self->fd, out, room);
        if (size >= 0) return size ? (size_t)size : check_for_shrinking(self);
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = self->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            return tg_source_fail_with_errno(self, "read");
        }
    }
    return 0;
}

void tg_source_narrow(tg_source *self, uint64_t begin, uint64_t end) {
    self->stored_used = self->stored.size;
    self->stored_total = begin;
    self->stored_ended = false;
    self->end = end;
    if (self->first_size < (int64_t)begin) self->first_size = (int64_t)begin; /* it has shrunk */
    if (lseek(self->fd, (off_t)begin, SEEK_SET) < 0) tg_source_fail_with_errno(self, "seek");
}

static size_t read_stored(tg_source *self, char *out, size_t room) {
    size_t size = 0;
    if (self->stored_ended) return 0;
    if (self->fd >= 0) {
        size = read_descriptor(self, out, room);
    } else if (self->lent != self->lent_end) {
        size = (size_t)(self->lent_end - self->lent);
        if (size > room) size = room;
        memcpy(out, self->lent, size);
        self->lent += size;
    } else if (self->more_will_be_lent) {
        self->status = TG_NEED_INPUT;
    }
    self->stored_total += size;
    self->stored_ended = !size && self->status == TG_OK;
    return size;
}

bool tg_source_store_more(tg_source *self, size_t room) {
    if (self->stored_used == self->stored.size) self->stored_used = self->stored.size = 0;
    char *out = tg_buffer_reserve(&self->stored, room);
    if (!out) return tg_source_fail(self, TG_NO_MEMORY, "out of memory");
    size_t size = read_stored(self, out, room);
    self->stored.size += size;
    return size;
}

/* A tar header begins with a name, and zeros after it. */
static bool may_begin_header(const tg_buffer *start) {
    enum { TAR_NAME = 100 };
    size_t size = start->size < TAR_NAME ? start->size : TAR_NAME, name = 0;
    while (name < size && (unsigned char)start->data[name] >= ' ') name++;
    for (size_t i = name; i < size; i++) {
        if (start->data[i] || !name) return false;
    }
    return start->size < TAR_HEADER;
}

const tg_codec *tg_codec_of(tg_string start) {
    const tg_codec *const codecs[] = {tg_gzip_codec(), tg_zstd_codec(), tg_xz_codec(),
                                      tg_bzip2_codec(), tg_lz4_codec()};
    uint32_t first = 0;
    if (start.size) memcpy(&first, start.data, start.size < 4 ? start.size : 4);
    for (size_t i = 0; i < TG_COUNT(codecs); i++) {
        if (codecs[i]->begins(first)) return codecs[i];
    }
    return NULL;
}

bool tg_is_compressed(tg_string start) {
    return tg_codec_of(start);
}

bool tg_lacks_codec(tg_string start) {
    const tg_codec *codec = tg_codec_of(start);
    return codec && !codec->open;
}

static void sniff(tg_source *self) {
    while (self->stored.size < TG_LONGEST_MAGIC && tg_source_store_more(self, TAR_HEADER)) {
    }
    if (self->status) return;
    self->codec = tg_codec_of((tg_string){self->stored.data, self->stored.size});
    while (!self->codec && may_begin_header(&self->stored) &&
           tg_source_store_more(self, TAR_HEADER)) {
    }
    self->sniffed = !self->status;
    if (!self->codec) return;
    if (!self->codec->open) {
        self->cause = TG_CAUSE_PACKED;
        tg_source_fail(
            self, TG_BAD_INPUT,
            "the input is compressed with %s, which this build cannot read; install %s and build again",
            self->codec->name, self->codec->package);
    } else if (!(self->codec_state = self->codec->open(self->allocator))) {
        tg_source_fail(self, TG_NO_MEMORY, "out of memory");
    }
}

/* Zeros with more after them may stand where members were lost. */
static void pass_padding(tg_source *self) {
    for (; self->stored_used < self->stored.size; self->stored_used++) {
        if (self->stored.data[self->stored_used]) break;
        self->within_padding = self->codec->padding == TG_PADDED_AT_END;
    }
    if (!self->within_padding || self->stored_used == self->stored.size) return;
    tg_source_fail(self, TG_BAD_INPUT, "the %s stream is corrupt: it has zeros between its members",
                   self->codec->name);
}

static size_t give_inflated(tg_source *self, char *out, size_t room) {
    size_t size = self->inflated.size < room ? self->inflated.size : room;
    memcpy(out, self->inflated.data, size);
    self->inflated = (tg_string){self->inflated.data + size, self->inflated.size - size};
    return size;
}

/* Bytes that were decoded before a failure are still returned. */
static size_t decompress(tg_source *self, char *out, size_t room) {
    const char *name = self->codec->name, *why = "";
    tg_flow flow = {.out = out, .out_end = out + room};
    while (flow.out == out && !self->status) {
        if (self->inflated.size) return give_inflated(self, out, room);
        if (!self->within_member && self->codec->padding) pass_padding(self);
        if (self->threads > 1 && !self->within_member && !self->status && tg_take_part(self))
            continue;
        bool has_input = self->stored_used < self->stored.size;
        if (!self->status && (has_input || self->within_member)) {
            flow.in = self->stored.data + self->stored_used;
            flow.in_end = self->stored.data + self->stored.size;
            tg_codec_result result = self->codec->run(self->codec_state, &flow, &why);
            self->stored_used = (size_t)(flow.in - self->stored.data);
            self->within_member = result != TG_CODEC_MEMBER_END;
            if (result == TG_CODEC_NO_MEMORY) tg_source_fail(self, TG_NO_MEMORY, "out of memory");
            if (result == TG_CODEC_CORRUPT || result == TG_CODEC_PAST_LIMIT) {
                tg_source_fail(self, TG_BAD_INPUT, "the %s stream is %s: %s", name,
                               result == TG_CODEC_CORRUPT ? "corrupt" : "past a limit", why);
            }
        }
        if (has_input || flow.out > out || self->status) continue;
        if (tg_source_store_more(self, STORED_READ_SIZE) || self->status) continue;
        if (!self->within_member) break;
        tg_source_fail(self, TG_BAD_INPUT, "the %s stream is cut short", name);
    }
    return (size_t)(flow.out - out);
}

size_t tg_source_decode(tg_source *self, char *out, size_t room) {
    if (self->status == TG_NEED_INPUT) self->status = TG_OK;
    if (!self->status && !self->sniffed) sniff(self);
    if (self->status) return 0;
    if (self->codec) return decompress(self, out, room);
    size_t size = self->stored.size - self->stored_used;
    if (!size) return read_stored(self, out, room);
    if (size > room) size = room;
    memcpy(out, self->stored.data + self->stored_used, size);
    self->stored_used += size;
    return size;
}

void tg_source_test(tg_source *self, uint64_t size) {
    char unused[16 << 10];
    if (!self->codec || !tg_source_is_at_hand(self)) return;
    for (size_t got = 1; got && size; size -= got)
        got = tg_source_decode(self, unused, size < sizeof unused ? (size_t)size : sizeof unused);
}

/* Only its checksum marks the header of every kind of tar file. */
static bool is_tar_header(const char *start) {
    enum { CHECKSUM = 148, CHECKSUM_SIZE = 8 };
    char digits[CHECKSUM_SIZE + 1] = "";
    unsigned long sum = 0;
    memcpy(digits, start + CHECKSUM, CHECKSUM_SIZE);
    for (size_t i = 0; i < TAR_HEADER; i++)
        sum += i - CHECKSUM < CHECKSUM_SIZE ? ' ' : (unsigned char)start[i];
    return sum == strtoul(digits, NULL, 8);
}

/* What the library does not unpack. NULL for anything else. */
static const char *packing_of(const char *start, size_t size) {
    if (size >= 4 && (!memcmp(start, "PK\3\4", 4) || !memcmp(start, "PK\5\6", 4)))
        return "a zip archive";
    return size >= TAR_HEADER && is_tar_header(start) ? "a tar archive" : NULL;
}

size_t tg_source_read(tg_source *self, char *out, size_t room) {
    size_t size = tg_source_decode(self, out, room);
    if (self->has_given || !size) return size;
    self->has_given = true;
    if (self->codec && tg_codec_of((tg_string){out, size})) {
        return tg_source_fail(self, TG_BAD_INPUT,
                              "the input is compressed twice; pipe it through '%s -dc'",
                              self->codec->name);
    }
    const char *packing = packing_of(out, size);
    if (!packing) return size;
    self->cause = TG_CAUSE_PACKED;
    return tg_source_fail(self, TG_BAD_INPUT, "expected a trace, but the input is %s", packing);
}
