/* Drafts rows under a row of names. */
#include "keyed.h"

#include <tracegram/internal/scalar.h>
#include <tracegram/internal/table.h>

enum { MOST_COLUMNS = 10000 };

/* ---- Cells between separators ---- */

/* Returns the row's end. A quoted cell may go on in the lines below, up to `last`. A row whose
 * quote does not close has no cells. */
static const char *split_row(value_list *cells, const char *at, const char *last,
                             const char *separator) {
    const char *end = (const char *)rawmemchr(last, '\n') + 1;
    for (cells->count = 0;; at++) {
        tg_cell cell = tg_find_cell(at, end, &(tg_dialect){separator, 1, '"'});
        if (!cell.end) {
            cells->count = 0;
            return at;
        }
        ARRAY_PUSH(*cells, cell.text);
        at = cell.end;
        if (*at != *separator) return at;
    }
}

static bool are_names(const value_list *cells) {
    size_t named = 0;
    ARRAY_EACH(const tg_string, each, *cells) {
        if (!each->size) continue;
        if (tg_is_digit(each->data[*each->data == '-']) || each->size > LONGEST_KEY) return false;
        named++;
    }
    return named >= 2 && cells->count <= MOST_COLUMNS;
}

/* A table cannot tell such columns apart, in any letter case. They lose their names. */
static void drop_repeated_names(const value_list *names) {
    ARRAY_EACH(tg_string, each, *names) {
        tg_string name = *each;
        for (tg_string *other = each + 1; name.size && other < ARRAY_END(*names); other++) {
            if (other->size == name.size && !strncasecmp(other->data, name.data, name.size))
                each->size = other->size = 0;
        }
    }
}

/* Of the same length. Joined files repeat their header. */
static bool repeats_names(const value_list *cells, const value_list *names) {
    for (size_t i = 0; i < cells->count; i++) {
        if (names->items[i].size && !tg_same_string(cells->items[i], names->items[i])) return false;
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
        gather_value(self, names->items[i],
                     bits || !cells->items[i].size ? (tg_string){0} : cells->items[i]);
    }
}

static bool draft_table_by(draft *self, const cursors *lines, const char *separator) {
    value_list names = {0}, cells = {0};
    size_t first = 0, rows = 0, sound = 0, comments = count_lines(lines, is_comment);
    while (first + 1 < lines->count && is_comment(lines->items[first])) first++;
    const char *end = split_row(&names, lines->items[first], lines->items[first], separator);
    if (!are_names(&names)) return false;
    drop_repeated_names(&names);

    gathered found = {0};
    unsigned absent = 0;
    for (size_t i = first + 1; i < lines->count; i++) {
        if (lines->items[i] < end) continue;
        const char *last = lines->items[MIN(i + MOST_LINES_IN_A_ROW, lines->count) - 1];
        end = split_row(&cells, lines->items[i], last, separator);
        bool is_sound = cells.count == names.count;
        rows += is_sound || !is_comment(lines->items[i]);
        sound += is_sound;
        comments -= is_sound && is_comment(lines->items[i]);
        if (is_sound && !repeats_names(&cells, &names)) gather_row(&found, &names, &cells, &absent);
    }
    if (!found.columns.count || !are_nearly_all(sound, rows)) return false;

    self->encoding = DRAFTS_TABLE;
    tg_buffer_printf(&self->settings, "separator %s;\n", quoted(string_of(separator)));
    if (comments && comments == count_lines(lines, is_comment))
        tg_buffer_append_text(&self->settings, "comment \"#\";\n");
    if (absent) {
        tg_buffer_append_text(&self->settings, "absent");
        for (unsigned k = 0; k < TG_COUNT(absent_texts); k++) {
            if (absent >> k & 1) tg_buffer_printf(&self->settings, " \"%s\"", absent_texts[k]);
        }
        tg_buffer_append_text(&self->settings, ";\n");
    }
    add_keyed_record(self, &found, field_for_text, found.columns.count < names.count);
    return true;
}

bool draft_table(draft *self, const cursors *lines) {
    static const char *const separators[] = {"\t", "|", ";", ","};
    for (size_t i = 0; i < TG_COUNT(separators); i++) {
        if (draft_table_by(self, lines, separators[i])) return true;
    }
    return false;
}

/* ---- Numbers in columns between blanks ---- */

static void split_at_blanks(value_list *words, const char *at) {
    for (words->count = 0; *(at = tg_skip_blanks(at)) != '\n'; at += ARRAY_END(*words)[-1].size)
        ARRAY_PUSH(*words, (tg_string){at, strcspn(at, " \t\n")});
}

static bool begins_with_number(const char *line) {
    line = tg_skip_blanks(line);
    return tg_is_digit(line[*line == '-']);
}

/* The names are in the first line, or in the last of the comments at the top. */
bool draft_named_columns(draft *self, const cursors *lines) {
    size_t first = 0;
    while (first + 1 < lines->count && is_comment(lines->items[first + 1])) first++;
    const char *heading = lines->items[first];
    value_list names = {0}, cells = {0};
    split_at_blanks(&names, heading + is_comment(heading));
    if ((first && !is_comment(*lines->items)) || !are_names(&names)) return false;

    gathered found = {0};
    for (size_t i = first + 1; i < lines->count; i++) {
        split_at_blanks(&cells, lines->items[i]);
        if (is_comment(lines->items[i])) continue;
        if (cells.count != names.count) return false;
        if (repeats_names(&cells, &names)) continue;
        if (!begins_with_number(lines->items[i])) return false;
        for (size_t k = 0; k < cells.count; k++)
            gather_value(&found, names.items[k], cells.items[k]);
        found.rows++;
    }
    if (found.columns.count < names.count) return false;

    self->separator = ' ';
    tg_buffer_append_text(&self->settings, "blanks free;\ncomment \"#\";\n");
    add_keyed_record(self, &found, field_for_text, false);
    if (is_comment(heading)) return true;
    draft_record top = {.has_keyword = true};
    ARRAY_PUSH(top.parts, (part){PART_LITERAL, .text = self->records.items->parts.items->text});
    ARRAY_PUSH(top.parts, (part){.role = PART_BLANKS});
    ARRAY_PUSH(top.parts, (part){PART_FIELD, .kind = {VALUE_REST, .meaning = "names"}});
    ARRAY_PUSH(self->records, top);
    return true;
}
