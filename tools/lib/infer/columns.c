#include "columns.h"

/* ---- How far a part reads. NULL if the line does not have it. ---- */

/* A field must be followed by the token `until`. No text stands for a separator or the end. */
typedef struct proposal {
    part part;
    tg_string until;
} proposal;

static bool ends_field(const aligner *self, const char *at) {
    return is_separator(self, at) || is_at_end(at);
}

static bool is_dash(tg_string text) {
    return tg_same_string(text, string_of("-"));
}

static const char *end_of_value(const aligner *self, const proposal *wanted, const char *at) {
    const value_kind *kind = &wanted->part.kind;
    if (kind->type < VALUE_WORD) {
        token found = token_at(at);
        bool fits =
            kind_reads(kind, found.text) || (wanted->part.may_be_dash && is_dash(found.text));
        return fits ? found.end : NULL;
    }
    char stops[6] = {'\n', self->separator};
    if (wanted->until.size) stops[1] = *wanted->until.data;
    if (kind->type == VALUE_WORD)
        memcpy(stops + 2, " \t,", wanted->part.repeat == COMMA_LIST ? 3 : 2);
    size_t size = strcspn(at, stops);
    return size || kind->type != VALUE_WORD ? at + size : NULL;
}

static const char *end_of_field(const aligner *self, const proposal *wanted, const char *at) {
    at = end_of_value(self, wanted, at);
    while (at && wanted->part.repeat == COMMA_LIST && *at == ',')
        at = end_of_value(self, wanted, at + 1);
    while (at && wanted->part.repeat == OPEN_LIST && !is_at_end(at) && is_separator(self, at))
        at = end_of_value(self, wanted, token_at(at).end);
    if (!at) return NULL;
    bool ends = wanted->until.size ? tg_same_string(token_at(at).text, wanted->until)
                                   : ends_field(self, at);
    return ends ? at : NULL;
}

static const char *end_of_part(const aligner *self, const proposal *wanted, const char *at) {
    switch (wanted->part.role) {
    case PART_FIELD: return end_of_field(self, wanted, at);
    case PART_PADDING: return tg_skip_blanks(at);
    case PART_BLANKS: return tg_is_blank(*at) ? tg_skip_blanks(at) : NULL;
    default:
        return tg_same_string(token_at(at).text, wanted->part.text) ? at + wanted->part.text.size
                                                                    : NULL;
    }
}

/* ---- Taking parts ---- */

static bool take(aligner *self, proposal wanted) {
    size_t misses = 0, kept = 0;
    ARRAY_EACH(const char *, at, self->lines) {
        if (!end_of_part(self, &wanted, *at) && ++misses > self->slack) return false;
    }
    ARRAY_EACH(const char *, at, self->lines) {
        const char *end = end_of_part(self, &wanted, *at);
        if (end) self->lines.items[kept++] = end;
    }
    self->lines.count = kept;
    self->slack -= misses;
    ARRAY_PUSH(self->parts, wanted.part);
    return true;
}

static bool take_literal(aligner *self, token next) {
    static const char opening[] = "([{<", closing[] = ")]}>";
    part literal = {PART_LITERAL, next.text, .is_prose = next.kind == TOKEN_WORD};
    if (!take(self, (proposal){.part = literal})) return false;
    const char *bracket = strchr(opening, *next.text.data);
    if (self->closer && *self->closer == *next.text.data) self->closer = NULL;
    if (bracket) self->closer = closing + (bracket - opening);
    return true;
}

static bool has_blank(const char *at) {
    return tg_is_blank(*at);
}

/* One blank in every line is a literal, which merges with its neighbours. */
static bool take_blanks(aligner *self) {
    part blank = {PART_LITERAL, .text = string_of(self->separator == '\t' ? "\t" : " ")};
    bool is_single = true;
    ARRAY_EACH(const char *, at, self->lines)
        is_single &= tg_same_string(token_at(*at).text, blank.text);
    return take(self, (proposal){.part = is_single ? blank : (part){.role = PART_BLANKS}});
}

