/* Puts each record of a line format together: `line` around its keyword and its fields or pairs. */
#include "patterns.h"

enum { FEW_CHOICES = 8 };

step *add_key(lowering *self, step *pairs, const char *key, place at) {
    grammar *owner = self->grammar;
    const char *text =
        arena_text(owner->run, "%s%s", key, owner->encoding == ENCODING_PAIRS ? owner->assign : "");
    EACH(step, earlier, pairs->body) {
        if (strcmp(earlier->text, text) != 0) continue;
        refuse_again(owner->run, at, earlier->at, "remove one", "the key '%s' is declared twice",
                     key);
    }
    return add_step(owner, &pairs->body, (step){.kind = STEP_KEY, at, text});
}

void lower_key(lowering *self, step *pairs, const char *key, const item *written) {
    grammar *owner = self->grammar;
    if (has_modifier(written, "carried")) {
        lower_item(self, written);
        return;
    }
    if (!strcmp(written->type.name->text, "other_pairs") && !pairs->field) {
        pairs->field = declare_field(owner, self->fields, written,
                                     list_of(owner, pair_type(owner, written->at)));
        return;
    }
    step *added = add_key(self, pairs, key, written->at);
    item value = *written;
    value.optional = false;
    lowering inner = {owner, self->fields, self->separator, .steps = &added->body};
    lower_item(&inner, &value);
    added->field = find_field(*self->fields, written->text);
    added->field->optional = written->optional;
}

void lower_pairs(lowering *self, const declaration *written) {
    generation *run = self->grammar->run;
    step *pairs = add_step(self->grammar, self->steps,
                           (step){.kind = STEP_PAIRS,
                                  written->at,
                                  self->separator,
                                  .at_least_one = self->spacing == AFTER_LITERAL});
    for (const item *each = written->items; each; each = each->next) {
        const item *key = each;
        if (each->kind == ITEM_LITERAL && each->next) each = each->next;
        if (each->kind != ITEM_FIELD || !strcmp(each->text, "_") || !*key->text) {
            refuse(run, each->at, "a string before a field gives its key, if that is not its name",
                   "expected a named field");
        }
        if (each->repeat.how == '[' || (each->repeat.how && !each->repeat.by)) {
            refuse(run, each->at, "as in: ids:u64+ by \"=\"",
                   "a key's list has a separator, and no count");
        }
        lower_key(self, pairs, key->text, each);
    }
    self->spacing = AFTER_FIELD;
}

/* The parts of `line`, lowered once. The last two follow the keyword and the record's own fields.
 */
typedef struct line_layout {
    bool has_keyword;
    spacing after_leading;
    step *leading, *trailing;
} line_layout;

static const item *find_item(const item *items, item_kind kind) {
    while (items && items->kind != kind) items = items->next;
    return items;
}

static line_layout lower_line(grammar *self) {
    line_layout layout = {0};
    if (!self->line) return layout;
    const item *items = self->line->items, *keyword = find_item(items, ITEM_KEYWORD);
    const item *own = find_item(keyword ? keyword : items, ITEM_FIELDS);
    if (!own)
        refuse(self->run, self->line->at, "as in: line time:f64 KEYWORD FIELDS;",
               "'line' needs FIELDS, after any KEYWORD");
    if (own->condition)
        refuse(self->run, own->at, "remove it", "only in a 'frame' does FIELDS have a size");
    lowering state = {self, &self->common, self->separator, .steps = &self->header};
    lower_items(&state, items, keyword ? keyword : own);
    add_separator(&state, own->at);
    EACH(field, each, self->common) each->in_header = true;

    layout.has_keyword = keyword;
    state.steps = &layout.leading;
    state.spacing = AFTER_FIELD;
    if (keyword) lower_items(&state, keyword->next, own);
    layout.after_leading = state.spacing;

    state.steps = &layout.trailing;
    state.spacing = AFTER_FIELD;
    lower_items(&state, own->next, NULL);
    EACH(field, each, self->common) each->trailing = steps_mention(layout.trailing, each);
    mark_optional(self->common, self->header);
    mark_optional(self->common, layout.leading);
    mark_optional(self->common, layout.trailing);
    return layout;
}

static void fix_field(grammar *self, record *owner, const word *name) {
    step *found = owner->steps;
    while (found && !(found->kind == STEP_VALUE && found->field->common &&
                      !strcmp(found->field->name, name->text))) {
        found = found->next;
    }
    if (!found || !*name->argument->text) {
        refuse(self->run, name->at,
               "'with' gives the text that stands in place of a field after KEYWORD in 'line'",
               "'%s' cannot be replaced", name->text);
    }
    step *absent = NEW(self->run, step);
    *absent = (step){found->next, STEP_ABSENT, name->at, .field = found->field};
    found->field->optional = true;
    *found =
        (step){absent, STEP_LITERAL, name->at, name->argument->text, .loose = self->free_blanks};
}

