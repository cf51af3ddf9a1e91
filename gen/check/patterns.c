#include "patterns.h"

#include "gen/condition/condition.h"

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
        bool gives = each->kind == STEP_VALUE || each->kind == STEP_COMPUTED;
        if (always || (gives && each->field == wanted)) return true;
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
    if (!last || !has_lines(self->grammar) || (!is_rest && single->kind > TYPE_FLOAT)) return;
    size_t size = last->kind == STEP_LITERAL && !last->loose ? strlen(last->text) : 0;
    if (size && last->text[size - 1] == ' ') {
        last->text = arena_copy(self->grammar->run, last->text, size - 1);
        last = add_step(self->grammar, self->steps, (step){.kind = STEP_BLANKS, last->at});
    }
    last->or_end = is_rest && last->kind == STEP_BLANKS;
}

/* A line reads a struct where it is used, so C for its conditions can name only variables. */
const formula *formula_here(const lowering *self, condition *written, formula_use use) {
    grammar *owner = self->grammar;
    EACH(expression, node, written->nodes) {
        if (node->kind != OP_NAME) continue;
        const char *head = arena_copy(owner->run, node->text, strcspn(node->text, "."));
        field *named = find_field(*self->fields, head);
        if (named && named->hidden && !(self->in_struct && has_lines(owner)))
            make_variable(owner, named);
        if (!named) named = find_field(owner->common, head);
        if (named) named->is_in_formula = true;
    }
    if (self->in_struct)
        return lower_formula(owner, written, use,
                             has_lines(owner) && !self->spells ? NULL : *self->fields, NULL);
    if (self->fields == &owner->common)
        return lower_formula(owner, written, use, NULL, owner->common);
    field *common = NULL;
    EACH(field, each, owner->common) {
        if (each->trailing || each->hidden || (self->file && !is_shared_in(self->file, each)))
            continue;
        field *copy = memcpy(NEW(owner->run, field), each, sizeof *each);
        copy->next = common;
        copy->taken = true;
        common = copy;
    }
    return lower_formula(owner, written, use, *self->fields, common);
}

static bool is_whole_number(const expression *node) {
    return node->kind == OP_CONSTANT && node->constant.kind == TG_SCALAR_INTEGER;
}

/* A field plus or minus a number may be hidden, since the writer can work it out. */
void resolve_count(const lowering *self, step *counted, condition *written) {
    generation *run = self->grammar->run;
    const expression *name = written->root;
    if (is_whole_number(name) || (name->kind == OP_NEGATE && is_whole_number(name->left))) {
        if (name->constant.integer < 1 || name->constant.integer > INT32_MAX)
            refuse(run, name->at, NULL, "a count is from 1 to 2^31-1");
        counted->fixed_count = (size_t)name->constant.integer;
        return;
    }
    if (name->kind == OP_CALCULATE && strchr("+-", *name->text) && is_whole_number(name->right)) {
        counted->count_offset = (*name->text == '-' ? -1 : 1) * name->right->constant.integer;
        name = name->left;
    }
    field *counter = name->kind == OP_NAME ? find_field(*self->fields, name->text) : NULL;
    if (!counter || counter->carried || counted->count_offset < -INT32_MAX) {
        counted->count = formula_here(self, written, FOR_COUNT);
        return;
    }
    if (!counter->taken || counter->type->kind != TYPE_INTEGER) {
        refuse(run, name->at, "a count is a number, or an integer field before the list",
               "'%s' cannot count this list", name->text);
    }
    counted->count_field = counter;
    counter->counted_repeats++;
}

static void note_counted(generation *run, const step *counted, const field *list) {
    if (!counted->count_field) return;
    counted_use *use = NEW(run, counted_use);
    *use = (counted_use){counted->count_field->counts, list, counted->count_offset};
    counted->count_field->counts = use;
}

