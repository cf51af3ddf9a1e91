/* How records are told apart. A record's head is its text up to the end of its first literal, and
 * the longest head that matches a line picks the record. Records with one head are told apart by
 * their whole text, which must then differ. A record with no fixed text comes after all others. */
#include "check.h"

static const char *after_blanks(const char *text) {
    return text + strspn(text, " \t");
}

bool steps_match_nothing(const step *steps) {
    EACH(const step, each, steps) {
        bool empty = each->kind == STEP_ABSENT || each->kind == STEP_END ||
                     each->kind == STEP_PAIRS || each->kind == STEP_COMPUTED || each->or_end;
        if (each->kind == STEP_LITERAL) empty = each->loose && !*after_blanks(each->text);
        if (each->kind == STEP_REPEAT)
            empty = !(each->at_least_one || each->fixed_count) || steps_match_nothing(each->body);
        if (each->kind == STEP_VALUE) {
            notation written = each->type->notation;
            empty = each->body ? steps_match_nothing(each->body)
                               : written >= AS_REST && written <= AS_STRING;
        }
        for (const step *branch = each->body; each->kind == STEP_CHOICE && branch;
             branch = branch->next) {
            empty |= steps_match_nothing(branch->body);
        }
        if (!empty) return false;
    }
    return true;
}

static const regex *run_of(generation *run, byte_set members, char how) {
    return regex_repeat(run, regex_set(run, members), how);
}

static const regex *anything(generation *run) {
    return run_of(run, set_outside((byte_set){0}), '*');
}

/* Unlike set_outside(), with the ends of a line. */
static byte_set all_but(const char *members) {
    byte_set set = {0};
    for (; *members; members++) set_add(&set, *members);
    return set_union(set_outside(set), set_of("\r\n"));
}

static const regex *maybe(generation *run, const regex *part) {
    return regex_repeat(run, part, '?');
}

static const regex *number_regex(generation *run, const type *number) {
    const regex *digits = run_of(run, set_of("0-9"), '+'),
                *hex = run_of(run, set_of("0-9a-fA-F"), '+');
    const regex *sign = maybe(run, regex_text(run, "-"));
    if (number->kind == TYPE_BOOL) return regex_set(run, set_of("01"));
    if (number->notation == AS_UNSIGNED || number->notation == AS_OCTAL) return digits;
    if (number->notation == AS_PREFIXED)
        return regex_then(run, regex_text(run, "0"),
                          maybe(run, regex_then(run, regex_set(run, set_of("xX")), hex)));
    if (number->notation == AS_HEX) return hex;
    if (number->notation == AS_POINTER)
        return regex_or(run, regex_text(run, "(nil)"), regex_then(run, regex_text(run, "0x"), hex));
    if (number->kind == TYPE_INTEGER) return regex_then(run, sign, digits);
    const regex *fraction = regex_then(run, regex_text(run, "."), digits);
    const regex *exponent = regex_then(run, regex_set(run, set_of("eE")),
                                       regex_then(run, run_of(run, set_of("+-"), '?'), digits));
    const regex *finite =
        regex_then(run, regex_or(run, regex_then(run, digits, maybe(run, fraction)), fraction),
                   maybe(run, exponent));
    static const char *const words[] = {"inf",      "Inf", "INF", "infinity",
                                        "Infinity", "nan", "NaN", "NAN"};
    for (size_t i = 0; i < TG_COUNT(words); i++)
        finite = regex_or(run, finite, regex_text(run, words[i]));
    return regex_then(run, sign, finite);
}

static const regex *escaped_run(generation *run, byte_set stops, const char *escape) {
    const regex *byte = regex_set(run, set_outside(set_union(stops, set_of(escape))));
    if (*escape)
        byte = regex_or(
            run, byte,
            regex_then(run, regex_text(run, escape), regex_set(run, set_outside((byte_set){0}))));
    return regex_repeat(run, byte, '*');
}

static const regex *quoted_regex(const grammar *self) {
    const char *quote = *self->quote ? self->quote : "\"";
    const regex *mark = regex_text(self->run, quote);
    return regex_then(self->run, mark,
                      regex_then(self->run, escaped_run(self->run, set_of(quote), "\\"), mark));
}

static const regex *value_regex(const grammar *self, const step *value) {
    generation *run = self->run;
    const regex *found = NULL;
    switch (value->type->notation) {
    case AS_NAMED:
        EACH(word, each, value->type->values) {
            const regex *spelling = regex_text(run, spelling_of(each)->text);
            found = found ? regex_or(run, found, spelling) : spelling;
        }
        return found;
    case AS_WORD:
        return run_of(run, set_outside(set_union(set_of(" \t"), set_of(value->text))), '+');
    case AS_REST:
    case AS_TEXT: return anything(run);
    case AS_STRING:
        found = escaped_run(run, set_of(value->text), self->escape);
        return *self->quote ? regex_or(run, quoted_regex(self), found) : found;
    case AS_TIME: return time_regex(run, value->type->time);
    case AS_QUOTED: return quoted_regex(self);
    case AS_TOKEN: return value->type->token->declared->pattern;
    default: return number_regex(run, value->type);
    }
}

