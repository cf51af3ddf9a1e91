/* Finds the records that wide comparisons can pick, which is several times as fast as the byte-wise
 * automaton. A keyword is only a shortcut: it picks what the longest head would. */
#include "check.h"

/* The bytes that are tested before the whole keyword is must lie in the padding. */
enum { LONGEST_KEYWORD = TG_PADDING - 16, MOST_RUN_RANGES = 5 };

static bool is_run(const regex *pattern, byte_run *run) {
    const regex *head = pattern->left,
                *loop = pattern->kind == REGEX_THEN ? pattern->right : pattern;
    if (loop->kind != (loop == pattern ? REGEX_PLUS : REGEX_STAR)) return false;
    if (head->kind != REGEX_SET || loop->left->kind != REGEX_SET) return false;
    *run = (byte_run){head->set, loop->left->set};
    unsigned ranges = 0;
    for (unsigned byte = 1; byte < 256; byte++) {
        if (set_has(&run->first, byte) && !set_has(&run->rest, byte)) return false;
    }
    for (byte_range range = NO_RANGE; set_next_range(&run->rest, &range);) ranges++;
    return ranges <= MOST_RUN_RANGES;
}

bool value_is_run(const type *value, byte_run *run) {
    if (value->token) return is_run(value->token->declared->pattern, run);
    *run = (byte_run){set_of("0-9"), set_of("0-9")};
    return value->kind == TYPE_INTEGER && value->notation <= AS_WRAPPED;
}

/* The usual spelling of a head that is a run and then literals, with its optional parts present.
 * Returns false at a step that does not fit that. */
static bool spell(generation *run, const step *steps, const step *last, shortcut *found) {
    EACH(const step, each, steps) {
        if (each->kind == STEP_CHOICE) {
            if (!spell(run, each->body->body, NULL, found)) return false;
        } else if (each->kind == STEP_VALUE && !found->text &&
                   value_is_run(each->type, &found->lead)) {
            found->text = "";
        } else if (each->kind == STEP_LITERAL && found->text) {
            found->text = arena_text(run, "%s%s", found->text, each->text);
        } else {
            return false;
        }
        if (each == last) break;
    }
    return true;
}

static bool begins_another_head(const grammar *self, const shortcut *shorter) {
    generation *run = self->run;
    size_t size = strlen(shorter->text);
    while (size && tg_is_blank(shorter->text[size - 1])) size--; /* a head may end before these */
    const regex *lead = regex_then(run, regex_set(run, shorter->lead.first),
                                   regex_repeat(run, regex_set(run, shorter->lead.rest), '*'));
    const regex *head =
        regex_then(run, lead, regex_text(run, arena_copy(run, shorter->text, size)));
    const regex *more = regex_repeat(
        run, regex_set(run, set_union(set_outside((byte_set){0}), set_of("\r\n"))), '+');
    const automaton *extended = regex_automaton(run, regex_then(run, head, more));
    EACH(const record, other, self->records) {
        if (other != shorter->record &&
            automata_overlap(run, extended,
                             regex_automaton(run, other->whole ? other->whole : other->head)))
            return true;
    }
    return false;
}

/* All shortcuts have one kind of run before them, so that it is measured once. */
static void add_led_shortcut(grammar *self, const record *picked) {
    shortcut found = {.record = picked};
    if (picked->whole || !picked->head_end ||
        !spell(self->run, picked->steps, picked->head_end, &found))
        return;
    if (!found.text || strlen(found.text) > LONGEST_KEYWORD ||
        set_has(&found.lead.rest, (unsigned char)*found.text))
        return;
    if (self->shortcuts && memcmp(&self->shortcuts->lead, &found.lead, sizeof found.lead) != 0)
        return;
    if (begins_another_head(self, &found)) return;
    list_append(&self->shortcuts, memcpy(NEW(self->run, shortcut), &found, sizeof found));
}

void find_shortcuts(grammar *self) {
    enum { MOST_LED_RECORDS = 128 }; /* each is compared with every other */
    EACH(record, each, self->records) {
        if (each->guard || each->file->index) return;
    }
    self->keywords_suffice = !self->files->next;
    EACH(record, each, self->records) {
        self->keywords_suffice &=
            each->head_is_keyword && !each->whole && strlen(each->steps->text) <= LONGEST_KEYWORD;
    }
    EACH(record, each, self->records) {
        if (self->keywords_suffice) {
            shortcut *added = NEW(self->run, shortcut);
            *added = (shortcut){self->shortcuts, each, .text = each->steps->text};
            self->shortcuts = added;
        } else if (self->record_count <= MOST_LED_RECORDS) {
            add_led_shortcut(self, each);
        }
    }
}