static void lower_value(lowering *self, const item *written) {
    grammar *owner = self->grammar;
    if (written->source && !owner->declared_by)
        refuse(owner->run, written->source->at, "remove it",
               "only a binary format's fields have a source");
    type *single = resolve_type(owner, written->type);
    if (single->time && has_modifier(written, "verbatim")) {
        single = memcpy(NEW(owner->run, type), single, sizeof *single);
        single->kind = TYPE_STRING;
        single->c_type = "tg_string";
        single->list = NULL;
    }
    step value = {
        .kind = STEP_VALUE, written->at, .type = single->spelled_by ? single->spelled_by : single};
    if (written->condition)
        value.source = formula_here(self, written->condition,
                                    single->kind == TYPE_FLOAT ? FOR_FLOAT : FOR_INTEGER);
    if (written->repeat.count) resolve_count(self, &value, written->repeat.count);
    value.field = declare_field(owner, self->fields, written,
                                self->repeated ? list_of(owner, single) : single);
    value.field->declared_as = written->source;
    if (self->spells) make_variable(owner, value.field);
    if (value.field->carried) return;
    find_points(owner, *self->fields, value.field, written);
    if (value.source || (value.field->point && value.field->point->looks_up)) {
        lower_computed(self, value, written);
        return;
    }
    find_width(owner, *self->fields, &value, written);
    if (single->spelled_by && !self->repeated)
        value.field->optional |= single->spelled_by->result->optional;
    if (!value.field->hidden && !self->repeated) note_counted(owner->run, &value, value.field);
    if (single->notation == AS_CHARS && !written->repeat.how)
        refuse(owner->run, written->at, "as in: name:char[16]", "'char' needs its count");
    add_separator(self, written->at);
    loosen_blank_before(self, single);
    add_copies(owner, &add_step(owner, self->steps, value)->body, value.type->steps);
    self->spacing = AFTER_FIELD;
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
    bool is_indented = has_modifier(written, "indented");
    if (is_indented) {
        if (by || is_counted(repeat))
            refuse(owner->run, written->at, "as in: frames:Frame* indented",
                   "indented lines have no count and no 'by'");
        add_step(owner, inner.steps, (step){.kind = STEP_INDENT, written->at});
        inner.spacing = AFTER_LITERAL;
    }
    lower_items(&inner, body, NULL);
    if (is_indented) add_step(owner, inner.steps, (step){.kind = STEP_END, written->at});
    bool fields_meet = !is_indented && self->spacing == AFTER_LITERAL &&
                       inner.spacing == AFTER_FIELD && body && body->kind == ITEM_FIELD;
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
        note_counted(owner->run, repeat, each);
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
    mark_optional(*self->fields, choice);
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
    mark_optional(*self->fields, choice);
}

void lower_when(lowering *self, place at, const formula *test, const item *first,
                const item *second) {
    generation *run = self->grammar->run;
    step *choice = add_step(self->grammar, self->steps, (step){.kind = STEP_CHOICE, at});
    spacing after = add_branch(self, choice, first);
    self->spacing = either(after, add_branch(self, choice, second));
    formula *opposite = memcpy(NEW(run, formula), test, sizeof *test);
    opposite->code = arena_text(run, "!%s", test->code);
    choice->body->when = test;
    choice->body->next->when = opposite;
    mark_taken(self, choice->body, true);
    mark_optional(*self->fields, choice);
}

/* `char[n]` is one string, and no list. */
static bool is_chars(const lowering *self, const item *written) {
    const type *named =
        written->kind == ITEM_FIELD ? find_type(self->grammar, written->type.name->text) : NULL;
    return named && named->notation == AS_CHARS && !written->repeat.by &&
           written->repeat.how != '+';
}

void lower_item(lowering *self, const item *written) {
    if (written->optional && !has_modifier(written, "carried") && !written->condition) {
        lower_optional(self, written);
    } else if (written->kind == ITEM_WHEN) {
        lower_when(self, written->at, formula_here(self, written->condition, FOR_TEST),
                   written->children->children, written->children->next->children);
    } else if (written->kind == ITEM_LITERAL && !has_lines(self->grammar)) {
        if (written->size)
            add_step(
                self->grammar, self->steps,
                (step){.kind = STEP_LITERAL, written->at, written->text, .size = written->size});
    } else if (written->repeat.how && !is_chars(self, written)) {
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
        refuse(
            self->grammar->run, written->at,
            "'line' has KEYWORD and then FIELDS, once each, and 'frame' has FIELDS; 'union' is for structs",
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
    lowering state = {self,
                      &lowered->fields,
                      written->keyword ? written->keyword->text : self->separator,
                      .steps = &lowered->steps,
                      .in_struct = true,
                      .spells = written->kind != DECLARE_TYPE};
    if (self->encoding == ENCODING_JSON) {
        lower_json_object(self, lowered);
    } else {
        lower_items(&state, state.spells ? written->base.items : written->items, NULL);
        mark_optional(lowered->fields, lowered->steps);
    }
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
