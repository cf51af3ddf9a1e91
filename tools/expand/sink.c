#include "sink.h"

#include "runtime/text.h"

#include <unistd.h>

cali_sink cali_sink_of(output *out) {
    return (cali_sink){out, isatty(out->fd)};
}

void cali_sink_write(cali_sink self, const char *rows, size_t size) {
    if (!self.is_terminal || !size) {
        output_write(self.out, rows, size);
        return;
    }
    tg_buffer visible = {0};
    const char *end = rows + size;
    for (const char *newline; (newline = memchr(rows, '\n', (size_t)(end - rows)));
         rows = newline + 1) {
        tg_append_visible(&visible, rows,
                          (size_t)(newline - rows) - (newline > rows && newline[-1] == '\r'));
        tg_buffer_append(&visible, "\n", 1);
    }
    output_drain(self.out, &visible);
    tg_buffer_free(&visible);
}

void cali_sink_drain(cali_sink self, tg_buffer *rows) {
    if (rows->failed) out_of_memory();
    cali_sink_write(self, rows->data, rows->size);
    rows->size = 0;
}
