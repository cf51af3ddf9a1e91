/* The keys and names that annotations give an event, and their values in a record. */
#ifndef TRACEGRAM_LIB_SPANS_PHRASES_H
#define TRACEGRAM_LIB_SPANS_PHRASES_H

#include "call_tree.h"
#include "memo.h"
#include "tools/lib/ops/names.h"

/* A literal, or a value of the record. */
typedef struct phrase_part {
    const char *literal;
    const tg_path *path; /* followed only when the text is needed, and so with no cell */
    bound_item item;
} phrase_part;

/* A key or a name. Mostly it is one field. */
typedef struct phrase {
    ARRAY(phrase_part) parts; /* none if the event lacks the role */
    tg_field field;           /* if it is only that */
    tg_field id;              /* otherwise, the one id that all its values follow from, if any */
    bool is_empty;            /* as the key of a @begin or an @end that has none */
    uint32_t index;           /* among the table's phrases */
} phrase;

/* A text that one thread has met. It never moves. */
typedef struct known_text {
    tg_string text;
    uint64_t key;
    const span_name *name; /* in the file's call tree. The thread that reads in order sets it */
} known_text;

/* For one thread in one file. The threads have the same seed. */
typedef struct phrase_reader {
    tg_origin origin;
    const char *file;
    uint64_t seed;
    tg_buffer text;
    memo texts;
    ARRAY(memo) by_id; /* for each phrase */
    arena memory;
} phrase_reader;

phrase_reader phrase_reader_new(const partition *file, size_t phrase_count, uint64_t seed);
void phrase_reader_free(phrase_reader *self);

/* Each returns NULL or false if the record lacks a value. A text lasts until the next call. */
const tg_string *phrase_text(phrase_reader *self, const phrase *wanted, const tg_record *record,
                             tg_string *room);
known_text *phrase_name_anew(phrase_reader *self, const phrase *wanted, const tg_record *record);
bool phrase_text_key(phrase_reader *self, const phrase *wanted, const tg_record *record,
                     uint64_t *key);

TG_INLINE known_text *phrase_name(phrase_reader *self, const phrase *wanted,
                                  const tg_record *record) {
    const void *value = wanted->id.type ? tg_field_value(&wanted->id, record) : NULL;
    if (!value) return wanted->parts.count ? phrase_name_anew(self, wanted, record) : NULL;
    memo *known = &self->by_id.items[wanted->index];
    uint64_t id = tg_unsigned_value(wanted->id.type, value);
    known_text *found = memo_find(known, id);
    return found ? found : memo_add(known, id, phrase_name_anew(self, wanted, record));
}

/* An integer is its own key. That of a text is a hash with a random seed, which no file can make
 * collide. */
TG_INLINE bool phrase_key(phrase_reader *self, const phrase *wanted, const tg_record *record,
                          uint64_t *key) {
    *key = self->seed;
    if (wanted->is_empty) return true;
    if (!wanted->field.type) {
        const known_text *name = phrase_name(self, wanted, record);
        if (name) *key = name->key;
        return name;
    }
    if (!type_is_integer(wanted->field.type)) return phrase_text_key(self, wanted, record, key);
    const void *value = tg_field_value(&wanted->field, record);
    if (value) *key = (uint64_t)integer_value(wanted->field.type, value);
    return value;
}

#endif
