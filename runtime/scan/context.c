/* The life of a scan's context. A string in it points into the input until that is dropped. */
#include "scan_state.h"

static size_t kept_text_count(const tg_scan *self) {
    return self->context.values ? self->format->engine->kept_text_count : 0;
}

void tg_context_prepare(tg_scan *self) {
    size_t size = self->format->engine->context_size;
    if (self->context.values || !size) return;
    tg_kept_text *texts = self->context.values = tg_allocate(&self->options->allocator, size);
    self->out_of_memory |= !texts;
    for (size_t i = 0; texts && i < kept_text_count(self); i++)
        texts[i].bytes.allocator = self->options->allocator;
}

void tg_context_free(tg_scan *self) {
    tg_kept_text *texts = self->context.values;
    for (size_t i = 0; i < kept_text_count(self); i++) tg_buffer_free(&texts[i].bytes);
    tg_release(&self->options->allocator, texts);
    self->context = (tg_context){0};
}

void tg_context_keep_texts(tg_scan *self) {
    tg_kept_text *texts = self->context.values;
    for (size_t i = 0; i < kept_text_count(self); i++) {
        tg_kept_text *text = &texts[i];
        if (text->view.data == text->bytes.data) continue;
        text->bytes.size = 0;
        tg_buffer_append(&text->bytes, text->view.data, text->view.size);
        tg_buffer_append(&text->bytes, "", 1);
        self->out_of_memory |= text->bytes.failed;
        text->view = (tg_string){text->bytes.data, text->bytes.failed ? 0 : text->view.size};
    }
}

void tg_context_copy(tg_scan *to, const tg_scan *from) {
    tg_context_prepare(to);
    tg_kept_text *texts = to->context.values;
    const tg_kept_text *originals = from->context.values;
    to->context = from->context;
    to->context.values = texts;
    if (!texts || !originals) return;
    size_t count = kept_text_count(to);
    memcpy(texts + count, originals + count,
           to->format->engine->context_size - count * sizeof *texts);
    for (size_t i = 0; i < count; i++) texts[i].view = originals[i].view;
    tg_context_keep_texts(to);
}
