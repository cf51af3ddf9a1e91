/* Follows ids to their definitions: from `task_id` to `task_id.name`.
 *
 * Ask for the paths, add the records of all files, and then look values up. Only the fields that
 * the paths need are kept. */
#ifndef TRACEGRAM_DEFINITIONS_H
#define TRACEGRAM_DEFINITIONS_H

#include <tracegram/reflect.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tg_definitions tg_definitions;
typedef struct tg_path tg_path;

/* Where a record is from. Give each file its own number, in their order. All zeros will do for one
 * file. */
typedef struct tg_origin {
    uint32_t file;
    uint32_t run; /* the files of one run share their ids */
} tg_origin;

/* Returns NULL if memory runs out. The caller deletes the result, which owns paths and values. */
TG_API tg_definitions *tg_definitions_new(const tg_options *options);
TG_API void tg_definitions_delete(tg_definitions *self);

/* The way from records of this type to a value, such as "task_id.name" or "ref[-1].data". NULL if
 * there is none, or memory runs out. It sees the records that are added after this call. */
TG_API const tg_path *tg_definitions_follow(tg_definitions *self, const tg_record_type *type,
                                            const char *path);

/* Takes what the paths need from an array of records. Arrays may come in any order, unless an id's
 * scope is a block. Returns TG_NO_MEMORY if this or an earlier call has run out. */
TG_API tg_status tg_definitions_add(tg_definitions *self, const tg_format *format, tg_origin origin,
                                    const tg_record *records, size_t count);

TG_API const tg_type *tg_path_type(const tg_path *self);
/* The value for one record, by the definitions so far; NULL if it is absent. It is valid until the
 * next tg_definitions_add(). Several threads may call this at once. */
TG_API const void *tg_path_value(const tg_path *self, tg_origin origin, const tg_record *record);

#ifdef __cplusplus
}
#endif

#endif
