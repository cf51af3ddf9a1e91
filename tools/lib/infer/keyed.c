/* The encodings that name their fields: JSON, tables and pairs. Each gathers the values under their
 * keys, and gets one record with a field for each key. */
#include "infer.h"

#include <tracegram/internal/json.h>
#include <tracegram/internal/table.h>

enum { MOST_KEYS = 200, LONGEST_KEY = 100 };

typedef struct keyed_column {
    tg_string key;
    value_list values;
} keyed_column;

typedef struct gathered {
    ARRAY(keyed_column) columns;
    size_t rows;
} gathered;

/* NULL for a key that is left to `other_pairs`. */
static value_list *column_for(gathered *self, tg_string key) {
    ARRAY_EACH(keyed_column, each, self->columns) {
        if (same_text(each->key, key)) return &each->values;
    }
    if (self->columns.count == MOST_KEYS || !key.size || key.size > LONGEST_KEY ||
        strcspn(key.data, "\\\"\r\n") < key.size)
        return NULL;
    ARRAY_PUSH(self->columns, (keyed_column){.key = key});
    return &ARRAY_END(self->columns)[-1].values;
}

/* No text only notes the key. */
static void gather(gathered *self, tg_string key, tg_string value) {
    value_list *values = column_for(self, key);
    if (values && value.data) ARRAY_PUSH(*values, value);
}

static bool are_nearly_all(size_t some, size_t all) {
    return some * 10 >= all * 9;
}

static void add_record(draft *self, const gathered *from, part (*field_for)(const value_list *),
                       bool keeps_others) {
    draft_record only = {0};
    ARRAY_EACH(const keyed_column, each, from->columns) {
        part field = field_for(&each->values);
        field.text = each->key;
        field.is_optional = each->values.count < from->rows;
        ARRAY_PUSH(only.parts, field);
    }
    if (keeps_others) ARRAY_PUSH(only.parts, (part){PART_FIELD, .kind.type = VALUE_OTHER_PAIRS});
    ARRAY_PUSH(self->records, only);
}

static part field_for_text(const value_list *values) {
    part field = {PART_FIELD, .kind = kind_of(values, 0)};
    if (field.kind.type >= VALUE_QUOTED) field.kind.type = VALUE_STRING;
    return field;
}

/* ---- JSON ---- */

static tg_string inside(tg_string text) {
    return (tg_string){text.data + 1, text.size - 2};
}

static bool all_begin_with(const value_list *values, const char *bytes) {
    ARRAY_EACH(const tg_string, each, *values) {
        if (!strchr(bytes, *each->data)) return false;
    }
    return values->count;
}

static value_kind json_kind_of(const value_list *values) {
    if (all_begin_with(values, "tf")) return (value_kind){.type = VALUE_BOOLEAN};
    if (all_begin_with(values, "\"")) {
        ARRAY_EACH(tg_string, each, *values) *each = inside(*each);
        value_kind kind = kind_of(values, 0);
        return kind.type == VALUE_TIME ? kind : (value_kind){.type = VALUE_STRING};
    }
    if (!all_begin_with(values, "-0123456789")) return (value_kind){.type = VALUE_JSON};
    value_kind kind = kind_of(values, 0);
    if (kind.type > VALUE_U64) kind.type = VALUE_F64;
    return kind;
}

static part field_for_json(const value_list *values) {
    if (!all_begin_with(values, "[")) return (part){PART_FIELD, .kind = json_kind_of(values)};
    value_list items = {0};
    ARRAY_EACH(tg_string, array, *values) {
        for (tg_string key, item; tg_json_take(array, &key, &item);) ARRAY_PUSH(items, item);
    }
    value_kind kind = json_kind_of(&items);
    return (part){PART_FIELD, .kind = kind,
                  .repeat = kind.type == VALUE_JSON ? ONE_VALUE : ANY_LIST};
}

bool draft_json(draft *self, const sample *from) {
    gathered found = {0};
    tg_scan scan = {.options = &(tg_options){.allocator = runtime_allocator()}};
    ARRAY_EACH(const char *, line, from->lines) {
        scan.at = tg_skip_blanks(*line);
        scan.end = (const char *)rawmemchr(*line, '\n') + 1;
        const char *end = *scan.at == '{' ? tg_json_skip(&scan, scan.at) : NULL;
        if (!end || token_at(end).kind != TOKEN_END) continue;
        found.rows++;
        for (tg_string rest = text_between(scan.at, end), key, value;
             tg_json_take(&rest, &key, &value);)
            gather(&found, inside(key), *value.data == 'n' ? (tg_string){0} : value);
    }
    if (found.rows * 2 <= from->lines.count) return false;
    self->encoding = DRAFTS_JSON;
    if (from->json_records)
        tg_buffer_printf(&self->settings, "records %s lines;\n", from->json_records);
    if (found.rows < from->lines.count)
        tg_buffer_append_text(&self->settings, "other_lines skip;\n");
    add_record(self, &found, field_for_json, true);
    return true;
}