void check_own_names(const grammar *self, const record *owner) {
    EACH(field, each, owner->fields) {
        const field *shared = each->hidden ? NULL : find_field(self->common, each->name);
        if (shared && !shared->hidden && is_shared_in(owner->file, shared))
            refuse_again(self->run, each->at, shared->at, "rename one of them",
                         "the field '%s' is also in '%s'", each->name, self->line->name->text);
    }
}

static size_t count_choices(const step *steps) {
    size_t count = 0;
    EACH(const step, each, steps) count += (each->kind == STEP_CHOICE) + count_choices(each->body);
    return count;
}

/* Then the place alone does not decide how the rest of a line parses. */
static bool has_formula(const step *steps) {
    EACH(const step, each, steps) {
        if (each->when || each->count || each->kind == STEP_COMPUTED || has_formula(each->body))
            return true;
    }
    return false;
}

/* Returns whether the steps end with indented lines. */
static bool check_indents(const grammar *self, const step *steps, bool may_end_so) {
    EACH(const step, each, steps) {
        bool is_indented = is_indented_list(each);
        check_indents(self, each->body, false);
        if (is_indented && (each->next || !may_end_so))
            refuse(self->run, each->at,
                   "they belong to the record itself, and nothing follows them",
                   "indented lines cannot stand here");
        if (is_indented) return true;
    }
    return false;
}

/* The blank of a keyword such as "jobid: " is the separator after it, and no further one. */
static void drop_blank_before_separator(generation *run, step *keyword) {
    follower next = first_of(keyword->next, (follower){.value = true});
    if (keyword->kind != STEP_LITERAL || next.value || next.several ||
        (next.literal && strcmp(next.literal, " ") != 0))
        return;
    size_t size = strlen(keyword->text);
    while (size > 1 && keyword->text[size - 1] == ' ') size--;
    keyword->text = arena_copy(run, keyword->text, size);
}

/* With free blanks the keyword takes those after it, and leaves none for a separator. */
static void add_keyword(lowering *self, const char *keyword, const line_layout *layout, place at) {
    grammar *owner = self->grammar;
    bool takes_separator = *keyword && owner->free_blanks && !strcmp(self->separator, " ");
    add_literal(owner, self->steps,
                takes_separator ? arena_text(owner->run, "%s ", keyword) : keyword, at);
    const step *leading = layout->leading;
    add_copies(owner, self->steps,
               takes_separator && leading && leading->kind == STEP_BLANKS ? leading->next
                                                                          : leading);
    self->spacing = leading                        ? layout->after_leading
                    : *keyword && !takes_separator ? AFTER_FIELD
                                                   : AFTER_LITERAL;
}

static void lower_record(grammar *self, record *lowered, const line_layout *layout) {
    const declaration *written = lowered->declared;
    if (written->target)
        refuse(self->run, written->target->at, "remove it",
               "only a binary format's records have 'when'");
    lowering state = {self, &lowered->fields, self->separator, .steps = &lowered->steps};
    if (written->guard) lowered->guard = lower_formula(self, written->guard, FOR_TEST, NULL, NULL);
    const char *keyword = written->keyword      ? written->keyword->text
                          : layout->has_keyword ? lowered->name
                                                : "";
    add_keyword(&state, keyword, layout, written->name->at);
    if (self->encoding == ENCODING_PAIRS) {
        lower_pairs(&state, written);
    } else {
        lower_items(&state, written->items, NULL);
        mark_optional(lowered->fields, lowered->steps);
    }
    step **tail = state.steps;
    while (*tail) tail = &(*tail)->next;
    add_copies(self, tail, layout->trailing);
    if (*tail && !written->words && !written->continues && !written->condition &&
        tail != state.steps)
        self->trailer = lowered->tail = *tail;
    EACH(word, name, written->words) fix_field(self, lowered, name);
    if (written->continues && steps_match_nothing(lowered->steps)) {
        refuse(self->run, written->name->at, "give it a keyword",
               "the record matches the empty text");
    }
    bool owns_lines = check_indents(self, lowered->steps, !written->continues);
    self->has_indents |= owns_lines;
    const formula *check = written->condition ? lower_formula(self, written->condition, FOR_TEST,
                                                              lowered->fields, self->common)
                                              : NULL;
    if (!written->continues)
        add_step(self, state.steps,
                 (step){.kind = STEP_END, written->at, .owns_lines = owns_lines, .when = check});
    if (*keyword && !self->free_blanks) drop_blank_before_separator(self->run, lowered->steps);
    lowered->remembers_tries =
        count_choices(lowered->steps) > FEW_CHOICES && !has_formula(lowered->steps);
    check_own_names(self, lowered);
    find_boundaries(self, lowered->steps, (follower){.value = true});
}

void lower_line_records(grammar *self) {
    line_layout layout = lower_line(self);
    check_indents(self, self->header, false);
    find_boundaries(self, self->header, (follower){.value = true});
    EACH(record, each, self->records) lower_record(self, each, &layout);
}
