#include "patterns.h"

enum { MOST_STEPS = 200000, MOST_STEPS_IN_A_ROW = 1024 };

bool steps_mention(const step *steps, const field *wanted) {
    EACH(const step, each, steps) {
        if (each->field == wanted ||
            (each->kind != STEP_VALUE && steps_mention(each->body, wanted)))
            return true;
    }
    return false;
}

bool steps_always_read(const step *steps, const field *wanted) {
    EACH(const step, each, steps) {
        bool always = each->kind == STEP_CHOICE;
        for (const step *branch = each->body; always && branch; branch = branch->next) {
            always = steps_always_read(branch->body, wanted);
        }
        if (always || (each->kind == STEP_VALUE && each->field == wanted)) return true;
        if (each->kind == STEP_REPEAT && steps_mention(each->body, wanted)) return true;
    }
    return false;
}

step *add_step(grammar *owner, step **steps, step value) {
    size_t in_a_row = 0;
    for (; *steps; steps = &(*steps)->next) in_a_row++;
    if (++owner->step_count > MOST_STEPS || in_a_row > MOST_STEPS_IN_A_ROW) {
        refuse(owner->run, value.at, "use a list for what repeats",
               "the grammar, with its types written out, is too large");
    }
    value.next = NULL;
    return *steps = memcpy(NEW(owner->run, step), &value, sizeof value);
}

void add_copies(grammar *owner, step **steps, const step *originals) {
    EACH(const step, original, originals) {
        step *copy = add_step(owner, steps, *original);
        copy->body = copy->between = NULL;
        add_copies(owner, &copy->body, original->body);
        add_copies(owner, &copy->between, original->between);
    }
}

void add_literal(grammar *owner, step **steps, const char *text, place at) {
    if (!strcmp(text, " ")) {
        add_step(owner, steps, (step){.kind = STEP_BLANKS, at});
    } else if (*text) {
        add_step(owner, steps, (step){.kind = STEP_LITERAL, at, text, .loose = owner->free_blanks});
    }
}

void add_separator(lowering *self, place at) {
    if (self->spacing == AFTER_EITHER && *self->separator) {
        refuse(self->grammar->run, at, "write the separator out, as a literal before the field",
               "a separator is due here only if the part before is present");
    }
    if (self->spacing == AFTER_FIELD) add_literal(self->grammar, self->steps, self->separator, at);
    self->spacing = AFTER_LITERAL;
}

static spacing either(spacing a, spacing b) {
    return a == b ? a : AFTER_EITHER;
}

/* A number may be padded, and a `rest` may be empty and have lost the blank before it. */
static void loosen_blank_before(lowering *self, const type *single) {
    step *last = *self->steps;
    while (last && last->next) last = last->next;
    bool is_rest = single->notation == AS_REST;
    if (!last || (!is_rest && single->kind > TYPE_FLOAT)) return;
    size_t size = last->kind == STEP_LITERAL && !last->loose ? strlen(last->text) : 0;
    if (size && last->text[size - 1] == ' ') {
        last->text = arena_copy(self->grammar->run, last->text, size - 1);
        last = add_step(self->grammar, self->steps, (step){.kind = STEP_BLANKS, last->at});
    }
    last->or_end = is_rest && last->kind == STEP_BLANKS;
}

static void lower_value(lowering *self, const item *written) {
    grammar *owner = self->grammar;
    if (written->source)
        refuse(owner->run, written->source->at, "remove it",
               "only a binary format's fields have a source");
    type *single = resolve_type(owner, written->type);
    add_separator(self, written->at);
    loosen_blank_before(self, single);
    field *target = declare_field(owner, self->fields, written,
                                  self->repeated ? list_of(owner, single) : single);
    step *added =
        add_step(owner, self->steps,
                 (step){.kind = STEP_VALUE, written->at, .field = target, .type = single});
    add_copies(owner, &added->body, single->steps);
    self->spacing = AFTER_FIELD;
}

static void resolve_count(const lowering *self, step *repeat, const word *count) {
    generation *run = self->grammar->run;
    if (!tg_is_letter(*count->text)) {
        if (count->number < 1 || count->number > INT32_MAX)
            refuse(run, count->at, NULL, "a count is from 1 to 2^31-1");
        repeat->fixed_count = count;
        return;
    }
    field *counter = find_field(*self->fields, count->text);
    if (!counter || !counter->taken || counter->type->kind != TYPE_INTEGER) {
        refuse(run, count->at, "a count is a number, or an integer field before the list",
               "'%s' cannot count this list", count->text);
    }
    repeat->count_field = counter;
    counter->counted_repeats++;
}

