/* Finds the header: the columns that nearly all lines share, up to the first that could be a
 * keyword. */
#include "columns.h"

/* The line's end if it has none. */
static const char *end_of_tag(const char *at) {
    while (*at != '\n' && !TG_SAME(at, ": ")) at++;
    return *at == '\n' ? at : at + 2;
}

static bool has_short_tag(const char *at) {
    return end_of_tag(at) == at + strcspn(at, " \n") + 1;
}

static bool has_pid(const char *at) {
    at += strcspn(at, "[:\n");
    return *at == '[' && tg_is_digit(at[1]) &&
           TG_SAME(at + 1 + strspn(at + 1, "0123456789"), "]: ");
}

static bool has_plain_tag(const char *at) {
    return has_pid(at) || TG_SAME(at + strcspn(at, "[:\n"), ": ");
}

static bool lacks_tag(const char *at) {
    return !memmem(at, strcspn(at, "\n"), ": ", 2);
}

/* Who wrote the line, as in "sshd[71]: " and "db.Pool: ". */
static bool take_tag(aligner *self) {
    static const part pid[] = {{.role = PART_OPEN},
                               {PART_LITERAL, .text = {"[", 1}},
                               {PART_FIELD, .kind = {VALUE_I64, .meaning = "pid"}},
                               {PART_LITERAL, .text = {"]", 1}},
                               {.role = PART_CLOSE}};
    cursors *lines = &self->lines;
    token_kind first = token_at(pilot(self)).kind;
    if (first == TOKEN_MARK || first == TOKEN_TIME || count_lines(lines, lacks_tag) > self->slack ||
        count_lines(lines, has_short_tag) * 2 <= lines->count)
        return false;
    drop_lines(lines, lacks_tag);
    bool with_pid =
        count_lines(lines, has_pid) && count_lines(lines, has_plain_tag) == lines->count;
    bool is_padded = false;
    ARRAY_EACH(const char *, at, *lines) {
        const char *end = end_of_tag(*at);
        *at = tg_skip_blanks(end);
        is_padded |= *at > end;
    }

    value_kind tag = {with_pid ? VALUE_STRING : VALUE_TEXT, .meaning = "tag"};
    ARRAY_PUSH(self->parts, (part){PART_FIELD, .kind = tag});
    for (size_t i = 0; with_pid && i < TG_COUNT(pid); i++) ARRAY_PUSH(self->parts, pid[i]);
    ARRAY_PUSH(self->parts, (part){PART_LITERAL, .text = {": ", 2}});
    if (is_padded) ARRAY_PUSH(self->parts, (part){.role = PART_PADDING});
    return true;
}

/* A bare word could be a keyword. These show that the words before them were not. */
static bool is_landmark(const part *each) {
    if (each->role == PART_LITERAL) return strchr("]}", *each->text.data);
    const value_kind *kind = &each->kind;
    return kind->type == VALUE_TIME || kind->unit ||
           (kind->meaning && !strcmp(kind->meaning, "level"));
}

static bool is_between_columns(const aligner *self) {
    const part *last = last_part(self);
    if (self->closer || last->role == PART_FIELD) return false;
    return last->role != PART_LITERAL || *last->text.data == ' ' ||
           *last->text.data == self->separator;
}

part_list align_header(cursors *lines, char separator) {
    aligner self = {.separator = separator, .slack = lines->count / 100, .in_header = true};
    copy_lines(&self.lines, lines);
    size_t size = 0, bare_words = 0;
    for (bool has_tag = false;
         !has_tag && self.parts.count < MOST_PARTS / 2 && bare_words <= MOST_PROSE_FIELDS;) {
        size_t first = self.parts.count;
        has_tag = size && is_between_columns(&self) && take_tag(&self);
        if (!has_tag && !take_next(&self)) break;
        for (const part *each = self.parts.items + first; each < ARRAY_END(self.parts); each++)
            bare_words =
                is_landmark(each) ? 0 : bare_words + (each->role == PART_FIELD && each->is_prose);
        if (has_tag || (!bare_words && is_between_columns(&self))) {
            size = self.parts.count;
            copy_lines(lines, &self.lines);
        }
    }
    self.parts.count = size;
    return self.parts;
}