/* ---- Pairs ---- */

/* Returns how many of the line's words are no pairs. */
static size_t gather_pairs(gathered *self, const char *at, size_t *words) {
    size_t bare = 0;
    for (at = tg_skip_blanks(at); *at != '\n'; at = tg_skip_blanks(at), ++*words) {
        const char *key = at, *sign = at + strcspn(at, "= \t\n");
        token value = token_at(sign + (*sign == '='));
        at = *sign == '=' && value.kind == TOKEN_QUOTED ? value.end : sign + strcspn(sign, " \t\n");
        if (*sign == '=')
            gather(self, text_between(key, sign), text_between(sign + 1, at));
        else
            bare++;
    }
    return bare;
}

bool draft_pairs(draft *self, const sample *from) {
    gathered found = {.rows = from->lines.count};
    size_t led_by_pair = 0, words = 0, bare = 0;
    ARRAY_EACH(const char *, line, from->lines) led_by_pair += *token_at(*line).end == '=';
    if (!are_nearly_all(led_by_pair, found.rows)) return false;
    ARRAY_EACH(const char *, line, from->lines) bare += gather_pairs(&found, *line, &words);
    if (!are_nearly_all(words - bare, words) || words < 2 * found.rows) return false;
    self->encoding = DRAFTS_PAIRS;
    tg_buffer_append_text(&self->settings, "separator \" \";\nquote \"\\\"\";\n");
    add_record(self, &found, field_for_text, true);
    return true;
}

/* ---- Tables ---- */

/* A row whose quote does not close in its line has no cells. */
static void split_row(value_list *cells, const char *at, const char *separator) {
    const char *end = (const char *)rawmemchr(at, '\n') + 1;
    for (cells->count = 0; at < end;) {
        tg_cell cell = tg_find_cell(at, end, &(tg_dialect){separator, 1, '"'});
        if (!cell.end) {
            cells->count = 0;
            return;
        }
        ARRAY_PUSH(*cells, cell.text);
        at = cell.end + 1;
    }
}

static bool are_names(const value_list *cells) {
    size_t named = 0;
    ARRAY_EACH(const tg_string, each, *cells) {
        if (!each->size) continue;
        if (tg_is_digit(each->data[*each->data == '-']) || each->size > LONGEST_KEY) return false;
        named++;
    }
    return named >= 2;
}

/* Of the same length. Joined files repeat their header. */
static bool are_equal(const value_list *a, const value_list *b) {
    for (size_t i = 0; i < a->count; i++) {
        if (!same_text(a->items[i], b->items[i])) return false;
    }
    return true;
}

static const char *const absent_texts[] = {"NA",   "N/A",  "n/a",     "null",
                                           "NULL", "None", "Unknown", "-"};

/* Adds a bit to `absent` for each of those texts that it meets. */
static void gather_row(gathered *self, const value_list *names, const value_list *cells,
                       unsigned *absent) {
    self->rows++;
    for (size_t i = 0; i < names->count; i++) {
        unsigned bits = 0;
        for (unsigned k = 0; k < TG_COUNT(absent_texts); k++)
            bits |= (unsigned)tg_string_is(cells->items[i], absent_texts[k]) << k;
        *absent |= bits;
        gather(self, names->items[i],
               bits || !cells->items[i].size ? (tg_string){0} : cells->items[i]);
    }
}

static bool draft_table_by(draft *self, const cursors *lines, const char *separator) {
    value_list names = {0}, cells = {0};
    size_t first = 0, sound = 0;
    while (first + 1 < lines->count && *lines->items[first] == '#') first++;
    split_row(&names, lines->items[first], separator);
    if (!are_names(&names)) return false;

    gathered found = {0};
    unsigned absent = 0;
    for (size_t i = first + 1; i < lines->count; i++) {
        split_row(&cells, lines->items[i], separator);
        sound += cells.count == names.count;
        if (cells.count == names.count && !are_equal(&cells, &names))
            gather_row(&found, &names, &cells, &absent);
    }
    if (!found.columns.count || !are_nearly_all(sound, lines->count - first - 1)) return false;

    self->encoding = DRAFTS_TABLE;
    tg_buffer_printf(&self->settings, "separator %s;\n", quoted(string_of(separator)));
    if (absent) {
        tg_buffer_append_text(&self->settings, "absent");
        for (unsigned k = 0; k < TG_COUNT(absent_texts); k++) {
            if (absent >> k & 1) tg_buffer_printf(&self->settings, " \"%s\"", absent_texts[k]);
        }
        tg_buffer_append_text(&self->settings, ";\n");
    }
    add_record(self, &found, field_for_text, found.columns.count < names.count);
    return true;
}

bool draft_table(draft *self, const sample *from) {
    static const char *const separators[] = {"\t", "|", ";", ","};
    for (size_t i = 0; i < TG_COUNT(separators); i++) {
        if (draft_table_by(self, &from->lines, separators[i])) return true;
    }
    return false;
}
