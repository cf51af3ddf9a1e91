/* The records of a plain binary format whose file declares their layouts. The file's row for a
 * record picks its branches and optional parts, and each pick is one bit. */
#include "patterns.h"

enum { MOST_PICKS = 64 };

typedef struct declaring {
    generation *run;
    record *owner;
    unsigned picks;
} declaring;

static void list_parts(declaring *self, step *steps, layout_part within);

static const step *first_value(const step *steps) {
    while (steps && steps->kind == STEP_REPEAT) steps = steps->body;
    return steps && steps->kind == STEP_VALUE ? steps : NULL;
}

/* A branch is taken if the row has its first field, and the last if no other is. */
static void list_branches(declaring *self, step *choice, layout_part within) {
    step *branch = choice->body;
    for (; branch->next; branch = branch->next) {
        if (!first_value(branch->body))
            refuse(self->run, choice->at, "the file's row picks a part by its first field",
                   "an optional part or a branch must begin with a field");
        if (self->picks == MOST_PICKS)
            refuse(self->run, choice->at, NULL,
                   "a declared record has at most %d optional parts and branches", MOST_PICKS);
        formula *test = NEW(self->run, formula);
        *test = (formula){arena_text(self->run, "(context->tg_records[%s].picked >> %u & 1)",
                                     self->owner->kind, self->picks),
                          "", .needs = ""};
        branch->when = test;
        layout_part taken = within;
        taken.pick = 1ULL << self->picks++;
        list_parts(self, branch->body, taken);
        within.unless |= taken.pick;
    }
    list_parts(self, branch->body, within);
}

/* The row has the fields of a `when` whether or not it holds. */
static void list_parts(declaring *self, step *steps, layout_part within) {
    EACH(step, each, steps) {
        if (each->kind == STEP_VALUE) {
            within.value = each;
            list_append(&self->owner->layout,
                        memcpy(NEW(self->run, layout_part), &within, sizeof within));
        } else if (each->kind == STEP_CHOICE && !each->body->when) {
            list_branches(self, each, within);
        } else {
            list_parts(self, each->body, within);
        }
        within.needs |= within.pick;
        within.pick = 0;
    }
}

void lower_declared_record(lowering *self, record *owner) {
    lower_items(self, owner->declared->items, NULL);
    list_parts(&(declaring){self->grammar->run, owner, 0}, owner->steps, (layout_part){0});
}

static bool can_declare(const field *part, size_t index) {
    if (!part || part->hidden || part->optional || (index >= 2) != (part->type->element != NULL))
        return false;
    const type *single = single_type(part);
    if (index == 4) return !strcmp(single->c_type, "int64_t");
    return index == 1 ? single->kind == TYPE_INTEGER && !single->id : single->kind == TYPE_STRING;
}

void find_declarer(grammar *self) {
    const word *name = self->declared_by->words;
    const record *found = self->declarer = find_record(self, name->text);
    size_t count = 0;
    while (found && (name = name->next) &&
           can_declare(find_field(found->fields, name->text), count))
        count++;
    if (!name && count == 5 && found->is_header && !self->files->next && self->files->tag &&
        self->files->tag->type->kind == TYPE_INTEGER)
        return;
    refuse(
        self->run, name ? name->at : self->declared_by->at,
        "as in: declared_by Layout name id fields types sizes; the sizes are 'decimal' or 'i64', and the frame has an integer tag",
        "expected a header, its fields for a record's name and tag, and its lists of field names, types and sizes");
}
