#include "from_zero.h"

void held_run_mark(held_run *self, tg_buffer *out, picoseconds time) {
    if (!self->has_time || time < self->earliest) self->earliest = time;
    self->has_time = true;
    tg_buffer_append(out, "", 1);
    tg_buffer_append(out, &time, sizeof time);
}

static void replace_marks(const held_run *self, const char *at, const char *end, tg_buffer *out) {
    for (const char *mark; (mark = memchr(at, '\0', (size_t)(end - at)));
         at = mark + 1 + sizeof(picoseconds)) {
        picoseconds time;
        memcpy(&time, mark + 1, sizeof time);
        tg_buffer_append(out, at, (size_t)(mark - at));
        append_scaled(out, time - self->earliest, MICROSECOND_DECIMALS);
    }
    tg_buffer_append(out, at, (size_t)(end - at));
}

void held_run_flush(held_run *self, output *out) {
    tg_buffer piece = new_buffer(), text = new_buffer();
    for (uint64_t offset = 0; spool_read_block(&self->text, &offset, &piece);) {
        replace_marks(self, piece.data, piece.data + piece.size, &text);
        output_drain(out, &text);
    }
    tg_buffer_free(&piece);
    tg_buffer_free(&text);
    release(self->text.fd);
    *self = (held_run){0};
}
