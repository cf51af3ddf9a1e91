#include "framer.h"

enum {
    /* Before a block there is room for so much of the one before. */
    BLOCK_HEAD = 4 << 10,
    /* The search for the end of a line over the limit gives up after this much. */
    MOST_DROPPED = 128 << 20,
};

void tg_framer_init(tg_framer *self, const tg_allocator *allocator) {
    *self = (tg_framer){.pending.allocator = *allocator, .start = TG_PADDING};
    tg_source_init(&self->source, allocator);
}

void tg_framer_free(tg_framer *self) {
    tg_source_free(&self->source);
    tg_buffer_free(&self->pending);
}

/* Makes room for `size` more bytes and their padding. */
static char *frame_room(tg_framer *self, tg_buffer *buffer, size_t size) {
    if (!tg_buffer_reserve(buffer, size + 2 * (size_t)TG_PADDING + 1)) {
        tg_source_fail(&self->source, TG_NO_MEMORY, "out of memory");
        self->ended = true;
        return NULL;
    }
    if (!buffer->size) {
        memset(buffer->data, '\n', TG_PADDING);
        buffer->size = TG_PADDING;
    }
    return buffer->data + buffer->size;
}

static void frame_grew(tg_buffer *buffer, size_t size) {
    buffer->size += size;
    memset(buffer->data + buffer->size, '\n', TG_PADDING + 1);
}

bool tg_framer_read(tg_framer *self) {
    char *room = self->ended ? NULL : frame_room(self, &self->pending, TG_BLOCK_SIZE);
    if (!room) return false;
    size_t size = tg_source_read(&self->source, room, TG_BLOCK_SIZE);
    frame_grew(&self->pending, size);
    self->ended = !size && self->source.status != TG_NEED_INPUT;
    return size;
}

tg_string tg_framer_pending(const tg_framer *self) {
    if (!self->pending.data || !self->pending.size) return (tg_string){"", 0};
    return (tg_string){self->pending.data + self->start, self->pending.size - self->start};
}

static void swap_pending(tg_framer *self, tg_buffer *storage, size_t start) {
    tg_buffer old = self->pending;
    self->pending = *storage;
    self->start = start;
    *storage = old;
}

char *tg_block_room(tg_buffer *storage, size_t size) {
    storage->size = 0;
    char *room = tg_buffer_reserve(storage, BLOCK_HEAD + size + 2 * (size_t)TG_PADDING + 1);
    return room ? room + BLOCK_HEAD : NULL;
}

void tg_framer_take_block(tg_framer *self, tg_buffer *storage, size_t size) {
    tg_string rest = tg_framer_pending(self);
    if (rest.size > BLOCK_HEAD - TG_PADDING) {
        char *room = frame_room(self, &self->pending, size);
        if (!room) return;
        memcpy(room, storage->data + BLOCK_HEAD, size);
    } else {
        char *text = memcpy(storage->data + BLOCK_HEAD - rest.size, rest.data, rest.size);
        memset(text - TG_PADDING, '\n', TG_PADDING);
        storage->size = BLOCK_HEAD;
        swap_pending(self, storage, BLOCK_HEAD - rest.size);
    }
    frame_grew(&self->pending, size);
}

static void drop_pending(tg_framer *self, size_t size) {
    if (!size) return;
    char *text = self->pending.data + self->start;
    self->pending.size -= size;
    memmove(text, text + size, self->pending.size - self->start);
    frame_grew(&self->pending, 0);
    self->offset += size;
    self->searched = 0;
}

/* Trades buffers with `storage`, and keeps all but the first `size` pending bytes. */
static bool trade_buffers(tg_framer *self, tg_buffer *storage, size_t size) {
    tg_string text = tg_framer_pending(self);
    storage->size = 0;
    char *room = frame_room(self, storage, text.size - size);
    if (!room) return false;
    memcpy(room, text.data + size, text.size - size);
    frame_grew(storage, text.size - size);
    swap_pending(self, storage, TG_PADDING);
    self->offset += size;
    return true;
}

void tg_framer_narrow(tg_framer *self, uint64_t begin, uint64_t end) {
    drop_pending(self, tg_framer_pending(self).size);
    self->offset = begin;
    self->ended = false;
    tg_source_narrow(&self->source, begin, end);
}

static tg_frame take_lines(tg_framer *self, tg_buffer *storage, size_t size, bool unterminated) {
    tg_frame frame = {TG_FRAME_TEXT, tg_framer_pending(self).data, size + unterminated,
                      self->offset, .unterminated = unterminated};
    if (!trade_buffers(self, storage, size)) return (tg_frame){0};
    self->searched = tg_framer_pending(self).size;
    return frame;
}

