/* Drafts lines of key=value pairs. */
#include "keyed.h"

/* Returns how many of the line's words are no pairs. */
static size_t gather_pairs(gathered *self, const char *at, size_t *words) {
    size_t bare = 0;
    for (at = tg_skip_blanks(at); *at != '\n'; at = tg_skip_blanks(at), ++*words) {
        const char *key = at, *sign = at + strcspn(at, "= \t\n");
        token value = token_at(sign + (*sign == '='));
        at = *sign == '=' && value.kind == TOKEN_QUOTED ? value.end : sign + strcspn(sign, " \t\n");
        if (*sign == '=')
            gather_value(self, text_between(key, sign), text_between(sign + 1, at));
        else
            bare++;
    }
    return bare;
}

static part field_for_pair(const value_list *values) {
    if (kind_of(values, 0).type != VALUE_QUOTED) return field_for_text(values);
    part field = {PART_FIELD, .kind = time_or_string(values)};
    if (field.kind.spelling) field.kind.spelling = format_text("\"%s\"", field.kind.spelling);
    return field;
}

bool draft_pairs(draft *self, const cursors *lines) {
    gathered found = {.rows = lines->count};
    size_t led_by_pair = 0, words = 0, bare = 0;
    ARRAY_EACH(const char *, line, *lines) led_by_pair += *token_at(*line).end == '=';
    if (!are_nearly_all(led_by_pair, found.rows)) return false;
    ARRAY_EACH(const char *, line, *lines) bare += gather_pairs(&found, *line, &words);
    if (!are_nearly_all(words - bare, words) || words < 2 * found.rows) return false;
    self->encoding = DRAFTS_PAIRS;
    tg_buffer_append_text(&self->settings, "separator \" \";\nquote \"\\\"\";\n");
    add_keyed_record(self, &found, field_for_pair, true);
    return true;
}
