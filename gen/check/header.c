/* Decides whether a header may be recalled from the line before. It may if its bytes alone fix
 * how it parses, whatever follows it and whatever digits its float has. */
#include "check.h"

enum { MOST_RECALLED_FIELDS = 6 }; /* with their flags, they fit in a tg_last_header */

static bool is_plain_spacer(const step *each) {
    if (!each || each->loose) return false;
    return each->kind == STEP_BLANKS ||
           (each->kind == STEP_LITERAL && !tg_is_word(*each->text) && !strchr("-.", *each->text));
}

static bool is_only_float(grammar *self, const step *each) {
    if (!each || each->kind != STEP_VALUE || each->type->kind != TYPE_FLOAT || each->field->hidden)
        return false;
    if (self->header_float || !is_plain_spacer(each->next)) return false;
    self->header_float = each;
    return true;
}

/* As in (time:f64 " ")? "{": the first byte says whether it is there. */
static bool is_optional_float(grammar *self, const step *choice) {
    const step *present = choice->body, *absent = present->next;
    return !present->when && !absent->body && !absent->next && is_only_float(self, present->body) &&
           !present->body->next->next && is_plain_spacer(choice->next) &&
           choice->next->kind == STEP_LITERAL;
}

void plan_header_recall(grammar *self) {
    size_t count = 0;
    EACH(field, each, self->common) {
        if (each->type->kind > TYPE_ENUM || each->type->time || each->type->may_be_decimal ||
            each->shows || ++count > MOST_RECALLED_FIELDS)
            return;
    }
    EACH(const step, each, self->header) {
        bool fits = each->kind <= STEP_BLANKS && !each->loose;
        if (each->kind == STEP_CHOICE) fits = is_optional_float(self, each);
        if (each->kind == STEP_VALUE)
            fits = each->type->kind == TYPE_INTEGER ? is_plain_spacer(each->next)
                                                    : is_only_float(self, each);
        if (!fits) return;
    }
    self->recalls_header = self->header && count;
}