/* Drops the rest of a line that is over the limit. Returns whether its end was found. */
static bool drop_long_line(tg_framer *self) {
    do {
        tg_string text = tg_framer_pending(self);
        const char *newline = memchr(text.data, '\n', text.size);
        drop_pending(self, newline ? (size_t)(newline + 1 - text.data) : text.size);
        self->dropped = newline ? 0 : self->dropped + text.size;
        if (newline) return true;
        if (self->dropped > MOST_DROPPED && !self->ended) {
            tg_source_fail(&self->source, TG_BAD_INPUT,
                           "the line has not ended after %d MiB; nothing more is read",
                           MOST_DROPPED >> 20);
            self->ended = true;
        }
    } while (tg_framer_read(self));
    return false;
}

static bool first_line_is_too_long(tg_string text) {
    if (text.size <= TG_MAX_LINE || memchr(text.data, '\n', TG_MAX_LINE + 1)) return false;
    return text.data[TG_MAX_LINE] != '\r' || text.data[TG_MAX_LINE + 1] != '\n';
}

/* Doubling keeps the attempts at a large record linear in its size. */
static size_t size_to_take(tg_framer *self, const tg_scan *scan, tg_string lines) {
    const tg_encoding *encoding = scan->format->engine->encoding;
    if (!encoding->whole_records) return lines.size;
    if (self->held > 4096 && lines.size < 2 * self->held && lines.size < TG_MAX_LINE / 2) return 0;
    size_t size = encoding->whole_records(scan, lines);
    self->held = size ? 0 : lines.size;
    return size;
}

tg_frame tg_framer_next_lines(tg_framer *self, tg_buffer *storage, const tg_scan *scan) {
    if (self->dropped && !drop_long_line(self)) return (tg_frame){0};
    /* Read into the caller's own buffer, which its processor's cache already holds. */
    if (storage->capacity && tg_framer_pending(self).size < TG_BLOCK_SIZE / 8 &&
        !trade_buffers(self, storage, 0)) {
        return (tg_frame){0};
    }
    do {
        tg_string text = tg_framer_pending(self);
        if (first_line_is_too_long(text)) {
            self->dropped = 1;
            return (tg_frame){TG_FRAME_LONG_LINE, .offset = self->offset};
        }
        const char *newline = memrchr(text.data + self->searched, '\n', text.size - self->searched);
        size_t size = newline
                          ? size_to_take(self, scan,
                                         (tg_string){text.data, (size_t)(newline + 1 - text.data)})
                          : 0;
        if (size) return take_lines(self, storage, size, false);
        self->searched = text.size;
        /* The scanner reports the lines of a record that is over the limit. */
        if (text.size > TG_MAX_LINE && (newline = memrchr(text.data, '\n', text.size)))
            return take_lines(self, storage, (size_t)(newline + 1 - text.data), false);
    } while (tg_framer_read(self));

    /* After a failure the last line is known to be incomplete, and is left out. So are the lines
     * that were held back with it, unless they are so many that a stray quote is the likelier
     * cause. */
    tg_string rest = tg_framer_pending(self);
    const char *newline = self->source.status && self->ended && rest.size > TG_BLOCK_SIZE / 8
                              ? memrchr(rest.data, '\n', rest.size)
                              : NULL;
    if (newline) return take_lines(self, storage, (size_t)(newline + 1 - rest.data), false);
    if (!rest.size || self->source.status) return (tg_frame){0};
    tg_frame frame = take_lines(self, storage, rest.size, rest.data[rest.size - 1] != '\n');
    frame.last = true;
    return frame;
}

void tg_framer_part_with(tg_framer *self, tg_buffer *storage, size_t used) {
    if (!used) return;
    if (!trade_buffers(self, storage, used)) self->pending.size = self->start;
    self->searched = 0;
}

tg_frame tg_framer_next_bytes(tg_framer *self) {
    /* Doubling keeps the attempts at a large message linear in its size. */
    size_t wanted = self->searched < 4096 ? self->searched + 1 : 2 * self->searched;
    while (tg_framer_pending(self).size < wanted && tg_framer_read(self)) {
    }
    tg_string text = tg_framer_pending(self);
    bool last = self->ended && !self->source.status;
    bool worth_a_try = text.size >= wanted || last || (self->ended && text.size > self->searched);
    if (!text.size || !worth_a_try) return (tg_frame){.offset = self->offset};
    self->searched = text.size;
    return (tg_frame){TG_FRAME_TEXT, text.data, text.size, self->offset, .last = last};
}