/* Blanks after a mark that only some lines have, or where a number may be padded to a width. */
static bool take_padding(aligner *self) {
    if (self->separator == '\t' || (self->parts.count && last_part(self)->role != PART_LITERAL))
        return false;
    size_t padded = count_lines(&self->lines, has_blank);
    char before = pilot(self)[-1];
    bool is_padded =
        strchr("\n([", before) || (padded < self->lines.count && strchr(":] ", before));
    return padded && is_padded && take(self, (proposal){.part.role = PART_PADDING});
}

bool take_field(aligner *self, part field, const char *until) {
    token next = until && !ends_field(self, until) ? token_at(until) : (token){0};
    field.role = PART_FIELD;
    if (!take(self, (proposal){field, next.text})) return false;
    if (next.text.size) take_literal(self, next);
    return true;
}

/* ---- Proposing fields ---- */

/* A dash among numbers stands for none. */
static part field_for_tokens(const aligner *self) {
    value_list values = {0};
    size_t words = 0;
    ARRAY_EACH(const char *, at, self->lines) {
        token next = token_at(*at);
        words += next.kind == TOKEN_WORD;
        if (!is_dash(next.text)) ARRAY_PUSH(values, next.text);
    }
    part field = {.kind = kind_of(&values, self->slack)};
    field.may_be_dash = is_number(&field.kind) && values.count < self->lines.count;
    field.is_prose = field.kind.type == VALUE_WORD && words && pilot(self)[-1] != '=';
    release(values.items);
    return field;
}

static bool has_comma(const char *at) {
    return *token_at(at).end == ',';
}

/* If every line has a comma there, the values may well mean different things. */
static bool take_comma_list(aligner *self, part field) {
    size_t commas = count_lines(&self->lines, has_comma);
    if (!commas || commas == self->lines.count || self->separator == ',') return false;
    field.repeat = COMMA_LIST;
    field.may_be_dash = false;
    field.is_prose &= self->in_header; /* there it could still be the keyword */
    return take_field(self, field, NULL);
}

static bool take_value(aligner *self, part field) {
    const char *end = token_at(pilot(self)).end;
    return field.kind.type < VALUE_WORD && token_at(end).kind <= TOKEN_WORD &&
           take_field(self, field, end);
}

/* A word ends at its first mark, or before its last, or at the separator. */
static bool take_word(aligner *self, part field) {
    field.kind = (value_kind){VALUE_WORD, .meaning = field.kind.meaning};
    field.may_be_dash = false;
    const char *start = pilot(self), *last = start + strcspn(start, " \t\n") - 1;
    const char *ends[] = {token_at(start).end, MAX(start, last)};
    for (size_t i = 0; i < TG_COUNT(ends); i++) {
        if (token_at(ends[i]).kind == TOKEN_MARK && take_field(self, field, ends[i])) return true;
    }
    return take_comma_list(self, field) || take_field(self, field, NULL);
}

/* In brackets, a text may have blanks. After "=" or a separator, it may be empty. */
static bool take_text(aligner *self, part field) {
    part text = {.kind = {VALUE_TEXT, .meaning = field.kind.meaning}};
    if ((self->closer && take_field(self, text, self->closer)) || take_word(self, field))
        return true;
    text.kind.type = VALUE_STRING;
    return (pilot(self)[-1] == '=' || self->separator != ' ') && take_field(self, text, NULL);
}

/* Of "- -", each is a value that is not known, as in a web server's log. */
static bool is_fixed_text(const aligner *self, token next) {
    const char *at = next.text.data;
    if (next.kind == TOKEN_WORD) return !self->in_header || *next.end == '=';
    return next.kind == TOKEN_MARK && !TG_SAME(at, "- -") && !TG_SAME(at - 2, "- -");
}

bool take_next(aligner *self) {
    token next = token_at(pilot(self));
    bool is_value = pilot(self)[-1] == '=' && next.kind == TOKEN_WORD && *next.end != '=';
    if (take_padding(self) || (tg_is_blank(*next.text.data) && take_blanks(self))) return true;
    if (is_fixed_text(self, next) && !is_value && take_literal(self, next)) return true;
    part field = field_for_tokens(self);
    return take_value(self, field) || (is_number(&field.kind) && take_comma_list(self, field)) ||
           take_text(self, field);
}
