/* Drafts JSON objects: one record, or a record for each value of a tag. */
#include "keyed.h"

#include <tracegram/internal/json.h>

enum { MOST_TAGS = 32, LONGEST_TAG = 50, MOST_TRIES = 6 };

static bool all_begin_with(const value_list *values, const char *bytes) {
    ARRAY_EACH(const tg_string, each, *values) {
        if (!strchr(bytes, *each->data)) return false;
    }
    return values->count;
}

static value_kind json_kind_of(const value_list *values) {
    if (all_begin_with(values, "tf")) return (value_kind){.type = VALUE_BOOLEAN};
    if (all_begin_with(values, "\"")) return time_or_string(values);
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

/* ---- Tags ---- */

static void gather_object(gathered *self, tg_string object) {
    self->rows++;
    for (tg_string key, value; tg_json_take(&object, &key, &value);)
        gather_value(self, without_quotes(key), *value.data == 'n' ? (tg_string){0} : value);
}

static size_t count_absent(const gathered *self) {
    size_t absent = 0;
    ARRAY_EACH(const keyed_column, each, self->columns)
        absent += self->rows - MIN(each->values.count, self->rows);
    return absent;
}

/* The objects, sorted by the value of one member. */
typedef struct tagging {
    const keyed_column *member;
    value_list tags; /* in quotes */
    gathered groups[MOST_TAGS];
    size_t absent; /* values in all groups */
} tagging;

static size_t place_in(const value_list *values, tg_string value) {
    size_t place = 0;
    while (place < values->count && !tg_same_string(values->items[place], value)) place++;
    return place;
}

/* A tag is a short string that every object has, and whose values come again and again. */
static bool sort_by_tag(tagging *self, const value_list *objects) {
    const value_list *values = &self->member->values;
    if (values->count != objects->count || !all_begin_with(values, "\"")) return false;
    ARRAY_EACH(const tg_string, each, *values) {
        if (place_in(&self->tags, *each) < self->tags.count) continue;
        if (self->tags.count == MIN(MOST_TAGS, objects->count / 3) || each->size == 2 ||
            each->size > LONGEST_TAG || memchr(each->data, '\\', each->size))
            return false;
        ARRAY_PUSH(self->tags, *each);
    }
    for (size_t i = 0; i < objects->count; i++)
        gather_object(&self->groups[place_in(&self->tags, values->items[i])], objects->items[i]);
    for (size_t i = 0; i < self->tags.count; i++) self->absent += count_absent(&self->groups[i]);
    return true;
}

/* The member that best tells which other members an object has. It must explain half of the gaps.
 */
static tagging find_tag(const gathered *all, const value_list *objects) {
    tagging best = {.absent = (count_absent(all) + 1) / 2};
    for (size_t i = 0, tries = 0; best.absent && i < all->columns.count && tries < MOST_TRIES;
         i++) {
        tagging tried = {.member = &all->columns.items[i]};
        if (!sort_by_tag(&tried, objects)) continue;
        tries++;
        if (tried.absent < best.absent) best = tried;
    }
    return best;
}

/* ---- Drafts ---- */

static void add_tagged_records(draft *self, const gathered *all, const tagging *by) {
    value_list shared = {0}, floats = {0}; /* their keys */
    ARRAY_EACH(const keyed_column, each, all->columns) {
        part field = field_for_column(all, each, field_for_json);
        if (field.kind.type == VALUE_F64) ARRAY_PUSH(floats, each->key);
        if (field.is_optional) continue;
        field.is_tag = each == by->member;
        if (field.is_tag) field.kind.type = VALUE_STRING;
        ARRAY_PUSH(self->header, field);
        ARRAY_PUSH(shared, each->key);
    }
    for (size_t i = 0; i < by->tags.count; i++) {
        draft_record added = {.has_keyword = true};
        ARRAY_PUSH(added.parts, (part){PART_LITERAL, .text = without_quotes(by->tags.items[i])});
        ARRAY_EACH(const keyed_column, each, by->groups[i].columns) {
            if (place_in(&shared, each->key) < shared.count) continue;
            part field = field_for_column(&by->groups[i], each, field_for_json);
            if (is_number(&field.kind) && place_in(&floats, each->key) < floats.count)
                field.kind.type = VALUE_F64;
            ARRAY_PUSH(added.parts, field);
        }
        ARRAY_PUSH(added.parts, other_pairs_field);
        ARRAY_PUSH(self->records, added);
    }
    add_keyed_record(self, &(gathered){0}, NULL, true);
    ARRAY_END(self->records)[-1].takes_others = true;
}

bool draft_json(draft *self, const sample *from) {
    value_list objects = {0};
    tg_scan scan = {.options = &(tg_options){.allocator = runtime_allocator()}};
    ARRAY_EACH(const char *, line, from->lines) {
        scan.at = tg_skip_blanks(*line);
        scan.end = (const char *)rawmemchr(*line, '\n') + 1;
        const char *end = *scan.at == '{' ? tg_json_skip(&scan, scan.at) : NULL;
        if (end && token_at(end).kind == TOKEN_END) ARRAY_PUSH(objects, text_between(scan.at, end));
    }
    if (objects.count * 2 <= from->lines.count) return false;
    self->encoding = DRAFTS_JSON;
    if (from->json_records)
        tg_buffer_printf(&self->settings, "records %s lines;\n", from->json_records);
    if (objects.count < from->lines.count)
        tg_buffer_append_text(&self->settings, "other_lines skip;\n");

    gathered all = {0};
    ARRAY_EACH(const tg_string, each, objects) gather_object(&all, *each);
    tagging best = find_tag(&all, &objects);
    if (best.member)
        add_tagged_records(self, &all, &best);
    else
        add_keyed_record(self, &all, field_for_json, true);
    return true;
}