/* `after_word`: a word or a token comes before, and would take the literal's first letter. */
static const regex *loose_regex(generation *run, const char *text, bool after_word, bool is_last) {
    const regex *blanks = run_of(run, set_of(" \t"), '*');
    text = after_blanks(text);
    const regex *found = after_word && tg_is_word(*text) ? run_of(run, set_of(" \t"), '+') : blanks;
    while (*text) {
        size_t size = strcspn(text, " ");
        found = regex_then(run, found, regex_text(run, arena_copy(run, text, size)));
        text = after_blanks(text + size);
        if (*text || !is_last) found = regex_then(run, found, blanks);
    }
    return found;
}

static const regex *steps_regex(const grammar *self, const step *steps, const step *last);

static const regex *step_regex(const grammar *self, const step *each) {
    generation *run = self->run;
    const regex *found = NULL;
    switch (each->kind) {
    case STEP_LITERAL: return regex_text(run, each->text);
    case STEP_BLANKS: return run_of(run, set_of(" \t"), each->or_end ? '*' : '+');
    case STEP_VALUE:
        return each->body ? steps_regex(self, each->body, NULL) : value_regex(self, each);
    case STEP_CHOICE:
        EACH(const step, branch, each->body) {
            const regex *option = steps_regex(self, branch->body, NULL);
            found = found ? regex_or(run, found, option) : option;
        }
        return found;
    case STEP_REPEAT:
        if (is_indented_list(each)) return regex_text(run, "");
        found = steps_regex(self, each->body, NULL);
        found = regex_then(
            run, found,
            regex_repeat(run, regex_then(run, steps_regex(self, each->between, NULL), found), '*'));
        return each->at_least_one || each->fixed_count ? found : maybe(run, found);
    case STEP_PAIRS: return anything(run);
    case STEP_END: return regex_then(run, run_of(run, set_of(" \t\r"), '*'), regex_text(run, "\n"));
    default: return regex_text(run, "");
    }
}

/* Up to and with `last`, or to the end if that is NULL. */
static const regex *steps_regex(const grammar *self, const step *steps, const step *last) {
    const regex *found = regex_text(self->run, "");
    bool after_word = false;
    EACH(const step, each, steps) {
        found =
            regex_then(self->run, found,
                       each->loose ? loose_regex(self->run, each->text, after_word, each == last)
                                   : step_regex(self, each));
        after_word = each->kind == STEP_VALUE && each->type->kind == TYPE_STRING;
        if (each == last) break;
    }
    return found;
}

static const char *trimmed(generation *run, const char *text) {
    text = after_blanks(text);
    size_t size = strlen(text);
    while (size && tg_is_blank(text[size - 1])) size--;
    return arena_copy(run, text, size);
}

/* Whether every way through the steps has a literal or an enum. */
static bool has_fixed_text(const step *steps) {
    EACH(const step, each, steps) {
        bool is_fixed = each->kind == STEP_LITERAL || each->kind == STEP_CHOICE;
        EACH(const step, branch, each->kind == STEP_CHOICE ? each->body : NULL)
            is_fixed &= has_fixed_text(branch->body);
        if (each->kind == STEP_VALUE)
            is_fixed = each->type->notation == AS_NAMED || has_fixed_text(each->body);
        if (is_fixed) return true;
    }
    return false;
}

static void assign_head(grammar *self, record *headed) {
    step *literal = headed->steps;
    bool may_come_first = true;
    for (; literal && literal->kind != STEP_LITERAL; literal = literal->next) {
        step alone = *literal;
        alone.next = NULL;
        may_come_first &= steps_match_nothing(&alone);
    }
    /* A format's only record is every line's record, whatever the line looks like. */
    if (self->record_count == 1 && literal != headed->steps && !self->skips_other_lines &&
        !headed->guard && !self->files->next)
        return;
    headed->head = steps_regex(self, headed->steps, literal);
    headed->is_fallback = !has_fixed_text(headed->steps);
    if (!literal) return;
    headed->head_end = literal;
    headed->keyword = trimmed(self->run, literal->text);
    headed->head_is_keyword = literal == headed->steps && !literal->loose;
    literal->opens_word = literal->loose && may_come_first && tg_is_letter(*literal->text) &&
                          strchr(literal->text, ' ');

    /* A keyword ends where a word does: "MPI_Wait" is no head of "MPI_Waitfor". */
    follower next = first_of(literal->next, (follower){.value = true});
    if (literal->loose || next.value || !tg_is_word(literal->text[strlen(literal->text) - 1]))
        return;
    const regex *boundary = regex_set(self->run, set_union(next.bytes, set_of(" \t\r\n")));
    headed->boundary = &boundary->set;
    headed->head = regex_then(self->run, headed->head, boundary);
}

