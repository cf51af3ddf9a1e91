/* The fields of one record: its columns, then lists and optional parts, and last any prose. */
#include "columns.h"

enum { MOST_OPTIONAL_PARTS = 2 };

/* The kind of all that is left in the lines, if they differ in how many values that is. With
 * `is_counted`, the first of each line must say how many follow. */
static bool is_list(const aligner *self, bool is_counted, value_kind *kind) {
    value_list values = {0};
    size_t last_count = SIZE_MAX;
    bool varies = false, holds = true;
    for (size_t i = 0; holds && i < self->lines.count; i++) {
        const char *at = self->lines.items[i];
        size_t start = values.count;
        for (token next = token_at(at); next.kind != TOKEN_END; next = token_at(next.end)) {
            if (!is_separator(self, next.text.data)) ARRAY_PUSH(values, next.text);
        }
        size_t count = values.count - start;
        holds = !is_counted || strtoull(at, NULL, 10) + 1 == count;
        varies |= i && count != last_count;
        last_count = count;
    }
    if (holds && varies) *kind = kind_of(&values, 0);
    release(values.items);
    return holds && varies && is_number(kind);
}

/* As in "3 7 8 9". */
static bool take_counted_list(aligner *self) {
    part list = {PART_FIELD, .repeat = COUNTED_LIST};
    if (!tg_is_digit(*pilot(self)) || !is_list(self, true, &list.kind)) return false;
    ARRAY_PUSH(self->parts, (part){PART_FIELD, .kind = {VALUE_U64, .meaning = "count"}});
    ARRAY_PUSH(self->parts, (part){PART_LITERAL, .text = {copy_text(&self->separator, 1), 1}});
    ARRAY_PUSH(self->parts, list);
    self->lines.count = 0;
    return true;
}

static bool take_open_list(aligner *self) {
    part list = {.repeat = OPEN_LIST};
    return is_list(self, false, &list.kind) && take_field(self, list, NULL);
}

/* The first part of the prose that follows the last value, and how many fields that prose has. */
static size_t find_prose(const part_list *parts, size_t first, size_t *fields) {
    size_t start = parts->count;
    *fields = 0;
    for (size_t i = parts->count; i-- > first;) {
        const part *each = &parts->items[i];
        if (each->role == PART_FIELD && !each->is_prose) break;
        /* A unit belongs to its number. */
        if (each->is_prose && (each->role == PART_FIELD || !i || each[-1].role != PART_FIELD))
            start = i;
        *fields += each->role == PART_FIELD;
    }
    return start;
}

static bool begins_sentence(const char *at) {
    token next = token_at(at);
    return next.kind == TOKEN_WORD && *next.end != '=';
}

/* Where some lines end, the rest is optional. Returns false if the lines stop being columns. */
static bool take_columns(aligner *self, size_t first) {
    for (size_t optional_parts = 0, prose_fields;;) {
        bool some_ended = drop_lines(&self->lines, is_at_end);
        if (!self->lines.count) return true;
        if (some_ended) ARRAY_PUSH(self->parts, (part){.role = PART_OPEN});
        optional_parts += some_ended;
        find_prose(&self->parts, first, &prose_fields);
        bool is_spaced = is_separator(self, pilot(self)) && take_next(self);
        if (self->parts.count > MOST_PARTS || optional_parts > MOST_OPTIONAL_PARTS ||
            prose_fields > (some_ended ? 0 : MOST_PROSE_FIELDS) ||
            (some_ended && begins_sentence(pilot(self))))
            return false;
        if (is_spaced && (take_counted_list(self) || (some_ended && take_open_list(self))))
            continue;
        if (!is_spaced && !take_next(self)) return false;
    }
}

static bool ends_with_blank(const char *at) {
    return ((const char *)rawmemchr(at, '\n'))[-1] == ' ';
}

/* Words after the last value could be any words tomorrow, so they become one `rest`. A blank at the
 * end of every line shows a text that was always empty. */
void align_record(part_list *parts, cursors lines, char separator) {
    aligner self = {.parts = *parts, .separator = separator};
    copy_lines(&self.lines, &lines);
    bool is_whole = take_columns(&self, parts->count);
    size_t prose = find_prose(&self.parts, parts->count, &(size_t){0});
    bool has_rest = !is_whole || prose < self.parts.count;
    bool has_empty_rest = !has_rest && prose && last_part(&self)->role == PART_FIELD &&
                          !last_part(&self)->repeat &&
                          count_lines(&lines, ends_with_blank) == lines.count;
    self.parts.count = prose;
    if (has_empty_rest) ARRAY_PUSH(self.parts, (part){.role = PART_BLANKS});
    if (has_rest || has_empty_rest)
        ARRAY_PUSH(self.parts, (part){PART_FIELD, .kind.type = VALUE_REST});
    for (size_t i = parts->count, end = self.parts.count; i < end; i++) {
        if (self.parts.items[i].role == PART_OPEN)
            ARRAY_PUSH(self.parts, (part){.role = PART_CLOSE});
    }
    release(self.lines.items);
    *parts = self.parts;
}
