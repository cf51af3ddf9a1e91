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

TG_LOCAL void tg_prefilter_id(tg_prefilter *self, const tg_id_use *use);
TG_LOCAL TG_PRINTF(4, 0) void tg_prefilter_finding(tg_prefilter *self, tg_id_site site,
                                                   const tg_record *record, const char *format,
                                                   va_list values);

#endif
