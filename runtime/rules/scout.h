/* Where the findings and the ids of a validator go while it scouts. */
#ifndef TRACEGRAM_RUNTIME_SCOUT_H
#define TRACEGRAM_RUNTIME_SCOUT_H

#include <tracegram/internal/rules.h>

#include <stdarg.h>

enum { TG_RECENT_ID_BITS = 10 };

typedef struct tg_scout {
    tg_buffer *notes;
    struct tg_recent_id {
        uint64_t id, offset;
        unsigned table; /* from 1 */
        bool is_defined;
    } recent[1 << TG_RECENT_ID_BITS];
} tg_scout;

TG_LOCAL void tg_scout_id(tg_scout *self, const tg_id_use *use);
TG_LOCAL TG_PRINTF(4, 0) void tg_scout_finding(tg_scout *self, tg_id_site site,
                                               const tg_record *record, const char *format,
                                               va_list values);

#endif
