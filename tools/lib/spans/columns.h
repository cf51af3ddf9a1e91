/* The columns of the table of spans. A name that is none of them means that field of the record
 * which opens the span. Its value is carried along as bytes, since the record does not last. */
#ifndef TRACEGRAM_LIB_SPANS_COLUMNS_H
#define TRACEGRAM_LIB_SPANS_COLUMNS_H

#include "spans.h"
#include "tools/lib/ops/ops.h"
#include "tools/lib/table/times.h"

typedef struct carried_field {
    tg_field cell;
    tg_field *by_kind; /* of the records; with no type where they lack it */
} carried_field;

typedef struct span_columns {
    span_table about;
    schema *table, *records;
    bool shows_path, needs_arguments;
    ARRAY(carried_field) carried;
} span_columns;

/* `records` is NULL for spans that no annotations make. */
span_columns *span_columns_new(schema *records, const char *format_name, bool has_waits,
                               const record_query *wanted);

/* Appends what a span takes from its record. */
void span_columns_pack(const span_columns *self, const tg_record *record, tg_buffer *out);
/* Puts that into the row, and moves `in` past it. A span with no record has no bytes. */
void span_columns_unpack(const span_columns *self, tg_string *in, span_row *row);

static inline bool span_columns_carry(const span_columns *self) {
    return self->carried.count || self->needs_arguments;
}

#endif
