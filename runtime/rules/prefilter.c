#include "prefilter.h"

#include "runtime/base/memory.h"

static void end_note(tg_buffer *notes, size_t start) {
    if (notes->failed) return;
    tg_rule_note *note = (void *)(notes->data + start);
    note->text_size = (uint32_t)(notes->size - start - sizeof *note);
    if (note->text_size) tg_buffer_append(notes, &(uint64_t){0}, -note->text_size % 8);
}

void tg_prefilter_id(tg_prefilter *self, const tg_id_use *use) {
    size_t start = self->notes->size;
    tg_rule_note *note = (void *)tg_buffer_room(self->notes, sizeof *note);
    if (!note) return;
    *note = (tg_rule_note){use->defines ? TG_NOTE_DEFINITION : TG_NOTE_REFERENCE, 0, *use->site,
                           use->id, *use->record};
    self->notes->size += sizeof *note;
    if (use->site->kind != TG_TYPE_STRING) return;
    tg_buffer_append(self->notes, use->name.data, use->name.size);
    end_note(self->notes, start);
}

void tg_prefilter_finding(tg_prefilter *self, tg_id_site site, const tg_record *record,
                          const char *format, va_list values) {
    size_t start = self->notes->size;
    tg_buffer_append(self->notes, &(tg_rule_note){TG_NOTE_BROKEN, .site = site, .record = *record},
                     sizeof(tg_rule_note));
    tg_buffer_vprintf(self->notes, format, values);
    end_note(self->notes, start);
}
