#include "keyed.h"

enum { MOST_KEYS = 200 };

static bool is_plain(tg_string key) {
    for (size_t i = 0; i < key.size; i++) {
        if (strchr("\\\"\r\n", key.data[i])) return false;
    }
    return key.size && key.size <= LONGEST_KEY;
}

/* NULL for a key that is left to `other_pairs`. */
static value_list *column_for(gathered *self, tg_string key) {
    uint64_t *number = id_map_put(&self->numbers, hash_text(key));
    if (!*number && self->columns.count < MOST_KEYS && is_plain(key)) {
        ARRAY_PUSH(self->columns, (keyed_column){.key = key});
        *number = self->columns.count;
    }
    return *number ? &self->columns.items[*number - 1].values : NULL;
}

void gather_value(gathered *self, tg_string key, tg_string value) {
    value_list *values = column_for(self, key);
    if (values && value.data) ARRAY_PUSH(*values, value);
}

part field_for_column(const gathered *from, const keyed_column *column, field_maker *field_for) {
    part field = field_for(&column->values);
    field.text = column->key;
    field.is_optional = column->values.count < from->rows;
    return field;
}

void add_keyed_record(draft *self, const gathered *from, field_maker *field_for,
                      bool keeps_others) {
    draft_record only = {0};
    ARRAY_EACH(const keyed_column, each, from->columns)
        ARRAY_PUSH(only.parts, field_for_column(from, each, field_for));
    if (keeps_others) ARRAY_PUSH(only.parts, other_pairs_field);
    ARRAY_PUSH(self->records, only);
}

part field_for_text(const value_list *values) {
    part field = {PART_FIELD, .kind = kind_of(values, 0)};
    if (field.kind.type >= VALUE_QUOTED) field.kind.type = VALUE_STRING;
    return field;
}

value_kind time_or_string(const value_list *values) {
    ARRAY_EACH(tg_string, each, *values) *each = without_quotes(*each);
    value_kind kind = kind_of(values, 0);
    return kind.type == VALUE_TIME ? kind : (value_kind){.type = VALUE_STRING};
}
