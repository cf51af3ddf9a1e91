/* Sorts lines into records. After the header, the words that a line begins with lead down a tree,
 * and the lines that go no further than a node are the record with that keyword. */
#include "infer.h"

enum {
    MOST_DRAFTED_RECORDS = 100,
    MOST_KEYWORD_BYTES = 120,
    MOST_WORDS_AT_A_PLACE = 8, /* more are the values of a field */
    LINES_THAT_SHOW_RARITY = 100
};

/* ---- What the lines share ---- */

static size_t count_tokens(const char *at, char byte) {
    size_t count = 0;
    for (token next = token_at(at); next.kind != TOKEN_END; next = token_at(next.end))
        count += *next.text.data == byte;
    return count;
}

/* Nearly every line has it twice. Prose has the last three too, so they must outnumber blanks. */
static char find_separator(const cursors *lines) {
    for (const char *mark = "\t|;,:"; *mark; mark++) {
        size_t without = 0, most = lines->count / 10;
        for (size_t i = 0; i < lines->count && without <= most; i++) {
            size_t count = count_tokens(lines->items[i], *mark);
            without +=
                count < 2 || (!strchr("\t|", *mark) && count <= count_tokens(lines->items[i], ' '));
        }
        if (without <= most) return *mark;
    }
    return ' ';
}

static token first_of_kinds(const char *at, token_kind one, token_kind other) {
    token next = token_at(at);
    while (next.kind != TOKEN_END && next.kind != one && next.kind != other)
        next = token_at(next.end);
    return next;
}

static bool begins_with_time(const char *line) {
    return first_of_kinds(line, TOKEN_TIME, TOKEN_WORD).kind == TOKEN_TIME;
}

static bool lacks_time(const char *line) {
    return first_of_kinds(line, TOKEN_TIME, TOKEN_END).kind == TOKEN_END;
}

/* ---- The tree of keywords ---- */

/* The lines that go on with one word. */
typedef struct branch {
    tg_string word; /* with the marks and blanks before it */
    cursors lines;
    token follower; /* the next word of the first, or its end */
} branch;

typedef ARRAY(branch) branch_list;

static token next_word(const char *at) {
    token next = token_at(at);
    while (next.kind == TOKEN_BLANKS || next.kind == TOKEN_MARK) next = token_at(next.end);
    return next;
}

/* A word after "=" is a value, and so is "ff" in a column of numbers. */
static bool may_join_keyword(token word, bool is_among_numbers) {
    const char *at = word.text.data;
    return word.kind == TOKEN_WORD && at[-1] != '=' &&
           !(is_among_numbers && strspn(at, "0123456789abcdef") == word.text.size);
}

/* The lines that go on with no word are added to `others`. */
static branch_list split_by_word(const cursors *lines, size_t keyword_size, cursors *others) {
    bool has_numbers = false;
    ARRAY_EACH(const char *, at, *lines) has_numbers |= tg_is_digit(*next_word(*at).text.data);
    KEYED_ARRAY(branch) found = {0};
    ARRAY_EACH(const char *, at, *lines) {
        token next = next_word(*at);
        tg_string word = text_between(*at, next.end);
        if (may_join_keyword(next, has_numbers) && keyword_size + word.size <= MOST_KEYWORD_BYTES) {
            branch *own =
                KEYED_ITEM(found, hash_text(word), (branch){word, .follower = next_word(next.end)});
            ARRAY_PUSH(own->lines, *at);
        } else {
            ARRAY_PUSH(*others, *at);
        }
    }
    tg_id_map_free(&found.numbers);
    return (branch_list){found.items, found.count, found.capacity};
}

/* Past the first word, words are values if they are many, or if two have the same word after them,
 * as the names in "for ada from" and "for bob from". A capital marks a keyword, as in a title. */
static bool is_value(const branch *self, const branch_list *all) {
    char first = *next_word(self->word.data).text.data;
    if (first >= 'A' && first <= 'Z' && *self->word.data == ' ' &&
        self->follower.kind >= TOKEN_WORD)
        return false;
    if (all->count > MOST_WORDS_AT_A_PLACE) return true;
    ARRAY_EACH(const branch, other, *all) {
        if (other != self && self->follower.kind <= TOKEN_WORD &&
            tg_same_string(other->follower.text, self->follower.text))
            return true;
    }
    return false;
}

