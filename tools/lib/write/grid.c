#include "grid.h"

#include "runtime/base/text.h"

enum { WORTH_WRITING = 64 << 10 };

/* The columns that a terminal gives it. wcwidth() would need the user's locale. */
static size_t width_of_character(uint32_t code) {
    static const struct {
        uint32_t first, last, width;
    } unusual[] = {{0x300, 0x36f, 0},   {0x1100, 0x115f, 2},   {0x2e80, 0xa4cf, 2},
                   {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},
                   {0xff01, 0xff60, 2}, {0x1f300, 0x1f64f, 2}, {0x20000, 0x3fffd, 2}};
    for (size_t i = 0; i < TG_COUNT(unusual) && code >= unusual[i].first; i++) {
        if (code <= unusual[i].last) return unusual[i].width;
    }
    return 1;
}

static size_t width_of(tg_string text) {
    size_t width = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        size = MAX(tg_utf8_size(text.data + at, text.data + text.size), 1);
        uint32_t code = (uint8_t)text.data[at] & 0x7fU >> size;
        for (size_t i = 1; i < size; i++) code = code << 6 | (text.data[at + i] & 0x3f);
        width += width_of_character(code);
    }
    return width;
}

void grid_end_cell(grid *self, bool is_on_left) {
    size_t width = width_of(bytes_in(&self->cell));
    if (self->column == self->widths.count) ARRAY_PUSH(self->widths, 0);
    size_t *widest = &self->widths.items[self->column++];
    if (width > *widest) *widest = width;
    if (self->prints) {
        size_t gap = *widest - width;
        char *room = memset(must(tg_buffer_room(&self->text, gap + self->cell.size + 2)), ' ',
                            gap + self->cell.size + 2);
        if (self->cell.size)
            memcpy(is_on_left ? room : room + gap, self->cell.data, self->cell.size);
        self->text.size += gap + self->cell.size + 2;
    }
    self->cell.size = 0;
}

void grid_end_row(grid *self) {
    self->column = 0;
    if (!self->prints) return;
    while (self->text.size && self->text.data[self->text.size - 1] == ' ') self->text.size--;
    tg_buffer_append_text(&self->text, "\n");
    if (self->text.size >= WORTH_WRITING) output_drain(self->out, &self->text);
}

void grid_add_text(grid *self, const char *text, bool is_on_left) {
    tg_append_visible(&self->cell, text, strlen(text));
    grid_end_cell(self, is_on_left);
}

void grid_add_number(grid *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    tg_buffer_vprintf(&self->cell, format, values);
    va_end(values);
    grid_end_cell(self, false);
}

void grid_add_bar(grid *self, double part, unsigned width) {
    size_t size = part > 0 ? (size_t)(width * MIN(part, 1) + 0.5) : 0;
    while (size--) tg_buffer_append_text(&self->cell, "#");
    grid_end_cell(self, true);
}

void grid_print(grid *self, void (*make)(grid *self)) {
    self->widths.count = 0;
    self->prints = false;
    make(self);
    tg_buffer_append_text(&self->text, "\n");
    self->prints = true;
    make(self);
}

void append_time(tg_buffer *out, double time) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; time != 0 && __builtin_fabs(time) < 0.9999995 && unit + 1 < TG_COUNT(units); unit++)
        time *= 1000;
    tg_buffer_printf(out, "%.3f %s", time, units[unit]);
}
