/* One Arrow column while it is filled. Its memory is the host's and not the job's, but a failure
 * still escapes. A row that gets no value is null. */
#ifndef TRACEGRAM_LIB_WRITE_ARROW_COLUMN_H
#define TRACEGRAM_LIB_WRITE_ARROW_COLUMN_H

#include "arrow_batch.h"
#include "tools/lib/job/job.h"

#include <stdatomic.h>

typedef enum arrow_layout {
    ARROW_FIXED,
    ARROW_BOOL,
    ARROW_ENUM,
    ARROW_TEXT,
    ARROW_BYTES,
    ARROW_LIST,
    ARROW_STRUCT
} arrow_layout;

typedef struct arrow_column {
    arrow_layout layout;
    uint32_t width; /* of an entry of `values` */
    size_t length, nulls;
    /* Until it is finished, `present` and bools have a byte for each bit. `present` is empty while
     * there is no null. `values` has offsets if there are `bytes` or items. */
    tg_buffer values, present, bytes;
    char *name;
    const char *format;            /* Arrow's */
    const tg_type *type;           /* until it is finished */
    struct arrow_column *children; /* members, items, or an enum's names */
    size_t child_count;
} arrow_column;

struct arrow_batch {
    atomic_size_t references;
    arrow_column rows; /* a struct */
};

/* The type of a column that takes the values of both: a wider number, or else text. */
const tg_type *arrow_common_type(const tg_type *a, const tg_type *b);

/* `self` is all zeros, and can be freed whatever happens. */
void arrow_column_init(arrow_column *self, const char *name, const tg_type *type);
void arrow_column_free(arrow_column *self);
/* To a struct. */
void arrow_column_add_member(arrow_column *self, const char *name, const tg_type *type);
/* To a common type of its own and another. */
void arrow_column_retype(arrow_column *self, const tg_type *type);
void arrow_column_clear(arrow_column *self);
/* Makes room for it to become so many times as large. */
void arrow_column_reserve(arrow_column *self, double growth);

/* Puts the field of each record in a row, from `row` on. A value of another type than the column's
 * is converted. Returns about how many bytes they took beyond a fixed width. */
size_t arrow_column_put(arrow_column *self, size_t row, const tg_field *field,
                        const void *const *records, size_t count);

/* Appends all rows of a column of the same type, which it pads with nulls to `count`. */
void arrow_column_extend(arrow_column *self, size_t row, arrow_column *more, size_t count);
/* Gives it Arrow's own form, with `length` rows. */
void arrow_column_finish(arrow_column *self, size_t length);

#endif
