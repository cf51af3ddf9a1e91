/* What steps a plain binary record may have. Nothing in one is tried and taken back, so what was
 * read so far must always say what comes next. */
#include "check.h"

size_t stored_size(const type *self) {
    bool varies = self->notation == AS_LEB || self->notation == AS_DECIMAL;
    return varies || self->kind > TYPE_ENUM ? 0 : self->bits / 8;
}

static size_t least_size_of(const step *one) {
    if (one->kind == STEP_LITERAL) return one->size;
    if (one->kind == STEP_REPEAT)
        return (one->fixed_count + one->at_least_one) * least_size(one->body);
    if (one->kind == STEP_CHOICE) {
        size_t least = SIZE_MAX;
        EACH(const step, branch, one->body) {
            size_t size = least_size(branch->body);
            if (size < least) least = size;
        }
        return least;
    }
    if (one->kind != STEP_VALUE || one->type->notation == AS_TEXT || one->width) return 0;
    if (one->body) return least_size(one->body);
    if (one->type->notation == AS_CHARS) return one->fixed_count;
    return stored_size(one->type) ? stored_size(one->type) : 1;
}

size_t least_size(const step *steps) {
    size_t size = 0;
    EACH(const step, each, steps) size += least_size_of(each);
    return size < UINT32_MAX ? size : UINT32_MAX; /* so that no product overflows */
}

static bool is_literal(const step *candidate) {
    return candidate && candidate->kind == STEP_LITERAL;
}

static bool require_bound(const grammar *self, const step *open, bool is_bounded) {
    if (is_bounded && !open->next) return true;
    refuse(
        self->run, open->at,
        "give it a count; or make it the last field of a record whose frame has FIELDS[length]; or begin its items with a literal, and put another after it",
        "it is not clear where this ends");
}

static bool check_list(grammar *self, step *repeat, bool is_bounded) {
    if (repeat->between)
        refuse(self->run, repeat->at, "remove 'by'", "a binary list has no separator");
    check_binary_steps(self, repeat->body, false);
    if (!least_size(repeat->body))
        refuse(self->run, repeat->at, "give it a field of a fixed size",
               "the repeated part can be empty");
    if (is_counted(repeat)) return false;
    const step *first = repeat->body, *after = repeat->next;
    if (!is_literal(first) || !is_literal(after)) return require_bound(self, repeat, is_bounded);
    if (!memcmp(first->text, after->text, first->size < after->size ? first->size : after->size))
        refuse(self->run, after->at, "the list before it begins its items so",
               "this can never be reached");
    return false;
}

/* A branch with no `when` is taken if its literal comes. An optional part with none is there if the
 * record has bytes left. */
static bool check_choice(grammar *self, step *choice, bool is_bounded) {
    bool is_last = is_bounded && !least_size(choice->next), needs_bound = false;
    bool has_bytes = least_size(choice) > 0;
    EACH(step, branch, choice->body) {
        needs_bound |= check_binary_steps(self, branch->body, is_bounded && !choice->next);
        if (branch->when || !branch->next || (is_literal(branch->body) && has_bytes)) continue;
        if (!is_last || (!is_literal(branch->body) && (branch->next->body || branch->next->next))) {
            refuse(
                self->run, choice->at,
                "as in: when flags > 0 { size:u32 }; or begin it with a literal; or make it the last under FIELDS[size]",
                "a binary record must say when a part is there");
        }
        needs_bound = true;
    }
    return needs_bound;
}

bool check_binary_steps(grammar *self, step *steps, bool is_bounded) {
    bool needs_bound = false;
    EACH(step, each, steps) {
        if (each->kind == STEP_BLANKS)
            refuse(self->run, each->at, "write \" \", or _:byte for padding",
                   "a binary record has no blanks");
        if (each->kind == STEP_REPEAT) {
            needs_bound |= check_list(self, each, is_bounded);
        } else if (each->kind == STEP_CHOICE) {
            needs_bound |= check_choice(self, each, is_bounded);
        } else if (each->kind == STEP_VALUE) {
            needs_bound |= check_binary_steps(self, each->body, is_bounded && !each->next);
            if (each->type->notation == AS_CHARS && !is_counted(each))
                needs_bound |= require_bound(self, each, is_bounded);
            if (each->type->notation == AS_TEXT && !is_literal(each->next))
                refuse(self->run, each->at,
                       "a 'string' ends with a zero byte, and 'char[n]' has a count",
                       "a literal must follow a 'text'");
        }
    }
    return needs_bound;
}
