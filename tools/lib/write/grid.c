#include "grid.h"

#include "runtime/base/text.h"

enum { WORTH_WRITING = 64 << 10 };

void grid_end_cell(grid *self, bool is_on_left) {
    size_t width = 0;
    for (size_t i = 0; i < self->cell.size; i++) width += (self->cell.data[i] & 0xc0) != 0x80;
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
