/* What the command needs of a store of definitions, beyond its public interface. */
#ifndef TRACEGRAM_INTERNAL_DEFINITIONS_H
#define TRACEGRAM_INTERNAL_DEFINITIONS_H

#include <tracegram/definitions.h>
#include <tracegram/internal/base.h>

/* A path is its last step. */
struct tg_path {
    enum { TG_STEP_MEMBER, TG_STEP_ITEM, TG_STEP_DEFINITION } kind;
    tg_field field;      /* what it gives. A member has its offsets within `from` */
    const tg_path *from; /* NULL for a member of the record, and for a definition */
    int64_t index;       /* of an item; -1 is the last */

    /* Of a definition. */
    struct tg_id_column *column;
    size_t key_count;
    const tg_path *keys[TG_MOST_KEYS];
    const tg_ids *key_ids[TG_MOST_KEYS]; /* what each must be */
    const tg_path *otherwise;            /* is tried if that has no value */

    tg_path *made_before;
};

/* A time that is kept as its text has its number behind it. */
TG_INLINE size_t tg_value_size(const tg_type *type) {
    return type->size + (type->kind == TG_TYPE_STRING && type->meaning ? sizeof(int64_t) : 0);
}

/* A field by a name such as `comm.size`, with offsets from the start of the record. */
TG_API bool tg_find_field(const tg_record_type *type, tg_string name, tg_field *found);

/* Whether tg_definitions_add() takes anything from such records. */
TG_API bool tg_definitions_want(const tg_definitions *self, const tg_format *format, uint32_t kind);
/* Whether it needs each file's records in order. */
TG_API bool tg_definitions_need_order(const tg_definitions *self);

/* For a store of another process, which has been asked for the same paths in the same order. */
TG_API void tg_definitions_pack(const tg_definitions *self, tg_buffer *out);
TG_API tg_status tg_definitions_merge(tg_definitions *self, tg_string packed);

/* From now on, counts in `*count` the lookups whose answer a later definition would have
 * changed. Only one thread at a time may then look values up. */
TG_API void tg_definitions_count_early(tg_definitions *self, uint64_t *count);

#endif
