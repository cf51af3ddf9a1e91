/* Where the findings and the ids of a validator go while it acts as a prefilter. */
#ifndef TRACEGRAM_RUNTIME_PREFILTER_H
#define TRACEGRAM_RUNTIME_PREFILTER_H

#include <tracegram/internal/rules.h>

#include <stdarg.h>

enum { TG_RECENT_ID_BITS = 10 };

typedef struct tg_prefilter {
    tg_buffer *notes;
    struct tg_recent_id {
        uint64_t id, offset;
        unsigned table; /* from 1 */
        bool is_defined;
    } recent[1 << TG_RECENT_ID_BITS];
} tg_prefilter;

/* Only an id's first definition and first reference matter, unless a rule is about the others. */
TG_INLINE bool tg_prefilter_knows(tg_prefilter *self, bool defines, const tg_id_site *site,
                                  uint64_t offset, uint64_t id) {
    if (site->kind == TG_TYPE_STRING) return false;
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

TG_LOCAL void tg_prefilter_id(tg_prefilter *self, const tg_id_use *use);
TG_LOCAL TG_PRINTF(4, 0) void tg_prefilter_finding(tg_prefilter *self, tg_id_site site,
                                                   const tg_record *record, const char *format,
                                                   va_list values);

#endif
