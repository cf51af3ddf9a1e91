/* What a file's earlier lines say of a record's time: the latest @clock, the clock's offset, and
 * the day of a time of day. Only a reader that takes all of a file's records in order can know it.
 */
#ifndef TRACEGRAM_LIB_TABLE_CLOCK_H
#define TRACEGRAM_LIB_TABLE_CLOCK_H

#include "times.h"

/* All zeros at the start of a file. */
typedef struct file_clock {
    picoseconds now; /* the latest @clock, as the file has it */
    picoseconds offset, midnight, time_of_day;
    bool is_set, has_read_comment;
} file_clock;

bool format_needs_clock(const tg_format *format);

/* Whether the comment with the grammar's `clock_offset` lies before this line, and is still unread.
 */
TG_INLINE bool clock_has_comment_due(const file_clock *self, const tg_counts *read, uint64_t line) {
    return !self->has_read_comment && read->clock_offset_line && line > read->clock_offset_line;
}

/* Call it for each record, before its times are used. It does nothing unless a comment is due or
 * the record's type `moves_clock`. */
void clock_advance(file_clock *self, const tg_counts *read, const record_roles *roles,
                   const tg_record *record);

/* What to add to a time as the file has it. */
TG_INLINE picoseconds clock_correction(const file_clock *self) {
    return self->offset + self->midnight;
}

#endif
