#include "prefilter.h"

#include "runtime/base/memory.h"

static void end_note(tg_buffer *notes, size_t start) {
    if (notes->failed) return;
    tg_rule_note *note = (void *)(notes->data + start);
    note->text_size = (uint32_t)(notes->size - start - sizeof *note);
    if (note->text_size) tg_buffer_append(notes, &(uint64_t){0}, -note->text_size % 8);
}

/* Only an id's first definition and first reference matter, unless a rule is about the others. */
static bool is_known(tg_prefilter *self, bool defines, const tg_id_site *site, uint64_t offset,
                     uint64_t id) {
    struct tg_recent_id *recent =
        &self->recent[(id + 97ULL * site->table) * 0x9e3779b97f4a7c15 >> (64 - TG_RECENT_ID_BITS)];
    bool is_recent =
        recent->id == id && recent->table == site->table + 1 && recent->offset <= offset;
    if (is_recent && (defines ? recent->is_defined && site->rule == TG_NO_RULE
                              : recent->is_defined || !site->above))
        return true;
    *recent = (struct tg_recent_id){id, offset, site->table + 1, defines};
    return false;
}

void tg_prefilter_id(tg_prefilter *self, const tg_id_use *use) {
    bool is_name = use->site->kind == TG_TYPE_STRING;
    if (!is_name && is_known(self, use->defines, use->site, use->record->offset, use->id)) return;
    size_t start = self->notes->size;
    tg_rule_note *note = (void *)tg_buffer_room(self->notes, sizeof *note);
    if (!note) return;
    *note = (tg_rule_note){use->defines ? TG_NOTE_DEFINITION : TG_NOTE_REFERENCE, 0, *use->site,
                           use->id, *use->record};
    self->notes->size += sizeof *note;
    if (!is_name) return;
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
