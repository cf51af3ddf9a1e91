/* For samples that name their fields: JSON, pairs and tables. The values are gathered under their
 * keys, and each key gets a field. */
#ifndef TRACEGRAM_LIB_INFER_KEYED_H
#define TRACEGRAM_LIB_INFER_KEYED_H

#include "infer.h"

#include <tracegram/internal/read_text.h>

enum { LONGEST_KEY = 100 };

typedef struct keyed_column {
    tg_string key;
    value_list values;
} keyed_column;

typedef struct gathered {
    ARRAY(keyed_column) columns;
    tg_id_map numbers; /* of the columns, from 1 */
    size_t rows;
} gathered;

static const part other_pairs_field = {PART_FIELD, .kind.type = VALUE_OTHER_PAIRS};

typedef part field_maker(const value_list *values);

/* No text only notes the key. */
void gather_value(gathered *self, tg_string key, tg_string value);
part field_for_column(const gathered *from, const keyed_column *column, field_maker *field_for);
void add_keyed_record(draft *self, const gathered *from, field_maker *field_for, bool keeps_others);

part field_for_text(const value_list *values);
/* The values are all in quotes, and lose them. */
value_kind time_or_string(const value_list *values);

static inline tg_string without_quotes(tg_string text) {
    return (tg_string){text.data + 1, text.size - 2};
}

#endif
