/* Names records by their keywords and fields by their neighbours, and picks the field for @time. */
#include "infer.h"

#include "tools/lib/job/name_set.h"

enum { MOST_NAME_WORDS = 5, LONGEST_NAME = 40 };

static bool is_capital(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

static bool is_alphanumeric(char byte) {
    return tg_is_letter(byte) || tg_is_digit(byte);
}

/* The text's words, as "JobId" or else with `joint`, as "job_id". NULL if it has no letter. */
static const char *name_from(tg_string text, const char *joint) {
    char name[LONGEST_NAME + 2];
    size_t size = 0, words = 0;
    for (size_t i = 0; i < text.size && size < LONGEST_NAME; i++) {
        char byte = text.data[i], before = text.data[i - (i > 0)];
        if (size ? !is_alphanumeric(byte) : !tg_is_letter(byte)) continue;
        bool begins_word = !size || !is_alphanumeric(before) || (is_capital(byte) && before >= 'a');
        if ((words += begins_word) > MOST_NAME_WORDS) break;
        if (begins_word && size && *joint) name[size++] = *joint;
        name[size++] =
            (char)(begins_word && !*joint && tg_is_letter(byte) ? byte & ~0x20 : byte | 0x20);
    }
    return size ? copy_text(name, size) : NULL;
}

const char *format_name_for(const char *path) {
    const char *file = basename(path),
               *name = name_from((tg_string){file, strcspn(file, ".")}, "-");
    return name ? name : "log";
}

static name_set taken_names(const name_list *of_base, const char *reserved) {
    name_set taken = {0};
    name_set_claim(&taken, reserved);
    ARRAY_EACH(const char *, each, *of_base) name_set_claim(&taken, *each);
    return taken;
}

/* ---- Fields ---- */

static bool is_listed(const char *list, const char *word) {
    return strstr(list, format_text(" %s ", word));
}

/* NULL for a word that says nothing of a value. */
static const char *name_from_word(tg_string word) {
    static const char idle[] =
        " a an and are as at be by for from has in is of on or the to was with ";
    const char *name = name_from(word, "_");
    return name && !is_listed(idle, name) ? name : NULL;
}

/* A keyword of one word, or with capitals, names its record and not the first field. */
static const char *word_before(const part_list *parts, const part *field) {
    bool is_joined = false;
    for (const part *each = field; each-- > parts->items && each->role != PART_FIELD;) {
        if (each->role != PART_LITERAL) continue;
        const char *start = each->text.data, *end = start + each->text.size, *word = end;
        while (word > start && (tg_is_word(word[-1]) || word[-1] == '-')) word--;
        if (word < end && *word != '-')
            return each->is_prose || (word > start && !is_capital(*word)) || is_joined
                       ? name_from_word(text_between(word, end))
                       : NULL;
        is_joined |= *start == '=' || !strncmp(start, ": ", 2);
        if (strchr(",;", *start)) break;
    }
    return NULL;
}

static bool is_one_blank(const part_list *parts, const part *each) {
    return each < ARRAY_END(*parts) && tg_same_string(each->text, string_of(" "));
}

/* As in "12ms" and "4096 bytes". In "3 tag 5", the word names the next field. */
static const char *unit_after(const part_list *parts, const part *field) {
    const part *next = field + 1;
    next += is_one_blank(parts, next);
    if (next == ARRAY_END(*parts) || next->role != PART_LITERAL || !next->is_prose) return NULL;
    if (next > field + 1 && next + 2 < ARRAY_END(*parts) && is_one_blank(parts, next + 1) &&
        next[2].role == PART_FIELD)
        return NULL;
    return strchr(":=", next->text.data[next->text.size]) ? NULL : name_from_word(next->text);
}

static const char *name_for_field(const part_list *parts, const part *field) {
    const value_kind *kind = &field->kind;
    const char *name = field->text.size ? name_from(field->text, "_") : word_before(parts, field);
    if (name) return name;
    if (field->is_time || kind->type == VALUE_TIME) return "time";
    if (kind->meaning) return kind->meaning;
    if (field->repeat) return "values";
    if (kind->type == VALUE_OTHER_PAIRS) return "others";
    if (!is_number(kind))
        return kind->type == VALUE_WORD ? "name" : kind->type == VALUE_BOOLEAN ? "flag" : "text";
    const part *month = field - parts->items >= 2 ? field - 2 : field;
    if (month->kind.meaning && !strcmp(month->kind.meaning, "month")) return "day";
    name = unit_after(parts, field);
    return name ? name : "number";
}

static void name_fields(const draft *self, part_list *parts) {
    name_set taken = taken_names(&self->base.field_names, "record");
    if (!self->encoding) name_set_claim(&taken, "other"); /* the field of `Other` */
    ARRAY_EACH(const part, shared, self->header) {
        if (shared->name) name_set_claim(&taken, shared->name);
    }
    ARRAY_EACH(part, each, *parts) {
        if (each->role == PART_FIELD)
            each->name = name_set_claim(&taken, name_for_field(parts, each));
    }
}

/* ---- The time ---- */

/* 0 if it is no evident time. A number needs a key that says so, or else a place near the start. */
static int evidence_of_time(const part *field, size_t place) {
    enum { NEAR_THE_START = 6 };
    const value_kind *kind = &field->kind;
    if (field->repeat) return 0;
    if (kind->type == VALUE_TIME)
        return strpbrk(kind->spelling, "THI") ? 3 + !!strpbrk(kind->spelling, "FYy") : 1;
    const char *key = name_from(field->text, "_");
    if (key ? !is_listed(" t ts time timestamp ", key) : place >= NEAR_THE_START) return 0;
    if (kind->unit) return 2;
    return kind->rises && !key;
}

static bool mark_time(part_list *parts) {
    part *best = NULL;
    int most = 0;
    size_t place = 0;
    ARRAY_EACH(part, each, *parts) {
        int evidence = each->role == PART_FIELD ? evidence_of_time(each, place++) : 0;
        if (evidence > most) best = each, most = evidence;
    }
    if (best) best->is_time = true;
    return best;
}

/* Of "open fd=", the last word belongs to a field. */
static const char *name_from_keyword(const part_list *parts) {
    tg_string keyword = parts->items->text;
    const char *blank = memrchr(keyword.data, ' ', keyword.size);
    if (blank && keyword.data[keyword.size] == '=') keyword = text_between(keyword.data, blank);
    return name_from(keyword, "");
}

void name_draft(draft *self) {
    bool lacks_time = !mark_time(&self->header) && !self->base.name;
    name_fields(self, &self->header);

    name_set taken = taken_names(&self->base.type_names, "Unknown");
    ARRAY_EACH(draft_record, each, self->records) {
        const char *name = each->has_keyword ? name_from_keyword(&each->parts) : NULL;
        each->name = name_set_claim(&taken, name ? name : each->takes_others ? "Other" : "Entry");
        if (lacks_time && (self->encoding || (each == self->records.items && !each->has_keyword)))
            mark_time(&each->parts);
        name_fields(self, &each->parts);
    }
}
