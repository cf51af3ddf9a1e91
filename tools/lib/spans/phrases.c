#include "phrases.h"

#include "tools/lib/write/values.h"

phrase_reader phrase_reader_new(const partition *file, size_t phrase_count, uint64_t seed) {
    return (phrase_reader){origin_of(file->file), file->name, seed, new_buffer(),
                           .by_id = {allocate(phrase_count, sizeof(memo)), .count = phrase_count}};
}

void phrase_reader_free(phrase_reader *self) {
    ARRAY_EACH(memo, each, self->by_id) memo_free(each);
    release(self->by_id.items);
    memo_free(&self->texts);
    tg_buffer_free(&self->text);
    arena_free(&self->memory);
}

/* Of two texts with one hash, the later takes the next. */
static known_text *known_text_of(phrase_reader *self, tg_string text) {
    for (uint64_t key = tg_hash_text(text, self->seed) + 1;; key++) {
        known_text *known = memo_find(&self->texts, key);
        if (!known) {
            known_text *added = arena_allocate(&self->memory, sizeof *added + text.size);
            *added = (known_text){{(char *)(added + 1), text.size}, .key = key};
            if (text.size) memcpy(added + 1, text.data, text.size);
            return memo_add(&self->texts, key, added);
        }
        if (tg_same_string(known->text, text)) return known;
    }
}

static const void *value_of(const phrase_reader *self, const phrase_part *part,
                            const tg_record *record, const tg_type **type, uint64_t *room) {
    *type = part->path ? part->path->field.type : part->item.field.type;
    if (part->item.formula)
        return compute_formula(&part->item, record, self->file, room) ? room : NULL;
    const void *value = part->path ? tg_path_value(part->path, self->origin, record)
                                   : tg_field_value(&part->item.field, record);
    return value ? unwrap(type, value) : NULL;
}

const tg_string *phrase_text(phrase_reader *self, const phrase *wanted, const tg_record *record,
                             tg_string *room) {
    const tg_type *type = wanted->field.type;
    if (type && type->kind == TG_TYPE_STRING && !type_is_json(type))
        return tg_field_value(&wanted->field, record);
    self->text.size = 0;
    ARRAY_EACH(const phrase_part, part, wanted->parts) {
        uint64_t result;
        const void *value = part->literal ? NULL : value_of(self, part, record, &type, &result);
        if (part->literal) {
            tg_buffer_append_text(&self->text, part->literal);
        } else if (value) {
            append_as_text(&self->text, type, value);
        } else {
            return NULL;
        }
    }
    *room = bytes_in(&self->text);
    return wanted->parts.count ? room : NULL;
}

known_text *phrase_name_anew(phrase_reader *self, const phrase *wanted, const tg_record *record) {
    const tg_string *text = phrase_text(self, wanted, record, &(tg_string){0});
    return text ? known_text_of(self, *text) : NULL;
}

bool phrase_text_key(phrase_reader *self, const phrase *wanted, const tg_record *record,
                     uint64_t *key) {
    tg_string room;
    const tg_string *text = wanted->field.type->kind == TG_TYPE_STRING
                                ? tg_field_value(&wanted->field, record)
                                : phrase_text(self, wanted, record, &room);
    if (text) *key = tg_hash_text(*text, self->seed);
    return text;
}