/* Adds the records below a node, and returns the lines that stay at it. */
static cursors add_records(draft *self, const cursors *lines, size_t keyword_size,
                           size_t least_lines) {
    cursors staying = {0};
    branch_list branches = split_by_word(lines, keyword_size, &staying);
    ARRAY_EACH(branch, each, branches) {
        if (each->lines.count < least_lines || (keyword_size && is_value(each, &branches))) {
            ARRAY_EACH(const char *, at, each->lines) ARRAY_PUSH(staying, *at);
            continue;
        }
        ARRAY_EACH(const char *, at, each->lines) *at += each->word.size;
        tg_string keyword = {each->word.data - keyword_size, keyword_size + each->word.size};
        cursors own = add_records(self, &each->lines, keyword.size, least_lines);
        if (!own.count) continue;
        draft_record added = {.has_keyword = true, .lines = own};
        ARRAY_PUSH(added.parts, (part){PART_LITERAL, .text = keyword});
        ARRAY_PUSH(self->records, added);
    }
    return staying;
}

/* Rare keywords are left out until the records are few enough. Returns the lines that have none. */
static cursors group_by_keyword(draft *self, const cursors *lines, size_t least_lines) {
    cursors others;
    do {
        self->records.count = 0;
        others = add_records(self, lines, 0, least_lines);
        least_lines *= 2;
    } while (self->records.count > MOST_DRAFTED_RECORDS);
    ARRAY_EACH(draft_record, each, self->records)
        align_record(&each->parts, each->lines, self->separator);
    return others;
}

/* In a table with no header row, the many words of the first column are no keywords. */
static bool is_first_cell_a_value(const draft *self, const cursors *lines, const cursors *others) {
    if (self->separator == ' ' ||
        (self->records.count <= MOST_WORDS_AT_A_PLACE && others->count * 2 <= lines->count))
        return false;
    size_t separators = count_tokens(lines->items[0], self->separator);
    ARRAY_EACH(const char *, at, *lines) {
        if (count_tokens(*at, self->separator) != separators) return false;
    }
    return separators;
}

/* ---- Drafts ---- */

static void draft_lines(draft *self, const sample *from) {
    cursors lines = {0};
    copy_lines(&lines, &from->lines);
    if (count_lines(&lines, is_comment) < lines.count && drop_lines(&lines, is_comment))
        tg_buffer_append_text(&self->settings, "comment \"#\";\n");
    size_t count = lines.count;
    /* The others, such as a stack trace's, may well be the most. */
    if (count_lines(&lines, begins_with_time) * 4 >= count) drop_lines(&lines, lacks_time);
    self->separator = find_separator(&lines);
    if (self->separator != ' ')
        tg_buffer_printf(&self->settings, "separator %s;\n",
                         quoted((tg_string){&self->separator, 1}));
    self->header = align_header(&lines, self->separator);
    if (lines.count < count) tg_buffer_append_text(&self->settings, "other_lines skip;\n");
    if (self->separator == ' ' && draft_pairs(self, &lines)) return;

    cursors others = group_by_keyword(self, &lines, count < LINES_THAT_SHOW_RARITY ? 1 : 2);
    if (is_first_cell_a_value(self, &lines, &others)) {
        self->records.count = 0;
        others = lines;
    }
    draft_record last = {.takes_others = self->records.count};
    if (!last.takes_others) {
        last.parts = self->header;
        self->header = (part_list){0};
    }
    if (others.count) align_record(&last.parts, others, self->separator);
    last.takes_others |= last.parts.count == 1 && last.parts.items->kind.type == VALUE_REST;
    ARRAY_PUSH(self->records, last);
}

void draft_grammar(draft *self, const sample *from) {
    if (!draft_json(self, from) && !draft_pairs(self, &from->lines) &&
        !draft_table(self, &from->lines) && !draft_named_columns(self, &from->lines))
        draft_lines(self, from);
}

static void drop_shared_parts(part_list *parts, const base_grammar *base) {
    size_t shared = base->leading_parts + base->trailing_parts;
    if (parts->count <= shared) return;
    parts->count -= shared;
    memmove(parts->items + 1, parts->items + 1 + base->leading_parts,
            (parts->count - 1) * sizeof(part));
}

/* If the base has no separator, what divides the fields is written out. */
void draft_extension(draft *self, const sample *from) {
    self->separator = self->base.separator;
    if (!self->separator) self->separator = find_separator(&from->lines);
    cursors others = group_by_keyword(self, &from->lines, 1);
    ARRAY_EACH(draft_record, each, self->records) drop_shared_parts(&each->parts, &self->base);
    if (!self->records.count && others.count) {
        draft_record only = {0};
        align_record(&only.parts, others, self->separator);
        ARRAY_PUSH(self->records, only);
    }
    self->separator = self->base.separator;
}
