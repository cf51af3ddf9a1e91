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
    uint32_t width;       /* of an entry of `values` */
    size_t length, nulls; /* `nulls` is counted when it is finished */
    /* Until it is finished, bools have a byte each, and `validity` has a bit set for each null, in
     * words up to the last of those. `values` has offsets if there are `bytes` or items. */
    tg_buffer values, validity, bytes;
    char *name;
    const char *format;            /* Arrow's */
    const tg_type *type;           /* until it is finished */
    struct arrow_column *children; /* members, items, or an enum's names */
    size_t child_count;
    struct arrow_column *variant; /* has the rows of another type, until arrow_column_retype() */
} arrow_column;

enum { ARROW_ALIGNMENT = 64 };

/* The memory of some neighbouring batches of one table. */
typedef struct arrow_slab {
    atomic_size_t references;
    char *free, *end;
} arrow_slab;

struct arrow_batch {
    atomic_size_t references;
    arrow_column rows; /* a struct */
    arrow_slab *slab;  /* or NULL */
};

/* `self` may be NULL. */
void arrow_slab_release(arrow_slab *self, const tg_allocator *allocator);

/* The type of a column that takes the values of both: a wider number, or else text. */
const tg_type *arrow_common_type(const tg_type *a, const tg_type *b);

/* `self` is all zeros, and can be freed whatever happens. */
void arrow_column_init(arrow_column *self, const char *name, const tg_type *type);
void arrow_column_free(arrow_column *self);
/* To a struct. */
void arrow_column_add_member(arrow_column *self, const char *name, const tg_type *type);
/* The column, or that variant of it, which takes values of this type without loss. */
arrow_column *arrow_column_variant(arrow_column *self, const tg_type *type);
/* Makes one column of it and its variants. `type` is common to them all. */
void arrow_column_retype(arrow_column *self, const tg_type *type);
void arrow_column_clear(arrow_column *self);

/* For each bit `i` of `chosen`, puts the value at `offset` in `records[i]` into `row + i`. A value
 * of another type than the column's is converted. Returns about how many bytes they took beyond a
 * fixed width. */
size_t arrow_column_put(arrow_column *self, size_t row, const tg_type *type,
                        const void *const *records, size_t offset, uint64_t chosen);
/* The same for a number that all `count` records have. Returns false for other fields. */
TG_INLINE bool arrow_column_copy_field(arrow_column *self, size_t row, const tg_field *field,
                                       const void *const *records, size_t count) {
    const size_t width = self->width, offset = field->offset,
                 size = self->values.size + count * width;
    if (field->has_offset || self->type != field->type || self->layout > ARROW_BOOL ||
        self->length != row || size >= self->values.capacity)
        return false;
    char *out = self->values.data + self->values.size;
    if (width == 8) {
        for (size_t i = 0; i < count; i++)
            memcpy(out + 8 * i, (const char *)records[i] + offset, 8);
    } else if (width == 4) {
        for (size_t i = 0; i < count; i++)
            memcpy(out + 4 * i, (const char *)records[i] + offset, 4);
    } else if (width == 1) {
        for (size_t i = 0; i < count; i++) out[i] = ((const char *)records[i])[offset];
    } else {
        return false;
    }
    self->values.size = size;
    self->length = row + count;
    return true;
}

/* Puts all rows of a column of the same type, from `row` on. */
void arrow_column_extend(arrow_column *self, size_t row, const arrow_column *more);

/* Adds nulls up to `length` rows. Returns the room that a copy then needs. */
size_t arrow_column_complete(arrow_column *self, size_t length);
/* The copy's buffers lie in the slab, and cannot grow. They may be those of `before`, an
 * unfinished copy in that slab, or NULL. `self` is as for arrow_column_init(). */
void arrow_column_copy(arrow_column *self, const arrow_column *model, const arrow_column *before,
                       arrow_slab *slab);
/* Gives it Arrow's own form. It must be complete. */
void arrow_column_finish(arrow_column *self);

#endif