static void tell_apart(grammar *self, record *earlier, record *later) {
    if (!earlier->whole) earlier->whole = steps_regex(self, earlier->steps, NULL);
    if (!later->whole) later->whole = steps_regex(self, later->steps, NULL);
    later->shadowed = true;
    if (!automata_overlap(self->run, regex_automaton(self->run, earlier->whole),
                          regex_automaton(self->run, later->whole)))
        return;
    refuse_again(self->run, later->declared->name->at, earlier->declared->name->at,
                 "give each its own keyword, or make one record with optional fields",
                 "the records '%s' and '%s' can match the same text", earlier->name, later->name);
}

/* Whether the steps can be read in only one way, and end with a literal or a closing quote. */
static bool ends_for_sure(const step *steps, bool *is_closed) {
    EACH(const step, each, steps) {
        if (each->kind == STEP_ABSENT || each->kind == STEP_END) continue;
        if (each->kind > STEP_VALUE || (each->type && each->type->notation == AS_TEXT))
            return false;
        *is_closed =
            each->kind == STEP_LITERAL || (each->type && each->type->notation == AS_QUOTED);
        if (!ends_for_sure(each->body, is_closed)) return false;
    }
    return true;
}

static bool begins_keyword(const record *shorter, const char *keyword) {
    size_t size = strlen(shorter->steps->text);
    return !strncmp(keyword, shorter->steps->text, size) &&
           (!shorter->boundary || set_has(shorter->boundary, (unsigned char)keyword[size]));
}

/* `heads` are the automata of all records' heads. */
static void find_closed(grammar *self, record *subject, automaton *const *heads) {
    bool is_closed = false;
    if (subject->whole || !ends_for_sure(subject->steps, &is_closed) || !is_closed) return;
    const regex *longer = NULL;
    if (heads) {
        if (subject->head->size > LARGEST_REGEX / 2) return;
        longer = regex_then(self->run, subject->head, run_of(self->run, all_but(""), '*'));
    }
    const automaton *extended = longer ? regex_automaton(self->run, longer) : NULL;
    EACH(record, other, extended ? self->records : NULL) {
        const automaton *head = *heads++;
        if (other == subject) continue;
        bool begins_it = subject->head_is_keyword && other->head_is_keyword
                             ? begins_keyword(subject, other->steps->text)
                             : automata_overlap(self->run, extended, head);
        if (begins_it) return;
    }
    subject->is_closed = true;
}

/* Whether all that `head` matches begins with `text`, after any blanks. */
static bool always_begins(generation *run, const regex *head, const char *text) {
    if (!regex_may_begin(head, *text)) return false;
    const automaton *matched = regex_automaton(run, head);
    for (size_t size = 0; text[size]; size++) {
        const regex *start = regex_then(run, run_of(run, set_of(" \t"), '*'),
                                        regex_text(run, arena_copy(run, text, size)));
        byte_set others = all_but(arena_text(run, "%c%s", text[size], size ? "" : " \t"));
        const regex *rest = regex_then(run, regex_set(run, others), run_of(run, all_but(""), '*'));
        if (automata_overlap(run, matched,
                             regex_automaton(run, regex_then(run, start, maybe(run, rest)))))
            return false;
    }
    return true;
}

/* Otherwise the comment would hide every such record. `last` is as for steps_regex(). */
static void put_before_comments(grammar *self, const step *steps, const step *last) {
    word block = {self->comments, .text = self->comment_open};
    EACH(word, each, self->comment_open ? &block : self->comments) {
        const regex *head = steps_regex(self, steps, last), *all = self->comment_like;
        if (!always_begins(self->run, head, each->text)) continue;
        self->comment_like = all ? regex_or(self->run, all, head) : head;
        return;
    }
}

void assign_heads(grammar *self) {
    EACH(record, each, self->records) assign_head(self, each);
    if (self->header) put_before_comments(self, self->header, NULL);
    EACH(record, each, self->header ? NULL : self->records) {
        if (each->head) put_before_comments(self, each->steps, each->head_end);
    }
    if (self->record_count == 1) {
        find_closed(self, self->records, NULL);
        return;
    }
    automaton **heads = arena_take(self->run, self->record_count * sizeof(automaton *));
    size_t count = 0;
    EACH(record, later, self->records) {
        if (regex_matches_nothing(later->head)) {
            refuse(self->run, later->declared->name->at, "give it a keyword",
                   "nothing tells the record '%s' apart", later->name);
        }
        heads[count] = regex_automaton(self->run, later->head);
        record *earlier = self->records;
        for (size_t i = 0; i < count; i++, earlier = earlier->next) {
            bool same = earlier->head_is_keyword && later->head_is_keyword
                            ? !strcmp(earlier->steps->text, later->steps->text)
                            : automata_overlap(self->run, heads[i], heads[count]);
            if (same && earlier->is_fallback == later->is_fallback &&
                earlier->file == later->file && !earlier->guard && !later->guard)
                tell_apart(self, earlier, later);
        }
        count++;
    }
    EACH(record, each, self->records) find_closed(self, each, heads);
}