static void lower_repeat(lowering *self, const item *written, const item *body) {
    grammar *owner = self->grammar;
    if (self->repeated)
        refuse(owner->run, written->at, "name the inner part with 'type'",
               "a list directly in a list");
    const word *by = written->repeat.by;
    if (by) add_separator(self, written->at);
    step *repeat = add_step(
        owner, self->steps,
        (step){.kind = STEP_REPEAT, written->at, .at_least_one = written->repeat.how == '+'});
    if (written->repeat.count) resolve_count(self, repeat, written->repeat.count);
    lowering inner = *self;
    inner.repeated = true;
    inner.steps = &repeat->body;
    lower_items(&inner, body, NULL);
    bool fields_meet = self->spacing == AFTER_LITERAL && inner.spacing == AFTER_FIELD && body &&
                       body->kind == ITEM_FIELD;
    if (by || fields_meet)
        add_literal(owner, &repeat->between, by ? by->text : self->separator, written->at);
    if (!repeat->between && steps_match_nothing(repeat->body)) {
        refuse(owner->run, written->at, "give it a separator with 'by'",
               "the repeated part can be empty");
    }
    EACH(field, each, *self->fields) {
        if (each->hidden || !steps_mention(repeat->body, each)) continue;
        if (!steps_always_read(repeat->body, each)) {
            refuse(owner->run, each->at, "name the repeated part with 'type'",
                   "a field directly in a list cannot be optional");
        }
        if (repeat->count_field)
            find_field(*self->fields, repeat->count_field->name)->counts = each;
    }
    self->spacing =
        inner.spacing == AFTER_FIELD ? AFTER_FIELD : either(self->spacing, inner.spacing);
}

static void mark_taken(const lowering *self, const step *steps, bool taken) {
    EACH(field, each, *self->fields) {
        if (steps_mention(steps, each)) each->taken = taken;
    }
}

static spacing add_branch(lowering *self, step *choice, const item *items) {
    step *branch = add_step(self->grammar, &choice->body, (step){.kind = STEP_BRANCH, choice->at});
    lowering inner = *self;
    inner.steps = &branch->body;
    lower_items(&inner, items, NULL);
    mark_taken(self, branch->body, false);
    return inner.spacing;
}

/* A choice whose first branch is a field, as in (size:u64 | "-"), is spaced as a field is. */
static void lower_choice(lowering *self, const item *group) {
    const item *first = group->children->children;
    bool like_field = first && first->kind == ITEM_FIELD && !first->next && !first->optional;
    EACH(item, branch, group->children) like_field &= branch->children != NULL;
    if (like_field) add_separator(self, group->at);
    step *choice = add_step(self->grammar, self->steps, (step){.kind = STEP_CHOICE, group->at});
    spacing after = add_branch(self, choice, first);
    EACH(item, branch, group->children->next)
        after = either(after, add_branch(self, choice, branch->children));
    mark_taken(self, choice->body, true);
    self->spacing = like_field ? AFTER_FIELD : after;
}

static void lower_optional(lowering *self, const item *written) {
    item present = *written, separator = {.kind = ITEM_LITERAL, written->at, self->separator};
    present.optional = false;
    /* With nothing before it to be separated from, it brings the next field's separator along. */
    bool leads = self->spacing == AFTER_LITERAL && written->kind == ITEM_FIELD && written->next &&
                 written->next->kind == ITEM_FIELD && !written->next->optional;
    present.next = leads ? &separator : NULL;
    step *choice = add_step(self->grammar, self->steps, (step){.kind = STEP_CHOICE, written->at});
    spacing after = add_branch(self, choice, &present);
    self->spacing = either(after, add_branch(self, choice, NULL));
    mark_taken(self, choice->body, true);
}

void lower_item(lowering *self, const item *written) {
    if (written->optional) {
        lower_optional(self, written);
    } else if (written->repeat.how) {
        item single = *written;
        single.next = NULL;
        single.repeat = (repetition){0};
        bool plain_group = written->kind == ITEM_GROUP && !written->children->next;
        lower_repeat(self, written, plain_group ? written->children->children : &single);
    } else if (written->kind == ITEM_FIELD) {
        lower_value(self, written);
    } else if (written->kind == ITEM_GROUP && written->children->next) {
        lower_choice(self, written);
    } else if (written->kind == ITEM_GROUP) {
        lower_items(self, written->children->children, NULL);
    } else if (written->kind == ITEM_LITERAL || written->kind == ITEM_BLANKS) {
        add_literal(self->grammar, self->steps, written->kind == ITEM_BLANKS ? " " : written->text,
                    written->at);
        self->spacing = AFTER_LITERAL;
    } else {
        refuse(self->grammar->run, written->at,
               "'line' has KEYWORD and then FIELDS, once each; 'union' is for structs",
               "this cannot stand here");
    }
}

void lower_items(lowering *self, const item *items, const item *end) {
    for (; items != end; items = items->next) lower_item(self, items);
}

void mark_optional(field *fields, const step *steps) {
    EACH(field, each, fields)
        each->optional |= steps_mention(steps, each) && !steps_always_read(steps, each);
}

void lower_struct(grammar *self, type *lowered) {
    const declaration *written = lowered->declared;
    lowering state = {self, &lowered->fields,
                      written->keyword ? written->keyword->text : self->separator,
                      .steps = &lowered->steps};
    lower_items(&state, written->items, NULL);
    mark_optional(lowered->fields, lowered->steps);
    size_t visible = 0;
    EACH(field, each, lowered->fields) visible += !each->hidden;
    if (!visible)
        refuse(self->run, written->name->at, "add one, or write its text in the record",
               "the type has no field to keep");
    if (!written->target) return;
    const field *shown = lowered->shown_as = find_field(lowered->fields, written->target->text);
    if (!shown || shown->hidden || shown->optional || visible > 1) {
        refuse(self->run, written->target->at, "mark the other fields 'hidden'",
               "a type is shown as its one field, which must always be there");
    }
}
